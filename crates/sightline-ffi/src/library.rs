//! What belongs to no one object.

use std::ffi::{c_char, c_void};

use crate::boundary::{self, Out, guard};
use crate::status::Status;
use crate::values::Buffer;
use crate::warnings;

/// The version of this header. It grows with each addition, and nothing is ever changed or removed.
pub const SIGHTLINE_ABI_VERSION: u32 = 2;

/// The library's `SIGHTLINE_ABI_VERSION`. It has all that a header of this version or lower declares.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_abi_version() -> u32 {
    SIGHTLINE_ABI_VERSION
}

/// Why this thread's last failed call failed. The text is never null, and lasts until its next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_last_error() -> *const c_char {
    boundary::last_error()
}

/// Takes the oldest warning of any listener, for a person to read, or else gives no text. The latest 64 are
/// kept, and each fits in 1,024 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_take_warning(text: Out<Buffer>) -> Status {
    guard(|| warnings::take(|warning| text.bytes("text")?.fill_text(warning)))
}

/// Frees a server, client, listener or connection, from any thread. It waits for a call that is using the
/// handle, so no callback runs after it returns. Freeing null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_free(handle: *mut c_void) -> Status {
    guard(|| if handle.is_null() { Ok(()) } else { boundary::free(handle) })
}
