//! Values that are worked out once for each body that a block hits.

#[derive(Debug)]
pub struct BodyCache<T> {
    /// For each body of the scene: its place in `values`, if the body there is that one.
    places: Vec<u32>,
    values: Vec<(usize, T)>,
}

impl<T> Default for BodyCache<T> {
    fn default() -> Self {
        Self { places: Vec::new(), values: Vec::new() }
    }
}

impl<T> BodyCache<T> {
    /// Forgets all values, in a time that does not grow with the scene.
    pub fn restart(&mut self, bodies: usize) {
        self.places.resize(bodies.max(self.places.len()), 0);
        self.values.clear();
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, body: usize, value: impl FnOnce() -> T) -> &T {
        if self.values.get(self.places[body] as usize).is_none_or(|(owner, _)| *owner != body) {
            self.places[body] = self.values.len() as u32;
            self.values.push((body, value()));
        }
        &self.values[self.places[body] as usize].1
    }
}
