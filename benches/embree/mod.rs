//! Embree 4 on the triangles and rays of one of our scans, in whichever of its configurations is fastest for them.

mod api;

use std::collections::BTreeMap;
use std::sync::Arc;

use api::{Device, Tree};
use osiray::SensorConfig;
use osiray_models::scan::Beam;
use osiray_tracer::{Hit, SubRays};
use osiray_world::{Body, Mesh, Scene, Vec3};

use crate::common::time_ms;

/// A mesh of fewer triangles is faster as part of the flat tree than as an instance.
const LEAST_INSTANCED_TRIANGLES: usize = 64;

/// From a body's mesh to the sensor's frame at the end of the scan.
fn to_sensor(scene: &Scene, body: &Body) -> nalgebra::Matrix3x4<f64> {
    let pose = scene.sensor_at(0.0).pose.inv_mul(&scene.body_at(body, 0.0).pose);
    pose.to_matrix().prepend_nonuniform_scaling(&body.part.scale).remove_row(3)
}

fn corners(mesh: &Mesh, transform: nalgebra::Matrix3x4<f64>) -> impl Iterator<Item = [f32; 3]> {
    mesh.triangles()
        .flat_map(|triangle| triangle.corners)
        .map(move |corner| (transform * corner.push(1.0)).cast().into())
}

/// Three for each triangle of these bodies, in the sensor's frame.
pub fn flat_corners<'a>(scene: &Scene, bodies: impl IntoIterator<Item = &'a Body>) -> Vec<[f32; 3]> {
    bodies.into_iter().flat_map(|body| corners(&body.part.mesh, to_sensor(scene, body))).collect()
}

/// None if no mesh is worth an instance.
fn instanced(device: &Device, scene: &Scene) -> Option<Tree> {
    let uses = |mesh| scene.bodies.iter().filter(|body| Arc::ptr_eq(&body.part.mesh, mesh)).count();
    let (shared, single): (Vec<&Body>, _) = scene.bodies.iter().partition(|body| {
        uses(&body.part.mesh) > 1 && body.part.mesh.triangles().nth(LEAST_INSTANCED_TRIANGLES).is_some()
    });
    let mut trees = BTreeMap::new();
    for mesh in shared.iter().map(|body| &body.part.mesh) {
        let tree = || device.tree(&Vec::from_iter(corners(mesh, nalgebra::Matrix3x4::identity())), &[]);
        trees.entry(Arc::as_ptr(mesh)).or_insert_with(tree);
    }
    let place =
        |body: &&Body| (&trees[&Arc::as_ptr(&body.part.mesh)], to_sensor(scene, body).transpose().cast().into());
    (!shared.is_empty()).then(|| device.tree(&flat_corners(scene, single), &Vec::from_iter(shared.iter().map(place))))
}

/// The rays of a grid of beams, in squares of 4 x 4 beams, so that every packet holds neighbours.
pub struct Rays {
    /// Each ray's place in the order of beam and sub-ray.
    pub numbers: Vec<usize>,
    pub directions: Vec<[f32; 3]>,
    pub max_range_m: f32,
}

impl Rays {
    pub fn new(beams: &[Beam], sub_rays: Option<&SubRays>, config: &SensorConfig) -> Self {
        let (rows, mixes) = (
            config.scan.elevation.count as usize,
            sub_rays.map_or(vec![[1.0, 0.0, 0.0]], |rays| rays.directions().collect()),
        );
        let mut numbers: Vec<usize> = (0..beams.len() * mixes.len()).collect();
        numbers.sort_by_key(|number| (number / mixes.len() / rows / 4, number / mixes.len() % rows / 4));
        let direction = |&number: &usize| {
            let ahead = Vec3::from(beams[number / mixes.len()].direction());
            let (left, mix) = (Vec3::z().cross(&ahead).normalize(), mixes[number % mixes.len()].map(f64::from));
            (ahead * mix[0] + left * mix[1] + ahead.cross(&left) * mix[2]).cast().into()
        };
        Self { directions: numbers.iter().map(direction).collect(), numbers, max_range_m: config.range.max_m as f32 }
    }

    /// The share of rays whose range, or miss, is that of `hits` within 1 mm. Less than 99.5 % is a failure.
    pub fn agreement(&self, ranges_m: &[f32], hits: &[Option<Hit>]) -> f64 {
        let expected_m = self.numbers.iter().map(|&number| hits[number].map_or(self.max_range_m, |hit| hit.range_m));
        let agreeing = expected_m.zip(ranges_m).filter(|(expected_m, range_m)| (expected_m - *range_m).abs() < 1e-3);
        let share = agreeing.count() as f64 / hits.len() as f64;
        assert!(share > 0.995, "only {share} of the rays agree");
        share
    }
}

type Cast = fn(&Tree, &[f32], bool, f32, &mut [f32]);

/// Fills in the ranges.
type Run = dyn Fn(&mut [f32]);

pub struct Embree {
    /// The configuration that won.
    pub name: String,
    /// In the order of the rays.
    pub ranges_m: Vec<f32>,
    run: Box<Run>,
}

impl Embree {
    /// Tries a flat tree and instances, each with single rays and with packets of 4, 8 and 16, coherent and not.
    pub fn fastest(scene: &Scene, rays: &Rays, is_held_to_avx2: bool) -> Self {
        let device = Device::new(if is_held_to_avx2 { c"max_isa=avx2" } else { c"" });
        let flat = device.tree(&flat_corners(scene, &scene.bodies), &[]);
        let trees = [("flat", Some(flat)), ("instances", instanced(&device, scene))];
        let widths: [(usize, Cast); 4] =
            [(1, Tree::cast::<1>), (4, Tree::cast::<4>), (8, Tree::cast::<8>), (16, Tree::cast::<16>)];
        let mut best: Option<(f64, Self)> = None;
        for (layout, tree) in trees.into_iter().filter_map(|(layout, tree)| Some((layout, std::rc::Rc::new(tree?)))) {
            for ((width, cast), is_coherent) in widths.into_iter().flat_map(|width| [(width, true), (width, false)]) {
                let packets = rays.directions.chunks(width);
                let directions: Vec<f32> =
                    packets.flat_map(|rays| (0..3).flat_map(|axis| rays.iter().map(move |ray| ray[axis]))).collect();
                let (tree, max_range_m) = (tree.clone(), rays.max_range_m);
                let mut embree = Self {
                    name: format!("{layout}, {width} rays{}", if is_coherent { ", coherent" } else { "" }),
                    ranges_m: vec![0.0; rays.numbers.len()],
                    run: Box::new(move |ranges_m| cast(&tree, &directions, is_coherent, max_range_m, ranges_m)),
                };
                let best_ms = (0..3).map(|_| time_ms(|| embree.cast())).fold(f64::MAX, f64::min);
                best = best.filter(|(earlier_ms, _)| *earlier_ms < best_ms).or(Some((best_ms, embree)));
            }
        }
        best.expect("there is a flat tree").1
    }

    pub fn cast(&mut self) {
        (self.run)(&mut self.ranges_m);
    }
}
