//! The tracer against a brute-force oracle in f64.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use osiray_models::scan::{Beam, Pattern, angles};
use osiray_simd::Level;
use osiray_simd::lanes::Lanes;
use osiray_tracer::{Hit, Ray, RayTracer, ScanTracer, SceneBvh, SubRays};
use osiray_world::{
    Body, Bounds, Kinematics, Material, Mesh, MeshBuilder, Part, Pose, Sample, Scene, Sides, Vec3, placed, pose,
};
use rand::{Rng, SeedableRng, rngs::SmallRng};

const MAX_RANGE_M: f64 = 200.0;
const TOLERANCE_M: f64 = 1e-3;
const PENCIL: &[[f32; 2]] = &[[0.0; 2]];
const UTM_M: Vec3 = Vec3::new(500_000.0, 5_000_000.0, 300.0);

/// Möller and Trumbore's test of every triangle, with each body where it is when the beam fires. A `margin_m` widens
/// each triangle, or narrows it if negative. Gives range, cosine of incidence and body.
fn oracle(scene: &Scene, beam: &Beam, margin_m: f64) -> Option<(f64, f64, usize)> {
    oracle_beyond(scene, beam, margin_m, 0.0)
}

fn oracle_beyond(scene: &Scene, beam: &Beam, margin_m: f64, min_range_m: f64) -> Option<(f64, f64, usize)> {
    let sensor = scene.sensor_at(beam.time_s).pose;
    let mut hits = Vec::new();
    for (index, body) in scene.bodies.iter().enumerate() {
        let to_body = scene.body_at(body, beam.time_s).pose.inv_mul(&sensor);
        let origin = placed(&to_body, beam.origin_m.map(f64::from).into());
        let direction = to_body.rotation * Vec3::from(beam.direction());
        for triangle in body.part.mesh.triangles() {
            let [a, b, c] = triangle.corners.map(|corner| corner.component_mul(&body.part.scale));
            let (ab, ac) = (b - a, c - a);
            let (p, q) = (direction.cross(&ac), (origin - a).cross(&ab));
            let determinant = ab.dot(&p);
            let [u, v, range_m] =
                [(origin - a).dot(&p), direction.dot(&q), ac.dot(&q)].map(|value| value / determinant);
            // Each weight as the distance between the ray and an edge.
            let gaps_m = [(u, ac), (v, ab), (1.0 - u - v, c - b)]
                .map(|(w, edge)| w * determinant.abs() / edge.cross(&direction).norm());
            let faces = determinant > 0.0 || body.part.mesh.sides == Sides::Both;
            if faces && gaps_m.iter().all(|&gap| gap >= -margin_m) && range_m > min_range_m && range_m < MAX_RANGE_M {
                hits.push((range_m, determinant.abs() / ab.cross(&ac).norm(), index));
            }
        }
    }
    hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))
}

/// The sub-ray of a beam that goes through `offset`, to its left and up on the plane at distance 1.
fn sub_ray(beam: &Beam, [left, up]: [f32; 2]) -> Beam {
    let turn = pose(Vec3::zeros(), [0.0, -beam.elevation_rad, beam.azimuth_rad]).rotation;
    let [azimuth_rad, elevation_rad] = angles((turn * Vec3::new(1.0, left.into(), up.into())).into());
    Beam { azimuth_rad, elevation_rad, ..*beam }
}

