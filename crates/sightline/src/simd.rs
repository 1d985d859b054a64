//! The vector loops, and the choice of instruction set for them.
//!
//! Each loop is written once, over portable vectors, and uses only operations that IEEE 754 defines
//! exactly. That is why every instruction set gives the same bytes.

mod gather;
mod lay_out;
mod pack;
mod prefetch;
mod scan;
mod score;

use std::fmt;

use fearless_simd::Level;

pub(crate) use self::gather::Gathered;
pub(crate) use self::lay_out::{MarkTable, Places};
pub(crate) use self::pack::{BLOCK_ROOM, Codes, FILL_BITS, FILLS, Kinds};
pub use self::prefetch::prefetch;
pub(crate) use self::prefetch::prefetch_after;
pub(crate) use self::scan::{Hits, Octet};
pub(crate) use self::score::Scored;

/// An instruction set for the engine's vector loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Simd {
    /// The best that the processor has, found when the server starts.
    #[default]
    Auto,
    /// No explicit vectors.
    Scalar,
    /// Any x86-64 processor.
    Sse2,
    /// x86-64-v2.
    Sse4,
    /// x86-64-v3.
    Avx2,
    /// AVX-512 as of Ice Lake and Zen 4.
    Avx512,
    /// Any 64-bit Arm processor.
    Neon,
}

impl Simd {
    /// The instruction sets that this processor has, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = [Self::Avx512, Self::Avx2, Self::Sse4, Self::Sse2, Self::Neon, Self::Scalar];
        all.into_iter().filter(|simd| simd.is_available())
    }

    pub(crate) fn is_available(self) -> bool {
        self.level().is_some()
    }

    /// What `Auto` comes to on this processor.
    pub(crate) fn resolve(self) -> Self {
        if self == Self::Auto { Self::available().next().unwrap_or(Self::Scalar) } else { self }
    }

    fn level(self) -> Option<Level> {
        let best = Level::new();
        match self {
            Self::Auto => Some(best),
            Self::Scalar => Some(Level::fallback()),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse2 => best.as_sse2().map(Level::Sse2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse4 => best.as_sse4_2().map(Level::Sse4_2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => best.as_avx2().map(Level::Avx2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512 => best.as_avx512().map(Level::Avx512),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => best.as_neon().map(Level::Neon),
            _ => None,
        }
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The vector loops of one instruction set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernels(Level);

impl Kernels {
    pub(crate) fn new(simd: Simd) -> Self {
        Self(simd.level().unwrap_or(Level::fallback()))
    }

    /// Runs plain code that is compiled for this instruction set, as far as it is inlined. Baseline x86-64 can't even count bits.
    #[inline(always)]
    pub(crate) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        fearless_simd::dispatch!(self.0, _simd => work())
    }
}
