//! Generated meshes, kept for reuse.

use std::{collections::BTreeMap, sync::Arc};

use crate::{Material, Mesh};

/// So many small meshes are kept even if nothing uses them.
const SPARE_MESHES: usize = 512;

type Variants = Vec<(Vec<Material>, Arc<Mesh>)>;

/// How many small meshes one counts for. A long key stands for a large mesh.
fn weight(key: &[u64]) -> usize {
    1 + key.len() / 512
}

#[derive(Debug, Default)]
pub struct MeshCache {
    meshes: BTreeMap<Box<[u64]>, Variants>,
    /// Reused, so that a look-up allocates nothing.
    key: Vec<u64>,
    added_since_pruning: usize,
    kept_at_pruning: usize,
}

impl MeshCache {
    /// `key` and `materials` must settle what `make` gives.
    pub fn get(
        &mut self,
        key: impl Iterator<Item = u64>,
        materials: &[Material],
        make: impl FnOnce() -> Mesh,
    ) -> Arc<Mesh> {
        self.key.clear();
        self.key.extend(key);
        let variants = self.meshes.get(&self.key[..]);
        if let Some((_, mesh)) = variants.and_then(|variants| variants.iter().find(|(known, _)| known == materials)) {
            return mesh.clone();
        }
        let mesh = Arc::new(make());
        self.meshes.entry(self.key[..].into()).or_default().push((materials.to_vec(), mesh.clone()));
        self.added_since_pruning += weight(&self.key);
        mesh
    }

    /// Sweeps only after enough has been added to pay for the sweep.
    pub fn prune(&mut self) {
        if self.added_since_pruning > SPARE_MESHES.max(self.kept_at_pruning) {
            self.meshes.retain(|_, variants| variants.iter().any(|(_, mesh)| Arc::strong_count(mesh) > 1));
            (self.added_since_pruning, self.kept_at_pruning) = (0, self.meshes.keys().map(|key| weight(key)).sum());
        }
    }
}
