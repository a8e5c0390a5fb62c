//! The measurements of one scan.

use crate::scan::{Pattern, direction};
use osiray_config::SensorConfig;
use osiray_simd::lanes::{LANES, Lanes, prefetch};
use osiray_world::{NO_OBJECT, Scene};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PointKind {
    #[default]
    Surface,
    /// Rain or fog.
    Clutter,
    /// An empty slot of an organised cloud. Its readings are 0 and its position is NaN.
    Missing,
}

/// One return.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub kind: PointKind,
    /// The beam's number in the [`Pattern`].
    pub beam_id: u32,
    pub ring: u32,
    /// Counts the returns of one beam from 0, near to far.
    pub echo: u32,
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
    /// Above 100 for a retroreflector.
    pub reflectivity_percent: f32,
    /// 0 for a sensor with pencil beams and no threshold.
    pub pulse_width_m: f32,
    /// Positive towards the sensor.
    pub radial_velocity_m_s: f32,
    /// The ground truth's id, or [`NO_OBJECT`].
    pub object_id: u64,
    /// It lies on the road or the terrain, or on a level face of a model of the world.
    pub is_ground: bool,
}

impl Point {
    /// In OSI's `beam_id`, the echo counts in this unit.
    pub const ECHO_STEP: u32 = 1 << 24;
}

/// One return of each beam of a tile.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct PointTile {
    /// An index into [`Cloud::sources`].
    pub source: Lanes<u32>,
    pub range_m: Lanes,
    pub reflectivity_percent: Lanes,
    pub radial_velocity_m_s: Lanes,
}

/// What only some sensors measure. It is kept apart so that the others move half the memory.
#[derive(Debug, Clone, Copy, Default)]
pub struct DetailTile {
    pub intensity_percent: Lanes,
    pub pulse_width_m: Lanes,
    /// These two are only filled in where [`Layout::has_own_angles`].
    pub azimuth_rad: Lanes,
    pub elevation_rad: Lanes,
}

/// What a sensor's clouds hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    /// The most returns of one beam.
    pub echoes: usize,
    /// A point may lie off its beam's nominal direction.
    pub has_own_angles: bool,
    /// Reflectivity and pulse width are worth publishing.
    pub has_pulses: bool,
    pub is_organised: bool,
}

impl Layout {
    /// Without details, a point's intensity is its reflectivity up to 100 %.
    #[inline(always)]
    pub fn has_details(&self) -> bool {
        self.has_pulses || self.has_own_angles
    }

    /// The tile and the lane that hold an echo of a slot of the tiling.
    #[inline(always)]
    pub fn place(&self, slot: u32, echo: usize) -> (usize, usize) {
        (slot as usize / LANES * self.echoes + echo, slot as usize % LANES)
    }

    pub fn new(config: &SensorConfig, pattern: &Pattern) -> Self {
        Self {
            echoes: config.lidar.returns.most_echoes(),
            has_own_angles: config.output.deskew
                || config.lidar.quantisation.azimuth_deg > 0.0
                || pattern.tiling.largest_origin_m > 0.0,
            has_pulses: config.lidar.detection.is_some() || config.beam.widths_deg() != [0.0; 2],
            is_organised: config.output.organised,
        }
    }
}

#[derive(Debug)]
pub struct Cloud {
    pub layout: Layout,
    /// For each tile of beams, one for each echo.
    pub tiles: Vec<PointTile>,
    /// As many again, or none.
    pub details: Vec<DetailTile>,
    /// [`Self::MISSING`], [`Self::CLUTTER`], and then each body of the scene.
    pub sources: Vec<(PointKind, u64)>,
    /// The sources from this one on are ground.
    pub first_ground: usize,
}

impl Cloud {
    pub const MISSING: u32 = 0;
    pub const CLUTTER: u32 = 1;
    pub const FIRST_BODY: u32 = 2;

    pub fn set_sources(&mut self, scene: &Scene) {
        self.first_ground = scene.first_ground.saturating_add(Self::FIRST_BODY as usize);
        self.sources.clear();
        self.sources.extend([(PointKind::Missing, NO_OBJECT), (PointKind::Clutter, NO_OBJECT)]);
        self.sources.extend(scene.bodies.iter().map(|body| (PointKind::Surface, body.object_id)));
    }

    /// Asks for the points of a tile of beams to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self, tile: usize, are_sources_enough: bool) {
        let first = tile * self.layout.echoes;
        // Later echoes are mostly missing, and then only their sources are read.
        (first..first + self.layout.echoes).for_each(|index| prefetch(&self.tiles[index].source));
        if !are_sources_enough {
            prefetch(&self.tiles[first]);
            self.details.get(first).into_iter().for_each(|details| prefetch(details));
        }
    }

    /// The `object_id` of each of [`Self::points`], in another order and among further [`NO_OBJECT`]s, but much faster.
    pub fn object_ids<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = u64> + 'a {
        let places = (0..self.layout.echoes)
            .flat_map(move |echo| pattern.tiling.slots.iter().map(move |&slot| self.layout.place(slot, echo)));
        places.map(|(tile, lane)| self.sources[self.tiles[tile].source.0[lane] as usize].1)
    }

    /// In order of beam and echo.
    pub fn points<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = Point> + 'a {
        let slots = (0..pattern.beams().len() as u32)
            .flat_map(|beam_id| (0..self.layout.echoes as u32).map(move |echo| (beam_id, echo)));
        slots.filter_map(|(beam_id, echo)| {
            let (beam, slot) = (&pattern.beams()[beam_id as usize], pattern.tiling.slots[beam_id as usize]);
            let (index, lane) = self.layout.place(slot, echo as usize);
            let (tile, details) = (&self.tiles[index], self.details.get(index));
            let ((kind, object_id), range_m) = (self.sources[tile.source.0[lane] as usize], tile.range_m.0[lane]);
            if kind == PointKind::Missing && !self.layout.is_organised {
                return None;
            }
            let (mut angles_rad, mut unit) =
                ([beam.azimuth_rad, beam.elevation_rad], pattern.tiling.directions[slot as usize / LANES].get(lane));
            if let Some(details) = details.filter(|_| self.layout.has_own_angles) {
                angles_rad = [details.azimuth_rad.0[lane], details.elevation_rad.0[lane]].map(f64::from);
                unit = direction(angles_rad[0], angles_rad[1]).map(|axis| axis as f32);
            }
            Some(Point {
                kind,
                beam_id,
                ring: beam.ring,
                echo,
                time_s: beam.time_s,
                position_m: unit.map(|axis| if kind == PointKind::Missing { f32::NAN } else { axis * range_m }),
                range_m,
                azimuth_rad: angles_rad[0],
                elevation_rad: angles_rad[1],
                intensity_percent: details
                    .map_or(tile.reflectivity_percent.0[lane].min(100.0), |details| details.intensity_percent.0[lane]),
                reflectivity_percent: tile.reflectivity_percent.0[lane],
                pulse_width_m: details.map_or(0.0, |details| details.pulse_width_m.0[lane]),
                radial_velocity_m_s: tile.radial_velocity_m_s.0[lane],
                object_id,
                is_ground: tile.source.0[lane] as usize >= self.first_ground,
            })
        })
    }
}
