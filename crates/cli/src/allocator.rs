//! The binary's memory allocator.

/// The learner frees and allocates megabytes at every step, and the system's allocator returns them to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Hands the calling thread's free memory back to the system. The allocator would wait for more allocations first.
#[expect(unsafe_code, reason = "the allocator has no safe wrapper for this")]
pub(crate) fn release_memory() {
    // Safety: any thread may call it at any time, and it takes no pointer.
    unsafe { libmimalloc_sys::mi_collect(true) }
}
