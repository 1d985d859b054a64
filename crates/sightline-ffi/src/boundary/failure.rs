//! How a call fails: with a status, and a message that is kept for the thread.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::status::Status;

thread_local! {
    static LAST_ERROR: RefCell<Option<CString>> = const { RefCell::new(None) };
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub(super) status: Status,
    pub(super) message: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    #[cold]
    pub(crate) fn new(status: Status, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn bad_argument(message: impl ToString) -> Self {
        Self::new(Status::BadArgument, message)
    }

    pub(crate) fn not_found(message: impl ToString) -> Self {
        Self::new(Status::NotFound, message)
    }

    pub(crate) fn null(name: &str) -> Self {
        Self::new(Status::NullPointer, format!("`{name}` is null"))
    }

    fn panic(cause: &(dyn Any + Send)) -> Self {
        let text = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied());
        Self::new(Status::Panicked, format!("a bug in Sightline: {}", text.unwrap_or("unknown")))
    }
}

impl From<sightline::Error> for Failure {
    #[cold]
    fn from(error: sightline::Error) -> Self {
        use sightline::Error;
        let status = match error {
            Error::Setting { .. } => Status::BadConfig,
            Error::StaleEntity(_) => Status::StaleEntity,
            Error::StaleViewer(_) => Status::StaleViewer,
            Error::UnknownClassName(_)
            | Error::UnknownClass(_)
            | Error::UnknownNetId(_)
            | Error::NotRecorded(_)
            | Error::UnknownAttribute(_)
            | Error::UnknownState { .. }
            | Error::NotPredicted(_)
            | Error::UnknownComponent(_) => Status::NotFound,
            Error::OverLimit { .. } => Status::OverLimit,
            Error::NetIdInUse(_) => Status::InUse,
            Error::NotHeld { .. } => Status::NotHeld,
            Error::OutsideHistory { .. } => Status::OutsideHistory,
            Error::Decode(_) => Status::BadPayload,
            _ => Status::BadArgument,
        };
        Self::new(status, error)
    }
}

impl From<sightline_net::Error> for Failure {
    fn from(error: sightline_net::Error) -> Self {
        use sightline_net::Error;
        let status = match error {
            Error::Engine(error) => return error.into(),
            Error::AddressInUse(_) => Status::InUse,
            Error::Socket { .. } | Error::Address { .. } => Status::Network,
            Error::NotJoining(_) => Status::NotFound,
            _ => Status::BadArgument,
        };
        Self::new(status, error)
    }
}

/// Runs the body of an exported function. A panic stops here, and poisons the objects that it had locked.
pub(crate) fn guard(call: impl FnOnce() -> Result) -> Status {
    let Failure { status, message } = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => return Status::Ok,
        Ok(Err(failure)) => failure,
        Err(cause) => Failure::panic(&*cause),
    };
    // A thread that is exiting may have lost its storage already.
    _ = LAST_ERROR.try_with(|last| last.replace(CString::new(message.replace('\0', "\\0")).ok()));
    status
}

pub(crate) fn last_error() -> *const c_char {
    let message = LAST_ERROR.try_with(|last| last.borrow().as_ref().map(|message| message.as_ptr()));
    message.ok().flatten().unwrap_or(c"".as_ptr())
}
