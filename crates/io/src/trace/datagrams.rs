//! Joins esmini's datagrams into frames.
//!
//! A datagram holds a counter, a length and a piece of a frame. The counter runs from 1 and is negative on the last
//! piece. Nothing names the frame, and pieces with static content are equal from frame to frame. So where a piece is
//! out of turn or may be a repeat, the counters of the next few decide what has happened to it.

use std::collections::VecDeque;

use super::Step;
use super::outlines::Stamped;
use osiray_sensor::osi::MAX_MESSAGE_BYTES;

/// A frame that is up to this much older than the newest has been overtaken. An older one starts a new simulation.
const LATEST_NS: i64 = 1_000_000_000;
const MOST_PIECES: usize = 1 << 20;
/// A piece in doubt and the two after it tell any one fault from any other.
const WINDOW: usize = 3;

#[derive(PartialEq)]
struct Piece {
    /// Counted from 1.
    number: usize,
    is_last: bool,
    bytes: Vec<u8>,
}

impl Piece {
    fn parse(datagram: &[u8]) -> Option<Self> {
        let (counter, rest) = datagram.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (counter, bytes) = (i32::from_le_bytes(*counter), rest.get(..u32::from_le_bytes(*length) as usize)?);
        let number = counter.unsigned_abs() as usize;
        (1..=MOST_PIECES).contains(&number).then(|| Self { number, is_last: counter < 0, bytes: bytes.into() })
    }
}

/// The number that is due after `pieces`, if they come in turn from the number `due` on.
fn due_after<'a>(due: usize, mut pieces: impl Iterator<Item = &'a Piece>) -> Option<usize> {
    pieces.try_fold(due, |due, piece| (piece.number == due).then_some(if piece.is_last { 1 } else { due + 1 }))
}

/// A piece of a frame, and whether the whole frame before had the same.
struct Placed {
    piece: Piece,
    is_static: bool,
}

/// What has happened to the oldest piece that waits.
enum Fate {
    InTurn,
    Repeated,
    /// With the piece after it.
    Swapped,
    AfterLoss,
}

#[derive(Default)]
pub struct Joiner {
    waiting: VecDeque<Piece>,
    open: Vec<Placed>,
    open_bytes: usize,
    /// The last whole frame.
    before: Vec<Placed>,
    newest_ns: Option<i64>,
    /// The pieces that come are the rest of a frame whose loss has been told.
    is_astray: bool,
}

impl Joiner {
    pub fn take(&mut self, datagram: &[u8], give: &mut impl FnMut(Step)) {
        let Some(piece) = Piece::parse(datagram) else {
            return give(Step::Lost("a datagram is not in esmini's form".into()));
        };
        self.waiting.push_back(piece);
        self.settle(false, give);
    }

    /// No datagram has come for a moment, so those in doubt are judged by what there is.
    pub fn pause(&mut self, give: &mut impl FnMut(Step)) {
        self.settle(true, give);
    }

    /// Datagrams are known to be missing here, so the open frame must not be joined to what follows.
    pub fn gap(&mut self, cause: String, give: &mut impl FnMut(Step)) {
        self.pause(give);
        self.is_astray = false;
        self.lose(cause, give);
    }

    fn settle(&mut self, is_paused: bool, give: &mut impl FnMut(Step)) {
        while let Some(fate) = self.fate(is_paused) {
            if let Fate::Swapped = fate {
                self.waiting.swap(0, 1);
            }
            let piece = self.waiting.pop_front().expect("a piece has that fate");
            match fate {
                Fate::InTurn | Fate::Swapped => self.append(piece, give),
                Fate::Repeated => {}
                Fate::AfterLoss => {
                    self.lose("a datagram was lost or came out of order".into(), give);
                    if piece.number == 1 {
                        self.append(piece, give);
                    }
                }
            }
        }
    }

