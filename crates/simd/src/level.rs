//! The instruction sets that kernels are compiled for.
//!
//! Each costs a compilation of every kernel. On x86 they are AVX-512, AVX2 and SSE2, which every such processor has.
//! SSE4.2 is left out: it would serve only processors without AVX2.

/// An instruction set that this processor can run. Output does not depend on it.
#[derive(Debug, Clone, Copy)]
pub struct Level(#[doc(hidden)] pub fearless_simd::Level);

impl Default for Level {
    /// The best.
    fn default() -> Self {
        Self(fearless_simd::Level::new())
    }
}

impl Level {
    /// All that this processor can run, the best first.
    pub fn available() -> Vec<Self> {
        let Self(best) = Self::default();
        #[cfg(target_arch = "x86_64")]
        let levels = {
            use fearless_simd::Level::{Avx2, Avx512, Sse2};
            [best.as_avx512().map(Avx512), best.as_avx2().map(Avx2), best.as_sse2().map(Sse2)]
        };
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(Self).collect()
    }
}

/// Evaluates `$body` with `$simd` bound to the token of a [`Level`], compiled for that level's instructions.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {
        match $level.0 {
            fearless_simd::Level::Avx512($simd) => $crate::dispatch!(@with $simd => $body),
            fearless_simd::Level::Avx2($simd) => $crate::dispatch!(@with $simd => $body),
            other => {
                let $simd = other.as_sse2().expect("every x86-64 processor has SSE2");
                $crate::dispatch!(@with $simd => $body)
            }
        }
    };
    (@with $simd:ident => $body:expr) => {
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}

/// Evaluates `$body` with `$simd` bound to the token of a [`Level`], compiled for that level's instructions.
#[cfg(not(target_arch = "x86_64"))]
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {
        fearless_simd::dispatch!($level.0, $simd => $body)
    };
}
