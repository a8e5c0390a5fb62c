//! Joins esmini's datagrams into frames.
//!
//! A datagram holds a counter, a length and a piece of a frame. The counter runs from 1 and is negative on the last
//! piece. Nothing names the frame, so a piece that may be a late one of the frame before is held until the next
//! datagram has had its chance to replace it.

use prost::Message;

use super::Step;
use crate::osi::{MAX_MESSAGE_BYTES, osi3};

/// A frame that is up to this much older than the newest has been overtaken. An older one starts a new simulation.
const LATEST_NS: i64 = 1_000_000_000;
const MOST_PIECES: usize = 1 << 20;

/// The start of a GroundTruth or a SensorView.
#[derive(Clone, PartialEq, Message)]
struct Stamped {
    #[prost(message, optional, tag = "2")]
    timestamp: Option<osi3::Timestamp>,
}

#[derive(Default)]
struct Pieces {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    is_whole: bool,
}

impl Pieces {
    /// Counted from 1.
    fn get(&self, number: usize) -> Option<&[u8]> {
        let start = number.checked_sub(2).map_or(Some(&0), |before| self.ends.get(before))?;
        Some(&self.bytes[*start..*self.ends.get(number - 1)?])
    }

    /// Ends the frame so far with this piece.
    fn set(&mut self, number: usize, piece: &[u8], is_last: bool) {
        self.ends.truncate(number - 1);
        self.bytes.truncate(self.ends.last().copied().unwrap_or(0));
        self.bytes.extend_from_slice(piece);
        self.ends.push(self.bytes.len());
        self.is_whole = is_last;
    }

    /// Whether it could be a repeat of one of these, or one that never came.
    fn could_own(&self, number: usize, piece: &[u8]) -> bool {
        number > 1 && self.get(number).map_or(!self.is_whole && !self.ends.is_empty(), |own| own == piece)
    }
}

#[derive(Default)]
pub struct Joiner {
    open: Pieces,
    before: Pieces,
    newest_ns: Option<i64>,
    /// The pieces that come are the rest of a frame whose loss has been told.
    is_astray: bool,
}

fn parse(datagram: &[u8]) -> Option<(usize, &[u8], bool)> {
    let (counter, rest) = datagram.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (counter, piece) = (i32::from_le_bytes(*counter), rest.get(..u32::from_le_bytes(*length) as usize)?);
    Some((counter.unsigned_abs() as usize, piece, counter < 0))
        .filter(|(number, ..)| (1..=MOST_PIECES).contains(number))
}

impl Joiner {
    pub fn take(&mut self, datagram: &[u8], give: &mut impl FnMut(Step)) {
        let Some((number, piece, is_last)) = parse(datagram) else {
            return give(Step::Lost("a datagram is not in esmini's form".into()));
        };
        let (count, held) = (self.open.ends.len(), self.open.get(number));
        if held == Some(piece) {
            return;
        }
        let is_next = number == count + 1 && !self.open.is_whole && self.open.bytes.len() < MAX_MESSAGE_BYTES;
        let replaces = number == count && held.is_some_and(|held| self.gives_way(number, held, (piece, is_last)));
        let is_doubtful = self.before.could_own(number, piece);
        if number == 1 {
            self.close(give);
            self.is_astray = false;
        } else if !is_next && !replaces {
            if !is_doubtful {
                self.close(give);
                self.lose(give);
            }
            return;
        }
        self.open.set(number, piece, is_last);
        if !is_doubtful {
            self.pause(give);
        }
    }

    /// Whether the newest piece may be a late one, with `piece` the right one. If the frame is sound as it is and `piece`
    /// has another shape, that is rather of the next frame, whose start was lost.
    fn gives_way(&self, number: usize, held: &[u8], (piece, is_last): (&[u8], bool)) -> bool {
        let is_sound = || self.open.is_whole && Stamped::decode(&*self.open.bytes).is_ok();
        self.before.could_own(number, held) && ((is_last && piece.len() == held.len()) || !is_sound())
    }