    /// `None` while it takes more pieces to tell.
    fn fate(&self, is_paused: bool) -> Option<Fate> {
        let (piece, due) = (self.waiting.front()?, self.open.len() + 1);
        let (is_due, may_be_repeat) = (piece.number == due && self.open_bytes < MAX_MESSAGE_BYTES, self.has_had(piece));
        if is_due && !may_be_repeat {
            return Some(Fate::InTurn);
        }
        if self.waiting.len() < WINDOW && !is_paused {
            return None;
        }
        let in_order = |order: &[usize]| due_after(due, order.iter().filter_map(|&index| self.waiting.get(index)));
        // A sender pauses between frames. Without that, a loss could pass for a swap when no third piece has come.
        let is_swapped = |due: usize| self.waiting.len() >= WINDOW || self.waiting.len() == 2 && due == 1;
        // Content that comes a third time is static.
        let is_static = self.waiting.get(1).is_some_and(|next| next.bytes == piece.bytes);
        Some(if is_due && (is_static || in_order(&[0, 1, 2]).is_some()) {
            Fate::InTurn
        } else if may_be_repeat && in_order(&[1, 2]).is_some() {
            Fate::Repeated
        } else if is_due {
            Fate::InTurn
        } else if in_order(&[1, 0, 2]).is_some_and(is_swapped) && self.open_bytes < MAX_MESSAGE_BYTES {
            Fate::Swapped
        } else {
            Fate::AfterLoss
        })
    }

