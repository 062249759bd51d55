//! Asking for memory before it is read. A search's graph and a network's tables outgrow the caches.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

/// Starts to bring the first cache line of `value` near, on a CPU where that can be asked for.
#[inline(always)]
#[cfg_attr(
    any(target_arch = "x86_64", target_arch = "aarch64"),
    expect(unsafe_code, reason = "the standard library has no safe form")
)]
pub fn prefetch<T>(value: &T) {
    let _address: *const T = value;
    // Safety: every CPU of this family has the instruction, and it neither reads nor writes.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    // Safety: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
    }
}
