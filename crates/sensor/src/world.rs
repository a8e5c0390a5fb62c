//! The geometry and the caches that sensors with equal world settings share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::osi::{StaticMemory, Window};
use osiray_base::warnings::Warnings;
use osiray_config::{ConfigError, WorldConfig};
use osiray_world::{Ground, GroundMemory, Scene, SceneBuilder, SceneRequest, StaticContent, StaticWorld, Vec3};

/// The sensors of a rig may differ in their windows and in the frames that their scans are from.
const KEPT_VERSIONS: usize = 3;

/// Geometry, and what it was built from.
#[derive(Default)]
struct Version {
    statics: Arc<StaticMemory>,
    /// None if the content does not depend on it.
    window: Option<Window>,
    /// What OSI alone has given.
    stated: StaticContent,
    fixed: StaticWorld,
}

struct Built {
    builder: SceneBuilder,
    map: StaticContent,
    /// The one that was used last comes first.
    versions: Vec<Version>,
}

impl Built {
    /// Makes the version of this content the first.
    fn follow(&mut self, statics: &Arc<StaticMemory>, window: Window, warnings: &mut Warnings) {
        let own = statics.grows().then_some(window);
        match self.versions.iter().position(|it| it.window == own && it.statics.has_content_of(statics)) {
            Some(index) => self.versions[..=index].rotate_right(1),
            None => {
                let Version { statics: before, stated, fixed, .. } = &self.versions[0];
                let stated = statics.content(&window, (before, stated));
                let SceneBuilder { config, shapes, .. } = &mut self.builder;
                let fixed = fixed.updated(&stated.over(&self.map), &config.hide, shapes, warnings);
                self.versions.insert(0, Version { statics: statics.clone(), window: own, stated, fixed });
                self.versions.truncate(KEPT_VERSIONS);
            }
        }
    }
}

/// A clone is the same world. It is a cache, and no part of a sensor's state.
#[derive(Clone)]
pub struct SharedWorld(Arc<Mutex<Built>>);

impl SharedWorld {
    pub fn new(config: &WorldConfig, map: &StaticContent, warnings: &mut Warnings) -> Result<Self, ConfigError> {
        let mut builder = SceneBuilder::new(config.clone())?;
        let map = map.sorted();
        let fixed = StaticWorld::default().updated(&map, &config.hide, &mut builder.shapes, warnings);
        Ok(Self(Arc::new(Mutex::new(Built { builder, map, versions: vec![Version { fixed, ..Version::default() }] }))))
    }

    fn lock(&self) -> MutexGuard<'_, Built> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn build(&self, statics: &Arc<StaticMemory>, warnings: &mut Warnings) {
        self.lock().follow(statics, Window::around(Vec3::zeros(), 0.0), warnings);
    }

    /// Builds the scene, and gives the static content that is in it. Content that has changed is built here, so that
    /// frames between two scans cost no geometry.
    pub fn build_scene(
        &self,
        scene: &mut Scene,
        statics: &Arc<StaticMemory>,
        request: &SceneRequest,
        ground: &mut Ground,
        memory: &mut GroundMemory,
        warnings: &mut Warnings,
    ) -> StaticContent {
        let built = &mut *self.lock();
        let reach_m = request.max_range_m + request.mounting.translation.vector.xy().norm();
        built.follow(statics, Window::around(request.host.object.pose.translation.vector, reach_m), warnings);
        built.builder.build(scene, &built.versions[0].fixed, request, ground, memory, warnings);
        built.versions[0].fixed.content.clone()
    }

    pub fn pass_on_warnings(&self, warnings: &mut Warnings) {
        self.lock()
            .builder
            .shapes
            .take_warnings()
            .into_iter()
            .for_each(|warning| warnings.relay(warning.clone(), warning));
    }
}
