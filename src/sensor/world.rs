//! The geometry and the caches that sensors with equal world settings share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::config::{ConfigError, WorldConfig};
use crate::notes::Notes;
use crate::osi::StaticMemory;
use crate::world::{FixedWorld, Moment, Scene, Shot, Stage};

struct Built {
    stage: Stage,
    fixed: FixedWorld,
    /// What `fixed` was built from.
    statics: Arc<StaticMemory>,
}

impl Built {
    fn follow(&mut self, statics: &Arc<StaticMemory>, notes: &mut Notes) {
        if !Arc::ptr_eq(&self.statics, statics) {
            self.fixed = self.fixed.updated(statics.content(), &mut self.stage.shapes, notes);
            self.statics = statics.clone();
        }
    }
}

/// A clone is the same world. It is a cache, and no part of a sensor's state.
#[derive(Clone)]
pub struct SharedWorld(Arc<Mutex<Built>>);

impl SharedWorld {
    pub fn new(config: &WorldConfig) -> Result<Self, ConfigError> {
        let built = Built { stage: Stage::new(config.clone())?, fixed: FixedWorld::default(), statics: Arc::default() };
        Ok(Self(Arc::new(Mutex::new(built))))
    }

    fn lock(&self) -> MutexGuard<'_, Built> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn build(&self, statics: &Arc<StaticMemory>, notes: &mut Notes) {
        self.lock().follow(statics, notes);
    }

    /// Static content that has changed is built here, so that frames between two scans cost no geometry.
    pub fn set(&self, scene: &mut Scene, statics: &Arc<StaticMemory>, moment: Moment, shot: &Shot, notes: &mut Notes) {
        let built = &mut *self.lock();
        built.follow(statics, notes);
        std::mem::swap(scene, &mut built.stage.scene);
        built.stage.set(&built.fixed, moment, shot, notes);
        std::mem::swap(scene, &mut built.stage.scene);
    }

    pub fn pass_on_warnings(&self, notes: &mut Notes) {
        self.lock().stage.shapes.take_warnings().into_iter().for_each(|warning| notes.relay(warning.clone(), warning));
    }
}
