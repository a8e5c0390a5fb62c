//! The ground of one scan.
//!
//! Lanes are facts, and are drawn as they are. All other ground is inferred in three steps:
//! 1. A first [`Guess`]: the terrain that goes on from the lanes or, without any, the plane that most feet agree on.
//! 2. That guess is bent through the feet that contradict it and can be trusted, the [`anchors`].
//! 3. The result is a [`Backdrop`], which cannot hide an object even where it is wrong.

mod anchors;
mod bend;
mod foot;
mod guess;
mod memory;
mod plane;
mod residuals;

use std::sync::Arc;

use anchors::Evidence;
use bend::{Bend, BentTerrain};
pub use foot::Foot;
use foot::Support;
use guess::{Guess, Terrain};
pub use memory::GroundMemory;
use osiray_base::sorting::sort_by_number;
use osiray_tracer::Backdrop;
pub use plane::Plane;
use residuals::Residuals;

use super::polyline::distance_m;
use super::repair::warn_of_if_half_buried;
use super::road::{Cover, HeightField, Road, column};
use super::static_world::StaticWorld;
use super::{Body, Bounds, Material, Mesh, MeshBuilder, NO_OBJECT, Object, Part, Scene, Sides, Vec3};
use osiray_base::warnings::Warnings;

/// A host that is deeper in the road than this is not just on its springs.
const SUNK_M: f64 = 0.25;
/// A host that is higher above the road than this is not just going over a crest.
const AFLOAT_M: f64 = 1.0;
/// So many vehicles leave a contact in one scan.
const MAX_VEHICLES: usize = 128;
/// The region of the evidence is widened to this grid, so that the same terrain serves a moving sensor for a while.
const REGION_STEP_M: f64 = 64.0;
/// Terrain whose heights differ by less than this hides nothing.
const FLAT_M: f64 = 0.01;
/// A stated ground lies this far below its height where there are lanes, so that those at that height show.
const UNDER_LANES_M: f64 = 0.0005;

/// A moving object at the end of the scan.
pub struct Standing<'a> {
    pub object: &'a Object,
    pub foot: Foot,
    pub is_falling: bool,
    /// It has just appeared, perhaps before its producer has put it on the ground.
    pub is_new: bool,
}

impl Standing<'_> {
    fn evidence(&self) -> Foot {
        let mut foot = self.foot;
        foot.support = if self.is_falling { Support::Unknown } else { foot.support };
        foot
    }
}

/// What the ground of one scan is made for.
pub struct Survey<'a> {
    pub fixed: &'a StaticWorld,
    /// If it is a moving object.
    pub host: Option<Standing<'a>>,
    /// The other moving objects.
    pub others: Vec<Standing<'a>>,
    /// All that the sensor can reach.
    pub region: Bounds,
}

/// One sensor's ground. It only holds caches.
#[derive(Debug)]
pub struct Ground {
    /// From -1 to 1 in x and y: paved, and beside lanes.
    squares: [Arc<Mesh>; 2],
    bent: BentTerrain,
}

impl Default for Ground {
    fn default() -> Self {
        let square = |material: Material| {
            let (mut square, corners) = (MeshBuilder::default(), [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]);
            square.quad(corners.map(|[x, y]| Vec3::new(x, y, 0.0)), &material);
            Arc::new(square.build(Sides::Front))
        };
        Self { squares: [Material::Asphalt, Material::Terrain].map(square), bent: BentTerrain::default() }
    }
}

impl Ground {
    /// Adds the lanes and a level plane.
    pub fn add_flat(&self, survey: &Survey, height_m: f64, scene: &mut Scene, warnings: &mut Warnings) {
        let has_lanes = !survey.fixed.road.surface.is_empty();
        let plane = Plane::level(height_m - if has_lanes { UNDER_LANES_M } else { 0.0 });
        survey.add_lanes(0.0, scene);
        scene.bodies.push(self.square(&plane, has_lanes, &survey.region));
        warn_of_if_underground(&Guess::Plane(plane), None, scene, warnings);
    }