/// Holds every level to the oracle, and all levels to the same bits. Returns the hits of each beam's `offsets`.
fn check(scene: &Scene, beams: Vec<Beam>, offsets: &[[f32; 2]]) -> Vec<Option<Hit>> {
    let (pattern, sub_rays) =
        (Pattern::from_beams(beams), (offsets.len() > 1).then(|| SubRays::new(offsets.iter().copied())));
    let hits =
        ScanTracer::new(Default::default(), &pattern.packet_tree, sub_rays.as_ref()).first_hits(scene, MAX_RANGE_M);
    for level in Level::available() {
        assert!(
            ScanTracer::new(level, &pattern.packet_tree, sub_rays.as_ref()).first_hits(scene, MAX_RANGE_M) == hits,
            "{level:?} differs"
        );
    }
    let rays: Vec<Beam> =
        pattern.beams().iter().flat_map(|beam| offsets.iter().map(|&offset| sub_ray(beam, offset))).collect();
    let mut doubtful = 0;
    for (beam, hit) in rays.iter().zip(&hits) {
        let exact = oracle(scene, beam, 0.0);
        let agrees = match (hit, exact) {
            (Some(hit), Some((range_m, cos, body))) => {
                (f64::from(hit.range_m) - range_m).abs() < TOLERANCE_M
                    && hit.body() == body
                    && (f64::from(hit.cos_incidence) - cos).abs() < 1e-3
            }
            (hit, exact) => hit.is_none() && exact.is_none(),
        };
        if !agrees {
            // A ray within the tolerance of an edge may go to either side, and at a grazing angle the tolerance is
            // across the surface.
            let [nearest, farthest] = [TOLERANCE_M, -TOLERANCE_M].map(|margin_m| oracle(scene, beam, margin_m));
            let range_m = hit.map_or(MAX_RANGE_M, |hit| hit.range_m.into());
            let slack_m = TOLERANCE_M / hit.map_or(1.0, |hit| f64::from(hit.cos_incidence));
            let [low_m, high_m] = [nearest, farthest].map(|found| found.map_or(MAX_RANGE_M, |found| found.0));
            assert!((low_m - slack_m..=high_m + slack_m).contains(&range_m), "{beam:?}: {hit:?}, not {exact:?}");
            doubtful += 1;
        }
    }
    assert!(doubtful * 200 <= hits.len(), "{doubtful} of {} beams needed the benefit of the doubt", hits.len());
    hits
}

fn vector(rng: &mut SmallRng, limit: f64) -> Vec3 {
    Vec3::from_fn(|_, _| rng.random_range(-1.0..=1.0) * limit)
}

fn cube() -> Arc<Mesh> {
    let mut mesh = MeshBuilder::default();
    mesh.cuboid(&Bounds::about(Vec3::zeros(), Vec3::repeat(0.5)), &Material::Concrete);
    Arc::new(mesh.build(Sides::Front))
}

/// A closed, lumpy ball.
fn ball(rng: &mut SmallRng, sides: Sides) -> Arc<Mesh> {
    let (rows, columns) = (7, 11);
    let mut point = |row: usize, column: usize| {
        let elevation_rad = PI * (row as f64 / rows as f64 - 0.5);
        let unit = Vec3::from(osiray_models::scan::direction(2.0 * PI * column as f64 / columns as f64, elevation_rad));
        if row.is_multiple_of(rows) { Vec3::z() * unit.z * 0.5 } else { unit * rng.random_range(0.45..0.5) }
    };
    let grid: Vec<Vec<Vec3>> = (0..=rows).map(|row| (0..columns).map(|column| point(row, column)).collect()).collect();
    let mut mesh = MeshBuilder::default();
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let next = (column + 1) % columns;
        mesh.quad([grid[row][column], grid[row][next], grid[row + 1][next], grid[row + 1][column]], &Material::Metal);
    }
    Arc::new(mesh.build(sides))
}

fn soup(rng: &mut SmallRng) -> Arc<Mesh> {
    let mut mesh = MeshBuilder::default();
    for _ in 0..60 {
        let centre = vector(rng, 0.5);
        mesh.triangle([(); 3].map(|()| centre + vector(rng, 0.2)), &Material::Foliage);
    }
    Arc::new(mesh.build(Sides::Both))
}

/// A steady motion that ends at `end`, given as one sample to extrapolate from or as two to interpolate between.
fn samples(rng: &mut SmallRng, end: Pose, speed_m_s: f64) -> Vec<Sample> {
    let turn_rate = if rng.random() { speed_m_s / 60.0 } else { 0.0 };
    let state =
        Kinematics { pose: end, velocity_m_s: vector(rng, speed_m_s), angular_velocity_rad_s: vector(rng, turn_rate) };
    let turn = osiray_world::Rotation::from_scaled_axis(state.angular_velocity_rad_s * -0.1);
    let start = Pose::from_parts((state.position_m() - state.velocity_m_s * 0.1).into(), turn * end.rotation);
    let both = [Sample::new(0.0, state), Sample::new(-0.1, Kinematics { pose: start, ..state })];
    both[..rng.random_range(1..=2)].to_vec()
}

