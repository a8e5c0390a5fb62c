//! The ray-triangle test, and why it is watertight.
//!
//! Seen from the eye, a triangle is three planes through the eye and its own plane, so a test is four dot products. For
//! an edge `e` that starts at `p`, relative to the eye, a ray along `d` is on the triangle's side where the *edge
//! function* `(e × p) · d` is not negative. A ray that starts at `o` instead adds `e · m`, where `m = d × o` is its
//! moment. The sum is the Plücker product of the ray and the edge, as in Amanatides and Choi, "Ray tracing triangular
//! meshes" (1997).
//!
//! # Why no ray slips between two triangles
//!
//! 1. Two neighbours store the same f32 corners, stretch them by the same factors, and meet the same f32 ray. Take
//!    those numbers as exact. Their common edge runs one way in the first and the other way in the second, so the two
//!    exact edge functions are opposite, and one of them is not negative. Around a common corner the same holds for all
//!    edges at once. So with exact arithmetic some triangle takes every ray.
//! 2. Rounding could make both functions negative. So an edge accepts a ray down to minus its *error bound*. Across the
//!    ray, that widens each triangle by about a millionth of its distance. Where two overlap, the nearer hit wins.
//! 3. The boxes of the BVH and the frusta are grown by their own error bounds, so they never cull the triangle that the
//!    ray exactly hits.
//!
//! # The error bound
//!
//! Let u = 2⁻²⁴ be the greatest relative error of one operation, as in Pharr, Jakob and Humphreys, "Physically based
//! rendering" (2023), section 6.8. The edge function is a sum of six terms `±e_i p_j d_k`, whose absolute values add up
//! to at most `|e|₁ |p|₁`. Each is rounded in `e`, in `p`, in their product, in the cross product's difference and in
//! the product with `d`, which makes 5 u. Near an edge the sum is near zero, so the first addition adds at most u / 2
//! and the last nothing. The error is thus at most `5.5 u |e|₁ |p|₁`.
//!
//! The ground is cut into bodies that share corners on a binary grid. Each rounds the eye into its own coordinates, so
//! at their seams `u |e|₁ |eye|₁` is added.
//!
//! The bound in use is `6 u |e|₁ (|p|₁ + |eye|₁)`, with the farthest corner of the leaf for `p`, which covers both. It
//! has no term for the moment, or for the offsets of sub-rays. Those round in proportion to `|o|` and to the beam's
//! width, which is little unless a surface is as near as the spread of the origins. The test below measures the error
//! where the bound is tightest, and `tests/tracer.rs` aims all kinds of rays at edges and corners.

mod pairing;
mod sub_rays;

use fearless_simd::{Simd, f32x16, mask32x16, prelude::*};
use osiray_simd::lanes::{LaneSet, Lanes, Lanes3, Pick, Vectors};

pub(crate) use pairing::LeafId;
pub(crate) use sub_rays::{LocalCrossAxes, WideBeams};

use self::pairing::{Intersections, OneRay, OneTriangle, Pairing};
use crate::instance::Instance;
use crate::mesh::Leaf;
use crate::{HitPacket, Sides};

/// A ray that grazes a triangle more closely than this lies in its plane, where the range would be noise.
const MIN_COS_INCIDENCE: f32 = 1e-5;

/// Sixteen lines in Plücker coordinates about the eye. Edge functions are linear in them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lines {
    pub direction: Lanes3,
    /// Only filled in for rays with their own origins.
    pub moment_m: Lanes3,
}

/// The rays of one packet in an instance's local axes, relative to the eye.
#[derive(Clone, Copy, Default)]
pub(crate) struct LocalRays {
    pub axis: Lines,
    /// Only filled in for rays with their own origins.
    pub origin_m: Lanes3,
    /// Of the directions. Only filled in for a mesh of more than one leaf.
    pub reciprocal: Lanes3,
}