    /// Adds the lanes and the terrain that all the evidence gives.
    pub fn add_inferred(
        &mut self,
        survey: &Survey,
        memory: &mut GroundMemory,
        scene: &mut Scene,
        warnings: &mut Warnings,
    ) {
        let (road, focus_m) = (&survey.fixed.road, survey.region.centre());
        let drop_m = survey.drop_m(warnings);
        let lanes = has_terrain(road, focus_m).then(|| Guess::Lanes { road: road.clone(), drop_m });
        let region = on_grid(&survey.region);
        let feet = survey.feet(lanes.as_ref(), &region, memory);
        let (guess, Residuals { anchors, aloft }) = match lanes {
            Some(lanes) => {
                let evidence =
                    feet.iter().map(|&(foot, height_m)| Evidence { foot, rise_m: foot.point_m.z - height_m });
                let residuals = Residuals::new(evidence.collect(), &lanes, &region);
                (lanes, residuals)
            }
            None => {
                let feet = Vec::from_iter(feet.iter().map(|(foot, _)| foot));
                let (plane, residuals) = Residuals::without_lanes(&feet, focus_m, &region, memory.plane);
                memory.plane = Some(plane);
                (Guess::Plane(plane), residuals)
            }
        };
        let newcomers = survey.host.iter().chain(&survey.others).filter(|it| it.is_new).map(|it| &it.foot);
        memory.forget(&Vec::from_iter(newcomers.take(MAX_VEHICLES).chain(&aloft).map(|foot| foot.point_m)));
        survey.warn_of_half_buried(&guess, warnings);

        survey.add_lanes(drop_m, scene);
        let (first_body, mut bent) = (scene.bodies.len(), None);
        match &guess {
            _ if !anchors.is_empty() => {
                self.bent.follow(Bend { guess: guess.clone(), anchors, region });
                scene.bodies.extend_from_slice(&self.bent.bodies);
                bent = Some(self.bent.surface.clone());
            }
            Guess::Lanes { .. } => road.terrain.visit(&column(&survey.region, 0.0), lowered_into(scene, drop_m)),
            Guess::Plane(plane) => scene.bodies.push(self.square(plane, false, &survey.region)),
        }
        warn_of_if_underground(&guess, bent.as_deref(), scene, warnings);
        let heights = scene.bodies[first_body..].iter().map(|body| body.part.local_bounds().placed(&body.part.pose));
        let is_flat = heights.reduce(|a, b| a.joined(&b)).is_none_or(|all| all.size().z < FLAT_M);
        let may_hide = bent.is_some() || matches!(guess, Guess::Lanes { .. }) && (!is_flat || road.has_tunnels);
        scene.backdrop = may_hide.then(|| Backdrop { first_body, ground: Arc::new(Terrain { guess, bent }) });
    }

    fn square(&self, plane: &Plane, is_beside_lanes: bool, region: &Bounds) -> Body {
        let (pose, reach_m) = (plane.frame_at(region.centre()), region.size().norm() / 2.0);
        let mesh = self.squares[usize::from(is_beside_lanes)].clone();
        Body {
            object_id: NO_OBJECT,
            part: Part { scale: Vec3::new(reach_m, reach_m, 1.0), ..Part::new(mesh, pose) },
            track: None,
        }
    }
}

