//! What earlier scans have shown of the ground beyond the lanes.

use std::sync::Arc;

use super::foot::SPRING_TRAVEL_M;
use super::plane::{Plane, SPRING_TILT};
use crate::Vec3;
use crate::polyline::distance_m;

/// Contacts are this far apart where the ground is even, and at least a sixth of it where it is not.
const SPACING_M: f64 = 6.0;

/// Part of a sensor's state. It is what keeps the ground still while vehicles move on their springs.
#[derive(Debug, Clone, Default)]
pub struct GroundMemory {
    /// Where vehicles have stood on their wheels, and the tilt that they had there.
    pub contacts: Arc<Vec<Plane>>,
    /// The last scan's, if it had no lanes to go by.
    pub plane: Option<Plane>,
}

impl GroundMemory {
    pub const MAX_CONTACTS: usize = 1024;

    /// On ground that is known, a tilt of up to twice the usual is still put down to the springs.
    fn steadied(&self, contact: Plane) -> Plane {
        let is_on = |plane: &Plane| (plane.height_at(contact.point_m) - contact.point_m.z).abs() <= SPRING_TRAVEL_M;
        let Some(plane) = self.plane.filter(is_on) else { return contact };
        let (tilt, most) = (contact.gradient - plane.gradient, 0.99 * SPRING_TILT);
        let is_sprung = (most..2.0 * SPRING_TILT).contains(&tilt.norm());
        if is_sprung { Plane { gradient: plane.gradient + tilt.cap_magnitude(most), ..contact } } else { contact }
    }

    /// Forgets the contacts at these points.
    pub(super) fn forget(&mut self, points_m: &[Vec3]) {
        if self.contacts.iter().any(|contact| points_m.contains(&contact.point_m)) {
            Arc::make_mut(&mut self.contacts).retain(|contact| !points_m.contains(&contact.point_m));
        }
    }

    /// When it is full, it forgets the contact that is farthest from `focus_m`.
    pub(super) fn record(&mut self, contact: Plane, focus_m: Vec3) {
        let contact = self.steadied(contact);
        let away_m2 = |known: &Plane| (known.point_m - contact.point_m).xy().norm_squared();
        let nearest = self.contacts.iter().map(away_m2).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((index, away_m2)) = nearest.filter(|&(_, away_m2)| away_m2 < SPACING_M * SPACING_M) {
            let known = self.contacts[index];
            let rise_m = contact.point_m.z - known.point_m.z;
            let misfit_m = (contact.point_m.z - known.height_at(contact.point_m)).abs().min(rise_m.abs());
            if away_m2 < 1.0 {
                // At one place, the lowest and the least tilted sighting is that of a vehicle at rest on the ground.
                let is_flatter = contact.gradient.norm() + 0.005 < known.gradient.norm() && rise_m <= SPRING_TRAVEL_M;
                if rise_m < -SPRING_TRAVEL_M && misfit_m > SPRING_TRAVEL_M || is_flatter {
                    Arc::make_mut(&mut self.contacts)[index] = contact;
                }
                return;
            }
            // A sloping plane goes on from the last contact by its own gradient, which may have changed.
            let slope = self.plane.map(|plane| plane.gradient).filter(|gradient| gradient.norm() > 0.0);
            let drift_m = slope.map_or(0.0, |gradient| rise_m - gradient.dot(&(contact.point_m - known.point_m).xy()));
            if misfit_m <= SPRING_TRAVEL_M && drift_m.abs() <= SPRING_TRAVEL_M / 2.0 {
                return;
            }
        }
        let contacts = Arc::make_mut(&mut self.contacts);
        contacts.push(contact);
        if contacts.len() > Self::MAX_CONTACTS {
            let farthest = (0..contacts.len()).max_by_key(|&at| distance_m(contacts[at].point_m, focus_m).to_bits());
            farthest.into_iter().for_each(|index| _ = contacts.remove(index));
        }
    }
}