fn random_scene(rng: &mut SmallRng, centre_m: Vec3, speed_m_s: f64) -> Scene {
    let mut scene = Scene::default();
    let host = pose(centre_m, vector(rng, PI).into());
    let mounting = pose(vector(rng, 2.0), vector(rng, PI).into());
    scene.restart(samples(rng, host, speed_m_s), mounting);
    let meshes = [cube(), cube(), cube(), ball(rng, Sides::Front), soup(rng)];
    for object_id in 0..25 {
        let reach_m = [6.0, 30.0, 130.0][object_id as usize % 3];
        let place = pose(centre_m + vector(rng, reach_m), vector(rng, PI).into());
        let scale = vector(rng, reach_m * 0.7).abs().add_scalar(0.05);
        let mesh = meshes[rng.random_range(0..meshes.len())].clone();
        let (pose, track) = match scale.max() < 25.0 && rng.random() {
            true => {
                (pose(vector(rng, 1.0), vector(rng, PI).into()), Some(scene.add_track(samples(rng, place, speed_m_s))))
            }
            false => (place, None),
        };
        scene.bodies.push(Body { object_id, part: Part { mesh, scale, pose, paint: None, most_relief_m: 0.0 }, track });
    }
    scene
}

/// The whole sphere, with beams on the seam and at both poles.
fn sphere(spin_s: f64, origin_m: f32) -> Vec<Beam> {
    let beam = |(column, ring): (u32, u32)| {
        let azimuth_rad = PI - 2.0 * PI * f64::from(column) / 100.0;
        Beam {
            azimuth_rad,
            elevation_rad: FRAC_PI_2 - PI * f64::from(ring) / 24.0,
            time_s: spin_s * (f64::from(column + 1) / 100.0 - 1.0),
            origin_m: [
                origin_m * azimuth_rad.cos() as f32,
                origin_m * azimuth_rad.sin() as f32,
                origin_m * ring as f32 / 24.0,
            ],
            ring,
            ..Beam::default()
        }
    };
    (0..100).flat_map(|column| (0..=24).map(move |ring| (column, ring))).map(beam).collect()
}

fn check_random_scenes(
    seeds: std::ops::Range<u64>,
    centre_m: Vec3,
    speed_m_s: f64,
    offsets: &[[f32; 2]],
    beams: impl Fn(&mut SmallRng) -> Vec<Beam>,
) {
    let (mut hit, mut all) = (0, 0);
    for seed in seeds {
        println!("seed {seed}");
        let rng = &mut SmallRng::seed_from_u64(seed);
        let hits = check(&random_scene(rng, centre_m, speed_m_s), beams(rng), offsets);
        hit += hits.iter().flatten().count();
        all += hits.len();
    }
    assert!(hit * 5 > all && hit < all, "{hit} of {all} beams hit, which tests little");
}

#[test]
fn at_rest() {
    check_random_scenes(0..6, Vec3::zeros(), 0.0, PENCIL, |_| sphere(0.0, 0.0));
}

#[test]
fn at_utm_coordinates() {
    check_random_scenes(10..16, UTM_M, 0.0, PENCIL, |_| sphere(0.0, 0.0));
}

#[test]
fn spinning_in_motion() {
    check_random_scenes(20..28, UTM_M, 30.0, PENCIL, |_| sphere(0.1, 0.0));
}

#[test]
fn beams_from_their_own_origins() {
    check_random_scenes(30..33, Vec3::zeros(), 0.0, PENCIL, |_| sphere(0.0, 0.2));
    check_random_scenes(33..36, UTM_M, 30.0, PENCIL, |_| sphere(0.1, 0.2));
}

#[test]
fn the_sub_rays_of_wide_beams() {
    // At a pole, left and up are a matter of convention.
    let beams = |spin_s| sphere(spin_s, 0.1).into_iter().filter(|beam| beam.ring % 2 == 1).collect();
    check_random_scenes(70..74, UTM_M, 30.0, &[[0.0; 2], [1e-3, 5e-4], [-1e-3, 1e-3]], |_| beams(0.1));
    check_random_scenes(74..78, Vec3::zeros(), 0.0, &[[0.08, 0.0], [-0.03, 0.05], [0.0, -0.02]], |_| beams(0.0));
}

/// Narrow frusta are where culling decides most.
#[test]
fn dense_bundles_at_any_times() {
    check_random_scenes(40..64, UTM_M, 30.0, PENCIL, |rng| {
        let (axis, count, duration_s) =
            (vector(rng, 1.0).normalize(), rng.random_range(1..1500), rng.random_range(0.0..0.03));
        let beam = |_| {
            let [azimuth_rad, elevation_rad] = angles((axis + vector(rng, 0.15)).into());
            Beam { azimuth_rad, elevation_rad, time_s: -duration_s * rng.random::<f64>(), ..Beam::default() }
        };
        (0..count).map(beam).collect()
    });
}