impl Survey<'_> {
    /// How far the whole road is lowered to the host.
    fn drop_m(&self, warnings: &mut Warnings) -> f64 {
        let Some(host) = self.host.as_ref().filter(|host| host.foot.gradient().is_some()) else { return 0.0 };
        let (surface, foot_m) = (&self.fixed.road.surface, host.foot.point_m);
        if surface.is_empty() && (foot_m.z + host.object.size_m.z / 2.0).abs() < 1e-9 {
            warnings.once("host at zero", || {
                "the centre of the host's box is at z = 0, where it would be half buried, so the ground is put at the bottom of its box".into()
            });
        }
        let lane = surface.level_at(foot_m).filter(|&(_, cover)| cover != Cover::Open);
        let depth_m = lane.map_or(0.0, |(height_m, _)| height_m - foot_m.z);
        if -depth_m > AFLOAT_M {
            warnings.once("floating host", || {
                format!("the host floats {:.2} m above the road; the lanes may lack their height", -depth_m)
            });
        }
        if depth_m <= SUNK_M {
            return 0.0;
        }
        warnings.once("sunk host", || {
            format!("the host is buried {depth_m:.2} m deep in the road, so the ground is lowered to the bottom of its box; a position in OSI is the centre of the box")
        });
        depth_m
    }

    /// The feet in `region` that are not on lanes, each with the height that `lanes` guess there. Vehicles are
    /// recorded, and speak through their contacts.
    fn feet(&self, lanes: Option<&Guess>, region: &Bounds, memory: &mut GroundMemory) -> Vec<(Foot, f64)> {
        let (focus_m, is_in_region) =
            (self.region.centre(), |foot: &Foot| region.overlaps(&Bounds::of([foot.point_m])));
        let off_lanes = |foot: Foot| Some((foot, lanes.map_or(Some(0.0), |lanes| lanes.open_height_at(foot.point_m))?));
        let movers = self.host.iter().chain(&self.others).map(Standing::evidence).filter(is_in_region);
        let (mut vehicles, mut feet): (Vec<_>, Vec<_>) =
            movers.filter_map(off_lanes).partition(|(foot, _)| foot.gradient().is_some());
        if vehicles.len() > MAX_VEHICLES {
            sort_by_number(&mut vehicles, |(foot, _)| distance_m(foot.point_m, focus_m));
        }
        for (foot, _) in vehicles.iter().take(MAX_VEHICLES) {
            memory.record(Plane { point_m: foot.point_m, gradient: foot.gradient().unwrap_or_default() }, focus_m);
        }
        feet.extend(memory.contacts.iter().map(Foot::of_contact).filter(is_in_region).filter_map(off_lanes));
        self.fixed.visit_feet(region, |foot, level| match (lanes, level) {
            (None, _) => feet.push((*foot, 0.0)),
            (Some(Guess::Lanes { drop_m, .. }), Some((height_m, Cover::Open))) => feet.push((*foot, height_m - drop_m)),
            _ => {}
        });
        feet
    }

    fn add_lanes(&self, drop_m: f64, scene: &mut Scene) {
        for layer in self.fixed.paint().chain([&self.fixed.road.lanes]) {
            layer.visit(&column(&self.region, 0.0), lowered_into(scene, drop_m));
        }
    }

    fn warn_of_half_buried(&self, guess: &Guess, warnings: &mut Warnings) {
        for Standing { object, foot, .. } in self.others.iter().filter(|other| other.object.class.is_road_user()) {
            if let Some((height_m, _)) = guess.level_at(foot.point_m) {
                warn_of_if_half_buried(object.id, height_m - foot.point_m.z, object.size_m.z, warnings);
            }
        }
    }
}

fn lowered_into(scene: &mut Scene, drop_m: f64) -> impl FnMut(&Body) {
    move |body| {
        let mut body = body.clone();
        body.part.pose.translation.z -= drop_m;
        scene.bodies.push(body);
    }
}

fn warn_of_if_underground(guess: &Guess, bent: Option<&HeightField>, scene: &Scene, warnings: &mut Warnings) {
    let sensor_m = scene.sensor_at(0.0).position_m();
    if let Some(depth_m) = guess.lowest_m(bent, sensor_m).map(|height_m| height_m - sensor_m.z).filter(|&it| it > 0.001)
    {
        warnings.once_for_sensor("underground", || {
            format!("the sensor is {depth_m:.2} m below the ground, which it cannot see from there; check its mounting")
        });
    }
}

/// Whether the lanes are near enough to give the terrain all round a place.
fn has_terrain(road: &Road, place_m: Vec3) -> bool {
    const AROUND_M: [[f64; 2]; 4] = [[-500.0, -500.0], [500.0, -500.0], [500.0, 500.0], [-500.0, 500.0]];
    AROUND_M.into_iter().all(|[x_m, y_m]| road.surface.level_at(place_m + Vec3::new(x_m, y_m, 0.0)).is_some())
}

fn on_grid(region: &Bounds) -> Bounds {
    let snapped = |corner: Vec3, round: fn(f64) -> f64| (corner / REGION_STEP_M).map(round) * REGION_STEP_M;
    column(&Bounds { min: snapped(region.min, f64::floor), max: snapped(region.max, f64::ceil) }, 0.0)
}