/// The rays of one packet that have reached a leaf.
#[derive(Clone, Copy)]
pub(crate) struct RayGroup<'a> {
    pub local: &'a LocalRays,
    pub active: LaneSet,
    /// `None` for 0.
    pub min_range_m: Option<&'a Lanes>,
}

/// One edge of each of 16 triangles.
#[derive(Default)]
struct Edge {
    /// `e × p`: the normal of the plane through the edge and the eye, pointing into the triangle.
    plane: Lanes3,
    plane_length: Lanes,
    /// `e`.
    along_m: Lanes3,
    /// Minus the error bound: the lowest edge function that still counts as inside.
    ray_floor: Lanes,
    /// The same for `plane · d` alone, which is all that a frustum can test.
    frustum_floor: Lanes,
    /// How much the edge function of a sub-ray can differ from that of its beam's axis.
    sub_ray_margin: Lanes,
}

impl Edge {
    /// The edge function: positive where a line passes on the triangle's side.
    #[inline(always)]
    fn function<S: Simd, const OWN_ORIGINS: bool>(
        &self,
        simd: S,
        triangle: impl Pick,
        lines: &Lines,
        ray: impl Pick,
    ) -> f32x16<S> {
        let from_eye = triangle.vector(simd, &self.plane).dot(ray.vector(simd, &lines.direction));
        match OWN_ORIGINS {
            true => from_eye + triangle.vector(simd, &self.along_m).dot(ray.vector(simd, &lines.moment_m)),
            false => from_eye,
        }
    }
}

/// The triangles of one leaf, set up for one eye.
#[derive(Default)]
pub(crate) struct Triangles {
    edges: [Edge; 3],
    /// The unit normal, pointing away from the eye.
    inward: Lanes3,
    /// From the eye to the plane, along `inward`.
    depth_m: Lanes,
    /// Those that may be seen from the side that they were set up for.
    pub facing: LaneSet,
    /// Those so nearly edge-on that some rays may start on their other side.
    pub edge_on: LaneSet,
}

/// Which side of each triangle to set up.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Front,
    TowardsEye,
    AwayFromEye,
}

impl Side {
    /// The only one that rays from the eye itself can hit.
    #[inline(always)]
    pub fn first(sides: Sides) -> Self {
        if sides == Sides::Both { Self::TowardsEye } else { Self::Front }
    }
}

/// How rays come up to the planes of triangles. The range is the depth over the cosine.
struct Approach<S: Simd> {
    /// From the ray's origin to the plane.
    depth_m: f32x16<S>,
    cos_incidence: f32x16<S>,
}

