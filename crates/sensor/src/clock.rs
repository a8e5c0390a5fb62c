//! The sensor's own clock: which scans have ended, whatever the steps of the input.

use osiray_config::ScanConfig;
use osiray_world::JITTER_NS;

/// A longer gap between inputs is a new start, not motion.
pub const LONGEST_STEP_NS: i64 = 2_000_000_000;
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
    /// From the input before that, if it was an earlier one of the same run.
    step_ns: Option<i64>,
    next_number: i64,
    next_cycle: u64,
}

impl Clock {
    pub fn new(config: &ScanConfig) -> Self {
        Self {
            period_ns: config.period_ns(),
            offset_ns: config.offset_ns(),
            now_ns: None,
            step_ns: None,
            next_number: 0,
            next_cycle: 0,
        }
    }

    /// Times that differ by no more than this differ by rounding.
    pub fn tolerance_ns(&self) -> i64 {
        self.period_ns / 1000
    }

    /// A scan is due so long before its end. Where inputs are about a scan apart, one that jitter has made early
    /// must complete its scan, since the next one completes another.
    fn lead_ns(&self) -> i64 {
        let is_sparse = self.step_ns.is_none_or(|step_ns| 3 * step_ns >= 2 * self.period_ns);
        if is_sparse { JITTER_NS.min(self.period_ns / 5) } else { self.tolerance_ns() }
    }

    pub fn now_ns(&self) -> Option<i64> {
        self.now_ns
    }

    /// Whether an input at `time_ns` cannot continue those before it.
    pub fn is_break(&self, time_ns: i64) -> bool {
        let continuing = -JITTER_NS..=LONGEST_STEP_NS + JITTER_NS;
        self.now_ns.is_some_and(|now_ns| !continuing.contains(&time_ns.saturating_sub(now_ns)))
    }

    /// `before_ns` is the time of the frame that this one follows in the history.
    pub fn advance(&mut self, time_ns: i64, before_ns: Option<i64>) {
        if self.now_ns.is_none() || self.is_break(time_ns) {
            self.next_number = self.first_from(time_ns - (JITTER_NS / 2).min(self.period_ns / 20));
        }
        (self.now_ns, self.step_ns) = (Some(time_ns), before_ns.map(|before_ns| time_ns - before_ns));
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
        let due = |now_ns| self.last_ended_by(now_ns + self.lead_ns()) + 1 - self.next_number;
        self.now_ns.map_or(0, due).max(0) as u64
    }

    /// Makes the newest scan the next. Whether any was skipped.
    pub fn skip_to_newest(&mut self) -> bool {
        // If an input comes for each scan, one that is due early can wait for the next rather than push another out.
        let can_wait = self.step_ns.is_some_and(|step_ns| 2 * step_ns < 3 * self.period_ns);
        let ended = |now_ns| (self.last_ended_by(now_ns + self.tolerance_ns()) + 1 - self.next_number).max(0) as u64;
        let skipped = self.now_ns.filter(|_| can_wait).map_or_else(|| self.due(), ended).saturating_sub(1);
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

    /// Goes on from a stored [`Self::next`], which counted in periods of `period_ns`. False if no run whose oldest
    /// frame is from `oldest_ns` can have given it.
    pub fn resume(&mut self, number: i64, cycle: u64, period_ns: i64, oldest_ns: Option<i64>) -> bool {
        let end_ns = i128::from(number) * i128::from(period_ns) + i128::from(self.offset_ns);
        let Some(oldest_ns) = oldest_ns else { return (number, cycle) == (0, 0) };
        let fits = (i128::from(oldest_ns - 2 * JITTER_NS)..LATEST_END_NS).contains(&end_ns) && cycle < 1 << 53;
        if fits {
            let after_last = || self.last_ended_by(end_ns as i64 - period_ns) + 1;
            self.next_number =
                if period_ns == self.period_ns { number } else { after_last().max(self.first_from(oldest_ns)) };
            self.next_cycle = cycle;
        }
        fits
    }

    pub fn next_end_ns(&self) -> i64 {
        self.offset_ns + self.next_number * self.period_ns
    }

    /// When the next scan to be taken starts.
    pub fn next_start_ns(&self) -> i64 {
        self.next_end_ns() - self.period_ns
    }

    /// Takes the oldest scan that is due.
    pub fn take(&mut self) -> Option<Tick> {
        let tick = Tick { number: self.next_number, end_ns: self.next_end_ns(), cycle: self.next_cycle };
        (self.due() > 0).then(|| self.skip(1)).map(|()| tick)
    }
}
