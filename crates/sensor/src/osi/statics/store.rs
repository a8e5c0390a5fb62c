//! The known members of one static list, by key and by place. A clone shares them, and a change costs log n.

use std::{collections::BTreeSet, sync::Arc};

use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};

use super::item::{Item, Key};
use osiray_world::{Bounds, Vec3};

/// Of the finest grid. Each further grid has cells four times as wide, for items that are that much larger.
const CELL_M: f64 = 128.0;
const GRIDS: u32 = 13;

/// A square of the world that holds all that a sensor can see, and that moves only now and then.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window(Bounds);

impl Window {
    pub fn around(place_m: Vec3, range_m: f64) -> Self {
        let centre_m = (place_m / CELL_M).map(f64::round) * CELL_M;
        let half_m = (range_m / CELL_M + 1.0).ceil() * CELL_M;
        Self(Bounds::about(centre_m.xy().push(0.0), Vec3::new(half_m, half_m, f64::MAX)))
    }
}

/// All items of one key, in order of their bytes.
#[derive(Debug, Clone)]
pub struct Known {
    pub items: Vec<Arc<Item>>,
    /// It came through GroundTruthInit, and no frame has sent it.
    pub is_initial: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// The cell that holds an item's centre, in the first grid whose cells are as large as the item.
    Cell { grid: u32, x: i64, y: i64 },
    /// Along the boundary with this id.
    Along(u64),
}

fn cell_m(grid: u32) -> f64 {
    CELL_M * f64::from(1 << (2 * grid))
}

fn cell_of(point_m: Vec3, grid: u32) -> [i64; 2] {
    [point_m.x, point_m.y].map(|metres| (metres / cell_m(grid)).floor() as i64)
}

impl Known {
    fn places(&self) -> impl Iterator<Item = Place> {
        self.items.iter().flat_map(|item| {
            let cell = item.bounds.map(|bounds| {
                let grid = (0..GRIDS).find(|&grid| bounds.size().xy().max() <= cell_m(grid)).unwrap_or(GRIDS - 1);
                let [x, y] = cell_of(bounds.centre(), grid);
                Place::Cell { grid, x, y }
            });
            cell.into_iter().chain(item.boundary_ids().map(Place::Along))
        })
    }

    fn size(&self) -> [usize; 2] {
        self.items.iter().map(|item| item.size()).fold([0; 2], |sum, size| [sum[0] + size[0], sum[1] + size[1]])
    }
}

#[derive(Debug, Clone, Default)]
pub struct Store {
    by_key: RedBlackTreeMapSync<Key, Known>,
    /// Only kept once it has been asked for.
    by_place: Option<RedBlackTreeSetSync<(Place, Key)>>,
    /// As [`Item::size`], of all items.
    pub size: [usize; 2],
    /// The keys that are not initial.
    pub from_frames: usize,
    /// Replaced at each change of the items.
    version: Arc<()>,
}

impl Store {
    pub fn get(&self, key: &Key) -> Option<&Known> {
        self.by_key.get(key)
    }

    /// In order of key.
    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Known)> {
        self.by_key.iter()
    }

    pub fn has_items_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.version, &other.version) || self.by_key.is_empty() && other.by_key.is_empty()
    }

    pub fn insert(&mut self, key: Key, known: Known) {
        self.remove(&key);
        self.size = [0, 1].map(|at| self.size[at] + known.size()[at]);
        self.from_frames += usize::from(!known.is_initial);
        if let Some(by_place) = &mut self.by_place {
            known.places().for_each(|place| by_place.insert_mut((place, key.clone())));
        }
        self.by_key.insert_mut(key, known);
        self.version = Arc::default();
    }

    pub fn remove(&mut self, key: &Key) {
        let Some(known) = self.by_key.get(key) else { return };
        self.size = [0, 1].map(|at| self.size[at] - known.size()[at]);
        self.from_frames -= usize::from(!known.is_initial);
        if let Some(by_place) = &mut self.by_place {
            known.places().for_each(|place| _ = by_place.remove_mut(&(place, key.clone())));
        }
        self.by_key.remove_mut(key);
        self.version = Arc::default();
    }

    pub fn index_by_place(&mut self) {
        if self.by_place.is_none() {
            let places = self.iter().flat_map(|(key, known)| known.places().map(|place| (place, key.clone())));
            self.by_place = Some(places.collect());
        }
    }

    pub fn is_indexed_by_place(&self) -> bool {
        self.by_place.is_some()
    }

    fn keys_in(&self, first: Place, last: Place) -> impl Iterator<Item = &Key> {
        let from_first = self.by_place.iter().flat_map(move |by_place| by_place.range((first, Key::Id(0))..));
        from_first.take_while(move |(place, _)| *place <= last).map(|(_, key)| key)
    }

    /// The keys of the items that reach into `window`.
    pub fn near(&self, Window(region): &Window) -> BTreeSet<Key> {
        let candidates = (0..GRIDS).flat_map(|grid| {
            let Bounds { min, max } = region.grown(cell_m(grid) / 2.0);
            let ([west, south], [east, north]) = (cell_of(min, grid), cell_of(max, grid));
            (west..=east)
                .flat_map(move |x| self.keys_in(Place::Cell { grid, x, y: south }, Place::Cell { grid, x, y: north }))
        });
        let reaches_in = |item: &Arc<Item>| item.bounds.is_some_and(|bounds| bounds.overlaps(region));
        candidates.filter(|key| self.by_key[key].items.iter().any(reaches_in)).cloned().collect()
    }

    /// The keys of the lanes that name a boundary.
    pub fn along(&self, boundary: &Key) -> impl Iterator<Item = &Key> {
        let place = if let Key::Id(id) = boundary { Some(Place::Along(*id)) } else { None };
        place.into_iter().flat_map(|place| self.keys_in(place, place))
    }
}
