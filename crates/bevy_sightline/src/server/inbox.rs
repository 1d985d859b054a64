//! What clients send, as Bevy's messages.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use serde::de::DeserializeOwned;
use sightline::{InputKey, PlayerId, ServerTime, ViewerId, ViewerMut, ViewerRef};

use super::resource::Server;
use super::stages::ServerSystems;
use super::timestep::runs_fixed_update;
use crate::fault::Fault;

/// One of a client's inputs. Each comes at most once, in order. The client is told that its pawn's pose
/// includes it from the next tick on, so apply it in `FixedUpdate`.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Input<I: Send + Sync + 'static> {
    /// Who sent it.
    pub viewer: ViewerId,
    /// The viewer's player.
    pub player: Option<PlayerId>,
    /// The viewer's pawn.
    pub pawn: Option<Entity>,
    /// Inputs count from 1. A gap means that all copies of those between were lost.
    pub number: u64,
    /// For [`PredictedBy`](crate::PredictedBy).
    pub key: InputKey,
    /// What the client says that it was showing, for [`rewind`](sightline::Server::rewind).
    pub render_time: ServerTime,
    /// The input itself.
    pub value: I,
}

/// A client's reliable message. They come in order.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct ClientMessage<M: Send + Sync + 'static> {
    /// Who sent it.
    pub viewer: ViewerId,
    /// The viewer's player.
    pub player: Option<PlayerId>,
    /// The viewer's pawn.
    pub pawn: Option<Entity>,
    /// The message itself.
    pub value: M,
}

#[derive(Clone, Copy)]
struct Sender {
    viewer: ViewerId,
    player: Option<PlayerId>,
    pawn: Option<Entity>,
}

pub(crate) fn add_input<I: DeserializeOwned + Send + Sync + 'static>(app: &mut App) {
    // The next tick tells the client that an input is applied, which takes a `FixedUpdate`.
    add_reader(app, runs_fixed_update, |inbox, Sender { viewer, player, pawn }| {
        let input = inbox.next_input()?;
        let (number, key, render_time) = (input.number(), input.key(), input.render_time());
        Some(input.decode().map(|value| Input::<I> { viewer, player, pawn, number, key, render_time, value }))
    });
}

pub(crate) fn add_message<M: DeserializeOwned + Send + Sync + 'static>(app: &mut App) {
    let always = || true;
    add_reader(app, always, |inbox, Sender { viewer, player, pawn }| {
        let message = inbox.next_message()?;
        Some(message.decode().map(|value| ClientMessage::<M> { viewer, player, pawn, value }))
    });
}

fn add_reader<M: Message, C>(
    app: &mut App,
    condition: impl SystemCondition<C>,
    next: fn(&mut ViewerMut<'_>, Sender) -> Option<sightline::Result<M>>,
) {
    let system = move |mut server: ResMut<Server>,
                       mut messages: MessageWriter<M>,
                       mut faults: MessageWriter<Fault>,
                       mut senders: Local<Vec<Sender>>| {
        let pawn = |viewer: ViewerRef| server.entity(viewer.pawn()?);
        let sender = |it: ViewerRef| Sender { viewer: it.id(), player: it.player(), pawn: pawn(it) };
        senders.extend(server.viewers().map(sender));
        for sender @ Sender { viewer, .. } in senders.drain(..) {
            let Ok(mut inbox) = server.viewer_mut(viewer) else { continue };
            // One report a step is enough, however much nonsense a client sends.
            let mut fault = None;
            while let Some(result) = next(&mut inbox, sender) {
                match result {
                    Ok(message) => drop(messages.write(message)),
                    Err(error) => fault = Some(Fault::Client { viewer, error }),
                }
            }
            faults.write_batch(fault);
        }
    };
    let system =
        system.run_if(resource_exists::<Server>).run_if(condition).ambiguous_with(ServerSystems::Read);
    app.add_message::<M>().add_systems(FixedFirst, system.in_set(ServerSystems::Read));
}
