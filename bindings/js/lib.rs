//! The browser client's source, for the demo to serve. It is a crate because a packaged crate has only the files
//! in its own folder.

use include_dir::{Dir, include_dir};

/// Everything in `src`.
#[doc(hidden)]
pub static SOURCE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src");
