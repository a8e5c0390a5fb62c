//! The sensor's own clock: which scans have ended, whatever the steps of the input.

use crate::config::ScanConfig;

/// A longer gap between inputs is a new start, not motion.
const LONGEST_STEP_NS: i64 = 2_000_000_000;
/// Later than any timestamp that is accepted, with room left in an `i64`.
const LATEST_END_NS: i128 = 8_100_000_000_000_000_000;

/// One scan that has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tick {
    /// Scan n ends at the offset plus n periods.
    pub number: i64,
    pub end_ns: i64,
    /// Counts the scans since the first, which is 0.
    pub cycle: u64,
}

#[derive(Debug, Clone)]
pub struct Clock {
    period_ns: i64,
    offset_ns: i64,
    /// Of the latest input.
    now_ns: Option<i64>,
    next_number: i64,
    next_cycle: u64,
}

impl Clock {
    pub fn new(config: &ScanConfig) -> Self {
        Self {
            period_ns: config.period_ns(),
            offset_ns: config.offset_ns(),
            now_ns: None,
            next_number: 0,
            next_cycle: 0,
        }
    }

    /// Timestamps that differ by no more than this are jitter.
    pub fn tolerance_ns(&self) -> i64 {
        self.period_ns / 1000
    }

    pub fn now_ns(&self) -> Option<i64> {
        self.now_ns
    }

    /// Whether an input at `time_ns` cannot continue those before it.
    pub fn is_break(&self, time_ns: i64) -> bool {
        let continuing = -self.tolerance_ns()..=LONGEST_STEP_NS + self.tolerance_ns();
        self.now_ns.is_some_and(|now_ns| !continuing.contains(&time_ns.saturating_sub(now_ns)))
    }

    pub fn advance(&mut self, time_ns: i64) {
        if self.now_ns.is_none() || self.is_break(time_ns) {
            self.next_number = self.first_from(time_ns);
        }
        self.now_ns = Some(time_ns);
    }

    /// The first scan that ends at or after `time_ns`.
    fn first_from(&self, time_ns: i64) -> i64 {
        self.last_ended_by(time_ns - self.tolerance_ns() - 1) + 1
    }

    fn last_ended_by(&self, time_ns: i64) -> i64 {
        (time_ns - self.offset_ns).div_euclid(self.period_ns)
    }

    /// How many scans have ended and have not been taken.
    pub fn due(&self) -> u64 {
        let due = |now_ns| self.last_ended_by(now_ns + self.tolerance_ns()) + 1 - self.next_number;
        self.now_ns.map_or(0, due).max(0) as u64
    }

    /// Leaves at most one scan due. Whether any was skipped.
    pub fn skip_to_newest(&mut self) -> bool {
        let skipped = self.due().saturating_sub(1);
        self.skip(skipped);
        skipped > 0
    }

    pub fn skip_ended_before(&mut self, time_ns: i64) {
        self.skip((self.first_from(time_ns) - self.next_number).max(0) as u64);
    }

    fn skip(&mut self, scans: u64) {
        self.next_number += scans as i64;
        self.next_cycle += scans;
    }

    /// The number and the cycle of the next scan to be taken.
    pub fn next(&self) -> (i64, u64) {
        (self.next_number, self.next_cycle)
    }

    /// Goes on from a stored [`Self::next`]. False if no run whose oldest frame is from `oldest_ns` can have given it.
    pub fn resume(&mut self, (number, cycle): (i64, u64), oldest_ns: Option<i64>) -> bool {
        let end_ns = i128::from(number) * i128::from(self.period_ns) + i128::from(self.offset_ns);
        let fits = match oldest_ns {
            Some(oldest_ns) => (i128::from(oldest_ns - self.tolerance_ns())..LATEST_END_NS).contains(&end_ns),
            None => (number, cycle) == (0, 0),
        };
        (self.next_number, self.next_cycle) = (number, cycle);
        fits && cycle < 1 << 53
    }

    /// When the next scan to be taken starts.
    pub fn next_start_ns(&self) -> i64 {
        self.offset_ns + (self.next_number - 1) * self.period_ns
    }

    /// Takes the oldest scan that is due.
    pub fn take(&mut self) -> Option<Tick> {
        let tick =
            Tick { number: self.next_number, end_ns: self.next_start_ns() + self.period_ns, cycle: self.next_cycle };
        (self.due() > 0).then(|| self.skip(1)).map(|()| tick)
    }
}
