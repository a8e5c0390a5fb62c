//! A scan ring by ring: which points are neighbours, and which beams gave none.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use super::Coverage;
use super::cone::Cone;
use osiray_base::sorting::sort_by_number;
use osiray_io::clouds::{CloudPoint, LoadedCloud};
use osiray_world::Vec3;

/// Points of one ring that are this near in azimuth are echoes of one beam.
pub const SAME_BEAM_DEG: f64 = 0.01;
/// A return this near to a beam without one tells what may have stopped that beam.
const BESIDE_DEG: f64 = 1.0;

#[derive(Clone, Copy)]
pub struct Return {
    pub azimuth_rad: f64,
    /// Among the cloud's points.
    pub index: usize,
}

/// The returns of each ring in order of azimuth, one for each beam.
pub struct Rings(pub BTreeMap<u16, Vec<Return>>);

impl Rings {
    pub fn of(cloud: &LoadedCloud) -> Self {
        let mut rings = BTreeMap::<u16, Vec<Return>>::new();
        for (index, point) in cloud.points.iter().enumerate() {
            if let Some(ring) = point.ring {
                let azimuth_rad = libm::atan2(point.position_m.y, point.position_m.x);
                rings.entry(ring).or_default().push(Return { azimuth_rad, index });
            }
        }
        for returns in rings.values_mut() {
            sort_by_number(returns, |one| one.azimuth_rad);
            returns.dedup_by(|later, earlier| later.azimuth_rad - earlier.azimuth_rad < SAME_BEAM_DEG.to_radians());
        }
        Self(rings)
    }
}

/// The beams that a scan was made with.
#[derive(Debug, Clone)]
pub struct Layout {
    /// With the number of each in the scan, which a ring without points lacks.
    rings: Vec<(Option<u16>, Cone)>,
    step_rad: f64,
    /// How high the apex of each cone is, by its number.
    apexes_m: Vec<f64>,
}

impl Layout {
    pub(super) fn new(rings: Vec<(Option<u16>, Cone)>, step_rad: f64) -> Self {
        let numbered = rings.iter().filter_map(|&(number, cone)| Some((usize::from(number?), cone)));
        let mut apexes_m = vec![0.0; numbered.clone().map(|(number, _)| number + 1).max().unwrap_or(0)];
        numbered.for_each(|(number, cone)| apexes_m[number] = cone.offset_m / libm::cos(cone.elevation_rad).max(0.1));
        Self { rings, step_rad, apexes_m }
    }
}

/// Where the beam of a point came from.
pub fn origin_m(layout: Option<&Layout>, point: &CloudPoint) -> Vec3 {
    let apex_m = layout.zip(point.ring).and_then(|(layout, ring)| layout.apexes_m.get(usize::from(ring)));
    Vec3::z() * *apex_m.unwrap_or(&0.0)
}

/// One beam of a scan.
pub struct Firing {
    pub origin_m: Vec3,
    pub direction: Vec3,
    pub has_return: bool,
    /// Its point, or else one of its ring just beside it.
    pub point: Option<usize>,
}

/// Both lists are empty for a scan whose layout is not known.
#[derive(Default)]
pub struct Sweep {
    pub firings: Vec<Firing>,
    /// The points of three beams that follow each other in a ring.
    pub triples: Vec<[usize; 3]>,
}

impl Sweep {
    /// Beams without a return are only listed within `coverage`.
    pub fn of(cloud: &LoadedCloud, layout: Option<&Layout>, coverage: &Coverage) -> Self {
        let Some(&Layout { ref rings, step_rad, .. }) = layout else { return Self::default() };
        let (found, mut sweep) = (Rings::of(cloud), Self::default());
        for (number, cone) in rings {
            let returns = number.and_then(|number| found.0.get(&number)).map_or(&[][..], Vec::as_slice);
            let mut add_silent = |azimuth_rad, point| {
                if coverage.holds_azimuth(azimuth_rad) {
                    let (origin_m, direction) = cone.beam(azimuth_rad);
                    sweep.firings.push(Firing { origin_m, direction, has_return: false, point });
                }
            };
            if returns.is_empty() {
                (0..(TAU / step_rad).round() as u32).for_each(|column| add_silent(f64::from(column) * step_rad, None));
            }
            // A gap of several steps held beams, wherever the columns of this scan begin.
            for (at, from) in returns.iter().enumerate() {
                let to = returns[(at + 1) % returns.len()];
                let gap_rad = to.azimuth_rad - from.azimuth_rad + if at + 1 == returns.len() { TAU } else { 0.0 };
                let steps = (gap_rad / step_rad).round();
                for way_rad in (1..steps as u32).map(|step| gap_rad * f64::from(step) / steps) {
                    let (apart_rad, nearer) =
                        if 2.0 * way_rad < gap_rad { (way_rad, from) } else { (gap_rad - way_rad, &to) };
                    add_silent(
                        from.azimuth_rad + way_rad,
                        (apart_rad < BESIDE_DEG.to_radians()).then_some(nearer.index),
                    );
                }
            }
            sweep.firings.extend(returns.iter().map(|one| {
                let origin_m = cone.beam(one.azimuth_rad).0;
                let direction = (cloud.points[one.index].position_m - origin_m).normalize();
                Firing { origin_m, direction, has_return: true, point: Some(one.index) }
            }));
            let is_step = |pair: &[Return]| ((pair[1].azimuth_rad - pair[0].azimuth_rad) / step_rad - 1.0).abs() < 0.4;
            let triples = returns.windows(3).filter(|three| three.windows(2).all(is_step));
            sweep.triples.extend(triples.map(|three| [0, 1, 2].map(|at| three[at].index)));
        }
        sweep
    }
}

/// The second difference of three points' ranges.
pub fn bend_m(cloud: &LoadedCloud, triple: [usize; 3]) -> f64 {
    let [before_m, own_m, after_m] = triple.map(|index| cloud.points[index].position_m.norm());
    (before_m + after_m - 2.0 * own_m).abs()
}
