//! The measurements of one scan, as the lidar writes them: in the packets of its rays.
//!
//! The OSI encoder reads them in this form, since putting them in order of beam first would cost a pass through memory.

use crate::cloud::{Point, PointKind};
use crate::scan::{Block, Pattern, direction};
use osiray_config::SensorConfig;
use osiray_simd::lanes::{LANES, Lanes, prefetch};
use osiray_world::{NO_OBJECT, Scene};

/// One return of each beam of a packet.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct PointPacket {
    /// An index into [`PacketCloud::sources`].
    pub source: Lanes<u32>,
    pub range_m: Lanes,
    pub reflectivity_percent: Lanes,
    pub radial_velocity_m_s: Lanes,
}

/// What only some sensors measure. It is kept apart so that the others move half the memory.
#[derive(Debug, Clone, Copy, Default)]
pub struct DetailPacket {
    pub intensity_percent: Lanes,
    pub pulse_width_m: Lanes,
    /// These two are only filled in where [`CloudFormat::has_own_angles`].
    pub azimuth_rad: Lanes,
    pub elevation_rad: Lanes,
}

/// The part of a cloud that one block fills.
pub struct BlockPoints<'a> {
    pub points: &'a mut [PointPacket],
    pub details: &'a mut [DetailPacket],
}

/// What a sensor's clouds hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CloudFormat {
    /// The most returns of one beam.
    pub echoes: usize,
    /// A point may lie off its beam's nominal direction.
    pub has_own_angles: bool,
    /// Reflectivity and pulse width are worth publishing.
    pub has_pulses: bool,
    pub is_organised: bool,
}

impl CloudFormat {
    /// Without details, a point's intensity is its reflectivity up to 100 %.
    #[inline(always)]
    pub fn has_details(&self) -> bool {
        self.has_pulses || self.has_own_angles
    }

    /// The packet and the lane that hold an echo of a slot of the packet tree.
    #[inline(always)]
    pub fn place(&self, slot: u32, echo: usize) -> (usize, usize) {
        (slot as usize / LANES * self.echoes + echo, slot as usize % LANES)
    }

    pub fn new(config: &SensorConfig, pattern: &Pattern) -> Self {
        Self {
            echoes: config.lidar.returns.most_echoes(),
            has_own_angles: config.output.deskew
                || config.lidar.quantisation.azimuth_deg > 0.0
                || config.lidar.quantisation.position_m > 0.0
                || pattern.packet_tree.largest_origin_m > 0.0,
            has_pulses: config.lidar.detection.is_some()
                || config.beam.widths_deg() != [0.0; 2]
                || !config.lidar.intensity_curve.is_empty(),
            is_organised: config.output.organised,
        }
    }
}

#[derive(Debug)]
pub struct PacketCloud {
    pub format: CloudFormat,
    /// For each packet of beams, one for each echo.
    pub packets: Vec<PointPacket>,
    /// As many again, or none.
    pub details: Vec<DetailPacket>,
    /// [`Self::MISSING`], [`Self::CLUTTER`], [`Self::GHOST`], and then each body of the scene.
    pub sources: Vec<(PointKind, u64)>,
    /// The sources from this one on are ground.
    pub first_ground: usize,
}

impl PacketCloud {
    pub const MISSING: u32 = 0;
    pub const CLUTTER: u32 = 1;
    pub const GHOST: u32 = 2;
    pub const FIRST_BODY: u32 = 3;

    pub fn set_sources(&mut self, scene: &Scene) {
        self.first_ground = scene.first_ground.saturating_add(Self::FIRST_BODY as usize);
        self.sources.clear();
        self.sources.extend([PointKind::Missing, PointKind::Clutter, PointKind::Ghost].map(|kind| (kind, NO_OBJECT)));
        self.sources.extend(scene.bodies.iter().map(|body| (PointKind::Surface, body.object_id)));
    }

    /// Each block with its part of the cloud.
    pub fn blocks<'a>(&'a mut self, blocks: &'a [Block]) -> impl Iterator<Item = (&'a Block, BlockPoints<'a>)> + Send {
        let echoes = self.format.echoes;
        let (mut points, mut details) = (self.packets.as_mut_slice(), self.details.as_mut_slice());
        blocks.iter().map_while(move |block| {
            let count = block.packets.len() * echoes;
            let details = details.split_off_mut(..count).unwrap_or_default();
            Some((block, BlockPoints { points: points.split_off_mut(..count)?, details }))
        })
    }

    /// Asks for the points of a packet of beams to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self, packet: usize, are_sources_enough: bool) {
        let first = packet * self.format.echoes;
        // Later echoes are mostly missing, and then only their sources are read.
        (first..first + self.format.echoes).for_each(|index| prefetch(&self.packets[index].source));
        if !are_sources_enough {
            prefetch(&self.packets[first]);
            self.details.get(first).into_iter().for_each(|details| prefetch(details));
        }
    }

    /// The `object_id` of each of [`Self::points`], in another order and among further [`NO_OBJECT`]s, but much faster.
    pub fn object_ids<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = u64> + 'a {
        let places = (0..self.format.echoes)
            .flat_map(move |echo| pattern.packet_tree.slots.iter().map(move |&slot| self.format.place(slot, echo)));
        places.map(|(packet, lane)| self.sources[self.packets[packet].source.0[lane] as usize].1)
    }

    /// In order of beam and echo.
    pub fn points<'a>(&'a self, pattern: &'a Pattern) -> impl Iterator<Item = Point> + 'a {
        let slots = (0..pattern.beams().len() as u32)
            .flat_map(|beam_id| (0..self.format.echoes as u32).map(move |echo| (beam_id, echo)));
        slots.filter_map(|(beam_id, echo)| {
            let (beam, slot) = (&pattern.beams()[beam_id as usize], pattern.packet_tree.slots[beam_id as usize]);
            let (index, lane) = self.format.place(slot, echo as usize);
            let (packet, details) = (&self.packets[index], self.details.get(index));
            let ((kind, object_id), range_m) = (self.sources[packet.source.0[lane] as usize], packet.range_m.0[lane]);
            if kind == PointKind::Missing && !self.format.is_organised {
                return None;
            }
            let (mut angles_rad, mut unit) = (
                [beam.azimuth_rad, beam.elevation_rad],
                pattern.packet_tree.directions[slot as usize / LANES].get(lane),
            );
            if let Some(details) = details.filter(|_| self.format.has_own_angles) {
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
                intensity_percent: details.map_or(packet.reflectivity_percent.0[lane].min(100.0), |details| {
                    details.intensity_percent.0[lane]
                }),
                reflectivity_percent: packet.reflectivity_percent.0[lane],
                pulse_width_m: details.map_or(0.0, |details| details.pulse_width_m.0[lane]),
                radial_velocity_m_s: packet.radial_velocity_m_s.0[lane],
                object_id,
                is_ground: packet.source.0[lane] as usize >= self.first_ground,
            })
        })
    }
}
