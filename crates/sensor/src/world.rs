//! The geometry and the caches that sensors with equal world settings share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::osi::{StaticMemory, Window};
use osiray_base::notes::Notes;
use osiray_config::{ConfigError, WorldConfig};
use osiray_world::{FixedWorld, Ground, GroundMemory, Scene, Shot, Stage, StaticContent, Vec3};

/// The sensors of a rig may differ in their windows and in the frames that their scans are from.
const KEPT_VERSIONS: usize = 3;

/// Geometry, and what it was built from.
#[derive(Default)]
struct Version {
    statics: Arc<StaticMemory>,
    /// None if the content does not depend on it.
    window: Option<Window>,
    fixed: FixedWorld,
}

struct Built {
    stage: Stage,
    /// The one that was used last comes first.
    versions: Vec<Version>,
}

impl Built {
    /// Makes the version of this content the first.
    fn follow(&mut self, statics: &Arc<StaticMemory>, window: Window, notes: &mut Notes) {
        let own = statics.grows().then_some(window);
        match self.versions.iter().position(|it| it.window == own && it.statics.has_content_of(statics)) {
            Some(index) => self.versions[..=index].rotate_right(1),
            None => {
                let (Version { statics: before, fixed, .. }, stage) = (&self.versions[0], &mut self.stage);
                let content = statics.content(&window, (before, &fixed.content));
                let fixed = fixed.updated(&content, &stage.config.hide, &mut stage.shapes, notes);
                self.versions.insert(0, Version { statics: statics.clone(), window: own, fixed });
                self.versions.truncate(KEPT_VERSIONS);
            }
        }
    }
}

/// A clone is the same world. It is a cache, and no part of a sensor's state.
#[derive(Clone)]
pub struct SharedWorld(Arc<Mutex<Built>>);

impl SharedWorld {
    pub fn new(config: &WorldConfig) -> Result<Self, ConfigError> {
        let built = Built { stage: Stage::new(config.clone())?, versions: vec![Version::default()] };
        Ok(Self(Arc::new(Mutex::new(built))))
    }

    fn lock(&self) -> MutexGuard<'_, Built> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn build(&self, statics: &Arc<StaticMemory>, notes: &mut Notes) {
        self.lock().follow(statics, Window::around(Vec3::zeros(), 0.0), notes);
    }

    /// Sets the scene, and gives the static content that is in it. Content that has changed is built here, so that
    /// frames between two scans cost no geometry.
    pub fn set(
        &self,
        scene: &mut Scene,
        statics: &Arc<StaticMemory>,
        shot: &Shot,
        ground: (&mut Ground, &mut GroundMemory),
        notes: &mut Notes,
    ) -> StaticContent {
        let built = &mut *self.lock();
        let reach_m = shot.max_range_m + shot.mounting.translation.vector.xy().norm();
        built.follow(statics, Window::around(shot.host.object.pose.translation.vector, reach_m), notes);
        built.stage.set(scene, &built.versions[0].fixed, shot, ground, notes);
        built.versions[0].fixed.content.clone()
    }

    pub fn pass_on_warnings(&self, notes: &mut Notes) {
        self.lock().stage.shapes.take_warnings().into_iter().for_each(|warning| notes.relay(warning.clone(), warning));
    }
}
