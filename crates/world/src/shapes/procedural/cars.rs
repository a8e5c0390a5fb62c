//! Cars and vans, and the hull with wheel arches that they share with larger vehicles.

use super::sketch::{RELIEF_M, Sketch, mirrored};
use crate::Material;
use osiray_base::sorting::sort_by_number;

/// What lies between the belt line and the roof, from one station to the next.
#[derive(Clone, Copy)]
pub enum Span {
    Panel,
    Lamps,
    SideWindows,
    RearWindow,
    /// With the front corners of the side windows.
    Windscreen,
}

/// A cross-section: its place from 0 at the rear to 1 at the front; the heights of its floor, belt line and top as
/// shares of the hull's; and its widths at the belt and at the top as shares of the hull's.
pub type Station = ([f64; 6], Span);

const SALOON: [Station; 10] = [
    ([0.0, 0.24, 0.52, 0.65, 0.72, 0.60], Span::Lamps),
    ([0.04, 0.19, 0.60, 0.72, 0.93, 0.74], Span::Panel),
    ([0.15, 0.14, 0.62, 0.75, 1.0, 0.74], Span::RearWindow),
    ([0.30, 0.13, 0.61, 0.975, 1.0, 0.66], Span::SideWindows),
    ([0.41, 0.12, 0.60, 1.0, 1.0, 0.68], Span::Panel),
    ([0.445, 0.12, 0.60, 1.0, 1.0, 0.68], Span::SideWindows),
    ([0.51, 0.12, 0.59, 0.965, 1.0, 0.66], Span::Windscreen),
    ([0.74, 0.13, 0.58, 0.66, 1.0, 0.76], Span::Panel),
    ([0.93, 0.14, 0.45, 0.55, 0.93, 0.68], Span::Lamps),
    ([1.0, 0.17, 0.38, 0.46, 0.56, 0.44], Span::Panel),
];

/// Also an estate car or an SUV.
const HATCHBACK: [Station; 10] = [
    ([0.0, 0.22, 0.49, 0.61, 0.74, 0.64], Span::Lamps),
    ([0.035, 0.18, 0.61, 0.72, 0.93, 0.74], Span::RearWindow),
    ([0.13, 0.14, 0.65, 0.95, 1.0, 0.66], Span::SideWindows),
    ([0.40, 0.13, 0.63, 1.0, 1.0, 0.70], Span::Panel),
    ([0.44, 0.13, 0.63, 1.0, 1.0, 0.70], Span::SideWindows),
    ([0.54, 0.13, 0.62, 0.965, 1.0, 0.68], Span::Windscreen),
    ([0.71, 0.13, 0.60, 0.68, 1.0, 0.78], Span::Panel),
    ([0.85, 0.13, 0.56, 0.64, 0.99, 0.76], Span::Panel),
    ([0.94, 0.14, 0.48, 0.58, 0.91, 0.68], Span::Lamps),
    ([1.0, 0.17, 0.33, 0.42, 0.58, 0.46], Span::Panel),
];

const VAN: [Station; 7] = [
    ([0.0, 0.17, 0.52, 0.96, 0.92, 0.80], Span::Panel),
    ([0.025, 0.15, 0.54, 1.0, 1.0, 0.84], Span::Panel),
    ([0.58, 0.11, 0.54, 1.0, 1.0, 0.84], Span::SideWindows),
    ([0.71, 0.11, 0.54, 0.96, 1.0, 0.80], Span::Windscreen),
    ([0.85, 0.11, 0.52, 0.60, 1.0, 0.82], Span::Panel),
    ([0.96, 0.12, 0.40, 0.50, 0.93, 0.72], Span::Lamps),
    ([1.0, 0.14, 0.33, 0.40, 0.66, 0.54], Span::Panel),
];

pub fn car(sketch: &mut Sketch) {
    let is_tall = sketch.size_m.z > 0.345 * sketch.size_m.x;
    light_vehicle(sketch, if is_tall { &HATCHBACK } else { &SALOON }, 0.38);
}

pub fn van(sketch: &mut Sketch) {
    light_vehicle(sketch, &VAN, 0.27);
    let (width_m, height_m) = (sketch.size_m.y, sketch.size_m.z);
    for side in [-width_m, width_m] {
        sketch.end_panel(-1.0, [0.39 * side, 0.45 * side], [0.32 * height_m, 0.5 * height_m], &Material::Lamp);
    }
}

