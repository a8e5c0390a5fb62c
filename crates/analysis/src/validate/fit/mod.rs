//! Fits a loose label, so that osiray's shape of the object lies on the object's real points.

mod evidence;

use nalgebra::SVector;

use super::shape::Shape;
use super::{Ground, LabelledBox, Layout};
use evidence::Evidence;
use osiray_config::{ConfigError, WorldConfig};
use osiray_io::clouds::LoadedCloud;
use osiray_world::{Bounds, Shapes, Vec3, placed};

/// How far each side has moved outwards from the label's: rear, right, bottom, front, left, top. Last comes the turn,
/// as the way that it takes the label's ends.
type Moves = SVector<f64, 7>;
const BOTTOM: usize = 2;
const TOP: usize = 5;
const TURN: usize = 6;

/// A box keeps from this share of each of its label's sizes to that.
const SIZE_SHARES: [f64; 2] = [0.5, 1.3];
const MOST_MOVE_M: f64 = 0.8;
const MOST_TURN_RAD: f64 = 0.15;
/// A label whose bottom is this near the ground stands on it.
const STANDING_M: f64 = 0.3;

/// Standard deviations of the prior. Labels are loose more often than they are tight.
const SEEN_SIDE_M: f64 = 0.25;
const UNSEEN_SIDE_M: f64 = 0.12;
const OUTWARDS_M: f64 = 0.08;
const BOTTOM_M: f64 = 0.04;
const TURN_RAD: f64 = 0.04;

/// The steps of each search. A shape depends on its proportions, so it is drawn anew between two.
const SEARCHES_M: [&[f64]; 2] = [&[0.16, 0.08, 0.04], &[0.03, 0.012]];
const MOST_SWEEPS: usize = 4;

pub struct BoxFitter {
    shapes: Shapes,
}

impl BoxFitter {
    /// An object with fewer real points keeps its label.
    pub const LEAST_POINTS: usize = 20;

    pub fn new(world: &WorldConfig) -> Result<Self, ConfigError> {
        Ok(Self { shapes: Shapes::new(world)? })
    }

    /// `real` must be labelled. `None` if the object has too few points.
    pub fn fit(
        &mut self,
        label: &LabelledBox,
        real: &LoadedCloud,
        layout: Option<&Layout>,
        ground: &Ground,
    ) -> Option<LabelledBox> {
        let evidence = Evidence::gather(label, real, layout, Self::LEAST_POINTS)?;
        let prior = Prior::new(label, ground);
        let mut moves = prior.mean_m;
        let mut candidates = Vec::new();
        for steps_m in SEARCHES_M.into_iter().chain([&[][..]]) {
            let shape = Shape::of(&moved(label, &moves), &mut self.shapes);
            let mut caster = shape.caster();
            let mut cost = |moves: &Moves| match prior.allows(moves) {
                true => prior.cost(moves) + evidence.cost(&mut caster, &moved(label, moves)),
                false => f64::INFINITY,
            };
            // Only here is the shape the one that the box would get.
            let mut least = cost(&moves);
            candidates.push((least, moves));
            // Points far behind the shell do not pull at it, so the search may start with the seen sides on them.
            for start in prior.starts(&evidence.extent(label)).into_iter().filter(|_| candidates.len() == 1) {
                let found = cost(&start);
                if found < least {
                    (moves, least) = (start, found);
                }
            }
            steps_m.iter().for_each(|&step_m| descend(&mut moves, &mut least, step_m, &mut cost));
        }
        self.shapes.prune();
        candidates.iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, moves)| moved(label, moves))
    }
}

/// A compass search, since the outline makes the cost jump.
fn descend(moves: &mut Moves, least: &mut f64, step_m: f64, cost: &mut impl FnMut(&Moves) -> f64) {
    for _ in 0..MOST_SWEEPS {
        let before = *least;
        for axis in 0..moves.len() {
            for step_m in [-step_m, step_m] {
                let tried = *moves + Moves::ith(axis, step_m);
                let found = cost(&tried);
                if found < *least {
                    (*moves, *least) = (tried, found);
                    break;
                }
            }
        }
        if *least == before {
            break;
        }
    }
}

fn turn_rad(label: &LabelledBox, moves: &Moves) -> f64 {
    moves[TURN] / (label.size_m.xy().max() / 2.0).max(1.0)
}

fn sides_m(moves: &Moves) -> [Vec3; 2] {
    [0, 3].map(|first| moves.fixed_rows::<3>(first).into())
}

fn moved(label: &LabelledBox, moves: &Moves) -> LabelledBox {
    let [low_m, high_m] = sides_m(moves);
    LabelledBox {
        centre_m: placed(&label.pose(), (high_m - low_m) / 2.0),
        size_m: label.size_m + low_m + high_m,
        yaw_rad: label.yaw_rad + turn_rad(label, moves),
        ..label.clone()
    }
}

/// What is believed of the box before its points are looked at.
struct Prior<'a> {
    label: &'a LabelledBox,
    mean_m: Moves,
    inwards_m: [f64; 6],
}

impl<'a> Prior<'a> {
    fn new(label: &'a LabelledBox, ground: &Ground) -> Self {
        let gap_m = ground.clearance_m(placed(&label.pose(), Vec3::z() * -label.size_m.z / 2.0));
        let is_standing = gap_m.abs() < STANDING_M.min(0.25 * label.size_m.z);
        let sensor_m = placed(&label.pose().inverse(), Vec3::zeros());
        let inwards_m = std::array::from_fn(|side| {
            let outwards_m = if side < 3 { -sensor_m[side] } else { sensor_m[side - 3] };
            match side {
                BOTTOM => BOTTOM_M,
                _ if side == TOP || outwards_m > label.size_m[side % 3] / 2.0 => SEEN_SIDE_M,
                _ => UNSEEN_SIDE_M,
            }
        });
        Self { label, mean_m: Moves::ith(BOTTOM, if is_standing { gap_m } else { 0.0 }), inwards_m }
    }

    /// Boxes with each choice of sides moved in to the points.
    fn starts(&self, extent: &Bounds) -> Vec<Moves> {
        let half_m = self.label.size_m / 2.0;
        let tight_m =
            Moves::from_iterator([-extent.min - half_m, extent.max - half_m].iter().flatten().copied().chain([0.0]));
        let sides =
            Vec::from_iter((0..6).filter(|&side| side != BOTTOM && (-MOST_MOVE_M..-0.05).contains(&tight_m[side])));
        let start = |choice: usize| {
            let chosen = sides.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1);
            chosen.fold(self.mean_m, |moves, (_, &side)| moves + Moves::ith(side, tight_m[side] + 0.03))
        };
        (1..1 << sides.len()).map(start).collect()
    }

    fn allows(&self, moves: &Moves) -> bool {
        let [low_m, high_m] = sides_m(moves);
        let shares = (low_m + high_m).component_div(&self.label.size_m).add_scalar(1.0);
        shares.iter().all(|share| (SIZE_SHARES[0]..=SIZE_SHARES[1]).contains(share))
            && moves.amax() <= MOST_MOVE_M
            && turn_rad(self.label, moves).abs() <= MOST_TURN_RAD
    }

    fn cost(&self, moves: &Moves) -> f64 {
        let sides = (0..6).map(|side| {
            let off_m = moves[side] - self.mean_m[side];
            off_m / if off_m > 0.0 { self.inwards_m[side].min(OUTWARDS_M) } else { self.inwards_m[side] }
        });
        sides.chain([turn_rad(self.label, moves) / TURN_RAD]).map(|deviations| deviations * deviations / 2.0).sum()
    }
}
