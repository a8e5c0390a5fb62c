//! Where a generated vehicle has its wheels: as OSI says where that is credible, else as is usual for its class.

use crate::{Class, Mover, Vec3, Wheel};
use osiray_base::warnings::Warnings;

const MAX_AXLES: usize = 8;
/// A wheel that must move farther than this to fit is reported.
const TOLERANCE_M: f64 = 0.15;
/// Steering is drawn in steps of about 5 degrees, so that few meshes serve a whole drive.
const STEERING_STEPS: f64 = 12.0;

/// A pair of wheels that stand on the bottom of the box; one wheel if the vehicle has a single track.
#[derive(Debug, Clone, Copy, Default)]
pub struct Axle {
    pub x_m: f64,
    pub radius_m: f64,
    /// From the vehicle's middle to that of a wheel.
    pub half_track_m: f64,
    pub width_m: f64,
    /// The sine of the steering angle, positive to the left.
    pub steering: f64,
}

impl Axle {
    /// The axle to the centimetre.
    fn packed(&self) -> u64 {
        let centimetres = |length_m: f64| (length_m * 100.0 + 0.5) as u16;
        let fields = [
            (centimetres(self.x_m + 300.0), 16),
            (centimetres(self.radius_m), 12),
            (centimetres(self.half_track_m), 16),
            (centimetres(self.width_m), 12),
            (((self.steering + 1.0) * STEERING_STEPS + 0.5) as u16, 8),
        ];
        fields.into_iter().fold(0, |word, (value, bits)| word << bits | u64::from(value).min((1 << bits) - 1))
    }

