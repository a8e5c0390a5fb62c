//! A procedural shape of each class, drawn to fit a box.

mod cabins;
mod cars;
mod figures;
mod heavy;
mod plants;
mod riders;
mod roadside;
mod sketch;
mod variant;

use sketch::Sketch;
pub use variant::{Gait, Variant};

pub use figures::posed;

use super::axles::{Axle, Axles};
use crate::{Class, Material, Mesh, Vec3};

/// How a class is drawn.
#[derive(Clone, Copy)]
pub struct ProceduralShape {
    draw: fn(&mut Sketch),
    /// How many binary digits of a size, after the first, the drawing depends on. With none, it is drawn in a unit cube.
    size_digits: Option<u32>,
}

impl ProceduralShape {
    /// `None` for the classes whose box is their best shape.
    pub fn of(class: Class) -> Option<Self> {
        // Stretching a mesh to its box then leaves a wheel round within 2 %.
        const FINE: Option<u32> = Some(6);
        const COARSE: Option<u32> = Some(2);
        let (draw, size_digits): (fn(&mut Sketch), _) = match class {
            Class::Car => (cars::car, FINE),
            Class::Van => (cars::van, FINE),
            Class::Truck => (heavy::truck, FINE),
            Class::Tractor => (heavy::tractor, FINE),
            Class::Trailer => (heavy::trailer, FINE),
            Class::Semitrailer => (heavy::semitrailer, FINE),
            Class::Bus => (heavy::bus, FINE),
            Class::RailVehicle => (heavy::rail_vehicle, FINE),
            Class::Motorcycle => (riders::motorcycle, FINE),
            Class::Bicycle => (riders::bicycle, FINE),
            Class::Scooter => (riders::scooter, FINE),
            Class::Wheelchair => (riders::wheelchair, FINE),
            Class::Pedestrian => (figures::pedestrian, COARSE),
            Class::Animal => (figures::animal, None),
            Class::Tree => (plants::tree, COARSE),
            Class::Vegetation => (plants::shrub, COARSE),
            Class::Pole => (roadside::pole, None),
            Class::Pylon => (roadside::pylon, None),
            Class::Delineator => (roadside::delineator, None),
            Class::Barrier => (roadside::barrier, COARSE),
            Class::Building => (roadside::building, COARSE),
            Class::SpeedBump => (roadside::speed_bump, COARSE),
            Class::Sign => (roadside::sign, COARSE),
            Class::Light => (roadside::light, None),
            Class::OtherVehicle
            | Class::Wall
            | Class::Overhead
            | Class::Kerb
            | Class::Reflector
            | Class::Marking
            | Class::Other => return None,
        };
        Some(Self { draw, size_digits })
    }

    /// The size at which the mesh for a box is drawn. Boxes that are much alike share it.
    pub fn drawn_size_m(&self, size_m: Vec3) -> Vec3 {
        let Some(digits) = self.size_digits else { return Vec3::repeat(1.0) };
        let step = 1u64 << (f64::MANTISSA_DIGITS - 1 - digits);
        size_m.map(|length_m| f64::from_bits((length_m.clamp(0.01, 512.0).to_bits() + step / 2) & !(step - 1)))
    }

    /// The mesh, about the centre of its box. `material` is that of its main surfaces.
    pub fn mesh(&self, size_m: Vec3, axles: &Axles, variant: Variant, material: &Material) -> Mesh {
        let axles = axles.words().iter().map(|&word| Axle::unpacked(word)).collect();
        let mut sketch = Sketch::new(size_m, axles, variant, material.clone());
        (self.draw)(&mut sketch);
        sketch.finish()
    }
}
