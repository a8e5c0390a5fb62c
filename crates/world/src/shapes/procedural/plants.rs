//! Trees and shrubs.

use super::sketch::{Sketch, ellipse};
use crate::{Material, Vec3};

/// From 0 to 1, and evenly spread for any run of `index`: the fractions of multiples of three irrational numbers.
fn scatter(index: usize) -> Vec3 {
    Vec3::new(0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9).map(|step| (0.5 + step * index as f64).fract())
}

/// Sprays of leaves, which fill an ellipsoid and are seen through the gaps in its surface.
fn leaves(sketch: &mut Sketch, centre: Vec3, radii_m: Vec3, count: usize) {
    let places = (0..).map(|index| (index, scatter(index).add_scalar(-0.5) * 1.7)).filter(|(_, at)| at.norm() < 0.85);
    sketch.inside(|sketch| {
        for (index, at) in places.take(count) {
            // Together they cover the ellipsoid's cross-section more than once.
            let reach = 2.4 / (count as f64).sqrt();
            let facing = scatter(7 * index * index).add_scalar(-0.499).normalize();
            let across = facing.cross(&Vec3::new(0.6, 0.0, 0.8)).normalize();
            let spray = ellipse(at, across * reach, facing.cross(&across) * reach, 3);
            let corners = Vec::from_iter(spray.iter().map(|point| centre + point.component_mul(&radii_m)));
            let normal = (corners[1] - corners[0]).cross(&(corners[2] - corners[0]));
            [normal, -normal].into_iter().for_each(|side| sketch.face(&corners, side, &Material::Foliage));
        }
    });
}

/// A trunk, and a crown of loose tufts round a dense core, so that beams end at many depths and some pass its rim.
pub fn tree(sketch: &mut Sketch) {
    const TUFTS: usize = 56;
    let size_m = sketch.size_m;
    let trunk_m = (0.025 * size_m.z).min(0.2 * size_m.xy().min());
    sketch.tube(&[(Vec3::zeros(), trunk_m), (sketch.at([0.0, 0.0, 0.55]), 0.6 * trunk_m)], 8, &Material::Wood);
    let (centre, radii_m) = (sketch.at([0.0, 0.0, 0.64]), sketch.at([0.5, 0.5, 0.36]));
    sketch.ball(centre, 0.6 * radii_m, &Material::Foliage);
    leaves(sketch, centre, radii_m, 48);
    for tuft in 0..TUFTS {
        // A spiral with the golden angle covers a sphere evenly.
        let z = 1.0 - (2 * tuft + 1) as f64 / TUFTS as f64;
        let ((sin, cos), girth) = (libm::sincos(2.399_963 * tuft as f64), (1.0 - z * z).sqrt());
        let (out, across) = (Vec3::new(girth * cos, girth * sin, z), Vec3::new(-sin, cos, 0.0));
        let chance = scatter(tuft + TUFTS * sketch.variant.style);
        let (tilted, radius) = ((out.cross(&across) + out * (chance.y - 0.5)).normalize(), 0.24 + 0.1 * chance.z);
        let base = out * (0.62 + 0.2 * chance.x);
        let rings = [ellipse(base, across * radius, tilted * radius, 3), vec![base + out * 0.22; 3]];
        let placed = |ring: Vec<Vec3>| ring.iter().map(|point| centre + point.component_mul(&radii_m)).collect();
        sketch.solid(&rings.map(placed), &Material::Foliage);
    }
}

/// A bush or a hedge: a mound with an uneven surface.
pub fn shrub(sketch: &mut Sketch) {
    sketch.lengthwise(|sketch| {
        const ARC: [[f64; 2]; 8] =
            [[-0.44, 0.0], [0.44, 0.0], [0.5, 0.4], [0.44, 0.8], [0.18, 1.0], [-0.18, 1.0], [-0.44, 0.8], [-0.5, 0.4]];
        let spans = (2.0 * sketch.size_m.x / sketch.size_m.z).clamp(4.0, 24.0) as usize;
        let ring = |station: usize| {
            let is_end = station == 0 || station == spans;
            let point = |(index, [y, z]): (usize, [f64; 2])| {
                let chance = scatter(station * 11 + index * index);
                let (shift, fullness) =
                    if is_end { (0.0, 0.7) } else { (0.6 * (chance.x - 0.5), 1.03 - 0.2 * chance.y) };
                sketch.at([(station as f64 + shift) / spans as f64 - 0.5, y * fullness, z * fullness])
            };
            ARC.into_iter().enumerate().map(point).collect()
        };
        let rings = Vec::from_iter((0..=spans).map(ring));
        sketch.solid(&rings, &Material::Foliage);
        sketch.hollow(|sketch| sketch.solid(&rings, &Material::Foliage));
        leaves(sketch, sketch.at([0.0, 0.0, 0.5]), sketch.at([0.45; 3]), 24);
    });
}