fn light_vehicle(sketch: &mut Sketch, stations: &[Station], rear_plate_share: f64) {
    let (end_m, height_m) = (sketch.size_m.x / 2.0 - RELIEF_M, sketch.size_m.z);
    hull(sketch, stations, [-end_m, end_m], sketch.size_m.y / 2.0);
    underbody(sketch, 0.14 * height_m);
    sketch.wheels();
    sketch.number_plate(1.0, 0.22 * height_m);
    sketch.number_plate(-1.0, rear_plate_share * height_m);
}

/// What lies between the wheels, so that beams do not pass through the arches.
pub fn underbody(sketch: &mut Sketch, floor_m: f64) {
    if let [rear, .., front] = sketch.axles[..] {
        let ends_m = [rear.x_m - 1.2 * rear.radius_m, front.x_m + 1.2 * front.radius_m];
        let top_m = 2.2 * rear.radius_m.max(front.radius_m);
        let inner_m = (rear.half_track_m - rear.width_m).min(0.25 * sketch.size_m.y);
        let ends_m = ends_m.map(|x_m| x_m.clamp(-0.46 * sketch.size_m.x, 0.46 * sketch.size_m.x));
        sketch.slab(ends_m, inner_m, [floor_m, top_m.min(0.5 * sketch.size_m.z)], &Material::Plastic);
    }
}

/// A body as high as the box from `rear_m` to `front_m`, with an arch over each axle.
pub fn hull(sketch: &mut Sketch, stations: &[Station], [rear_m, front_m]: [f64; 2], half_width_m: f64) {
    let (length_m, height_m) = (front_m - rear_m, sketch.size_m.z);
    let arch_corners =
        sketch.axles.iter().flat_map(|axle| ARCH.map(|reach| (axle.x_m + reach * axle.radius_m - rear_m) / length_m));
    let mut places: Vec<f64> = arch_corners.filter(|place| (0.01..0.99).contains(place)).collect();
    // A station that is nearly at an arch's corner serves as that corner.
    places.retain(|place| stations.iter().all(|station| (station.0[0] - place).abs() * length_m > 0.04));
    places.extend(stations.iter().map(|station| station.0[0]));
    sort_by_number(&mut places, |&place| place);

    let section = |&place: &f64| {
        let index = stations.iter().rposition(|station| station.0[0] <= place).unwrap_or(0).min(stations.len() - 2);
        let ((from, span), (to, _)) = (stations[index], stations[index + 1]);
        let share = (place - from[0]) / (to[0] - from[0]);
        let [_, floor, belt, top, belt_width, top_width] =
            std::array::from_fn(|at| from[at] + share * (to[at] - from[at]));
        let x_m = rear_m + place * length_m;
        let arch_m = if 0.0 < place && place < 1.0 { arch_height_m(sketch, x_m) } else { 0.0 };
        let floor_m = (floor * height_m).max(arch_m.min(0.95 * belt * height_m));
        let side_m = belt_width * half_width_m;
        (
            mirrored(x_m, &[[side_m, floor_m], [side_m, belt * height_m], [top_width * half_width_m, top * height_m]]),
            span,
        )
    };
    let (rings, spans): (Vec<_>, Vec<_>) = places.iter().map(section).unzip();
    let paint = sketch.material.clone();
    // Round the section: 0 and 4 are the flanks, 1 and 3 lie above the belt, 2 is the top and 5 the floor.
    sketch.loft(&rings, &paint, |ring, face| match (spans[ring], face) {
        (_, 5) => Material::Plastic,
        (Span::Lamps, 1 | 3) => Material::Lamp,
        (Span::SideWindows, 1 | 3) | (Span::RearWindow, 2) | (Span::Windscreen, 1..=3) => Material::Glass,
        _ => paint.clone(),
    });
}

/// The corners of an arch along the vehicle, in wheel radii from its axle.
const ARCH: [f64; 4] = [-1.3, -0.7, 0.7, 1.3];

fn arch_height_m(sketch: &Sketch, x_m: f64) -> f64 {
    let heights_m = sketch.axles.iter().map(|axle| {
        let rise = (ARCH[3] - (x_m - axle.x_m).abs() / axle.radius_m) / (ARCH[3] - ARCH[2]);
        2.1 * axle.radius_m * rise.min(1.0)
    });
    heights_m.fold(0.0, f64::max)
}