impl Triangles {
    /// `error_m` is the error bound of a position in this leaf. `tan_radius` is that of the wide beams, or 0 for plain
    /// rays. Without it the triangles cannot be tested against a frustum.
    #[inline(always)]
    pub fn set_up<S: Simd, const OWN_ORIGINS: bool>(
        &mut self,
        simd: S,
        leaf: &Leaf,
        instance: &Instance,
        side: Side,
        error_m: f32,
        tan_radius: Option<f32>,
    ) {
        let (scale, eye_m) = (Vectors::splat(simd, instance.scale), Vectors::splat(simd, instance.eye_m));
        let [a, b, c] = &leaf.corners;
        let corners = [a.load(simd).scaled(scale), b.load(simd).scaled(scale), c.load(simd).scaled(scale)];

        // Normals stretch by the cofactors of the scale. A face that a zero scale has flattened gets a NaN normal,
        // which fails every comparison below.
        let [sx, sy, sz] = instance.scale;
        let one = f32x16::splat(simd, 1.0);
        let mut inward = leaf.normals.load(simd).scaled(Vectors::splat(simd, [-sy * sz, -sx * sz, -sx * sy]));
        inward = inward * (one / inward.length());
        let front_depth_m = inward.dot(corners[0] - eye_m);
        let sign = match side {
            Side::Front => one,
            Side::TowardsEye => one.copysign(front_depth_m),
            Side::AwayFromEye => one.copysign(-front_depth_m),
        };
        let depth_m = front_depth_m * sign;

        // Cull back faces. A turning body moves the rays' origins by its turn times their distance, beside the spread.
        let origins_m = instance.spread_m + instance.motion.map_or(0.0, |motion| motion.turn_rad * instance.farthest_m);
        self.facing = LaneSet::of(depth_m.simd_gt(-origins_m)).and(leaf.used);
        self.edge_on = LaneSet::of(depth_m.simd_lt(origins_m)).and(self.facing);
        if self.facing.is_empty() {
            return;
        }
        self.inward = (inward * sign).into();
        self.depth_m = depth_m.into();

        for (index, edge) in self.edges.iter_mut().enumerate() {
            let along_m = (corners[(index + 1) % 3] - corners[index]) * sign;
            let plane = along_m.cross(corners[index] - eye_m);
            let length_m = along_m.taxicab_length();
            edge.plane = plane.into();
            edge.ray_floor = (length_m * -error_m).into();
            if OWN_ORIGINS {
                edge.along_m = along_m.into();
            }
            if let Some(tan_radius) = tan_radius {
                let plane_length = plane.length();
                edge.plane_length = plane_length.into();
                // One error bound is the ray's and one the frustum test's own. Ray and triangle are at most the
                // spread from where the frustum has them, which adds |e| times that.
                edge.frustum_floor = (length_m * -(2.0 * error_m + instance.spread_m)).into();
                if OWN_ORIGINS {
                    // An offset t from the axis adds plane · t + e · (t × o), and that has its own rounding.
                    let per_offset = plane_length + length_m * origins_m;
                    edge.sub_ray_margin = (per_offset * tan_radius + length_m * error_m).into();
                }
            }
        }
    }

    /// The triangles that some ray of a frustum may hit. Its directions are within `radius` of `axis`, so none has a
    /// product with a plane's normal above `plane · axis + |plane| radius`.
    #[inline(always)]
    pub fn in_frustum<S: Simd>(&self, simd: S, axis: [f32; 3], radius: f32) -> LaneSet {
        let axis = Vectors::splat(simd, axis);
        let mut inside = mask32x16::splat(simd, true);
        for edge in &self.edges {
            let highest = edge.plane.load(simd).dot(axis) + edge.plane_length.load(simd) * radius;
            inside &= highest.simd_ge(edge.frustum_floor.load(simd));
        }
        LaneSet::of(inside).or(self.edge_on).and(self.facing)
    }

    #[inline(always)]
    fn approach<S: Simd, const OWN_ORIGINS: bool>(
        &self,
        simd: S,
        triangle: impl Pick,
        rays: &LocalRays,
        ray: impl Pick,
    ) -> Approach<S> {
        let (inward, depth_m) = (triangle.vector(simd, &self.inward), triangle.scalar(simd, &self.depth_m));
        Approach {
            depth_m: if OWN_ORIGINS { depth_m - inward.dot(ray.vector(simd, &rays.origin_m)) } else { depth_m },
            cos_incidence: inward.dot(ray.vector(simd, &rays.axis.direction)),
        }
    }

    /// Tests 16 pairs of ray and triangle, and records those that are nearer than the ray's hit so far.
    #[inline(always)]
    fn intersect_pairs<S: Simd, const OWN_ORIGINS: bool>(
        &self,
        simd: S,
        leaf: LeafId,
        pairs: impl Pairing,
        rays: RayGroup,
        hits: &mut HitPacket,
    ) {
        let (triangle, ray) = (pairs.triangle(), pairs.ray());
        let Approach { depth_m, cos_incidence } = self.approach::<S, OWN_ORIGINS>(simd, triangle, rays.local, ray);
        let range_m = depth_m / cos_incidence;
        let mut is_hit = cos_incidence.simd_gt(MIN_COS_INCIDENCE)
            & depth_m.simd_gt(0.0)
            & range_m.simd_lt(ray.scalar(simd, &hits.range_m));
        if let Some(min_range_m) = rays.min_range_m {
            is_hit &= range_m.simd_gt(ray.scalar(simd, min_range_m));
        }
        for edge in &self.edges {
            let side = edge.function::<S, OWN_ORIGINS>(simd, triangle, &rays.local.axis, ray);
            is_hit &= side.simd_ge(triangle.scalar(simd, &edge.ray_floor));
        }
        pairs.record(Intersections { is_hit, range_m, cos_incidence }, leaf, hits);
    }

