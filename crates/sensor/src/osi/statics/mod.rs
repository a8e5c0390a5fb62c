//! The static content that a producer has sent so far. What is sent again unchanged is compared, not decoded.

mod absence;
mod item;
mod list;
mod marking;
mod road;
mod saved;
mod store;

use std::{collections::BTreeSet, sync::Arc};

pub use item::ListKind;
use item::{Key, Member};
use list::{Comparison, List, MAX_MEMBERS};
pub use saved::SavedStatics;
pub use store::Window;

use super::FrameError;
use osiray_base::warnings::Warnings;
use osiray_config::StaticMode;
use osiray_world::{Object, StaticContent};

const LISTS: usize = ListKind::ALL.len();
/// Places in [`ListKind::ALL`].
const OBJECTS: usize = 0;
const BOUNDARIES: usize = 4;
const LANES: usize = 5;

/// The static content of one message.
#[derive(Default)]
pub struct Encoded<'a> {
    /// The members of each of [`ListKind::ALL`].
    pub lists: [Vec<&'a [u8]>; LISTS],
    /// Empty if the message names none.
    pub model_reference: String,
}

impl<'a> Encoded<'a> {
    /// One member past the limit is enough to refuse the list.
    pub fn add(&mut self, list: usize, member: &'a [u8]) {
        if self.lists[list].len() <= MAX_MEMBERS {
            self.lists[list].push(member);
        }
    }
}

/// How a frame follows the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    Next,
    /// A master that steps faster than its producer shows a frame again, which says nothing about the producer's ways.
    Again,
    /// Time has gone back, as in a new run.
    Back,
    /// Time has leapt ahead.
    Leap,
}

/// A memory after a frame that has changed it.
pub struct Updated {
    pub memory: StaticMemory,
    /// The frame starts a run with a map of its own, so what earlier frames brought is forgotten.
    pub is_new_map: bool,
}

#[derive(Debug, Clone, Default)]
pub struct StaticMemory {
    lists: [List; LISTS],
    model_reference: String,
}

impl StaticMemory {
    /// The memory with the content of GroundTruthInit.
    pub fn with_initial(&self, encoded: &Encoded, warnings: &mut Warnings) -> Result<Self, FrameError> {
        let mut memory = self.clone();
        memory.take_model(encoded);
        for ((list, kind), encoded) in memory.lists.iter_mut().zip(ListKind::ALL).zip(&encoded.lists) {
            forget(list, true);
            let mut items = list.decode(kind, encoded, warnings)?;
            items.retain(|item| list.store.get(&item.key).is_none());
            list.add(&items, true);
            list.complete(kind, false, false)?;
        }
        Ok(memory)
    }

    /// `None` if the frame changes nothing.
    pub fn updated(
        &self,
        encoded: &Encoded,
        timing: Timing,
        mode: StaticMode,
        warnings: &mut Warnings,
    ) -> Result<Option<Updated>, FrameError> {
        let (is_new_frame, is_jump) = (timing != Timing::Again, matches!(timing, Timing::Back | Timing::Leap));
        let keeps_model = ["", &self.model_reference].contains(&encoded.model_reference.as_str());
        let mut lists = self.lists.iter().zip(&encoded.lists);
        if keeps_model && !is_jump && lists.all(|(list, encoded)| list.is_settled_with(encoded, is_new_frame)) {
            return Ok(None);
        }

        let mut memory = self.clone();
        let mut comparisons = memory.take(encoded, is_new_frame, warnings)?;
        let is_new_map = is_jump && (!keeps_model || absence::brings_map(&comparisons, timing == Timing::Back));
        if is_new_map {
            memory = self.without_map(comparisons[BOUNDARIES].joined(comparisons[LANES]));
            comparisons = memory.take(encoded, true, warnings)?;
            if memory.lists.iter().zip(&self.lists).any(|(new, old)| new.store.size < old.store.size) {
                warnings
                    .once("new map", || "a new run has begun, so the static content of the last is forgotten".into());
            }
        }
        let road = comparisons[BOUNDARIES].joined(comparisons[LANES]);
        for (index, (list, kind)) in memory.lists.iter_mut().zip(ListKind::ALL).enumerate() {
            let own = comparisons[index];
            let gone = match mode {
                _ if !is_new_frame || is_new_map => Vec::new(),
                StaticMode::Auto => absence::evidently_gone(kind, list, &self.lists[index].last, own, road),
                StaticMode::Cumulative => Vec::new(),
                StaticMode::Whole => absence::all_absent(list),
            };
            gone.first()
                .filter(|_| mode == StaticMode::Auto)
                .into_iter()
                .for_each(|key| warn_of_gone(kind, key, warnings));
            gone.iter().for_each(|key| list.store.remove(key));
            if !list.is_current && is_new_frame && (road.is_whole_road() || !gone.is_empty()) {
                // No member of this list came with the rest, so none comes regularly.
                list.last = Arc::default();
            }
            list.complete(kind, own.new > 0, !gone.is_empty())?;
        }
        memory.index_growing_lists();
        Ok(Some(Updated { memory, is_new_map }))
    }

