//! The ground of one scan: the road's, made to fit the objects wherever its height is only a guess.

mod bend;

use std::sync::Arc;

use bend::{Bend, BentTerrain};

use super::fixed::FixedWorld;
use super::mend::note_if_half_buried;
use super::polyline::distance_m;
use super::road::{Cover, Road, column};
use super::{Body, Bounds, Class, Material, Mesh, MeshBuilder, NO_OBJECT, Object, Part, Pose, Sides, Vec3, placed};
use crate::notes::Notes;

/// Guessed ground that misses the bottom of a box by more than this is bent to meet it.
const FIT_M: f64 = 0.05;
/// A host that is deeper in the road than this is not just on its springs.
const SUNK_M: f64 = 0.25;
/// A host that is higher above the road than this is not just going over a crest.
const AFLOAT_M: f64 = 1.0;
/// A vehicle that is above a lower one by more than this slope is carried, or on a bridge that nothing describes.
const STEEPEST_SLOPE: f64 = 0.3;
/// The terrain is bent for so many moving objects and so many stationary ones, which bounds the work.
const MAX_STANCES: usize = 1000;

/// A box at the end of the scan.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stance {
    id: u64,
    class: Class,
    /// Of the middle of its underside.
    foot: Pose,
    size_m: Vec3,
}

impl Stance {
    pub fn new(object: &Object, pose: Pose) -> Self {
        let foot = pose * Pose::translation(0.0, 0.0, -object.size_m.z / 2.0);
        Self { id: object.id, class: object.class, foot, size_m: object.size_m }
    }

    fn foot_m(&self) -> Vec3 {
        self.foot.translation.vector
    }

    /// Aircraft, boats and objects of no class may be at any height.
    fn needs_ground(&self) -> bool {
        !matches!(self.class, Class::OtherVehicle | Class::Other)
    }

    /// The closed outline of its underside.
    fn outline_m(&self) -> [Vec3; 5] {
        let corner = |[x, y]: [f64; 2]| placed(&self.foot, Vec3::new(x, y, 0.0).component_mul(&self.size_m));
        [[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5], [0.5, 0.5]].map(corner)
    }
}

fn height_on(plane: &Pose, point: Vec3) -> f64 {
    let (normal, origin) = (plane.rotation * Vec3::z(), plane.translation.vector);
    origin.z - normal.xy().dot(&(point - origin).xy()) / normal.z.max(0.1)
}

#[derive(Debug)]
pub struct Ground {
    /// The moving objects in range, other than the host.
    pub others: Vec<Stance>,
    /// From -1 to 1 in x and y.
    square: Arc<Mesh>,
    bent: BentTerrain,
}

impl Default for Ground {
    fn default() -> Self {
        let mut square = MeshBuilder::default();
        let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        square.quad(corners.map(|[x, y]| Vec3::new(x, y, 0.0)), &Material::Asphalt);
        Self { others: Vec::new(), square: Arc::new(square.build(Sides::Front)), bent: BentTerrain::default() }
    }
}

