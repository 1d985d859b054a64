//! Calls that come back in from a callback, while its server is locked by the call that led to it.

use std::cell::Cell;
use std::ffi::c_void;

use sightline::World;

thread_local! {
    /// The handle and the world of the server whose callback this thread is in.
    static CALLING: Cell<Option<(usize, *const World)>> = const { Cell::new(None) };
}

/// `void *`: the caller's own, which is only ever handed back to its callbacks.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Context(*mut c_void);

// SAFETY: it is never followed here, and the header says that callbacks run on several threads at once.
unsafe impl Send for Context {}
// SAFETY: likewise.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn get(self) -> *mut c_void {
        self.0
    }
}

/// Lends `world` to whatever `callback` calls on this thread.
pub(crate) fn inside_callback<R>(server: usize, world: Option<&World>, callback: impl FnOnce() -> R) -> R {
    struct Restore(Option<(usize, *const World)>);

    impl Drop for Restore {
        fn drop(&mut self) {
            CALLING.set(self.0);
        }
    }

    let _outer = Restore(CALLING.replace(Some((server, world.map_or(std::ptr::null(), std::ptr::from_ref)))));
    callback()
}

pub(super) fn is_inside_callback() -> bool {
    CALLING.get().is_some()
}

/// Gives `read` the world that this server has lent to the callback under way, if it has.
pub(crate) fn with_lent_world<R>(server: usize, read: impl FnOnce(Option<&World>) -> R) -> R {
    let lent = CALLING.get().filter(|&(lender, _)| lender == server);
    // SAFETY: the pointer is set only while `inside_callback`, further up this thread's stack, borrows the
    // world. The reference can't outlive `read`.
    read(lent.and_then(|(_, world)| unsafe { world.as_ref() }))
}
