//! Asking for memory before it is needed.
//!
//! Ten thousand viewers don't fit in any cache, and each has a few allocations that a tick reads one
//! after another. Left alone, a tick spends half its time waiting for them in turn.

const CACHE_LINE: usize = 64;

/// A hint, which has no effect but on speed.
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<i8>();
    let skew = start.addr() % CACHE_LINE;
    for offset in (0..skew + size_of_val(value)).step_by(CACHE_LINE) {
        prefetch_line(start.wrapping_add(offset).wrapping_sub(skew));
    }
}

/// The same for the two lines that follow a value, where a log is about to be written.
pub(crate) fn prefetch_after<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<i8>();
    prefetch_line(start.wrapping_add(CACHE_LINE));
    prefetch_line(start.wrapping_add(2 * CACHE_LINE));
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch_line(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    fearless_simd::kernel!(
        #[inline(always)]
        fn hint(_sse2: Sse2, address: *const i8) {
            _mm_prefetch::<_MM_HINT_T0>(address);
        }
    );
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        hint(sse2, address);
    }
}

/// Stable Rust has no prefetch instruction elsewhere.
#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line(_: *const i8) {}
