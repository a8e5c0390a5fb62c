//! The beams of a sensor's settings, and whether they are those of a scan.

use std::collections::BTreeSet;
use std::f64::consts::TAU;

use super::super::spread::quantile;
use super::cone::Cone;
use super::sweep::SAME_BEAM_DEG;
use super::{Coverage, DEVIATIONS_PER_MEDIAN, Layout, MeasuredBeams, Ring};
use osiray_base::sorting::sort_by_number;
use osiray_config::{ConfigError, ScanConfig};
use osiray_models::scan::{Beam, Pattern};
use osiray_world::Vec3;

/// A ring matches within this, and twice the scatter of its points.
const ELEVATION_TOLERANCE_DEG: f64 = 0.1;
/// A motor's speed varies by less than this share.
const COLUMN_TOLERANCE: f64 = 0.05;
/// Rings whose elevation varies by more than this are no cones.
const MOST_BEND_DEG: f64 = 0.05;

/// A ring as a channel would give it, but for the azimuth offset.
#[derive(Debug, Clone, Copy)]
pub(super) struct GivenRing {
    pub cone: Cone,
    /// Of its first beam.
    pub azimuth_rad: f64,
}

pub struct GivenBeams {
    /// From the top.
    pub(super) rings: Vec<GivenRing>,
    /// Of a whole turn; none for a sensor with few columns.
    pub(super) columns: Option<f64>,
    pub(super) coverage: Coverage,
    /// Of the elevation within a ring.
    scatter_rad: f64,
}

/// How measured beams compare with those that were given.
pub struct Verdict {
    /// A phrase for each difference; none if the sensor matches.
    pub differences: Vec<String>,
    /// The given ring of each measured one, if all have one.
    pub(super) pairing: Option<Vec<usize>>,
}

