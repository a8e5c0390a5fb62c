//! What is known of each surface that a block hits: its material, its object's paint, and the frame of its texture.

use osiray_config::{Detection, LidarConfig, MaterialName, Reflectance, Surfaces, Texture};
use osiray_simd::random::Random;
use osiray_tracer::{NO_OBJECT, Scene, SensorMotion, Sides, SurfaceId, Transform, placed};

use super::reflectance::Lobes;
use super::texture::Finish;

/// No drawn paint is whiter than this.
const WHITEST: f64 = 0.95;

const CACHED: usize = 128;

#[derive(Debug, Clone, Copy, Default)]
pub struct Surface {
    pub lobes: Lobes<f32>,
    pub finish: Finish,
    /// Of its texture.
    pub key: u32,
    /// `None` for a body that is fixed in the world.
    pub frame: Option<MovingFrame>,
}

/// The coordinates of a body that moves.
#[derive(Debug, Clone, Copy)]
pub struct MovingFrame {
    /// From the block's coordinates, in the middle of the block.
    pub to_body: Transform,
    /// In its own axes.
    pub velocity_m_s: [f32; 3],
}

/// One thread's store of surfaces. Each has one place, which it shares with others.
pub struct SurfaceStore {
    materials: [(Reflectance, Finish); MaterialName::COUNT],
    is_varied: bool,
    detection: Option<Detection>,
    /// Of the air, for one way.
    extinction_per_m: f64,
    ids: [SurfaceId; CACHED],
    surfaces: Box<[Surface; CACHED]>,
}

impl SurfaceStore {
    pub fn new(config: &LidarConfig) -> Self {
        let is_varied = config.surfaces == Surfaces::Varied;
        let materials = MaterialName::ALL.map(|name| {
            let set = config.materials.get(&name).copied().unwrap_or(Reflectance::usual(name));
            let reflectance = if is_varied { set } else { Reflectance { texture: Texture::EVEN, ..set } };
            (reflectance, Finish::new(name, &reflectance))
        });
        Self {
            materials,
            is_varied,
            detection: config.detection,
            extinction_per_m: 0.0,
            ids: [SurfaceId::NONE; CACHED],
            surfaces: Box::new([Surface::default(); CACHED]),
        }
    }

    pub fn start_block(&mut self, extinction_per_m: f32) {
        self.extinction_per_m = extinction_per_m.into();
        self.ids = [SurfaceId::NONE; CACHED];
    }

    #[inline(always)]
    pub fn get(&mut self, scene: &Scene, sensor: &SensorMotion, id: SurfaceId) -> &Surface {
        let place = (id.0.wrapping_mul(0x9e37_79b1) >> (32 - CACHED.ilog2())) as usize;
        if self.ids[place] != id {
            self.surfaces[place] = self.describe(scene, sensor, id);
            self.ids[place] = id;
        }
        &self.surfaces[place]
    }

    #[inline(never)]
    fn describe(&self, scene: &Scene, sensor: &SensorMotion, id: SurfaceId) -> Surface {
        let (body, name) = (&scene.bodies[id.body()], id.material(scene).name());
        let (reflectance, finish) = &self.materials[name as usize];
        let random = Random::of_object(scene.seed, body.object_id);
        let state = (self.is_varied && body.object_id != NO_OBJECT).then(|| scene.body_at(body, sensor.middle_s()));
        let frame = state.filter(|_| body.track.is_some()).map(|state| {
            let velocity_m_s = (state.pose.rotation.inverse() * state.velocity_m_s).cast().into();
            MovingFrame { to_body: sensor.to_frame(&state.pose), velocity_m_s }
        });
        let usual = reflectance.diffuse + reflectance.rough + reflectance.specular;
        let brightness = match (body.part.paint.filter(|paint| paint.material == name), state) {
            (Some(paint), _) => f64::from(paint.reflectivity) / usual.max(1e-9),
            (None, Some(state)) => {
                let range_m = body.part.local_bounds().distance_to(placed(&state.pose.inverse(), sensor.position_m));
                let drawn = drawn_brightness(reflectance.texture.object_spread, random.branch(name as u64));
                drawn.min((WHITEST / usual).max(1.0)).max(self.least_brightness(range_m))
            }
            (None, None) => 1.0,
        };
        // A gap leads on from a single leaf, or into a crown. A block that stands for a whole wood has none.
        let mesh = &body.part.mesh;
        let finish = finish.on_body(body.part.most_relief_m, mesh.sides == Sides::Both || mesh.interior.is_some());
        Surface { lobes: Lobes::new(reflectance, brightness), finish, key: random.bits(), frame }
    }

    /// A drawn paint is a guess, so it must not shorten the range at which an object is seen. It is never so dark that
    /// its echo is weaker than that of the usual paint at the data sheet's range in clear air, unless that paint's is too.
    fn least_brightness(&self, range_m: f64) -> f64 {
        let ln_loss = |sheet: Detection| {
            sheet.range_exponent() * libm::log(range_m / sheet.range_m) + 2.0 * self.extinction_per_m * range_m
        };
        self.detection.map_or(0.0, |sheet| libm::exp(ln_loss(sheet).min(0.0)))
    }
}

/// How much brighter than usual a material is on one object. An evenly spread logarithm has as many black and white
/// cars as real streets do.
fn drawn_brightness(spread: f64, random: Random) -> f64 {
    libm::exp(spread * (random.uniform() - 0.5) * 12.0_f64.sqrt())
}