    pub fn unpacked(word: u64) -> Self {
        let field = |shift: u32, bits: u32| (word >> shift & ((1 << bits) - 1)) as f64;
        Self {
            x_m: field(48, 16) / 100.0 - 300.0,
            radius_m: field(36, 12) / 100.0,
            half_track_m: field(20, 16) / 100.0,
            width_m: field(8, 12) / 100.0,
            steering: field(0, 8) / STEERING_STEPS - 1.0,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Axles {
    words: [u64; MAX_AXLES],
    count: usize,
}

impl Axles {
    /// The axles of a vehicle whose mesh is drawn at `drawn_m`, in that mesh's frame.
    pub fn new(class: Class, drawn_m: Vec3, mover: Option<&Mover>, warnings: &mut Warnings) -> Self {
        let Some(usual) = Usual::of(class, drawn_m) else { return Self::default() };
        let mut report = |fault: &str| {
            warnings.once(fault, || {
                format!(
                    "the wheel data of object {}, and of any like it, is repaired: {fault}",
                    mover.map_or(0, |m| m.object.id)
                )
            })
        };
        let stated =
            mover.filter(|mover| !mover.wheels.is_empty() && mover.object.size_m.min() > 0.0).and_then(|mover| {
                let axles = usual.stated(mover, &mut report);
                if axles.is_none() {
                    report("axles are missing or lie outside the box, so the usual ones of the class are used");
                }
                axles
            });
        stated.unwrap_or_else(|| usual.axles(mover))
    }

    /// Each axle as one number, for [`Axle::unpacked`].
    pub fn words(&self) -> &[u64] {
        &self.words[..self.count]
    }

    fn push(&mut self, axle: Axle) {
        self.words[self.count] = axle.packed();
        self.count += 1;
    }
}

/// The wheels of a class in a box.
struct Usual {
    box_m: Vec3,
    /// As shares of the length, from the front.
    places: &'static [f64],
    fewest_axles: usize,
    is_single_track: bool,
    radius_m: f64,
    width_m: f64,
}

impl Usual {
    fn of(class: Class, box_m: Vec3) -> Option<Self> {
        use Class::*;
        // The radius and width of a tyre, and the largest share of the height that its radius takes.
        let (places, radius_m, width_m, height_share): (&[f64], f64, f64, f64) = match class {
            Car => (&[0.305, -0.285], 0.34, 0.22, 0.22),
            Van => (&[0.33, -0.28], 0.35, 0.23, 0.2),
            Truck if box_m.x > 9.0 => (&[0.35, -0.17, -0.31], 0.52, 0.35, 0.18),
            Truck => (&[0.33, -0.25], 0.46, 0.32, 0.18),
            Tractor => (&[0.27, -0.33], 0.52, 0.35, 0.18),
            Trailer if box_m.x > 6.0 => (&[0.33, -0.3], 0.48, 0.35, 0.18),
            Trailer => (&[-0.12], 0.3, 0.19, 0.28),
            Semitrailer => (&[-0.11, -0.21, -0.31], 0.52, 0.38, 0.18),
            Bus => (&[0.28, -0.22], 0.48, 0.3, 0.18),
            Motorcycle => (&[0.35, -0.34], 0.31, 0.15, 0.25),
            Bicycle => (&[0.31, -0.31], 0.35, 0.045, 0.25),
            Scooter => (&[0.39, -0.39], 0.12, 0.06, 0.15),
            _ => return None,
        };
        let spacing = places.windows(2).map(|pair| pair[0] - pair[1]).fold(0.4, f64::min);
        Some(Self {
            box_m,
            places,
            fewest_axles: if matches!(class, Trailer | Semitrailer) { 1 } else { 2 },
            is_single_track: matches!(class, Motorcycle | Bicycle | Scooter),
            radius_m: radius_m.min(height_share * box_m.z).min(0.47 * spacing * box_m.x),
            width_m: width_m.min(box_m.y / 4.0),
        })
    }

    /// A wheel that is flush with the side, and moved as little as it must be to lie in the box.
    fn axle(&self, x_m: f64, radius_m: f64, width_m: f64) -> Axle {
        let reach_m = (self.box_m.x / 2.0 - radius_m).max(0.0);
        let half_track_m = if self.is_single_track { 0.0 } else { (self.box_m.y - width_m) / 2.0 };
        Axle { x_m: x_m.clamp(-reach_m, reach_m), radius_m, half_track_m, width_m, steering: 0.0 }
    }

    fn axles(&self, mover: Option<&Mover>) -> Axles {
        let rear = mover.and_then(|mover| Some(mover.rear_axle_m?.x / mover.object.size_m.x));
        let rear = rear.filter(|place| self.places.len() == 2 && (-0.42..-0.15).contains(place));
        let mut axles = Axles::default();
        for &place in self.places {
            let place = rear.filter(|_| place < 0.0).unwrap_or(place);
            axles.push(self.axle(place * self.box_m.x, self.radius_m, self.width_m));
        }
        axles
    }

    fn stated(&self, mover: &Mover, report: &mut impl FnMut(&str)) -> Option<Axles> {
        // Axles are told apart by place, since producers leave the numbers out. The outermost wheel stands for each.
        let (mut outermost, mut count) = ([mover.wheels.first()?; MAX_AXLES], 1);
        for wheel in &mover.wheels[1..] {
            let at = wheel.pose.translation.vector;
            match outermost[..count].iter_mut().find(|known| (known.pose.translation.x - at.x).abs() < self.radius_m) {
                Some(known) if at.y.abs() > known.pose.translation.y.abs() => *known = wheel,
                Some(_) => {}
                None => {
                    *outermost.get_mut(count)? = wheel;
                    count += 1;
                }
            }
        }
        let size_m = mover.object.size_m;
        let is_in_box = |wheel: &&Wheel| wheel.pose.translation.x.abs() < size_m.x / 2.0;
        if count < self.fewest_axles || !outermost[..count].iter().all(is_in_box) {
            return None;
        }
        let mut axles = Axles::default();
        let stretch = self.box_m.component_div(&size_m);
        outermost[..count].iter().for_each(|wheel| axles.push(self.repaired(wheel, &stretch, report)));
        Some(axles)
    }

    fn repaired(&self, wheel: &Wheel, stretch: &Vec3, report: &mut impl FnMut(&str)) -> Axle {
        let mut radius_m = wheel.radius_m * stretch.z;
        if !(0.4 * self.radius_m..=(2.0 * self.radius_m).min(0.3 * self.box_m.z)).contains(&radius_m) {
            report("the radius is missing or does not suit the vehicle, so the usual one of the class is used");
            radius_m = self.radius_m;
        }
        let mut width_m = wheel.width_m;
        if !(0.3 * self.width_m..=self.box_m.y / 3.0).contains(&width_m) {
            if width_m != 0.0 {
                report("the width does not suit the vehicle, so the usual one of the class is used");
            }
            width_m = self.width_m;
        }
        let mut axle = self.axle(wheel.pose.translation.x * stretch.x, radius_m, width_m);
        let inset_m = axle.half_track_m - wheel.pose.translation.y.abs() * stretch.y;
        if inset_m.abs() > TOLERANCE_M {
            report("the track does not suit the width of the box, so the wheels are set flush with its sides");
        } else {
            axle.half_track_m -= inset_m.max(0.0);
        }
        // The hub's direction does not change as the wheel rolls.
        let turn = wheel.pose.rotation;
        let [hub_x, hub_y] =
            [2.0 * (turn.i * turn.j - turn.w * turn.k), 1.0 - 2.0 * (turn.i * turn.i + turn.k * turn.k)];
        Axle { steering: (-hub_x * hub_y.signum()).clamp(-0.75, 0.75), ..axle }
    }
}
