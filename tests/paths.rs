//! Second paths through panes and off mirrors, against closed form and brute force.

use crate::common;

use common::target::*;
use common::*;
use osiray::osi::osi3::{self, stationary_object::classification::Material as Stated};
use osiray_models::cloud::{Point, PointKind};
use osiray_models::scan::direction;
use osiray_world::{Material, NO_OBJECT, Scene, Vec3, placed};
use rand::{Rng, SeedableRng, rngs::SmallRng};

const FEW: &str = "scan.azimuth.count=4 scan.elevation.count=4 lidar.returns=all lidar.paths.depth=2";
const PANE: &str = r#"lidar.materials.glass={"diffuse":0.01,"transmittance":0.6}"#;
const MIRROR: &str = r#"lidar.materials.glass={"diffuse":0.001,"mirror":0.9}"#;

fn of_glass(mut object: osi3::StationaryObject) -> osi3::StationaryObject {
    object.id = Some(5.into());
    object.classification.get_or_insert_default().set_material(Stated::Glass);
    object
}

fn first_beam(points: Vec<Point>) -> Vec<Point> {
    points.into_iter().filter(|point| point.beam_id == 0).collect()
}

fn schlick(normal: f64, incidence_deg: f64) -> f64 {
    normal + (1.0 - normal) * (1.0 - incidence_deg.to_radians().cos()).powi(5)
}

#[test]
fn a_wall_behind_a_pane_is_dimmed_by_the_way_there_and_back() {
    let scene = || vec![of_glass(wall(10.0, 0.0)), wall(25.0, 0.0)];
    let [pane, behind] = first_beam(shoot(&format!("{FEW} {PANE}"), scene()))[..] else { panic!("two echoes") };
    assert_eq!(
        [(pane.object_id, pane.kind), (behind.object_id, behind.kind)],
        [5, 9].map(|id| (id, PointKind::Surface))
    );
    assert_near(pane.reflectivity_percent, 1.0, 1e-4);
    assert_near(behind.range_m, 25.0, 1e-4);
    assert_near(behind.reflectivity_percent, 10.0 * 0.36, 1e-4);

    let ranges_m = |settings: &str| {
        Vec::from_iter(
            first_beam(shoot(&format!("{FEW} {PANE} {settings}"), scene())).iter().map(|it| it.range_m.round()),
        )
    };
    assert_eq!(ranges_m("lidar.paths.depth=0"), [10.0]);
    assert_eq!(ranges_m("range.max_m=20"), [10.0]);
    assert_eq!(ranges_m("lidar.returns=last"), [25.0]);
    // The wall is 3.6 times as bright, and 6.25 times weaker by its range.
    assert_eq!(ranges_m("lidar.returns=strongest"), [10.0]);
    assert_eq!(ranges_m("lidar.returns=strongest lidar.materials.concrete.diffuse=0.2"), [25.0]);
    assert_eq!(ranges_m("beam.shape=cone beam.azimuth_width_deg=0.2 lidar.returns=last"), [25.0]);
}

#[test]
fn the_depth_bounds_how_many_panes_a_beam_passes() {
    let scene =
        || Vec::from_iter([5.0, 10.0, 15.0].map(|at_m| of_glass(wall(at_m, 0.0))).into_iter().chain([wall(30.0, 0.0)]));
    let last = |depth: u32| {
        first_beam(shoot(&format!("{FEW} {PANE} lidar.returns=last lidar.paths.depth={depth}"), scene()))[0]
    };
    assert_eq!([1, 2, 3, 6].map(|depth| last(depth).range_m.round()), [10.0, 15.0, 30.0, 30.0]);
    assert_near(last(3).reflectivity_percent, 10.0 * 0.36_f64.powi(3), 1e-4);
}

#[test]
fn a_box_in_a_mirror_is_a_ghost_at_its_image_with_the_doppler_of_its_path() {
    let mut truth = truth(0.0, vec![of_glass(wall(10.0, 45.0))]);
    // The mirror sends the beams to the right, where a box comes towards it at 3 m/s.
    truth.moving_object.push(mover(7, [10.0, -8.0, 1.0], [2.0; 3]));
    base(&mut truth.moving_object[1]).velocity = Some([1.0, 3.0, 0.0].into());
    base(&mut truth.moving_object[0]).velocity = Some([2.0, 0.0, 0.0].into());
    let mut sensor = sensor("ideal", &format!("{RANGE} {FEW} {MIRROR} lidar.returns=strongest output.objects=true"));
    feed(&mut sensor, &truth);
    let scan = sensor.newest_scan().unwrap();
    let ghost = scan.points().next().unwrap();
    assert_eq!((ghost.kind, ghost.object_id, ghost.is_ground), (PointKind::Ghost, NO_OBJECT, false));
    assert_near(ghost.position_m[0], 17.0, 1e-4);
    assert_near(ghost.reflectivity_percent, 10.0 * schlick(0.9, 45.0).powi(2), 1e-3);
    assert_near(ghost.radial_velocity_m_s, 5.0, 1e-4);
    assert!(scan.objects().is_empty(), "a ghost detects nothing");
}

