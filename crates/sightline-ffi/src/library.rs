//! What belongs to no one object.

use std::ffi::{c_char, c_void};

use crate::boundary::{self, Java, Out, guard};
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

/// On Android, lets the library use the system's authorities. Call it once, with the `JavaVM *` and a `jobject`
/// for the application's `Context`, of which it keeps a reference of its own. Elsewhere it does nothing.
// It is exported everywhere, since iOS links every function that the C# package declares.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_android_init(java_vm: Java, context: Java) -> Status {
    guard(|| boundary::init_android(java_vm, context))
}

/// Frees a server, client, level, listener or connection, from any thread. It waits for a call that is using the
/// handle, so no callback runs after it returns. Freeing null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_free(handle: *mut c_void) -> Status {
    guard(|| if handle.is_null() { Ok(()) } else { boundary::free(handle) })
}