    /// No datagram has come for a moment, so a frame that is held is as good as it gets.
    pub fn pause(&mut self, give: &mut impl FnMut(Step)) {
        if self.open.is_whole {
            self.close(give);
        }
    }

    fn lose(&mut self, give: &mut impl FnMut(Step)) {
        if !std::mem::replace(&mut self.is_astray, true) {
            give(Step::Lost("a datagram was lost or came out of order".into()));
        }
    }

    fn close(&mut self, give: &mut impl FnMut(Step)) {
        if self.open.ends.is_empty() {
            return;
        }
        self.before = std::mem::take(&mut self.open);
        if !self.before.is_whole {
            return self.lose(give);
        }
        let time_ns = Stamped::decode(&*self.before.bytes).ok().and_then(|frame| frame.timestamp?.to_ns());
        match self.newest_ns.zip(time_ns).map(|(newest_ns, time_ns)| newest_ns.saturating_sub(time_ns)) {
            Some(0) => {}
            Some(1..=LATEST_NS) => give(Step::Lost("a frame came after a later one".into())),
            _ => {
                self.newest_ns = time_ns.or(self.newest_ns);
                give(Step::Frame(self.before.bytes.clone(), None));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Frames of these numbers of pieces, and their datagrams. With `same_tails`, only the first pieces differ.
    fn stream(sizes: &[usize], same_tails: bool) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
        const PIECE_BYTES: usize = 32;
        let (mut frames, mut datagrams) = (Vec::new(), Vec::new());
        for (index, &size) in sizes.iter().enumerate() {
            let letter = if same_tails { "x".into() } else { index.to_string() };
            let truth = osi3::GroundTruth {
                timestamp: Some(osi3::Timestamp::from_ns(500_000_000 + 10_000_000 * index as i64)),
                model_reference: Some(letter.repeat(size * PIECE_BYTES - 16)),
                ..Default::default()
            };
            frames.push(truth.encode_to_vec());
            for (piece, number) in frames[index].chunks(PIECE_BYTES).zip(1_i32..) {
                let counter = if number as usize == size { -number } else { number };
                datagrams.push([&counter.to_le_bytes(), &(piece.len() as u32).to_le_bytes(), piece].concat());
            }
        }
        (frames, datagrams)
    }

    fn joined(datagrams: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let (mut joiner, mut frames) = (Joiner::default(), Vec::new());
        let mut give = |step| frames.extend(if let Step::Frame(frame, _) = step { Some(frame) } else { None });
        datagrams.iter().for_each(|datagram| joiner.take(datagram, &mut give));
        joiner.pause(&mut give);
        frames
    }

    #[test]
    fn any_one_fault_costs_at_most_one_frame_and_mixes_none() {
        for (code, same_tails) in (0..256).flat_map(|code| [(code, false), (code, true)]) {
            let sizes = [0, 2, 4, 6].map(|shift| 1 + (code >> shift) % 4);
            let (frames, datagrams) = stream(&sizes, same_tails);
            assert_eq!(joined(&datagrams), frames, "{sizes:?}");
            for at in 0..datagrams.len() {
                let after = |places: usize| (at + places).min(datagrams.len() - 1);
                let mut faulty = [(); 4].map(|()| datagrams.clone());
                faulty[0].remove(at);
                faulty[1].swap(at, after(1));
                faulty[2].insert(at, datagrams[at].clone());
                faulty[3].insert(after(1) + 1, datagrams[at].clone());
                for (fault, datagrams) in faulty.iter().enumerate() {
                    let (found, mut sent) = (joined(datagrams), frames.iter());
                    let is_among_sent = found.iter().all(|frame| sent.any(|sent| sent == frame));
                    assert!(is_among_sent && found.len() >= 3, "{sizes:?} {same_tails}: fault {fault} at {at}");
                }
            }
        }
    }
}
