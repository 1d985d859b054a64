//! The game's own check of tokens. It is polled, so no thread of the library calls the game.

use sightline::PlayerId;
use sightline_net::{Account, PlayerSecret};

use crate::boundary::{Count, Failure, Handle, Out, Stride, Text, guard};
use crate::listener::Listener;
use crate::status::Status;
use crate::values::Buffer;
use crate::verifications::Verification;

/// Takes the tokens that have come to a listener with `verifies_tokens`. Answer each from any thread, within the
/// handshake time.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_take_verifications(
    listener: Handle<Listener>,
    verifications: Out<Verification>,
    stride: Stride,
    capacity: Count,
    count: Out<usize>,
    texts: Out<Buffer>,
) -> Status {
    guard(|| {
        let (list, texts) = (verifications.records(stride, capacity, count)?, texts.bytes("texts")?);
        listener.with_verifier(|verifier| {
            let (backlog, refill) = verifier.backlog();
            backlog.deliver(list, texts, refill)
        })
    })
}

/// Says whose token it is, and that player is then joining. `subject` may be null, and so may `claims`, which is a
/// JSON object and needs a subject. A client that has gone is not found.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_admit_token(
    listener: Handle<Listener>,
    id: u64,
    player: u64,
    name: Text,
    subject: Text,
    claims: Text,
) -> Status {
    guard(|| {
        let name = name.read("name")?;
        let account = match (subject.optional("subject")?, claims.optional("claims")?) {
            (Some(subject), claims) => Some(Account::new(subject, claims.unwrap_or("{}"))?),
            (None, Some(_)) => return Err(Failure::null("subject")),
            (None, None) => None,
        };
        listener
            .with_verifier(|verifier| verifier.take(id).map(|it| it.admit(PlayerId(player), name, account)))
    })
}

/// Tells a client why its token is bad. One that has gone is not found.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_listener_refuse_token(
    listener: Handle<Listener>,
    id: u64,
    message: Text,
) -> Status {
    guard(|| {
        let message = message.read("message")?;
        listener.with_verifier(|verifier| verifier.take(id).map(|it| it.refuse(message)))
    })
}

/// Gives the player's id that an issuer's subject has under a `player_secret`.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_subject_player(
    secret: Text,
    issuer: Text,
    subject: Text,
    player: Out<u64>,
) -> Status {
    guard(|| {
        let (player, secret) = (player.place("player")?, PlayerSecret::new(secret.read("secret")?)?);
        player.set(secret.player(issuer.read("issuer")?, subject.read("subject")?).0);
        Ok(())
    })
}
