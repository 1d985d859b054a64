//! What crosses from C, and all the `unsafe` code that it takes.
//!
//! Each argument type here is laid out as a plain pointer or number, which is how the header spells it. Only
//! the C caller makes one, so it carries the caller's promise in the header: a pointer is null, or is valid
//! for the length of the call and for the [`Count`] and [`Stride`] that come with it. Alignment is not
//! assumed.
//!
//! A struct grows only past its old `sizeof`, by fields that add no padding and whose zero means "as before".

mod backlog;
mod callback;
mod failure;
mod handle;
mod input;
mod java;
mod list;
mod output;
mod place;

use std::time::Duration;

use sightline::ServerTime;

pub(crate) use self::backlog::Backlog;
pub use self::callback::Context;
pub(crate) use self::callback::{inside_callback, with_lent_world};
pub(crate) use self::failure::{Failure, Result, guard, last_error};
pub use self::handle::Handle;
pub(crate) use self::handle::{Object, free};
pub use self::input::{In, Raw, Text};
pub use self::java::Java;
pub(crate) use self::java::init_android;
pub use self::output::Out;
use crate::status::Status;
use crate::values::{Audience, AudienceKind};

/// How many items the arrays beside it have, or have room for.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Count(pub(crate) usize);

/// The size of an array's items in the caller's version of the header.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Stride(usize);

/// A struct that starts with a `u32`: its size in the caller's version of the header.
pub(crate) trait SizePrefixed {}

/// Any other size is no version's. It might end in the middle of a pointer, or be the `sizeof` a pointer to
/// the struct, which would quietly drop fields such as an audience.
fn check_size<T>(name: &str, size: usize) -> Result<usize> {
    const LARGEST: usize = 4096;
    let smallest = size_of::<T>().min(size_of::<usize>() + 1);
    if (smallest..=LARGEST).contains(&size) && size.is_multiple_of(align_of::<T>()) {
        return Ok(size);
    }
    Err(Failure::bad_argument(format!("the size of `{name}` is given as {size}, but must be its sizeof")))
}

/// An empty array may be null. No array is larger than the address space allows.
fn check_array(name: &str, is_null: bool, count: usize, stride: usize) -> Result {
    if is_null && count > 0 {
        return Err(Failure::new(
            Status::NullPointer,
            format!("`{name}` is null, but its length is {count}"),
        ));
    }
    match count.checked_mul(stride).map(isize::try_from) {
        Some(Ok(_)) => Ok(()),
        _ => Err(Failure::bad_argument(format!("`{name}` can't have a length of {count}"))),
    }
}

pub(crate) fn duration(name: &str, seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|_| {
        Failure::bad_argument(format!("`{name}` is {seconds:?}, but must be a number of seconds from 0 up"))
    })
}

pub(crate) fn server_time(ticks: f64) -> Result<ServerTime> {
    let refuse = || Failure::bad_argument(format!("the time is {ticks}, but must be a number of ticks"));
    ticks.is_finite().then(|| ServerTime::from_ticks(ticks)).ok_or_else(refuse)
}

impl Audience {
    pub(crate) fn to_engine(self) -> Result<sightline::Audience> {
        match (self.kind, self.mask) {
            (AudienceKind::Cleared, mask) => Ok(sightline::Audience::Cleared(mask)),
            (AudienceKind::Everyone, 0) => Ok(sightline::Audience::Everyone),
            (AudienceKind::Party, 0) => Ok(sightline::Audience::Party),
            (AudienceKind::Owner, 0) => Ok(sightline::Audience::Owner),
            // Ignoring the mask would show to everyone what was meant to be hidden.
            _ => Err(Failure::bad_argument("the audience has a mask, but its kind is not \"cleared\"")),
        }
    }
}
