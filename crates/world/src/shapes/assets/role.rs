//! What the name of a node, a group or a solid says about its place on a vehicle.

use super::keywords::words;

const FRONT: [&str; 10] = ["front", "frt", "ft", "f", "fl", "fr", "lf", "rf", "headlight", "headlamp"];
/// A lone R may stand for right, and a lone B for a second kind.
const REAR: [&str; 12] = ["rear", "back", "bk", "rl", "rr", "lr", "bl", "br", "lb", "rb", "taillight", "taillamp"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Front,
    Rear,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Role {
    pub is_mirror: bool,
    /// One that is on the road.
    pub is_wheel: bool,
    pub end: Option<End>,
}

impl Role {
    pub fn of(name: &str) -> Self {
        // So that "frontwheels" and "FLWheel" have two words each.
        let spaced = words(name).join(" ").replace("wheel", " wheel ");
        let words: Vec<&str> = spaced.split_whitespace().map(|word| word.trim_end_matches('s')).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        // Neighbours also count as one word, so that "R_L" is "rl".
        let joined: Vec<String> = words.windows(2).map(|pair| pair.concat()).collect();
        let end =
            joined.iter().map(String::as_str).chain(words.iter().copied()).find_map(|word| {
                FRONT.contains(&word).then_some(End::Front).or(REAR.contains(&word).then_some(End::Rear))
            });
        let is_off_road = has(&["spare", "fifth"]) || has(&["steering"]) && end.is_none();
        let is_mirror = words.iter().any(|word| word.ends_with("mirror"));
        // A "rear view mirror" is at the front.
        Self { is_mirror, is_wheel: has(&["wheel", "tire", "tyre"]) && !is_off_road, end: end.filter(|_| !is_mirror) }
    }

    /// A part is what it says, and what the part that holds it says.
    pub fn within(self, outer: Self) -> Self {
        Self {
            is_mirror: self.is_mirror || outer.is_mirror,
            is_wheel: self.is_wheel || outer.is_wheel,
            end: self.end.or(outer.end),
        }
    }
}
