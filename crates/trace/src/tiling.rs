//! Beams regrouped for tracing: 16 neighbours to a tile, 16 tiles to a group, up to 16 groups to a block.
//!
//! Each level is bounded by cones, so the index from a direction to its tiles assumes no grid and has no seam or pole.

use std::ops::Range;

use nalgebra::Vector3;

use super::Beam;
use osiray_simd::lanes::{LANES, Lanes, Lanes3};

const GROUP_BEAMS: usize = LANES * LANES;
const BLOCK_BEAMS: usize = GROUP_BEAMS * LANES;
/// Short enough that everything moves at a steady rate within a block.
const BLOCK_DURATION_S: f64 = 0.004;

/// Up to 16 cones about the sensor's origin.
#[derive(Debug, Clone, Default)]
pub struct Cones {
    pub axes: Lanes3,
    /// The largest distance between a unit direction in the cone and its axis.
    pub radii: Lanes,
    pub count: usize,
}

/// Beams that are close in direction and in time: the unit of work of one thread.
#[derive(Debug, Default)]
pub struct Block {
    pub tiles: Range<usize>,
    /// First and last firing, relative to the end of the scan.
    pub times_s: [f64; 2],
    pub axis: [f32; 3],
    pub radius: f32,
    pub groups: Cones,
    /// The cones of the tiles of each group.
    pub tile_cones: Vec<Cones>,
}

#[derive(Debug, Default)]
pub struct Tiling {
    pub blocks: Vec<Block>,
    /// For each tile. Spare lanes repeat the tile's last beam.
    pub directions: Vec<Lanes3>,
    /// For each tile: firing times relative to the middle of its block.
    pub delays_s: Vec<Lanes>,
    /// For each tile; empty when all beams leave from the sensor's origin.
    pub origins_m: Vec<Lanes3>,
    pub largest_origin_m: f32,
    /// For each beam: 16 times its tile plus its lane.
    pub slots: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    direction: Vector3<f32>,
    beam: u32,
}

/// Tiles beams whose times are fixed, as often as their directions change and with no new memory.
#[derive(Debug)]
pub struct Tiler {
    by_time: Vec<u32>,
    /// The runs of `by_time` that are short enough for a block.
    slices: Vec<Range<usize>>,
    entries: Vec<Entry>,
}

impl Tiler {
    pub fn new(beams: &[Beam]) -> Self {
        let time_s = |beam: &u32| beams[*beam as usize].time_s;
        let mut by_time: Vec<u32> = (0..beams.len() as u32).collect();
        by_time.sort_by(|a, b| time_s(a).total_cmp(&time_s(b)));
        let (mut slices, mut start) = (Vec::new(), 0);
        while let Some((first, later)) = by_time[start..].split_first() {
            let deadline_s = time_s(first) + BLOCK_DURATION_S;
            let end = start + 1 + later.partition_point(|beam| time_s(beam) <= deadline_s);
            slices.push(start..end);
            start = end;
        }
        Self { by_time, slices, entries: Vec::new() }
    }

    pub fn tiling(&mut self, beams: &[Beam]) -> Tiling {
        let mut tiling = Tiling { slots: vec![0; beams.len()], ..Tiling::default() };
        self.refill(&mut tiling, beams);
        tiling
    }

    /// The numbers of blocks and of tiles stay as they are.
    pub fn refill(&mut self, tiling: &mut Tiling, beams: &[Beam]) {
        tiling.largest_origin_m = beams.iter().map(|beam| Vector3::from(beam.origin_m).norm()).fold(0.0, f32::max);
        tiling.directions.clear();
        tiling.delays_s.clear();
        tiling.origins_m.clear();
        let entry = |&beam: &u32| Entry { direction: Vector3::from(beams[beam as usize].direction()).cast(), beam };
        let mut index = 0;
        for slice in &self.slices {
            self.entries.clear();
            self.entries.extend(self.by_time[slice.clone()].iter().map(entry));
            arrange(&mut self.entries);
            for entries in self.entries.chunks(BLOCK_BEAMS) {
                tiling.fill_block(index, entries, beams);
                index += 1;
            }
        }
    }
}

impl Tiling {
    /// From the first firing to the end of the scan.
    pub fn duration_s(&self) -> f64 {
        self.blocks.iter().fold(0.0, |longest, block| f64::max(longest, -block.times_s[0]))
    }

    fn fill_block(&mut self, index: usize, entries: &[Entry], beams: &[Beam]) {
        let times = entries.iter().map(|entry| beams[entry.beam as usize].time_s);
        let times_s = [times.clone().fold(f64::MAX, f64::min), times.fold(f64::MIN, f64::max)];
        let first_tile = self.directions.len();
        for tile in entries.chunks(LANES) {
            let (mut directions, mut delays_s, mut origins_m) = <(Lanes3, Lanes, Lanes3)>::default();
            for lane in (0..LANES).rev() {
                let entry = tile[lane.min(tile.len() - 1)];
                let beam = &beams[entry.beam as usize];
                directions.set(lane, entry.direction.into());
                origins_m.set(lane, beam.origin_m);
                delays_s.0[lane] = (beam.time_s - (times_s[0] + times_s[1]) / 2.0) as f32;
                self.slots[entry.beam as usize] = (self.directions.len() * LANES + lane) as u32;
            }
            self.directions.push(directions);
            self.delays_s.push(delays_s);
            self.origins_m.extend((self.largest_origin_m > 0.0).then_some(origins_m));
        }
        self.blocks.resize_with(self.blocks.len().max(index + 1), Block::default);
        let block = &mut self.blocks[index];
        block.tiles = first_tile..self.directions.len();
        block.times_s = times_s;
        (block.axis, block.radius) = cone(entries);
        block.groups = cones(entries, GROUP_BEAMS);
        block.tile_cones.clear();
        block.tile_cones.extend(entries.chunks(GROUP_BEAMS).map(|group| cones(group, LANES)));
    }
}

/// Orders entries as a k-d tree whose cuts fall between blocks, then between groups, then between tiles.
fn arrange(entries: &mut [Entry]) {
    let Some(unit) = [BLOCK_BEAMS, GROUP_BEAMS, LANES].into_iter().find(|&unit| entries.len() > unit) else { return };
    let (low, high) = extent(entries);
    let axis = (high - low).imax();
    let cut = entries.len().div_ceil(unit) / 2 * unit;
    entries
        .select_nth_unstable_by(cut, |a, b| a.direction[axis].total_cmp(&b.direction[axis]).then(a.beam.cmp(&b.beam)));
    let (left, right) = entries.split_at_mut(cut);
    arrange(left);
    arrange(right);
}

fn extent(entries: &[Entry]) -> (Vector3<f32>, Vector3<f32>) {
    let first = entries[0].direction;
    entries.iter().fold((first, first), |(low, high), entry| (low.inf(&entry.direction), high.sup(&entry.direction)))
}

fn cone(entries: &[Entry]) -> ([f32; 3], f32) {
    let (low, high) = extent(entries);
    let axis = (low + high).try_normalize(1e-3).unwrap_or(entries[0].direction);
    let radius_squared = entries.iter().map(|entry| (entry.direction - axis).norm_squared()).fold(0.0, f32::max);
    (axis.into(), radius_squared.sqrt())
}

fn cones(entries: &[Entry], beams_per_cone: usize) -> Cones {
    let mut cones = Cones::default();
    for (lane, members) in entries.chunks(beams_per_cone).enumerate() {
        let (axis, radius) = cone(members);
        cones.axes.set(lane, axis);
        cones.radii.0[lane] = radius;
        cones.count += 1;
    }
    cones
}