    /// Whether it equals a recent piece, other than by being the static part of the next frame.
    fn has_had(&self, piece: &Piece) -> bool {
        let same_in = |frame: &'_ [Placed]| {
            frame.get(piece.number - 1).filter(|placed| placed.piece == *piece).map(|placed| placed.is_static)
        };
        match same_in(&self.open) {
            Some(is_static) => !is_static || piece.number > 1,
            None => same_in(&self.before) == Some(false),
        }
    }

    fn append(&mut self, piece: Piece, give: &mut impl FnMut(Step)) {
        let (is_last, like) = (piece.is_last, self.before.get(piece.number - 1));
        self.is_astray = false;
        self.open_bytes += piece.bytes.len();
        self.open.push(Placed { is_static: like.is_some_and(|like| like.piece == piece), piece });
        if is_last {
            self.close(give);
        }
    }

    fn lose(&mut self, cause: String, give: &mut impl FnMut(Step)) {
        (self.open, self.open_bytes) = (Vec::new(), 0);
        if !std::mem::replace(&mut self.is_astray, true) {
            give(Step::Lost(cause));
        }
    }

    fn close(&mut self, give: &mut impl FnMut(Step)) {
        (self.before, self.open_bytes) = (std::mem::take(&mut self.open), 0);
        let frame = Vec::from_iter(self.before.iter().map(|placed| &placed.piece.bytes[..])).concat();
        let time_ns = Stamped::time_ns(&frame);
        match self.newest_ns.zip(time_ns).map(|(newest_ns, time_ns)| newest_ns.saturating_sub(time_ns)) {
            Some(0) => {}
            Some(1..=LATEST_NS) => give(Step::Lost("a frame came after a later one".into())),
            _ => {
                self.newest_ns = time_ns.or(self.newest_ns);
                give(Step::Frame(frame, None));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;
    use osiray_sensor::osi::osi3;

    /// Each frame and its datagrams. A piece is equal in all frames if its bit in `statics` is set; but the time is in
    /// the first that is not, or else in the last.
    fn stream(sizes: &[usize], statics: usize) -> Vec<(Vec<u8>, Vec<Vec<u8>>)> {
        let frame = |(index, &size): (usize, &usize)| {
            let is_static = |at: usize| statics >> at & 1 == 1;
            let timed = (0..size).find(|&at| !is_static(at)).unwrap_or(size - 1);
            let piece = |at: usize| osi3::GroundTruth {
                timestamp: (at == timed).then(|| osi3::Timestamp::from_ns(500_000_000 + 1_000_000 * index as i64)),
                model_reference: Some(format!("{at} {}", if is_static(at) { 0 } else { index })),
                ..Default::default()
            };
            let pieces = Vec::from_iter((0..size).map(|at| piece(at).encode_to_vec()));
            let datagram = |(piece, number): (&Vec<u8>, i32)| {
                let counter = if number as usize == size { -number } else { number };
                [&counter.to_le_bytes(), &(piece.len() as u32).to_le_bytes(), &piece[..]].concat()
            };
            (pieces.concat(), pieces.iter().zip(1..).map(datagram).collect())
        };
        sizes.iter().enumerate().map(frame).collect()
    }

    /// The frames, and how many losses were told. `None` is a pause.
    fn joined<'a>(datagrams: impl IntoIterator<Item = Option<&'a Vec<u8>>>) -> (Vec<Vec<u8>>, usize) {
        let (mut joiner, mut frames, mut losses) = (Joiner::default(), Vec::new(), 0);
        let mut give = |step| if let Step::Frame(frame, _) = step { frames.push(frame) } else { losses += 1 };
        for datagram in datagrams.into_iter().chain([None]) {
            match datagram {
                Some(datagram) => joiner.take(datagram, &mut give),
                None => joiner.pause(&mut give),
            }
        }
        (frames, losses)
    }

    #[test]
    fn any_one_fault_costs_at_most_one_frame_and_mixes_none() {
        for (code, statics) in (0..256).flat_map(|code| (0..16).map(move |statics| (code, statics))) {
            let sizes = [0, 2, 4, 6].map(|shift| 1 + (code >> shift) % 4);
            let (frames, datagrams): (Vec<_>, Vec<_>) = stream(&sizes, statics).into_iter().unzip();
            let datagrams = datagrams.concat();
            assert_eq!(joined(datagrams.iter().map(Some)), (frames.clone(), 0), "{sizes:?} {statics}");
            assert_eq!(joined(datagrams.iter().flat_map(|each| [Some(each), None])).0, frames, "{sizes:?} {statics}");
            for at in 0..datagrams.len() {
                let next = (at + 1).min(datagrams.len() - 1);
                let mut faulty = [(); 4].map(|()| Vec::from_iter(datagrams.iter().map(Some)));
                faulty[0].remove(at);
                faulty[1].swap(at, next);
                faulty[2].insert(at, Some(&datagrams[at]));
                faulty[3].insert(next + 1, Some(&datagrams[at]));
                // A static last piece that comes again just where the next frame's is due cannot be told from that one.
                let is_ambiguous = statics & 2 != 0 && datagrams[at].starts_with(&(-2_i32).to_le_bytes());
                for (fault, datagrams) in faulty.into_iter().take(4 - usize::from(is_ambiguous)).enumerate() {
                    let ((found, _), mut sent) = (joined(datagrams), frames.iter());
                    let is_among_sent = found.iter().all(|frame| sent.any(|sent| sent == frame));
                    assert!(is_among_sent && found.len() >= 3, "{sizes:?} {statics}: fault {fault} at {at}");
                }
            }
        }
    }

    #[test]
    fn each_lost_datagram_of_a_long_stream_costs_its_own_frame_and_is_told() {
        let mut random = SmallRng::seed_from_u64(14);
        for case in 0..500 {
            let (size, has_pauses) = (random.random_range(2..12), random.random_bool(0.5));
            let mut sent = stream(&[size; 100], random.random_range(0..1 << size));
            let hit = Vec::from_iter((3..98).step_by(3).filter(|_| random.random_bool(0.3)));
            hit.iter().for_each(|&index| drop(sent[index].1.remove(random.random_range(0..size))));
            let datagrams =
                sent.iter().flat_map(|(_, pieces)| pieces.iter().map(Some).chain(has_pauses.then_some(None)));
            let whole = sent.iter().filter(|(_, pieces)| pieces.len() == size).map(|(frame, _)| frame.clone());
            assert!(joined(datagrams) == (whole.collect(), hit.len()), "case {case}");
        }
    }
}
