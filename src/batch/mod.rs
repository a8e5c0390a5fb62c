//! Campaigns: traces x sensors x sweeps.
