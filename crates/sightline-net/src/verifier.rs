//! The game's own check of tokens. It is a queue and not a callback, so the game chooses the thread and the pace.

use std::fmt;
use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use sightline::PlayerId;

use crate::admission::{Admission, Check, Scheme};
use crate::closed::{CloseReason, Closed};
use crate::identity::{Account, Identity};
use crate::token::jwt::bad;

/// Tokens that wait for the game to take them.
const CAPACITY: usize = 4096;

type Answer = OnceLock<Result<Identity, Closed>>;

/// Hands the game its clients' tokens, to check by a scheme of its own, such as a platform's session tickets.
#[derive(Debug)]
pub struct Verifier(Mutex<Receiver<Verification>>);

impl Verifier {
    /// A verifier, and the admission for the listener that asks it.
    pub fn with_admission() -> (Self, Admission) {
        let (sender, receiver) = mpsc::sync_channel(CAPACITY);
        (Self(receiver.into()), Admission::scheme(Queue(sender)))
    }

    /// The next token to check, if one waits. A game's loop can call it.
    pub fn poll(&self) -> Option<Verification> {
        self.0.try_lock().ok()?.try_iter().find(Verification::is_awaited)
    }

    /// Waits for the next token to check, until the listener is gone. Several threads can call it at once.
    pub fn wait(&self) -> Option<Verification> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().find(Verification::is_awaited)
    }
}

/// One token to check. Answer from any thread, within the handshake time. Dropping it refuses the token.
pub struct Verification {
    token: String,
    address: SocketAddr,
    answer: Weak<Answer>,
}

impl Verification {
    /// What the client sent.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Where the client connects from.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Whether the client still waits.
    pub fn is_awaited(&self) -> bool {
        self.answer.strong_count() > 0
    }

    /// Says whose token it is. The player is then [joining](crate::PlayerEvent::Joining), with its name cut to fit.
    pub fn admit(self, player: PlayerId, name: &str, account: impl Into<Option<Account>>) {
        self.settle(Ok(Identity::fitted(player, name, account.into())));
    }

    /// Tells the client why its token is [bad](CloseReason::BadToken).
    pub fn refuse(self, message: &str) {
        self.settle(Err(bad(message)));
    }

    /// The first answer stands.
    pub(crate) fn settle(&self, outcome: Result<Identity, Closed>) {
        if let Some(answer) = self.answer.upgrade() {
            let _ = answer.set(outcome);
        }
    }
}

impl Drop for Verification {
    fn drop(&mut self) {
        self.settle(Err(bad("the game did not verify the token")));
    }
}

impl fmt::Debug for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verification").field("address", &self.address).finish_non_exhaustive()
    }
}

#[derive(Debug)]
struct Queue(SyncSender<Verification>);

impl Scheme for Queue {
    fn check(&self, token: String, address: SocketAddr) -> Result<Check, Closed> {
        let answer = Arc::new(Answer::new());
        self.0
            .try_send(Verification { token, address, answer: Arc::downgrade(&answer) })
            .map_err(|_| Closed::new(CloseReason::Full, "the game is not verifying tokens at the moment"))?;
        Ok(Check::Pending(Box::new(move || answer.get().cloned().transpose())))
    }
}
