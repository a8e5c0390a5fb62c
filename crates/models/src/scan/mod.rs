//! Where each beam points and when it fires.

mod calibration;
mod firing;
mod grid;
mod list;
mod rosette;
mod table;

pub use grid::beams as grid_beams;
pub use osiray_tracer::{Beam, Block, PacketTree, angles, direction};

use calibration::Calibration;
use list::DirectionList;
use osiray_tracer::PacketTreeBuilder;
use rosette::Prisms;
use table::Table;

use osiray_config::{ConfigError, ScanConfig};

/// The same azimuth in (-180, 180].
pub(crate) fn wrapped(azimuth_deg: f64) -> f64 {
    azimuth_deg - 360.0 * ((azimuth_deg - 180.0) / 360.0).ceil()
}

/// The time of one of a scan's evenly spaced firings, counted from 0. The last ends the scan.
pub(crate) fn firing_time_s(config: &ScanConfig, firing: u32, firings: u32) -> f64 {
    (f64::from(firing + 1) / f64::from(firings) - 1.0) * config.period_ns() as f64 / 1e9
}

fn largest_angles(angles_rad: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    angles_rad.fold([0.0; 2], |largest, angles| [0, 1].map(|axis| f64::max(largest[axis], angles[axis].abs())))
}

/// Beams that differ from scan to scan. Their number, rings and times do not.
trait Sequence: std::fmt::Debug + Send + Sync {
    /// Equal for scans whose beams are equal, and 0 for scan 0.
    fn phase(&self, scan_number: i64) -> i64;

    fn aim(&self, phase: i64, beams: &mut [Beam]);

    fn half_angles_rad(&self) -> [f64; 2];
}

#[derive(Debug)]
struct SequenceState {
    sequence: Box<dyn Sequence>,
    phase: i64,
    builder: PacketTreeBuilder,
}

/// All beams of one scan. A beam's number is its place in [`Self::beams`].
#[derive(Debug)]
pub struct Pattern {
    beams: Vec<Beam>,
    pub packet_tree: PacketTree,
    /// None if all scans are alike.
    progress: Option<SequenceState>,
    /// What is odd about the settings, given the files that they name.
    pub warning: Option<String>,
}

impl Pattern {
    /// The beams of scan 0. Grids and tables go column by column from the left, each from the top.
    pub fn new(config: &ScanConfig) -> Result<Self, ConfigError> {
        config.check()?;
        let table = match config.calibration.as_deref().map(calibration::read).transpose()? {
            Some(Calibration::Sides(sides)) => Some(Table::calibrated(sides, config.channels.as_deref())),
            Some(Calibration::Directions(directions)) => {
                Table::refuse_settings(config)?;
                let warning = list::missing_rate(config, &directions);
                return DirectionList::pattern(config, &directions, calibration::KEY)
                    .map(|list| Self { warning, ..list });
            }
            None => config.channels.as_deref().map(Table::written),
        };
        if let Some(table) = table {
            list::refuse_settings(config)?;
            return table.pattern(config);
        }
        Table::refuse_settings(config)?;
        match (&config.directions, &config.rosette) {
            (Some(directions), _) => DirectionList::pattern(config, directions, "scan.directions"),
            (None, Some(rosette)) => Prisms::pattern(config, rosette),
            (None, None) => list::refuse_settings(config).map(|()| Self::from_beams(grid::beams(config))),
        }
    }

    /// A pattern of any beams in any order.
    pub fn from_beams(beams: Vec<Beam>) -> Self {
        Self { packet_tree: PacketTreeBuilder::new(&beams).build(&beams), beams, progress: None, warning: None }
    }

    fn from_sequence(mut beams: Vec<Beam>, sequence: impl Sequence + 'static) -> Self {
        sequence.aim(0, &mut beams);
        if sequence.phase(1) == 0 {
            return Self::from_beams(beams);
        }
        let mut builder = PacketTreeBuilder::new(&beams);
        let packet_tree = builder.build(&beams);
        Self {
            beams,
            packet_tree,
            progress: Some(SequenceState { sequence: Box::new(sequence), phase: 0, builder }),
            warning: None,
        }
    }

    /// Turns to the beams of any scan, and tells whether they changed. Their number, rings and times never do.
    pub fn advance_to(&mut self, scan_number: i64) -> bool {
        let Some(progress) = &mut self.progress else { return false };
        let phase = progress.sequence.phase(scan_number);
        if phase == progress.phase {
            return false;
        }
        progress.phase = phase;
        progress.sequence.aim(phase, &mut self.beams);
        progress.builder.refill(&mut self.packet_tree, &self.beams);
        true
    }

    pub fn beams(&self) -> &[Beam] {
        &self.beams
    }

    /// The number of rings: 1 for a list or a rosette.
    pub fn rows(&self) -> u32 {
        self.beams.iter().map(|beam| beam.ring.saturating_add(1)).max().unwrap_or(1)
    }

    /// Whether every column has a beam of every ring.
    pub fn is_rectangular(&self) -> bool {
        self.beams
            .chunks(self.rows() as usize)
            .all(|column| column.iter().map(|beam| beam.ring).eq(0..column.len() as u32))
            && self.beams.len().is_multiple_of(self.rows() as usize)
    }

    /// The largest absolute azimuth and elevation over all scans.
    pub fn half_angles_rad(&self) -> [f64; 2] {
        match &self.progress {
            Some(progress) => progress.sequence.half_angles_rad(),
            None => largest_angles(self.beams.iter().map(Beam::angles_rad)),
        }
    }

    /// At how many different times beams fire in one scan.
    pub fn firing_count(&self) -> usize {
        self.beams.iter().map(|beam| beam.time_s.to_bits()).collect::<std::collections::BTreeSet<_>>().len()
    }

    /// From the first firing to the end of the scan.
    pub fn duration_s(&self) -> f64 {
        self.packet_tree.duration_s()
    }
}
