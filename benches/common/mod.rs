//! Timing and reporting, shared by the benchmarks.

#![allow(dead_code, reason = "each benchmark uses its own part")]

use std::time::Instant;

const ROUNDS: usize = 15;
const CALLS_PER_ROUND: usize = 4;

pub fn time_ms(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

/// The time of each contender: the median over rounds of its best call in a round. They take turns, so that a
/// machine whose speed drifts treats all alike.
pub fn race_ms<const N: usize>(mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut best_ms =
        |contender: usize| (0..CALLS_PER_ROUND).map(|_| time_ms(&mut contenders[contender])).fold(f64::MAX, f64::min);
    let rounds: Vec<[f64; N]> = (0..ROUNDS).map(|_| std::array::from_fn(&mut best_ms)).collect();
    std::array::from_fn(|contender| {
        let mut times_ms: Vec<f64> = rounds.iter().map(|round| round[contender]).collect();
        times_ms.sort_by(f64::total_cmp);
        times_ms[ROUNDS / 2]
    })
}

/// A field of `/proc/self/status` in MB: `VmRSS` for now, `VmHWM` for the peak.
pub fn memory_mb(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("memory is measured on Linux");
    let line = status.lines().find_map(|line| line.strip_prefix(field)).expect("a known field");
    line.trim_matches(|c: char| !c.is_ascii_digit()).parse::<f64>().expect("a number of KiB") * 1024.0 / 1e6
}

/// The mean time of a step that repeats after `steps`. Each counts with its best time of at least two, which leaves out
/// what other programs take.
pub fn step_ms(steps: usize, mut step: impl FnMut()) -> f64 {
    let (mut best_ms, start, mut laps) = (vec![f64::MAX; steps], Instant::now(), 0);
    while laps < 2 || start.elapsed().as_secs_f64() < 1.0 {
        best_ms.iter_mut().for_each(|best_ms| *best_ms = time_ms(&mut step).min(*best_ms));
        laps += 1;
    }
    best_ms.iter().sum::<f64>() / steps as f64
}
