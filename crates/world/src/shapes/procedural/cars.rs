//! Cars and vans, and the hull with wheel arches that they share with larger vehicles.

use super::cabins::seat_row;
use super::sketch::{RELIEF_M, Sketch, mirrored};
use crate::{Material, Vec3};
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

impl Span {
    /// Of its top, or else of its sides above the belt line.
    fn is_glass(self, is_top: bool) -> bool {
        matches!((self, is_top), (Self::SideWindows, false) | (Self::RearWindow, true) | (Self::Windscreen, _))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flanks {
    Flat,
    /// Widest at the waist, and drawn in at the sill and the belt line.
    Curved,
}

/// A cross-section: its place from 0 at the rear to 1 at the front; the heights of its floor, belt line and top as
/// shares of the hull's; and its widths at the belt and at the top as shares of the hull's.
pub type Station = ([f64; 6], Span);

const SALOON: [Station; 11] = [
    ([0.0, 0.25, 0.4, 0.46, 0.4, 0.36], Span::Panel),
    ([0.016, 0.24, 0.52, 0.65, 0.74, 0.60], Span::Lamps),
    ([0.05, 0.19, 0.60, 0.72, 0.93, 0.74], Span::Panel),
    ([0.15, 0.14, 0.62, 0.75, 1.0, 0.74], Span::RearWindow),
    ([0.30, 0.13, 0.61, 0.975, 1.0, 0.66], Span::SideWindows),
    ([0.41, 0.12, 0.60, 1.0, 1.0, 0.68], Span::Panel),
    ([0.445, 0.12, 0.60, 1.0, 1.0, 0.68], Span::SideWindows),
    ([0.51, 0.12, 0.59, 0.965, 1.0, 0.66], Span::Windscreen),
    ([0.74, 0.13, 0.58, 0.66, 1.0, 0.76], Span::Panel),
    ([0.93, 0.14, 0.45, 0.55, 0.93, 0.68], Span::Lamps),
    ([1.0, 0.17, 0.38, 0.46, 0.46, 0.36], Span::Panel),
];

/// A roof that slopes down to the tail, as on a coupé.
const FASTBACK: [Station; 10] = [
    ([0.0, 0.26, 0.4, 0.46, 0.4, 0.36], Span::Panel),
    ([0.016, 0.25, 0.55, 0.68, 0.76, 0.60], Span::Lamps),
    ([0.055, 0.19, 0.63, 0.75, 0.94, 0.72], Span::RearWindow),
    ([0.27, 0.13, 0.64, 0.95, 1.0, 0.62], Span::SideWindows),
    ([0.40, 0.12, 0.62, 1.0, 1.0, 0.66], Span::Panel),
    ([0.435, 0.12, 0.62, 1.0, 1.0, 0.66], Span::SideWindows),
    ([0.53, 0.12, 0.61, 0.965, 1.0, 0.64], Span::Windscreen),
    ([0.73, 0.12, 0.59, 0.67, 1.0, 0.76], Span::Panel),
    ([0.92, 0.13, 0.46, 0.56, 0.94, 0.68], Span::Lamps),
    ([1.0, 0.15, 0.34, 0.42, 0.46, 0.36], Span::Panel),
];

const ESTATE: [Station; 10] = [
    ([0.0, 0.23, 0.4, 0.46, 0.4, 0.36], Span::Panel),
    ([0.016, 0.22, 0.50, 0.62, 0.78, 0.66], Span::Lamps),
    ([0.04, 0.18, 0.61, 0.70, 0.93, 0.76], Span::RearWindow),
    ([0.11, 0.14, 0.64, 0.96, 1.0, 0.68], Span::SideWindows),
    ([0.40, 0.12, 0.62, 1.0, 1.0, 0.70], Span::Panel),
    ([0.435, 0.12, 0.62, 1.0, 1.0, 0.70], Span::SideWindows),
    ([0.55, 0.12, 0.60, 0.965, 1.0, 0.68], Span::Windscreen),
    ([0.73, 0.13, 0.58, 0.66, 1.0, 0.77], Span::Panel),
    ([0.93, 0.14, 0.46, 0.56, 0.93, 0.68], Span::Lamps),
    ([1.0, 0.17, 0.36, 0.45, 0.48, 0.38], Span::Panel),
];

const SUV: [Station; 10] = [
    ([0.0, 0.26, 0.4, 0.46, 0.4, 0.36], Span::Panel),
    ([0.016, 0.25, 0.52, 0.62, 0.80, 0.68], Span::Lamps),
    ([0.04, 0.21, 0.62, 0.70, 0.94, 0.78], Span::RearWindow),
    ([0.10, 0.18, 0.66, 0.97, 1.0, 0.70], Span::SideWindows),
    ([0.41, 0.15, 0.64, 1.0, 1.0, 0.72], Span::Panel),
    ([0.45, 0.15, 0.64, 1.0, 1.0, 0.72], Span::SideWindows),
    ([0.58, 0.15, 0.63, 0.97, 1.0, 0.70], Span::Windscreen),
    ([0.74, 0.16, 0.62, 0.69, 1.0, 0.80], Span::Panel),
    ([0.94, 0.17, 0.52, 0.62, 0.93, 0.72], Span::Lamps),
    ([1.0, 0.2, 0.42, 0.52, 0.52, 0.42], Span::Panel),
];

const HATCHBACK: [Station; 11] = [
    ([0.0, 0.23, 0.4, 0.46, 0.4, 0.36], Span::Panel),
    ([0.016, 0.22, 0.49, 0.61, 0.76, 0.64], Span::Lamps),
    ([0.045, 0.18, 0.61, 0.72, 0.93, 0.74], Span::RearWindow),
    ([0.13, 0.14, 0.65, 0.95, 1.0, 0.66], Span::SideWindows),
    ([0.40, 0.13, 0.63, 1.0, 1.0, 0.70], Span::Panel),
    ([0.44, 0.13, 0.63, 1.0, 1.0, 0.70], Span::SideWindows),
    ([0.54, 0.13, 0.62, 0.965, 1.0, 0.68], Span::Windscreen),
    ([0.71, 0.13, 0.60, 0.68, 1.0, 0.78], Span::Panel),
    ([0.85, 0.13, 0.56, 0.64, 0.99, 0.76], Span::Panel),
    ([0.94, 0.14, 0.48, 0.58, 0.91, 0.68], Span::Lamps),
    ([1.0, 0.17, 0.33, 0.42, 0.48, 0.38], Span::Panel),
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

/// The box's proportions say which bodies suit it, and its style picks one.
pub fn car(sketch: &mut Sketch) {
    let bodies: [&[Station]; 4] = match sketch.size_m.z / sketch.size_m.x {
        ..=0.345 => [&SALOON, &ESTATE, &SALOON, &FASTBACK],
        _ if sketch.size_m.z < 1.6 => [&HATCHBACK, &ESTATE, &HATCHBACK, &HATCHBACK],
        _ => [&SUV, &SUV, &HATCHBACK, &SUV],
    };
    light_vehicle(sketch, bodies[sketch.variant.style], 0.38);
    seat_row(sketch, -0.27 * sketch.size_m.x, 0.8 * sketch.size_m.z, [false; 2]);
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
    hull(sketch, stations, [-end_m, end_m], sketch.size_m.y / 2.0, Flanks::Curved);
    underbody(sketch, 0.14 * height_m);
    sketch.wheels();
    sketch.number_plate(1.0, 0.22 * height_m);
    sketch.number_plate(-1.0, rear_plate_share * height_m);

    let windscreen = stations.iter().position(|(_, span)| matches!(span, Span::Windscreen)).expect("it has one");
    let [roof_end, [place, _, belt, ..]] = [windscreen, windscreen + 1].map(|index| stations[index].0);
    let (along_m, half_width_m) = (|place: f64| (2.0 * place - 1.0) * end_m, sketch.size_m.y / 2.0);
    // OSI's box leaves out the mirrors. These end at its sides, so that they hide nothing beyond it.
    let foot_m = Vec3::new(along_m(place) - 0.35, half_width_m, (belt + 0.02) * height_m);
    for side in [Vec3::repeat(1.0), Vec3::new(1.0, -1.0, 1.0)] {
        let corners = [foot_m, foot_m + Vec3::new(0.1, -0.2, 0.13)];
        sketch.block(corners.map(|corner| corner.component_mul(&side)), &Material::Trim);
    }

    let section = |&([place, floor, belt, top, belt_width, top_width], _): &Station| {
        let half = [[belt_width, floor], [belt_width, belt], [top_width, top]];
        mirrored(along_m(place), &half.map(|[y, z]| [y * half_width_m, z * height_m]))
    };
    let lining = |ring: usize, face: usize| match face.abs_diff(2) {
        part @ 0..=1 if stations[ring].1.is_glass(part == 0) => Material::Glass,
        _ => Material::Trim,
    };
    sketch.hollow(|sketch| sketch.loft(&Vec::from_iter(stations.iter().map(section)), &Material::Trim, lining));
    let dashboard_m = [along_m(place) - 0.5, along_m(place) + 0.1];
    sketch.inside(|sketch| {
        sketch.slab(dashboard_m, 0.9 * half_width_m, [0.3 * height_m, (belt + 0.03) * height_m], &Material::Trim)
    });
    seat_row(sketch, along_m(roof_end[0]) - 0.6, (0.87 * height_m).min(1.8), [sketch.variant.style == 1, true]);
}

/// What lies between the wheels, so that beams do not pass through the arches.
pub fn underbody(sketch: &mut Sketch, floor_m: f64) {
    if let [rear, .., front] = sketch.axles[..] {
        let ends_m = [rear.x_m - 1.2 * rear.radius_m, front.x_m + 1.2 * front.radius_m];
        let top_m = 2.2 * rear.radius_m.max(front.radius_m);
        let inner_m = (rear.half_track_m - rear.width_m).min(0.25 * sketch.size_m.y);
        let ends_m = ends_m.map(|x_m| x_m.clamp(-0.46 * sketch.size_m.x, 0.46 * sketch.size_m.x));
        sketch.slab(ends_m, inner_m, [floor_m, top_m.min(0.5 * sketch.size_m.z)], &Material::Trim);
    }
}

/// A body as high as the box from `rear_m` to `front_m`, with an arch over each axle.
pub fn hull(sketch: &mut Sketch, stations: &[Station], [rear_m, front_m]: [f64; 2], half_width_m: f64, flanks: Flanks) {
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
        let (belt_m, roof) = (belt * height_m, [top_width * half_width_m, top * height_m]);
        let half = match flanks {
            Flanks::Flat => vec![[side_m, floor_m], [side_m, belt_m], roof],
            Flanks::Curved => {
                vec![[0.93 * side_m, floor_m], [side_m, 0.35 * floor_m + 0.65 * belt_m], [0.95 * side_m, belt_m], roof]
            }
        };
        (mirrored(x_m, &half), span)
    };
    let (rings, spans): (Vec<_>, Vec<_>) = places.iter().map(section).unzip();
    let paint = sketch.material.clone();
    // Faces count from the top: 1 lies above the belt line, then come the flanks, and the last is the floor.
    let top = rings[0].len() / 2 - 1;
    sketch.loft(&rings, &paint, |ring, face| match (spans[ring], face.abs_diff(top)) {
        (_, part) if part > top => Material::Trim,
        (Span::Lamps, 1) => Material::Lamp,
        (span, part @ 0..=1) if span.is_glass(part == 0) => Material::Glass,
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
