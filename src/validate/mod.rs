//! Comparison of real and simulated scans.