#[test]
fn a_flooded_road_gives_no_point_and_shows_a_sign_below_itself() {
    let settings = format!(
        "{FEW} world.ground=flat scan.elevation.center_deg=-5 lidar.detection.range_m=100 lidar.detection.least_reflectivity=0.005 \
        lidar.materials.concrete.diffuse=0.8"
    );
    let road_m = 1.0 / 5.0_f64.to_radians().sin();
    let [dry] = first_beam(shoot(&settings, vec![wall(20.0, 0.0)]))[..] else { panic!("one echo") };
    assert_near(dry.range_m, road_m, 1e-3);
    let wet = format!("{settings} weather.wetness=1");
    assert_eq!(shoot(&wet, vec![]), []);
    let [image] = first_beam(shoot(&wet, vec![wall(20.0, 0.0)]))[..] else { panic!("one echo") };
    assert_eq!(image.kind, PointKind::Ghost);
    assert_near(image.position_m[0], 20.0, 1e-3);
    assert_near(image.position_m[2], -20.0 * 5.0_f64.to_radians().tan(), 1e-3);
    assert_near(image.reflectivity_percent, 80.0 * 5.0_f64.to_radians().cos() * schlick(0.02, 85.0).powi(2), 0.01);
}

/// What the brute-force tracer finds.
#[derive(Debug, Clone, Default)]
struct Path {
    /// Each body that it meets, and the point in that body's frame.
    vertices: Vec<(usize, Vec3)>,
    range_m: f64,
    reflectivity: f64,
    is_ghost: bool,
}

/// The diffuse part, the mirror and the transmittance of concrete and of all else.
const OPTICS: [[f64; 3]; 2] = [[0.5, 0.0, 0.0], [0.1, 0.3, 0.6]];

/// Tests every triangle of every body by Möller and Trumbore's method, in f64.
fn trace(scene: &Scene, time_s: f64, [origin, direction]: [Vec3; 2], before: &Path, found: &mut Vec<Path>) {
    let mut hits = Vec::new();
    for (index, body) in scene.bodies.iter().enumerate() {
        let pose = scene.body_at(body, time_s).pose;
        for triangle in body.part.mesh.triangles() {
            let [a, b, c] = triangle.corners.map(|corner| placed(&pose, corner.component_mul(&body.part.scale)));
            let (ab, ac) = (b - a, c - a);
            let (p, q) = (direction.cross(&ac), (origin - a).cross(&ab));
            let [u, v, range_m] = [(origin - a).dot(&p), direction.dot(&q), ac.dot(&q)].map(|it| it / ab.dot(&p));
            if ab.dot(&p) > 0.0 && u >= 0.0 && v >= 0.0 && u + v <= 1.0 && range_m > 1e-6 {
                hits.push((range_m, index, ab.cross(&ac).normalize(), pose));
            }
        }
    }
    let Some((range_m, body, normal, pose)) = hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
    let (point, cos) = (origin + direction * range_m, -normal.dot(&direction));
    let [diffuse, mirror, transmittance] =
        OPTICS[usize::from(scene.bodies[body].part.mesh.materials[0] != Material::Concrete)];
    let vertices = [&before.vertices[..], &[(body, placed(&pose.inverse(), point))]].concat();
    let here = Path { vertices, range_m: before.range_m + range_m, ..*before };
    found.push(Path { reflectivity: before.reflectivity * diffuse * cos, ..here.clone() });
    if mirror > 0.0 && here.vertices.len() <= 2 {
        let mirrored = schlick(mirror, cos.acos().to_degrees());
        let passed = transmittance * (1.0 - mirrored) / (1.0 - mirror);
        let onward =
            |share: f64, is_ghost| Path { reflectivity: here.reflectivity * share * share, is_ghost, ..here.clone() };
        trace(scene, time_s, [point, direction], &onward(passed, here.is_ghost), found);
        trace(scene, time_s, [point, direction + normal * 2.0 * cos], &onward(mirrored, true), found);
    }
}