/// From inside a closed mesh, every ray must hit: also those aimed exactly at its corners and edges.
#[test]
fn no_ray_slips_through_an_edge_or_a_corner() {
    for seed in 0..40 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let (size_m, speed_m_s) = ([2.0, 30.0, 300.0][seed as usize % 3], if seed % 2 == 0 { 0.0 } else { 2.0 });
        let mut scene = Scene::default();
        let [host, shell] = [0.1, 0.0].map(|share| pose(UTM_M + vector(rng, share * size_m), vector(rng, PI).into()));
        scene.restart(samples(rng, host, speed_m_s), Pose::identity());
        let track = Some(scene.add_track(samples(rng, shell, speed_m_s)));
        let part = Part {
            mesh: ball(rng, Sides::Both),
            scale: Vec3::repeat(size_m),
            pose: Pose::identity(),
            paint: None,
            most_relief_m: 0.0,
        };
        let body = Body { object_id: 0, part, track };

        let mut beams = Vec::new();
        for [a, b, c] in body.part.mesh.triangles().map(|triangle| triangle.corners) {
            for (from, to, share) in
                [(a, b), (b, c), (c, a)].into_iter().flat_map(|(p, q)| [0.0, 0.3, 0.5].map(|share| (p, q, share)))
            {
                let time_s = -0.05 * speed_m_s * rng.random::<f64>();
                let to_sensor = scene.sensor_at(time_s).pose.inv_mul(&scene.body_at(&body, time_s).pose);
                let [azimuth_rad, elevation_rad] = angles(placed(&to_sensor, from.lerp(&to, share) * size_m).into());
                beams.push(Beam { azimuth_rad, elevation_rad, time_s, ..Beam::default() });
            }
        }
        scene.bodies.push(body);
        let pattern = Pattern::from_beams(beams);
        for level in Level::available() {
            // A wide beam's sub-rays take other arithmetic, so one of them is aimed there too.
            let samplings = [None, Some(SubRays::new([[0.0; 2], [1e-3, 2e-3]].into_iter()))];
            let hits = samplings.iter().flat_map(|sub_rays| {
                ScanTracer::new(level, &pattern.packet_tree, sub_rays.as_ref()).first_hits(&scene, MAX_RANGE_M)
            });
            let misses = hits.filter(Option::is_none).count();
            assert_eq!(misses, 0, "seed {seed}, {level:?}");

            let (top, mut tracer) = (SceneBvh::new(&scene, 0.1), RayTracer::default());
            assert!(pattern.beams().iter().all(|beam| tracer.cast(level, &top, &ray_of(&scene, beam, 0.0)).is_some()));
        }
    }
}

#[test]
fn degenerate_triangles_are_never_hit() {
    let mut mesh = MeshBuilder::default();
    let [a, b] = [Vec3::new(5.0, -1.0, 0.0), Vec3::new(5.0, 1.0, 0.0)];
    for corners in
        [[a, a, a], [a, b, a], [a, b, (a + b) / 2.0], [a, b, Vec3::repeat(f64::NAN)], [a, b, Vec3::repeat(1e300)]]
    {
        mesh.triangle(corners, &Material::Metal);
    }
    let mut scene = Scene::default();
    let flattened = Part {
        mesh: cube(),
        scale: Vec3::new(0.0, 2.0, 0.0),
        pose: Vec3::new(7.0, 0.0, 0.0).into(),
        paint: None,
        most_relief_m: 0.0,
    };
    for part in [Part::new(Arc::new(mesh.build(Sides::Both)), Pose::identity()), flattened] {
        scene.bodies.push(Body { object_id: 0, part, track: None });
    }
    assert!(check(&scene, sphere(0.0, 0.0), PENCIL).iter().all(Option::is_none));
}

fn ray_of(scene: &Scene, beam: &Beam, min_range_m: f32) -> Ray {
    let sensor = scene.sensor_at(beam.time_s).pose;
    Ray {
        origin_m: placed(&sensor, beam.origin_m.map(f64::from).into()),
        direction: sensor.rotation * Vec3::from(beam.direction()),
        time_s: beam.time_s,
        min_range_m,
        max_range_m: MAX_RANGE_M as f32,
    }
}

