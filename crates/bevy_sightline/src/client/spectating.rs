//! Whom the client follows, and a clip's entities beside the live ones.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use sightline::{Clip, LeaveReason};

use super::changes;
use super::events::Leave;
use super::figures::Figures;
use super::resource::Client;
use super::state::{Followed, InClip};
use crate::identity::NetId;

/// Insert it to play a clip, and remove it to stop. It is removed when the clip is over.
///
/// The clip's replicas and markers are entities beside the live ones, with [`InClip`]. While an observer is told of them or
/// of the clip's events, the [`Client`] resource is the clip's.
#[derive(Resource, Debug)]
pub struct ClipPlayer {
    /// 1 at first. 0 pauses.
    pub speed: f64,
    client: Client,
    figures: Figures,
    /// `None` until its first frame.
    clock: Option<Duration>,
}

impl ClipPlayer {
    /// A player for the clip of a [`Received<Clip>`](super::Received).
    pub fn new(clip: &Clip) -> sightline::Result<Self> {
        let client = Client::around(sightline::Client::playing(clip)?);
        Ok(Self { speed: 1.0, client, figures: Figures::default(), clock: None })
    }

    /// The clip's view, and which entity is which.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The clip's crowd.
    pub fn figures(&self) -> &Figures {
        &self.figures
    }
}

/// Follows [`changes::apply`], and runs that again for a clip.
pub(super) fn update(world: &mut World, mut has_clip: Local<bool>) {
    mark_followed(world);
    let is_over = |player: &ClipPlayer| {
        player.clock.is_some() && player.client.clip_time_left() == Some(Duration::ZERO)
    };
    if world.get_resource().is_some_and(is_over) {
        world.remove_resource::<ClipPlayer>();
    }
    let goes_on = world.get_resource::<ClipPlayer>().is_some_and(|player| player.clock.is_some());
    if *has_clip && !goes_on {
        despawn_clip(world);
    }
    *has_clip = play(world).is_some();
}

fn play(world: &mut World) -> Option<()> {
    let elapsed = world.resource::<Time<Real>>().delta_secs_f64();
    let mut player = world.get_resource_mut::<ClipPlayer>()?;
    let step = Duration::try_from_secs_f64(elapsed * player.speed).unwrap_or_default();
    let now = player.clock.map_or(Duration::ZERO, |clock| clock.saturating_add(step));
    player.clock = Some(now);
    let mut view =
        (std::mem::replace(&mut player.client, Client::new()), std::mem::take(&mut player.figures));
    view.0.clip_time = Some(now);

    swap(world, &mut view);
    world.run_system_cached(changes::apply).expect("it has no parameter that can be missing");
    mark_followed(world);
    swap(world, &mut view);
    // An observer may have removed or replaced the player.
    if let Some(mut player) = world.get_resource_mut::<ClipPlayer>().filter(|player| player.clock.is_some()) {
        (player.client, player.figures) = view;
    }
    Some(())
}

fn swap(world: &mut World, (client, figures): &mut (Client, Figures)) {
    std::mem::swap(world.resource_mut::<Client>().bypass_change_detection(), client);
    std::mem::swap(world.resource_mut::<Figures>().bypass_change_detection(), figures);
}

fn despawn_clip(world: &mut World) {
    let mut shown = world.query_filtered::<(Entity, &NetId), With<InClip>>();
    let leave = |(entity, &NetId(net_id))| Leave { entity, net_id, reason: LeaveReason::OutOfView };
    let leaves = Vec::from_iter(shown.iter(world).map(leave));
    changes::despawn(world, &leaves);
}

fn mark_followed(world: &mut World) {
    let mut client = world.resource_mut::<Client>();
    let followed = client.followed().and_then(|replica| client.find(replica.net_id()));
    let former = std::mem::replace(&mut client.marked_followed, followed);
    if former != followed {
        former
            .and_then(|it| world.get_entity_mut(it).ok())
            .into_iter()
            .for_each(|mut it| _ = it.remove::<Followed>());
        followed
            .and_then(|it| world.get_entity_mut(it).ok())
            .into_iter()
            .for_each(|mut it| _ = it.insert(Followed));
    }
}
