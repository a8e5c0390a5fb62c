//! The measurements of one scan.

use crate::lanes::{LANES, Lanes};
use crate::scan::Pattern;

/// One return.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    /// The beam's number in the [`Pattern`].
    pub beam_id: u32,
    pub ring: u32,
    /// When the beam fired, relative to the end of the scan.
    pub time_s: f64,
    /// In the sensor's frame.
    pub position_m: [f32; 3],
    pub range_m: f32,
    /// Positive to the left.
    pub azimuth_rad: f64,
    /// Positive up.
    pub elevation_rad: f64,
    pub intensity_percent: f32,
    /// Positive towards the sensor.
    pub radial_velocity_m_s: f32,
    /// The ground truth's id, or [`crate::world::NO_OBJECT`].
    pub object_id: u64,
}

/// The returns of one tile of beams.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct PointTile {
    pub range_m: Lanes,
    pub intensity_percent: Lanes,
    pub radial_velocity_m_s: Lanes,
    /// An index into [`Cloud::object_ids`], or [`Cloud::NO_RETURN`].
    pub body: Lanes<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Cloud {
    pub tiles: Vec<PointTile>,
    pub object_ids: Vec<u64>,
}

impl Cloud {
    pub const NO_RETURN: u32 = u32::MAX;

    /// The tile and lane that hold a slot of the tiling.
    #[inline(always)]
    pub fn at(&self, slot: u32) -> (&PointTile, usize) {
        (&self.tiles[slot as usize / LANES], slot as usize % LANES)
    }

    /// In order of beam id.
    pub fn points<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = Point> + 'a {
        pattern.beams().iter().zip(&pattern.tiling.slots).zip(0..).filter_map(|((beam, &slot), beam_id)| {
            let (tile, lane) = self.at(slot);
            Some(Point {
                object_id: *self.object_ids.get(tile.body.0[lane] as usize)?,
                beam_id,
                ring: beam.ring,
                time_s: beam.time_s,
                position_m: pattern.tiling.directions[slot as usize / LANES]
                    .get(lane)
                    .map(|axis| axis * tile.range_m.0[lane]),
                range_m: tile.range_m.0[lane],
                azimuth_rad: beam.azimuth_rad,
                elevation_rad: beam.elevation_rad,
                intensity_percent: tile.intensity_percent.0[lane],
                radial_velocity_m_s: tile.radial_velocity_m_s.0[lane],
            })
        })
    }
}
