//! The rays of one block, taken into the local coordinates of one instance.

use fearless_simd::{Simd, f32x16, prelude::*};
use osiray_simd::lanes::{LaneSet, Lanes, Lanes3, Vectors};

use super::tree::Frusta;
use super::{CrossAxes, PacketQuery, RayPacket};
use crate::Mesh;
use crate::instance::Instance;
use crate::slab::{Boxes, reciprocal};
use crate::triangles::{Lines, LocalCrossAxes, LocalRays};

pub(super) struct InstanceRays<'a> {
    pub query: &'a PacketQuery<'a>,
    pub instance: &'a Instance,
    pub mesh: &'a Mesh,
    pub tan_radius: f32,
    slack_rad: f32,
    /// These three are for each packet of the block.
    delays_s: &'a [Lanes],
    rays: &'a [RayPacket],
    cross_axes: &'a [CrossAxes],
}

/// Up to 16 frusta in local axes.
#[derive(Clone, Copy, Default)]
pub(super) struct LocalFrusta {
    pub axes: Lanes3,
    pub reciprocals: Lanes3,
    /// With the slack added.
    pub radii: Lanes,
}

impl<'a> InstanceRays<'a> {
    #[inline(always)]
    pub fn new(query: &'a PacketQuery, instance: &'a Instance, rays: &'a [RayPacket], axes: &'a [CrossAxes]) -> Self {
        Self {
            query,
            instance,
            mesh: &query.scene.bodies[instance.body].part.mesh,
            tan_radius: query.tan_radius(),
            slack_rad: query.slack_rad(),
            delays_s: &query.packet_tree.delays_s[query.block.packets.clone()],
            rays,
            cross_axes: axes,
        }
    }

    /// The frusta that reach `bounds` before their `limit_m`, and all of them in local axes.
    #[inline(always)]
    pub fn cull<S: Simd>(&self, frusta: &Frusta, bounds: Boxes<S>, limit_m: f32x16<S>) -> (LaneSet, LocalFrusta) {
        let simd = limit_m.simd;
        let axes = frusta.axes.load(simd).transformed(&self.instance.to_local);
        let radii = frusta.radii.load(simd) + self.slack_rad;
        let reciprocals = reciprocal(axes);
        let width_m = radii * limit_m.min(self.instance.farthest_m) + self.instance.spread_m;
        let reaching = bounds.frustum_test(reciprocals, width_m, limit_m).and(LaneSet::first(frusta.count));
        (reaching, LocalFrusta { axes: axes.into(), reciprocals: reciprocals.into(), radii: radii.into() })
    }

    /// Expresses a packet's rays in the coordinates that the body has when each of them is fired.
    #[inline(always)]
    pub fn localise<S: Simd, const OWN_ORIGINS: bool>(&self, simd: S, packet: usize, local: &mut LocalRays) {
        let (instance, rays) = (self.instance, &self.rays[packet]);
        let mut direction = rays.direction.load(simd).transformed(&instance.to_local);
        if OWN_ORIGINS {
            let mut origin_m = match self.query.sensor.has_shared_origin() {
                true => Vectors::splat(simd, [0.0; 3]),
                false => rays.origin_m.load(simd).transformed(&instance.to_local),
            };
            instance.undo_motion(&mut origin_m, &mut direction, self.delays_s[packet].load(simd));
            local.origin_m = origin_m.into();
            local.axis.moment_m = direction.cross(origin_m).into();
        }
        local.axis.direction = direction.into();
        if !self.mesh.nodes.is_empty() {
            local.reciprocal = reciprocal(direction).into();
        }
    }

    /// The same for the directions across wide beams. How these turn within a block is too little to count.
    #[inline(always)]
    pub fn localise_cross_axes<S: Simd>(&self, simd: S, packet: usize, local: &LocalRays, axes: &mut LocalCrossAxes) {
        let CrossAxes { left, up } = &self.cross_axes[packet];
        for (lines, direction) in [(&mut axes.left, left), (&mut axes.up, up)] {
            let direction = direction.load(simd).transformed(&self.instance.to_local);
            *lines = Lines { direction: direction.into(), moment_m: direction.cross(local.origin_m.load(simd)).into() };
        }
    }
}
