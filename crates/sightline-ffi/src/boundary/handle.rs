//! Handles. One looks like a pointer to C, but is a number that is looked up and never followed. No number is
//! given out twice, so a freed handle can't reach a later object.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, TryLockError};

use super::callback::is_inside_callback;
use super::{Failure, Result};
use crate::status::Status;

/// It starts high, so that a count, a status or a net id that is passed by mistake is no handle.
static LAST_ID: AtomicUsize = AtomicUsize::new(0x5167_0000);
static REGISTRY: RwLock<BTreeMap<usize, Arc<Entry>>> = RwLock::new(BTreeMap::new());

/// What a handle can stand for.
pub(crate) trait Object: Any + Send {
    const KIND: &str;
}

/// `None` once freed, for a call that had found the entry and was waiting its turn.
type Slot = Option<Box<dyn Any + Send>>;

struct Entry {
    kind: &'static str,
    object: Mutex<Slot>,
}

/// The caller's name for a `T`.
#[repr(transparent)]
pub struct Handle<T>(*const T);

#[expect(private_bounds, reason = "the type is public only because exported functions take it")]
impl<T: Object> Handle<T> {
    pub(crate) fn register(object: T) -> Result<Self> {
        let last = LAST_ID.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |id| id.checked_add(1));
        let id = last.map_err(|_| Failure::new(Status::OverLimit, "every handle has been used"))? + 1;
        let entry = Arc::new(Entry { kind: T::KIND, object: Mutex::new(Some(Box::new(object))) });
        REGISTRY.write().unwrap_or_else(PoisonError::into_inner).insert(id, entry);
        Ok(Self::from_id(id))
    }

    /// The handle that had this [`id`](Self::id), which may be stale by now.
    pub(crate) fn from_id(id: usize) -> Self {
        Self(ptr::without_provenance(id))
    }

    pub(crate) fn id(&self) -> usize {
        self.0.addr()
    }

    /// Waits for other threads' calls on the object. To rule out a deadlock, a call that needs two objects
    /// locks the listener before the server, and the connection before the client.
    pub(crate) fn with<R>(&self, call: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let entry = self.entry()?;
        let mut slot = entry.lock()?;
        if entry.object.is_poisoned() {
            let message = format!("an earlier call on this {} met a bug, so it can only be freed", T::KIND);
            return Err(Failure::new(Status::Panicked, message));
        }
        call(slot.as_mut().and_then(|object| object.downcast_mut()).ok_or_else(|| stale(T::KIND))?)
    }

    /// Frees the handle, and gives its object back.
    pub(crate) fn take(self) -> Result<T> {
        let object = self.entry()?.remove(self.id())?;
        object.downcast().map(|object| *object).map_err(|_| stale(T::KIND))
    }

    fn entry(&self) -> Result<Arc<Entry>> {
        if self.0.is_null() {
            return Err(Failure::null(T::KIND));
        }
        let entry = find(self.id()).ok_or_else(|| stale(T::KIND))?;
        if entry.kind != T::KIND {
            let message = format!("a {} was given in place of a {}", entry.kind, T::KIND);
            return Err(Failure::new(Status::StaleHandle, message));
        }
        Ok(entry)
    }
}

/// Frees a handle of any kind, once the call that is using it has returned.
pub(crate) fn free(handle: *const c_void) -> Result {
    find(handle.addr()).ok_or_else(|| stale("handle"))?.remove(handle.addr()).map(drop)
}

impl Entry {
    fn lock(&self) -> Result<MutexGuard<'_, Slot>> {
        match self.object.try_lock() {
            Ok(slot) => Ok(slot),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            // Whoever has the lock may be waiting for this very callback.
            Err(TryLockError::WouldBlock) if is_inside_callback() => {
                let message = format!("the {} is in use, and a callback can't wait for it", self.kind);
                Err(Failure::new(Status::Busy, message))
            }
            Err(TryLockError::WouldBlock) => Ok(self.object.lock().unwrap_or_else(PoisonError::into_inner)),
        }
    }

    fn remove(&self, id: usize) -> Result<Box<dyn Any + Send>> {
        let object = self.lock()?.take().ok_or_else(|| stale(self.kind))?;
        REGISTRY.write().unwrap_or_else(PoisonError::into_inner).remove(&id);
        Ok(object)
    }
}

fn find(id: usize) -> Option<Arc<Entry>> {
    REGISTRY.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned()
}

fn stale(kind: &str) -> Failure {
    Failure::new(Status::StaleHandle, format!("the {kind} has been freed, or was never made"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::boundary::guard;

    impl Object for u8 {
        const KIND: &str = "byte";
    }

    /// No input is known to cause a panic, so the tests in C can't reach this.
    #[test]
    fn a_panic_becomes_a_status_and_leaves_its_object_fit_only_to_be_freed() {
        let (panicked, other) = (Handle::register(1).unwrap(), Handle::register(2).unwrap());

        assert_eq!(guard(|| panicked.with(|_| panic!("a broken invariant"))), Status::Panicked);

        assert_eq!(guard(|| panicked.with(|_| Ok(()))), Status::Panicked);
        assert_eq!(guard(|| other.with(|_| Ok(()))), Status::Ok);
        assert_eq!(guard(|| free(panicked.0.cast())), Status::Ok);
        assert_eq!(guard(|| panicked.with(|_| Ok(()))), Status::StaleHandle);
    }
}
