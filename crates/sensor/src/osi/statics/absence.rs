//! What it means that a frame lacks a member.
//!
//! OSI does not say whether a frame's static lists are whole. Dropping a member that is still there is far worse than
//! keeping one that has gone, so a member is dropped only on evidence that the frame would have held it.

use super::item::{Key, ListKind};
use super::list::{Comparison, List, REGULAR, Sending};

impl Comparison {
    pub fn joined(self, other: Self) -> Self {
        Self {
            known: self.known + other.known,
            sent: self.sent + other.sent,
            repeated: self.repeated + other.repeated,
            new: self.new + other.new,
            follows_gap: self.follows_gap && other.follows_gap,
            was_regular: self.was_regular || other.was_regular,
        }
    }

    fn repeats_half(&self) -> bool {
        self.repeated > 0 && 2 * self.repeated >= self.known
    }

    /// It repeats most of what is known, or it is a window that has moved on: as large, and half of it repeated.
    /// One member says nothing about others.
    fn repeats_most(&self) -> bool {
        let has_moved_on = self.new > 0 && 2 * self.repeated >= self.sent && 2 * self.sent > self.known;
        self.repeated >= self.known.clamp(1, 2) && (2 * self.repeated > self.known || has_moved_on)
    }

    /// Of lanes and boundaries together. A road that came in every frame may also be replaced at once, as when a
    /// host is moved far away.
    pub fn is_whole_road(&self) -> bool {
        self.repeats_most() || self.was_regular && self.new > 1
    }
}

/// The keys that frames have brought and the latest lacks.
pub fn all_absent(list: &List) -> Vec<Key> {
    let is_sent = |key: &Key| list.is_current && list.last.streaks.contains_key(key);
    if list.store.from_frames == if list.is_current { list.last.streaks.len() } else { 0 } {
        return Vec::new();
    }
    list.store.iter().filter(|(key, known)| !known.is_initial && !is_sent(key)).map(|(key, _)| key.clone()).collect()
}

/// The keys that a frame shows to be gone. `before` is the list's sending before this frame. `own` is how the
/// frame's list compares with what was known, and `road` the same for its lanes and boundaries together.
pub fn evidently_gone(kind: ListKind, list: &List, before: &Sending, own: Comparison, road: Comparison) -> Vec<Key> {
    // These signs tell of a whole list, and each alone has another cause. The road has no state, so it is repeated
    // only for completeness. Lights do have one, so even producers that send all else once repeat many of them.
    let has_road = road.is_whole_road();
    let has_moved_on = has_road && road.new > 0 && road.sent < road.known + road.new;
    let signs = [
        has_road,
        has_moved_on,
        own.follows_gap || has_road && road.follows_gap,
        own.repeats_most() && kind != ListKind::Lights,
    ];
    let is_long = own.repeated > 0 && 2 * own.sent > own.known;
    let repeats_enough = own.repeats_half() || is_long || has_moved_on && own.repeated > 1;
    if repeats_enough && signs.into_iter().filter(|&sign| sign).count() >= 2 {
        return all_absent(list);
    }
    // Otherwise only a member that came regularly, with most of its list, is missed while others still come.
    if !(has_road || own.repeats_half()) || 2 * before.streaks.len() < own.known {
        return Vec::new();
    }
    let regular = if has_road && own.repeats_half() { REGULAR - 1 } else { REGULAR };
    let is_sent = |key: &Key| own.sent > 0 && list.last.streaks.contains_key(key);
    before
        .streaks
        .iter()
        .filter(|&(key, &streak)| streak >= regular && !is_sent(key))
        .map(|(key, _)| key.clone())
        .collect()
}

/// Whether the first frame after a jump in time brings a map of its own, and not just news of the one that is known.
pub fn brings_map(lists: &[Comparison; ListKind::ALL.len()], goes_back: bool) -> bool {
    let of = |wanted: &dyn Fn(ListKind) -> bool| {
        let lists = ListKind::ALL.into_iter().zip(lists).filter(|&(kind, _)| wanted(kind));
        lists.fold(Comparison::default(), |all, (_, list)| all.joined(*list))
    };
    let (all, boundaries) = (of(&|kind| kind != ListKind::Lights), of(&|kind| kind == ListKind::Boundaries));
    let road = of(&ListKind::is_road);
    // A member that changes in every frame is no news of another map.
    let is_moved = |(kind, list): (ListKind, &Comparison)| {
        kind != ListKind::Lights && list.follows_gap && list.repeated == 0 && list.sent > 0
    };
    let (is_as_large, is_redrawn) = (2 * all.sent > all.known, boundaries.repeated + boundaries.new < boundaries.sent);
    match goes_back {
        true => all.new > 0 || is_as_large || is_redrawn || ListKind::ALL.into_iter().zip(lists).any(is_moved),
        false => road.sent > 0 && road.repeated == 0 && (is_as_large || is_redrawn),
    }
}