    /// Records where the rays hit the `candidates` first. It loops over whichever of the two are fewer.
    #[inline(always)]
    pub fn intersect<S: Simd, const OWN_ORIGINS: bool>(
        &self,
        simd: S,
        leaf: LeafId,
        candidates: LaneSet,
        rays: RayGroup,
        hits: &mut HitPacket,
    ) {
        if candidates.size() <= rays.active.size() {
            for triangle in candidates {
                self.intersect_pairs::<S, OWN_ORIGINS>(simd, leaf, OneTriangle { triangle }, rays, hits);
            }
        } else {
            for ray in rays.active {
                self.intersect_pairs::<S, OWN_ORIGINS>(simd, leaf, OneRay { ray, triangles: candidates }, rays, hits);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use osiray_base::material::Material;
    use osiray_simd::{Level, dispatch};
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;
    use crate::slab::Boxes;
    use crate::{MeshBuilder, Vec3};

    /// The error of the first edge's function for a ray at that edge, as a share of the error bound.
    fn error_share(random: &mut SmallRng) -> f64 {
        let mut vector = |size: f64| Vec3::from_fn(|_, _| random.random_range(-size..size));
        // The eye is near the mesh's origin, where the bound is tightest.
        let (eye_m, centre_m) = (vector(0.01).cast::<f32>(), vector(100.0));
        let size_m = [0.01, 1.0, 100.0][(centre_m.x.abs() as usize) % 3];
        let mut mesh = MeshBuilder::default();
        mesh.triangle([(); 3].map(|()| centre_m + vector(size_m)), &Material::Metal);
        let mesh = mesh.build(Sides::Both);
        let Some(root) = mesh.root else { return 0.0 };
        let [a, b, c] = mesh.triangle(0).corners.map(|corner| corner - eye_m.cast());
        let direction = a.lerp(&b, vector(1.0).x.abs()).normalize().cast::<f32>();

        let instance = Instance { eye_m: eye_m.into(), scale: [1.0; 3], ..Instance::default() };
        let (mut triangles, mut lines) = (Triangles::default(), Lines::default());
        lines.direction.set(0, direction.into());
        let computed = dispatch!(Level::default(), simd => {
            let error_m = instance.boxes::<_, false>(Boxes::splat(simd, root.min, root.max), 0.0).error_m[0];
            triangles.set_up::<_, false>(simd, &mesh.leaves[0], &instance, Side::TowardsEye, error_m, None);
            triangles.edges[0].function::<_, false>(simd, 0, &lines, 0)[0]
        });
        let exact = (b - a).cross(&a).dot(&direction.cast()) * -(b - a).cross(&(c - a)).dot(&a).signum();
        let bound = -f64::from(triangles.edges[0].ray_floor.0[0]);
        if triangles.facing.is_empty() { 0.0 } else { (f64::from(computed) - exact).abs() / bound }
    }

    #[test]
    fn the_error_of_an_edge_function_stays_well_within_its_bound() {
        let random = &mut SmallRng::seed_from_u64(1);
        let worst = (0..400_000).map(|_| error_share(random)).fold(0.0, f64::max);
        println!("the worst error is {worst} of the bound");
        assert!((0.05..0.25).contains(&worst), "{worst}");
    }
}