impl GivenBeams {
    pub fn of(scan: &ScanConfig) -> Result<Self, ConfigError> {
        let pattern = Pattern::new(scan)?;
        let mut rows: Vec<Vec<&Beam>> = vec![Vec::new(); pattern.rows() as usize];
        pattern.beams().iter().for_each(|beam| rows[beam.ring as usize].push(beam));
        rows.retain(|row| !row.is_empty());
        let (mut rings, mut scatters_rad, mut steps_rad) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            let elevation_rad = quantile(row.iter().map(|beam| beam.elevation_rad), 0.5);
            scatters_rad.push(quantile(row.iter().map(|beam| (beam.elevation_rad - elevation_rad).abs()), 0.5));
            let mut azimuths_rad = Vec::from_iter(row.iter().map(|beam| beam.azimuth_rad));
            sort_by_number(&mut azimuths_rad, |&azimuth_rad| azimuth_rad);
            steps_rad.extend(super::step_rad(&azimuths_rad).filter(|&step_rad| step_rad > 0.0));
            let Beam { azimuth_rad, origin_m, .. } = *row[0];
            let upwards = Cone { elevation_rad, offset_m: 1.0 }.beam(azimuth_rad).0;
            let offset_m = upwards.dot(&Vec3::from(origin_m.map(f64::from)));
            rings.push(GivenRing { cone: Cone { elevation_rad, offset_m }, azimuth_rad });
        }
        Ok(Self {
            rings,
            columns: (!steps_rad.is_empty()).then(|| TAU / quantile(steps_rad.into_iter(), 0.5)),
            coverage: Coverage::of_azimuths(pattern.beams().iter().map(|beam| beam.azimuth_rad)),
            scatter_rad: DEVIATIONS_PER_MEDIAN * quantile(scatters_rad.into_iter(), 0.5),
        })
    }

    fn has_cones(&self) -> bool {
        self.scatter_rad < MOST_BEND_DEG.to_radians()
    }

    /// `None` unless its rings are cones with beams that can be told apart.
    pub fn layout(&self) -> Option<Layout> {
        let rings = self.rings.iter().zip(0..=u16::MAX).map(|(ring, number)| (Some(number), ring.cone)).collect();
        self.columns
            .filter(|columns| self.has_cones() && 360.0 / columns > SAME_BEAM_DEG)
            .map(|columns| Layout::new(rings, TAU / columns))
    }

    /// `None` if neither has cones for rings, as with a scanning mirror. They cannot be compared then.
    pub fn compare(&self, measured: &MeasuredBeams) -> Option<Verdict> {
        if !self.has_cones() {
            let differences = vec!["the scan's rings keep their elevation, and the sensor's beams do not".into()];
            return (3.0 * measured.scatter_rad() < self.scatter_rad).then_some(Verdict { differences, pairing: None });
        }
        let mut differences = Vec::new();
        let pairing = self.pair(measured).map_err(|difference| differences.push(difference)).ok();
        let columns = f64::from(measured.columns);
        if let Some(own) = self.columns.filter(|own| (own / columns - 1.0).abs() > COLUMN_TOLERANCE) {
            differences.push(format!("the scan has {columns} columns to a turn, and the sensor {own:.0}"));
        }
        if !measured.coverage.is_within(&self.coverage) {
            differences.push("the scan has points at azimuths where the sensor has no beams".into());
        }
        Some(Verdict { differences, pairing })
    }

    fn pair(&self, measured: &MeasuredBeams) -> Result<Vec<usize>, String> {
        let (mut pairing, mut strays_rad) = (Vec::new(), Vec::new());
        for Ring { fit, .. } in &measured.rings {
            let off_rad = |given: &GivenRing| {
                let [near, far] = fit.ranges_m.map(|at_m| (given.cone.seen_rad(at_m) - fit.cone.seen_rad(at_m)).abs());
                near.max(far)
            };
            // Two channels may share an elevation.
            let free = self.rings.iter().map(off_rad).enumerate().filter(|(index, _)| !pairing.contains(index));
            let (index, off_rad) = free.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, f64::INFINITY));
            match off_rad <= ELEVATION_TOLERANCE_DEG.to_radians() + 2.0 * fit.scatter_rad {
                true => pairing.push(index),
                false => strays_rad.push(off_rad),
            }
        }
        let (own, found) = (self.rings.len(), measured.rings.len());
        let paired = BTreeSet::from_iter(&pairing);
        let between = paired.first().zip(paired.last()).map_or(0, |(&top, &bottom)| bottom - top + 1 - paired.len());
        match strays_rad.len() {
            0 if between <= measured.skipped_rings() => Ok(pairing),
            strays if strays > 0 && own == found => {
                let most_deg = strays_rad.into_iter().fold(0.0, f64::max).to_degrees();
                Err(format!("{strays} of {found} rings are up to {most_deg:.2} degrees from the sensor's"))
            }
            0 => Err(format!("the scan has {found} rings, and the sensor {own}")),
            strays => {
                Err(format!("the scan has {found} rings and the sensor {own}, and {strays} are not the sensor's"))
            }
        }
    }

    /// The layout of the real scans. A sensor that matches also tells of the rings that have no point in them.
    pub fn layout_of(&self, measured: &MeasuredBeams, verdict: &Verdict) -> Layout {
        let seen = measured.rings.iter().map(|ring| (Some(ring.number), ring.fit.cone));
        let unseen = verdict.unseen(self.rings.len()).map(|index| (None, self.rings[index].cone));
        Layout::new(seen.chain(unseen).collect(), measured.step_rad())
    }
}

impl Verdict {
    /// Those of the given rings that no measured one is paired with, if the others match.
    pub(super) fn unseen(&self, given_rings: usize) -> impl Iterator<Item = usize> {
        (0..given_rings).filter(|index| self.pairing.as_ref().is_some_and(|pairing| !pairing.contains(index)))
    }

    /// Whether the rings are the sensor's, whatever the columns are.
    pub fn has_given_rings(&self) -> bool {
        self.pairing.is_some()
    }
}
