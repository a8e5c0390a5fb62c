//! Where a TIS's beams point, how wide they are, and in which order they fire.

use crate::scan::{Beam, Pattern, firing_time_s, grid_beams, wrapped};
use osiray_base::sorting::sort_by_number;
use osiray_config::SensorKind;
use osiray_config::{BeamConfig, ConfigError, FiringOrder, ListedBeam, ScanConfig, SensorConfig, TisConfig};

/// What a TIS's beam has beside its axis.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lobe {
    pub form: BeamConfig,
    /// The least and the greatest.
    pub range_m: [f64; 2],
}

impl Lobe {
    pub fn is_pencil(&self) -> bool {
        self.form.widths_deg() == [0.0; 2]
    }
}

/// All beams in firing order. A beam's id is its place plus 1.
#[derive(Debug)]
pub struct BeamLayout {
    pub pattern: Pattern,
    /// For each beam.
    pub lobes: Vec<Lobe>,
}

impl BeamLayout {
    /// `None` for a lidar.
    pub fn of(sensor: &SensorConfig) -> Result<Option<Self>, ConfigError> {
        sensor.check()?;
        Ok(match sensor.kind() {
            SensorKind::Lidar(_) => None,
            SensorKind::Tis(tis) => Some(Self::new(sensor, tis)),
        })
    }

    pub(super) fn new(sensor: &SensorConfig, tis: &TisConfig) -> Self {
        let lobe = |beam: &ListedBeam| Lobe { form: beam.form(&sensor.beam), range_m: beam.range_m(&sensor.range) };
        let (beams, lobes) = match tis.beams.clone() {
            Some(mut list) => {
                if tis.sort_beams {
                    sort_by_number(&mut list, |beam| -wrapped(beam.azimuth_deg));
                }
                if sensor.scan.azimuth.reverse || sensor.scan.elevation.reverse {
                    list.reverse();
                }
                (listed(&list, &sensor.scan), list.iter().map(lobe).collect())
            }
            None => {
                let beams = even(sensor);
                let lobes = vec![lobe(&ListedBeam::default()); beams.len()];
                (beams, lobes)
            }
        };
        Self { pattern: Pattern::from_beams(beams), lobes }
    }

    /// The largest absolute azimuth and elevation within any beam.
    pub fn half_angles_rad(&self) -> [f64; 2] {
        use std::f64::consts::{FRAC_PI_2, PI};
        self.pattern.beams().iter().zip(&self.lobes).fold([0.0; 2], |[wide_rad, high_rad], (beam, lobe)| {
            let [left_rad, up_rad] = lobe.form.widths_deg().map(|width_deg| width_deg.to_radians() / 2.0);
            let top_rad = (beam.elevation_rad.abs() + up_rad).min(FRAC_PI_2);
            // A beam covers more azimuth the nearer it is to a pole.
            let stretch = if beam.elevation_rad == 0.0 { 1.0 } else { 1.0 / libm::cos(top_rad) };
            [(beam.azimuth_rad.abs() + left_rad * stretch).clamp(wide_rad, PI), top_rad.max(high_rad)]
        })
    }

    pub fn max_range_m(&self) -> f64 {
        self.lobes.iter().map(|lobe| lobe.range_m[1]).fold(0.0, f64::max)
    }
}

/// The field of view runs from edge to edge, so the centre lines span one beam's width less.
fn even(sensor: &SensorConfig) -> Vec<Beam> {
    let (mut scan, [wide_deg, high_deg]) = (sensor.scan.clone(), sensor.beam.widths_deg());
    scan.azimuth.fov_deg -= wide_deg;
    scan.elevation.fov_deg -= high_deg;
    let mut beams = grid_beams(&scan);
    sort_by_number(&mut beams, |beam| beam.time_s);
    beams
}

fn listed(list: &[ListedBeam], scan: &ScanConfig) -> Vec<Beam> {
    let fire_together = |a: &ListedBeam, b: &ListedBeam| match scan.order {
        FiringOrder::Matrix => true,
        FiringOrder::Columns => a.azimuth_deg == b.azimuth_deg,
        FiringOrder::Rows => a.elevation_deg == b.elevation_deg,
        FiringOrder::BeamsByRow | FiringOrder::BeamsByColumn => false,
    };
    let firings = list.chunk_by(fire_together).count() as u32;
    let beams = list.chunk_by(fire_together).zip(0..).flat_map(|(slice, firing)| {
        slice.iter().map(move |beam| Beam {
            azimuth_rad: wrapped(beam.azimuth_deg).to_radians(),
            elevation_rad: beam.elevation_deg.to_radians(),
            time_s: firing_time_s(scan, firing, firings),
            firing,
            ..Beam::default()
        })
    });
    beams.collect()
}
