//! Beams regrouped for tracing: 16 neighbours to a packet, 16 packets to a group, up to 16 groups to a block.
//!
//! Each level is bounded by a frustum, which here is a round cone. So any pattern fits: there is no grid, seam or pole.

use std::ops::Range;

use nalgebra::Vector3;

use crate::Beam;
use crate::kd_split::{extent, split};
use osiray_simd::lanes::{LANES, Lanes, Lanes3};

const GROUP_BEAMS: usize = LANES * LANES;
const BLOCK_BEAMS: usize = GROUP_BEAMS * LANES;
/// Short enough that everything moves at a steady rate within a block.
const BLOCK_DURATION_S: f64 = 0.004;

/// A cone about the sensor's origin.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Frustum {
    pub axis: [f32; 3],
    /// The largest distance between a unit direction in the cone and its axis.
    pub radius: f32,
}

/// Up to 16 of them side by side.
#[derive(Debug, Clone, Default)]
pub(crate) struct Frusta {
    pub axes: Lanes3,
    pub radii: Lanes,
    pub count: usize,
}

/// Beams that are close in direction and in time: the unit of work of one thread.
#[derive(Debug, Default)]
pub struct Block {
    /// Its packets, among those of the tree.
    pub packets: Range<usize>,
    /// The first and the last firing, relative to the end of the scan.
    pub times_s: [f64; 2],
    pub(crate) frustum: Frustum,
    pub(crate) group_frusta: Frusta,
    /// For each group: those of its packets.
    pub(crate) packet_frusta: Vec<Frusta>,
}

/// The beams of one scan, in packets and blocks.
#[derive(Debug, Default)]
pub struct PacketTree {
    pub blocks: Vec<Block>,
    /// For each packet. Spare lanes repeat the packet's last beam.
    pub directions: Vec<Lanes3>,
    /// For each packet: firing times relative to the middle of its block.
    pub delays_s: Vec<Lanes>,
    /// For each packet; empty when all beams leave from the sensor's origin.
    pub origins_m: Vec<Lanes3>,
    pub largest_origin_m: f32,
    /// For each beam: 16 times its packet plus its lane.
    pub slots: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
struct BeamDirection {
    direction: Vector3<f32>,
    beam: u32,
}

/// Packs beams whose times are fixed, as often as their directions change and with no new memory.
#[derive(Debug)]
pub struct PacketTreeBuilder {
    by_time: Vec<u32>,
    /// The runs of `by_time` that are short enough for a block.
    slices: Vec<Range<usize>>,
    entries: Vec<BeamDirection>,
}

impl PacketTreeBuilder {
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

    pub fn build(&mut self, beams: &[Beam]) -> PacketTree {
        let mut packet_tree = PacketTree { slots: vec![0; beams.len()], ..PacketTree::default() };
        self.refill(&mut packet_tree, beams);
        packet_tree
    }

    /// The numbers of blocks and of packets stay as they are.
    pub fn refill(&mut self, packet_tree: &mut PacketTree, beams: &[Beam]) {
        packet_tree.largest_origin_m = beams.iter().map(|beam| Vector3::from(beam.origin_m).norm()).fold(0.0, f32::max);
        packet_tree.directions.clear();
        packet_tree.delays_s.clear();
        packet_tree.origins_m.clear();
        let entry =
            |&beam: &u32| BeamDirection { direction: Vector3::from(beams[beam as usize].direction()).cast(), beam };
        let mut index = 0;
        for slice in &self.slices {
            self.entries.clear();
            self.entries.extend(self.by_time[slice.clone()].iter().map(entry));
            arrange(&mut self.entries);
            for entries in self.entries.chunks(BLOCK_BEAMS) {
                packet_tree.fill_block(index, entries, beams);
                index += 1;
            }
        }
    }
}

impl PacketTree {
    /// From the first firing to the end of the scan.
    pub fn duration_s(&self) -> f64 {
        self.blocks.iter().fold(0.0, |longest, block| f64::max(longest, -block.times_s[0]))
    }

    fn fill_block(&mut self, index: usize, entries: &[BeamDirection], beams: &[Beam]) {
        let times = entries.iter().map(|entry| beams[entry.beam as usize].time_s);
        let times_s = [times.clone().fold(f64::MAX, f64::min), times.fold(f64::MIN, f64::max)];
        let first_packet = self.directions.len();
        for packet in entries.chunks(LANES) {
            let (mut directions, mut delays_s, mut origins_m) = <(Lanes3, Lanes, Lanes3)>::default();
            for lane in (0..LANES).rev() {
                let entry = packet[lane.min(packet.len() - 1)];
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
        block.packets = first_packet..self.directions.len();
        block.times_s = times_s;
        block.frustum = frustum(entries);
        block.group_frusta = frusta(entries, GROUP_BEAMS);
        block.packet_frusta.clear();
        block.packet_frusta.extend(entries.chunks(GROUP_BEAMS).map(|group| frusta(group, LANES)));
    }
}

/// Orders entries as a k-d tree whose cuts fall between blocks, then between groups, then between packets.
fn arrange(entries: &mut [BeamDirection]) {
    let Some(unit) = [BLOCK_BEAMS, GROUP_BEAMS, LANES].into_iter().find(|&unit| entries.len() > unit) else { return };
    let (left, right) = split(entries, unit, |entry| entry.direction, |entry| entry.beam as usize);
    arrange(left);
    arrange(right);
}

fn frustum(entries: &[BeamDirection]) -> Frustum {
    let (low, high) = extent(entries.iter().map(|entry| entry.direction));
    let axis = (low + high).try_normalize(1e-3).unwrap_or(entries[0].direction);
    let radius_squared = entries.iter().map(|entry| (entry.direction - axis).norm_squared()).fold(0.0, f32::max);
    Frustum { axis: axis.into(), radius: radius_squared.sqrt() }
}

fn frusta(entries: &[BeamDirection], beams_each: usize) -> Frusta {
    let mut frusta = Frusta::default();
    for (lane, members) in entries.chunks(beams_each).enumerate() {
        let Frustum { axis, radius } = frustum(members);
        frusta.axes.set(lane, axis);
        frusta.radii.0[lane] = radius;
        frusta.count += 1;
    }
    frusta
}
