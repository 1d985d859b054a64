//! An issuer's keys, which a thread of their own keeps up to date.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::fetch::KeySource;
use super::jwks::NamedKey;
use crate::closed::{CloseReason, Closed};
use crate::error::{Error, Result};
use crate::thread::OwnedThread;
use crate::token::VerifyingKey;
use crate::token::jwt::bad;

/// The least time between fetches, whatever clients send.
const REST: Duration = Duration::from_secs(3);
/// The most, and so how long a key that the issuer has withdrawn still works.
const REFRESH_PERIOD: Duration = Duration::from_mins(5);
/// How long keys outlast an issuer that doesn't answer.
const MAX_AGE: Duration = Duration::from_hours(24);

/// Dropping it waits for a fetch that is under way.
#[derive(Debug)]
pub(super) struct KeyCache {
    keys: Arc<Keys>,
    _thread: OwnedThread,
}

#[derive(Debug, Default)]
pub(super) struct Keys {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    keys: Vec<NamedKey>,
    /// When the last fetch that succeeded began.
    fetched: Option<Instant>,
    /// When the last that failed ended.
    failed: Option<Instant>,
    is_wanted: bool,
    is_stopped: bool,
}

impl KeyCache {
    pub(super) fn start(source: KeySource) -> Result<Self> {
        let keys = Arc::new(Keys::default());
        let refreshed = keys.clone();
        let thread = OwnedThread::spawn("sightline-keys", move || refreshed.refresh(&source));
        let no_thread = |cause| Error::Invalid(format!("can't start a thread to fetch keys: {cause}"));
        Ok(Self { keys, _thread: thread.map_err(no_thread)? })
    }

    pub(super) fn reader(&self) -> Arc<Keys> {
        self.keys.clone()
    }
}

impl Drop for KeyCache {
    fn drop(&mut self) {
        self.keys.state().is_stopped = true;
        self.keys.changed.notify_one();
    }
}

impl Keys {
    /// The keys for a token that came at `asked`, or `None` until a fetch has shown whether the issuer has any.
    pub(super) fn find(&self, id: Option<&str>, asked: Instant) -> Result<Option<Vec<VerifyingKey>>, Closed> {
        let mut state = self.state();
        // A token needs no `kid` where there is only one key.
        let fits =
            |key: &&NamedKey| if id.is_some() { key.id.as_deref() == id } else { state.keys.len() == 1 };
        let found: Vec<_> = state.keys.iter().filter(fits).map(|named| named.key.clone()).collect();
        if !found.is_empty() && state.fetched.is_some_and(|fetched| fetched.elapsed() < MAX_AGE) {
            return Ok(Some(found));
        }
        if state.fetched >= Some(asked) {
            return Err(bad("the issuer has no ES256, RS256 or EdDSA key with the token's \"kid\""));
        }
        if state.failed >= Some(asked) {
            // The token may well be good, and a client that is turned away as full tries again.
            return Err(Closed::new(CloseReason::Full, "the server can't get the identity service's keys"));
        }
        if !std::mem::replace(&mut state.is_wanted, true) {
            self.changed.notify_one();
        }
        Ok(None)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn refresh(&self, source: &KeySource) {
        loop {
            let began = Instant::now();
            let outcome = source.fetch().inspect_err(|fault| {
                tracing::warn!(fault, "can't get the identity service's keys, so those from before stay");
            });
            let mut state = self.state();
            match outcome {
                Ok(keys) => (state.keys, state.fetched) = (keys, Some(began)),
                Err(_) => state.failed = Some(Instant::now()),
            }
            // A client that still lacks its key asks again.
            state.is_wanted = false;
            let state = self.wait(state, REST, |state| state.is_stopped);
            if self.wait(state, REFRESH_PERIOD, |state| state.is_stopped || state.is_wanted).is_stopped {
                return;
            }
        }
    }

    fn wait<'a>(
        &self,
        state: MutexGuard<'a, State>,
        time: Duration,
        is_over: fn(&State) -> bool,
    ) -> MutexGuard<'a, State> {
        let waited = self.changed.wait_timeout_while(state, time, |state| !is_over(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