impl Ground {
    /// Adds the ground within `region`. A host that is not `on_wheels` says nothing about a road's height.
    pub fn add(
        &mut self,
        fixed: &FixedWorld,
        (host, on_wheels): (Stance, bool),
        region: &Bounds,
        bodies: &mut Vec<Body>,
        notes: &mut Notes,
    ) {
        let (road, surface) = (&*fixed.road, &fixed.road.surface);
        let on_wheels = on_wheels && host.class != Class::OtherVehicle;
        let depth_m = match surface.level_at(host.foot_m()) {
            Some((height_m, cover)) if on_wheels && cover != Cover::Open => height_m - host.foot_m().z,
            _ => 0.0,
        };
        let drop_m = if depth_m > SUNK_M { depth_m } else { 0.0 };
        if drop_m > 0.0 {
            notes.once("sunk host", || {
                format!("the host is buried {drop_m:.2} m deep in the road, so the ground is lowered to the bottom of its box; a position in OSI is the centre of the box")
            });
        }
        if -depth_m > AFLOAT_M {
            notes.once("floating host", || {
                format!("the host floats {:.2} m above the road; the lanes may lack their height", -depth_m)
            });
        }
        if surface.is_empty() && host.needs_ground() && (host.foot_m().z + host.size_m.z / 2.0).abs() < 1e-9 {
            notes.once("host at zero", || {
"the centre of the host's box is at z = 0, where it would be half buried, so the ground is put at the bottom of its box".into()
});
        }
        let mut add = |body: &Body| {
            bodies.push(body.clone());
            bodies.last_mut().into_iter().for_each(|body| body.part.pose.translation.z -= drop_m);
        };
        let everywhere = column(region, 0.0);
        fixed.paint().chain([&road.lanes]).for_each(|layer| layer.visit(&everywhere, &mut add));

        let has_terrain = has_terrain(road, region);
        let plane = self.plane(&host);
        let level = |stance: &Stance| match surface.level_at(stance.foot_m()) {
            Some((height_m, cover)) if has_terrain || cover != Cover::Open => (height_m - drop_m, cover),
            _ => (height_on(&plane, stance.foot_m()), Cover::Open),
        };
        let standing = || self.others.iter().filter(|other| other.needs_ground()).chain(on_wheels.then_some(&host));
        for other in self.others.iter().filter(|other| other.needs_ground() || !surface.is_empty()) {
            note_if_half_buried(other.id, level(other).0 - other.foot_m().z, other.size_m.z, notes);
        }
        let is_off_road = |stance: &&Stance| level(stance).1 == Cover::Open;
        let buried = || {
            let all = fixed.groups[0].buried.iter();
            all.filter(|stance| drop_m == 0.0 && everywhere.overlaps(&Bounds::of([stance.foot_m()])))
        };
        if let Some(Stance { id, .. }) = buried().next() {
            notes.once("under terrain", || {
                format!(
                    "object {id} is below the terrain beside the road, which is lowered to it and to others like it"
                )
            });
        }
        let is_met = |stance: &Stance| (level(stance).0 - stance.foot_m().z).abs() <= FIT_M;
        let fits = standing().filter(is_off_road).all(is_met) && buried().next().is_none();

        let reach_m = region.reach_from(host.foot_m());
        if fits && has_terrain {
            road.terrain.visit(&everywhere, add);
        } else if fits
            && road.rim().nearest_to(host.foot_m()).is_none_or(|rim| distance_m(rim, host.foot_m()) > reach_m)
        {
            let part = Part { mesh: self.square.clone(), scale: Vec3::new(reach_m, reach_m, 1.0), pose: plane };
            bodies.push(Body { object_id: NO_OBJECT, part, track: None });
        } else {
            let raised =
                |stance: &Stance| Stance { foot: Pose::translation(0.0, 0.0, drop_m) * stance.foot, ..*stance };
            let mut stances = supported(nearest(standing().filter(is_off_road).map(raised), &host), host.id);
            stances.extend(nearest(buried().copied(), &host));
            let apron = (!has_terrain || on_wheels && is_off_road(&&host)).then_some((plane, reach_m));
            self.bent.bodies(&fixed.road, Bend::new(stances, apron, &everywhere)).iter().for_each(add);
        }
    }

    /// The plane under the host: tilted as it is, unless a level one fits the other vehicles better.
    fn plane(&self, host: &Stance) -> Pose {
        let misfit_m = |plane: &Pose| -> f64 {
            let feet = self.others.iter().filter(|other| other.needs_ground()).map(Stance::foot_m);
            feet.map(|foot| (height_on(plane, foot) - foot.z).abs()).sum()
        };
        let level = Pose::from(host.foot_m());
        if misfit_m(&level) < misfit_m(&host.foot) { level } else { host.foot }
    }
}

fn has_terrain(road: &Road, &Bounds { min, max }: &Bounds) -> bool {
    let corners = [min, max, Vec3::new(min.x, max.y, 0.0), Vec3::new(max.x, min.y, 0.0)];
    corners.into_iter().all(|corner| road.surface.level_at(corner).is_some())
}

/// Those that are nearest to the host, by id.
fn nearest(stances: impl Iterator<Item = Stance>, host: &Stance) -> Vec<Stance> {
    let mut stances = Vec::from_iter(stances);
    stances.sort_by_key(|stance| distance_m(stance.foot_m(), host.foot_m()).to_bits());
    stances.truncate(MAX_STANCES);
    stances.sort_by_key(|stance| stance.id);
    stances
}

/// Those that the ground can rise to, the lowest first. The host is always among them.
fn supported(mut stances: Vec<Stance>, host_id: u64) -> Vec<Stance> {
    stances.sort_by(|a, b| a.foot_m().z.total_cmp(&b.foot_m().z));
    let mut kept: Vec<Stance> = Vec::new();
    for stance in stances {
        let is_reachable = |lower: &Stance| {
            let step = stance.foot_m() - lower.foot_m();
            step.z <= FIT_M + STEEPEST_SLOPE * step.xy().norm()
        };
        if stance.id == host_id || kept.iter().all(is_reachable) {
            kept.push(stance);
        }
    }
    kept
}