/// Whether a hit is the oracle's. Its triangle must lie where the ray ends, and its normal must give its incidence.
fn is_right(scene: &Scene, beam: &Beam, min_range_m: f32, hit: Option<Hit>) -> bool {
    let exact = oracle_beyond(scene, beam, 0.0, min_range_m.into());
    let (Some(hit), Some((range_m, cos, index))) = (hit, exact) else {
        return hit.is_none() && exact.is_none();
    };
    let (ray, body) = (ray_of(scene, beam, 0.0), &scene.bodies[hit.body()]);
    let pose = scene.body_at(body, beam.time_s).pose;
    let corners_m =
        body.part.mesh.triangle(hit.triangle).corners.map(|at| placed(&pose, at.component_mul(&body.part.scale)));
    let point_m = ray.origin_m + ray.direction * range_m;
    let normal = hit.normal(scene, beam.time_s, ray.direction);
    (f64::from(hit.range_m) - range_m).abs() < TOLERANCE_M
        && hit.body() == index
        && Bounds::of(corners_m).distance_to(point_m) < TOLERANCE_M
        && normal.dot(&(point_m - corners_m[0])).abs() < TOLERANCE_M
        && (normal.dot(&ray.direction) + cos).abs() < 1e-3
}

#[test]
fn rays_go_on_behind_their_hits_and_name_the_triangle_and_its_normal() {
    let (mut wrong, mut all, mut behind) = (0, 0, 0);
    for (seed, offsets) in (80..86).zip([PENCIL, &[[0.0; 2], [2e-3, -1e-3]]].into_iter().cycle()) {
        let scene = random_scene(&mut SmallRng::seed_from_u64(seed), UTM_M, 30.0);
        let pattern = Pattern::from_beams(sphere(0.1, 0.1).into_iter().filter(|beam| beam.ring % 2 == 1).collect());
        let sub_rays = (offsets.len() > 1).then(|| SubRays::new(offsets.iter().copied()));
        let tracer = || ScanTracer::new(Level::default(), &pattern.packet_tree, sub_rays.as_ref());

        let mut first = tracer();
        let packets = first.cast(&scene, MAX_RANGE_M).iter().flatten();
        let min_ranges_m = Vec::from_iter(packets.map(|hits| Lanes(hits.range_m.0.map(|range_m| range_m + 0.01))));
        let mut second = tracer();
        second.min_ranges_m = &min_ranges_m;

        let rays = pattern.beams().iter().flat_map(|beam| offsets.iter().map(|&offset| sub_ray(beam, offset)));
        for ((ray, first), second) in rays.zip(first.hits()).zip(second.first_hits(&scene, MAX_RANGE_M)) {
            let min_range_m = first.map_or(MAX_RANGE_M as f32, |hit| hit.range_m + 0.01);
            wrong += usize::from(!is_right(&scene, &ray, 0.0, first) || !is_right(&scene, &ray, min_range_m, second));
            behind += usize::from(second.is_some());
            all += 1;
        }
    }
    // As in `check`, a few rays graze a surface or pass within rounding of an edge.
    assert!(wrong <= 5 && behind > 500, "of {all} rays, {wrong} are wrong and {behind} hit twice");
}

#[test]
fn single_rays_from_anywhere() {
    let (mut wrong, mut hits, mut tracer) = (0, 0, RayTracer::default());
    for seed in 90..100 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let scene = random_scene(rng, UTM_M, 30.0);
        let top = SceneBvh::new(&scene, 0.1);
        for _ in 0..1000 {
            let [azimuth_rad, elevation_rad] = angles(vector(rng, 1.0).into());
            let (origin_m, time_s) = (vector(rng, 30.0).cast().into(), -0.1 * rng.random::<f64>());
            let beam = Beam { azimuth_rad, elevation_rad, origin_m, time_s, ..Beam::default() };
            let ray = ray_of(&scene, &beam, if rng.random() { 0.0 } else { rng.random_range(0.0..30.0) });
            let hit = tracer.cast(Level::default(), &top, &ray);
            assert!(Level::available().into_iter().all(|level| tracer.cast(level, &top, &ray) == hit));
            wrong += usize::from(!is_right(&scene, &beam, ray.min_range_m, hit));
            hits += usize::from(hit.is_some());
        }
    }
    assert!(wrong <= 5 && (2000..9000).contains(&hits), "of 10,000 rays, {wrong} are wrong and {hits} hit");
    assert_eq!(
        tracer.cast(
            Level::default(),
            &SceneBvh::new(&Scene::default(), 0.0),
            &ray_of(&Scene::default(), &Beam::default(), 0.0)
        ),
        None
    );
}