/// How fast the way from the sensor through a path's points shortens, as those move with their bodies.
fn closing_m_s(scene: &Scene, path: &Path, time_s: f64) -> f64 {
    let length_m = |time_s: f64| {
        let points =
            path.vertices.iter().map(|(body, at_m)| placed(&scene.body_at(&scene.bodies[*body], time_s).pose, *at_m));
        let points = Vec::from_iter([scene.sensor_at(time_s).position_m()].into_iter().chain(points));
        points.windows(2).map(|pair| (pair[1] - pair[0]).norm()).sum::<f64>()
    };
    (length_m(time_s - 1e-5) - length_m(time_s + 1e-5)) / 2e-5
}

/// Boxes of concrete and of half-silvered paint, which all drive and turn, as the host does.
fn hall_of_mirrors(seed: u64, centre_m: Vec3) -> osi3::GroundTruth {
    let (mut truth, mut random) = (truth(0.0, vec![]), SmallRng::seed_from_u64(seed));
    for id in 2..26 {
        let (sin, cos) = (id as f64 * 2.4).sin_cos();
        let place_m = Vec3::new(cos, sin, 0.0) * (7.0 + id as f64) + Vec3::z();
        let mut object = mover(id, place_m.into(), [(); 3].map(|()| random.random_range(2.0..5.0)));
        if id % 3 > 0 {
            object
                .vehicle_classification
                .get_or_insert_default()
                .set_type(osi3::moving_object::vehicle_classification::Type::WorkMachine);
        }
        base(&mut object).orientation = Some([0.05, -0.05, random.random_range(0.0..6.0)].into());
        truth.moving_object.push(object);
    }
    for object in &mut truth.moving_object {
        let place = base(object).position.unwrap();
        base(object).position = Some(<[f64; 3]>::from(centre_m + Vec3::new(place.x(), place.y(), place.z())).into());
        base(object).velocity = Some([random.random_range(-20.0..20.0), random.random_range(-5.0..5.0), 0.0].into());
        base(object).orientation_rate = Some([0.0, 0.0, random.random_range(-1.0..1.0)].into());
    }
    truth
}

#[test]
fn moving_panes_and_mirrors_agree_with_brute_force() {
    let settings = r#"scan.order=columns scan.azimuth.count=720 scan.elevation.count=8 scan.elevation.fov_deg=10
        scan.elevation.center_deg=0 mounting.z_m=1 world.ground=none lidar.returns=all lidar.echo_separation_m=0.01
        lidar.paths.depth=2 lidar.materials.concrete.diffuse=0.5
        lidar.materials.car-paint={"diffuse":0.1,"mirror":0.3,"transmittance":0.6}"#;
    for (seed, centre_m) in [(1, Vec3::zeros()), (2, Vec3::new(500_000.0, 5_000_000.0, 300.0))] {
        let mut sensor = sensor("ideal", settings);
        feed(&mut sensor, &hall_of_mirrors(seed, centre_m));
        let scan = sensor.newest_scan().unwrap();
        let (points, scene) = (Vec::from_iter(scan.points()), scan.scene());
        let (mut beams, mut wrong, mut ghosts, mut behind) = (0, 0, 0, 0);
        for echoes in points.chunk_by(|a, b| a.beam_id == b.beam_id) {
            let Point { time_s, azimuth_rad, elevation_rad, .. } = echoes[0];
            let (pose, mut paths) = (scene.sensor_at(time_s).pose, Vec::new());
            let ray = [pose.translation.vector, pose.rotation * Vec3::from(direction(azimuth_rad, elevation_rad))];
            trace(scene, time_s, ray, &Path { reflectivity: 1.0, ..Path::default() }, &mut paths);
            paths.sort_by(|a, b| a.range_m.total_cmp(&b.range_m));
            let agrees = |(point, path): (&Point, &Path)| {
                (f64::from(point.range_m) - path.range_m).abs() < 5e-3
                    && (f64::from(point.reflectivity_percent) / 100.0 / path.reflectivity - 1.0).abs() < 0.01
                    && (f64::from(point.radial_velocity_m_s) - closing_m_s(scene, path, time_s)).abs() < 0.1
                    && (point.kind == PointKind::Ghost) == path.is_ghost
            };
            beams += 1;
            wrong += usize::from(echoes.len() != paths.len().min(4) || !echoes.iter().zip(&paths).all(agrees));
            ghosts += echoes.iter().filter(|point| point.kind == PointKind::Ghost).count();
            behind += echoes[1..].iter().filter(|point| point.kind == PointKind::Surface).count();
        }
        println!("{wrong} of {beams} beams differ, with {ghosts} ghosts and {behind} points behind panes");
        // Rays that graze an edge may fall on either side of it.
        assert!(ghosts > 500 && behind > 200 && wrong <= beams / 500);
    }
}
