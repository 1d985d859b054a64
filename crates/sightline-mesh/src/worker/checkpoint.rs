//! What goes into a worker's checkpoint on each tick. A row is what a handover would carry.

use rustc_hash::FxHashSet;
use sightline::{NetId, PlayerId};

use super::checkpointer::Checkpointer;
use super::context::Context;
use super::handovers::Handovers;
use super::recovery::Recovery;
use crate::error::Result;
use crate::message::{Handover, Heritage, Item, RowKey};

/// Call it after the feed has published the tick, and before the shard forgets its writes. What is in flight stays
/// in the checkpoint as it was, until its new owner's has it.
pub(super) fn write(
    cx: &mut Context,
    handovers: &Handovers,
    recovery: &Recovery,
    heritage: &Heritage,
) -> Result<()> {
    let mut players = std::mem::take(&mut cx.shard.players.changed);
    let Some(is_whole) = cx.checkpointer.begin(cx.tick, cx.peers) else { return Ok(()) };
    let (world, mut entities) = (cx.shard.world(), FxHashSet::default());
    if is_whole {
        handovers
            .in_flight()
            .chain(recovery.in_flight())
            .for_each(|handover| put_packed(cx.checkpointer, handover));
        entities.extend(cx.shard.own.entities_and_keepers().filter_map(|entity| world.net_id(entity).ok()));
        players = cx.shard.players();
    }
    cx.feed.despawned().for_each(|net_id| cx.checkpointer.remove(Item::Entity(net_id)));
    entities.extend(cx.shard.own.written().filter(|it| it.reconsidered).map(|it| it.net_id));
    for &player in &players {
        match cx.shard.players.login(player) {
            Some(login) => cx.checkpointer.put(RowKey::Login(player), login),
            None => cx.checkpointer.remove(Item::Player(player)),
        }
    }
    // A player goes with its pawn, since it counts the inputs that the pawn has had.
    if entities.iter().any(|&net_id| cx.feed.describe(net_id).is_some_and(|(.., is_pawn)| is_pawn)) {
        let playing =
            cx.shard.players.iter().filter(|it| it.pawn.is_some_and(|pawn| entities.contains(&pawn)));
        players.extend(playing.map(|state| state.session.player));
    }
    let mut entities = Vec::from_iter(entities);
    for item in cx.checkpointer.slice(cx.tick) {
        match item {
            Item::Entity(net_id) => entities.push(net_id),
            Item::Player(player) => players.push(player),
        }
    }
    entities.into_iter().try_for_each(|net_id| put_entity(cx, net_id, false))?;
    players.into_iter().try_for_each(|player| put_player(cx, player))?;
    cx.checkpointer.put(RowKey::Receipts, &cx.receipts.stamps());
    cx.checkpointer.put(RowKey::Heritage, heritage);
    cx.checkpointer.set_wards(&recovery.wards(cx.peers));
    Ok(())
}

/// It is left out unless it is a pawn just if it is `as_pawn`.
fn put_entity(cx: &mut Context, net_id: NetId, as_pawn: bool) -> Result<()> {
    if let Some((entity, feed, _)) = cx.feed.describe(net_id).filter(|&(.., is_pawn)| is_pawn == as_pawn) {
        let game_state = cx.shard.is_games(entity).then(|| cx.game.checkpoint(cx.shard.world(), entity));
        let packed = cx.shard.pack(entity, feed, game_state.transpose()?.flatten())?;
        cx.checkpointer.put(RowKey::Entity(net_id), &packed);
    }
    Ok(())
}

fn put_player(cx: &mut Context, player: PlayerId) -> Result<()> {
    let Some(state) = cx.shard.players.get(player) else { return Ok(()) };
    cx.checkpointer.put(RowKey::Player(player), state);
    state.pawn.map_or(Ok(()), |pawn| put_entity(cx, pawn, true))
}

fn put_packed(checkpointer: &mut Checkpointer, handover: &Handover) {
    handover
        .entities
        .iter()
        .for_each(|packed| checkpointer.put(RowKey::Entity(packed.snapshot.net_id()), packed));
    for packed in &handover.players {
        checkpointer.put(RowKey::Player(packed.state.session.player), &packed.state);
        checkpointer.put(RowKey::Login(packed.state.session.player), &packed.login);
    }
}