    fn take(
        &mut self,
        frame: &Encoded,
        is_new: bool,
        warnings: &mut Warnings,
    ) -> Result<[Comparison; LISTS], FrameError> {
        self.take_model(frame);
        let mut comparisons = [Comparison::default(); LISTS];
        for (index, kind) in ListKind::ALL.into_iter().enumerate() {
            comparisons[index] = self.lists[index].take(kind, &frame.lists[index], is_new, warnings)?;
        }
        Ok(comparisons)
    }

    fn take_model(&mut self, encoded: &Encoded) {
        if !encoded.model_reference.is_empty() {
            self.model_reference.clone_from(&encoded.model_reference);
        }
    }

    /// What GroundTruthInit has brought stays, unless the frame's `road` is another than its own.
    fn without_map(&self, road: Comparison) -> Self {
        let has_initial = |list: &List| list.store.iter().any(|(_, known)| known.is_initial);
        let is_other_road = road.sent > 0 && road.repeated == 0 && self.lists[BOUNDARIES..].iter().any(has_initial);
        if is_other_road || !self.lists.iter().any(has_initial) {
            return Self::default();
        }
        let mut memory = self.clone();
        for list in &mut memory.lists {
            forget(list, false);
            *list = List { store: list.store.clone(), additions: list.additions, ..List::default() };
        }
        memory
    }

    fn index_growing_lists(&mut self) {
        let road_grows = self.lists[BOUNDARIES..].iter().any(List::grows);
        for (list, kind) in self.lists.iter_mut().zip(ListKind::ALL) {
            if list.grows() || road_grows && kind.is_road() {
                list.store.index_by_place();
            }
        }
    }

    /// Whether [`Self::content`] depends on its window.
    pub fn grows(&self) -> bool {
        self.lists.iter().any(|list| list.store.is_indexed_by_place())
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        self.model_reference == other.model_reference
            && self.lists.iter().zip(&other.lists).all(|(a, b)| a.store.has_items_of(&b.store))
    }

    /// The stationary objects with this id.
    pub fn objects(&self, id: u64) -> impl Iterator<Item = &Object> {
        let items = self.lists[OBJECTS].store.get(&Key::Id(id)).into_iter().flat_map(|known| &known.items);
        items.flat_map(|item| &item.members).filter_map(|member| match member {
            Member::Object(object) => Some(&**object),
            _ => None,
        })
    }

    /// What is known, in an order that does not depend on how it arrived. A list that keeps growing is cut to
    /// `window`, so that the work for a scan does not grow with it. `earlier` only saves work.
    pub fn content(&self, window: &Window, earlier: (&Self, &StaticContent)) -> StaticContent {
        let mut near =
            self.lists.each_ref().map(|list| list.store.is_indexed_by_place().then(|| list.store.near(window)));
        if let [.., Some(boundaries), Some(lanes)] = &mut near {
            let store = &self.lists[LANES].store;
            lanes.extend(boundaries.iter().flat_map(|boundary| store.along(boundary)).cloned());
            let items = lanes.iter().filter_map(|key| store.get(key)).flat_map(|known| &known.items);
            boundaries.extend(items.flat_map(|item| item.boundary_ids()).map(Key::Id));
        }
        let mut content = StaticContent { model_reference: self.model_reference.clone(), ..earlier.1.clone() };
        for (index, (list, kind)) in self.lists.iter().zip(ListKind::ALL).enumerate() {
            let before = &earlier.0.lists[index].store;
            if near[index].is_some() || before.is_indexed_by_place() || !list.store.has_items_of(before) {
                publish(list, near[index].as_ref(), kind, &mut content);
            }
        }
        content
    }
}

/// Removes what is initial, or else what is not.
fn forget(list: &mut List, is_initial: bool) {
    let keys = list.store.iter().filter(|(_, known)| known.is_initial == is_initial).map(|(key, _)| key.clone());
    Vec::from_iter(keys).iter().for_each(|key| list.store.remove(key));
}

fn publish(list: &List, keys: Option<&BTreeSet<Key>>, kind: ListKind, content: &mut StaticContent) {
    let known = match keys {
        Some(keys) => Vec::from_iter(keys.iter().filter_map(|key| list.store.get(key))),
        None => Vec::from_iter(list.store.iter().map(|(_, known)| known)),
    };
    let members = || known.iter().flat_map(|known| &known.items).flat_map(|item| &item.members);
    let objects = || members().filter_map(Member::object).collect();
    match kind {
        ListKind::StationaryObjects => content.objects = objects(),
        ListKind::Signs => content.signs = objects(),
        ListKind::Lights => content.lights = objects(),
        ListKind::Markings => content.markings = objects(),
        ListKind::Boundaries => content.boundaries = members().filter_map(Member::boundary).collect(),
        ListKind::Lanes => content.lanes = members().filter_map(Member::lane).collect(),
    }
}

fn warn_of_gone(kind: ListKind, key: &Key, warnings: &mut Warnings) {
    warnings.once("static member gone", || {
        let member = if let Key::Id(id) = key { format!("{} {id}", kind.name()) } else { format!("a {}", kind.name()) };
        format!(
            "{member} is missing from a frame that repeats the other static content, so it is removed, as is any other like it; world.static_content can say how your producer sends"
        )
    });
}
