//! The players on a worker, and what their gateways have been told of them.

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{NetId, PlayerId, Scope, World};

use crate::assignment::Assignment;
use crate::id::NodeId;
use crate::message::{
    Entry, PlayerSettings, PlayerState, PlayerUpdate, Receipt, SessionId, Uplink, ViewerSetup,
};
use crate::window::ReceiveWindow;

#[derive(Debug)]
struct Player {
    state: PlayerState,
    sent_setup: Option<ViewerSetup>,
    sent_receipt: Option<Receipt>,
}

#[derive(Debug, Default)]
pub(crate) struct Players {
    by_id: BTreeMap<PlayerId, Player>,
}

impl Players {
    pub(super) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &PlayerState> {
        self.by_id.values().map(|player| &player.state)
    }

    pub(crate) fn get(&self, player: PlayerId) -> Option<&PlayerState> {
        self.by_id.get(&player).map(|player| &player.state)
    }

    pub(super) fn get_mut(&mut self, player: PlayerId) -> Option<&mut PlayerState> {
        self.by_id.get_mut(&player).map(|player| &mut player.state)
    }

    /// Whether the player is here, and belongs to this session.
    pub(crate) fn is_bound(&self, gateway: NodeId, session: SessionId) -> bool {
        self.get(session.player).is_some_and(|state| state.is_bound(gateway, session))
    }

    /// Adds a player, or gives one to another session. It keeps its settings, and its inputs count from 0.
    pub(crate) fn bind(&mut self, gateway: NodeId, session: SessionId, pawn: Option<NetId>) {
        // A new player has a scope, since its viewer may still be in that of a pawn that died with its worker.
        let mut new = PlayerSettings::default();
        new.own.scope = Some(Scope::PUBLIC);
        self.insert(PlayerState {
            gateway,
            session,
            epoch: 0,
            pawn,
            settings: self.get(session.player).map_or(new, |former| former.settings.clone()),
            inputs: ReceiveWindow::default(),
            messages: ReceiveWindow::default(),
            applied_input: 0,
            gateway_lost_at: None,
        });
    }

    pub(crate) fn insert(&mut self, state: PlayerState) {
        self.by_id.insert(state.session.player, Player { state, sent_setup: None, sent_receipt: None });
    }

    pub(crate) fn remove(&mut self, player: PlayerId) -> Option<PlayerState> {
        self.by_id.remove(&player).map(|player| player.state)
    }

    pub(crate) fn receive(&mut self, gateway: NodeId, Uplink { session, inputs, messages }: Uplink) {
        if let Some(state) = self.get_mut(session.player).filter(|state| state.is_bound(gateway, session)) {
            state.inputs.receive(inputs);
            state.messages.receive(messages);
        }
    }

    /// The players whose gateways have been gone for the grace time.
    pub(crate) fn timed_out(&mut self, now: Duration, grace: Duration, mesh: &Assignment) -> Vec<PlayerId> {
        let stranded = self.by_id.values_mut().filter(|player| mesh.is_gone(player.state.gateway));
        let timed_out = stranded.filter_map(|Player { state, .. }| {
            let lost_at = *state.gateway_lost_at.get_or_insert(now);
            (now.saturating_sub(lost_at) >= grace).then_some(state.session.player)
        });
        timed_out.collect()
    }

    /// Takes despawned entities off the viewers' lists, which would otherwise grow with churn.
    pub(crate) fn forget(&mut self, is_despawned: impl Fn(NetId) -> bool) {
        for settings in self.by_id.values_mut().map(|player| &mut player.state.settings) {
            settings.target.take_if(|&mut net_id| is_despawned(net_id));
            settings.always.retain(|&net_id| !is_despawned(net_id));
            settings.opponents.retain(|&net_id| !is_despawned(net_id));
            settings.intervals.retain(|&net_id, _| !is_despawned(net_id));
        }
    }

    /// The gateway may have missed anything, so the next report tells it all again.
    pub(crate) fn resync(&mut self, gateway: NodeId) {
        for player in self.by_id.values_mut().filter(|player| player.state.gateway == gateway) {
            (player.sent_setup, player.sent_receipt) = (None, None);
        }
    }

    /// Gives `tell` what has changed for each player, with its gateway.
    pub(crate) fn report(&mut self, world: &World, mut tell: impl FnMut(NodeId, Entry)) {
        for Player { state, sent_setup, sent_receipt } in self.by_id.values_mut() {
            let setup = follow_pawn(state, world);
            if sent_setup.as_ref() != Some(&setup) {
                let setup = Box::new(sent_setup.insert(setup).clone());
                let here = PlayerUpdate::Here { epoch: state.epoch, setup };
                tell(state.gateway, Entry::Player(state.session, here));
            }
            let (inputs, messages) = (state.inputs.taken(), state.messages.taken());
            let receipt = Receipt { inputs, messages, applied_input: state.applied_input };
            if sent_receipt.replace(receipt) != Some(receipt) {
                tell(state.gateway, Entry::Player(state.session, PlayerUpdate::Receipt(receipt)));
            }
        }
    }
}

/// Notes what has become of the player's pawn, and returns how its viewer should be set up.
fn follow_pawn(state: &mut PlayerState, world: &World) -> ViewerSetup {
    let mut settings = state.settings.clone();
    if let Some(pawn) = state.pawn_in(world) {
        // The gateway takes the scope from the pawn. The player keeps it for when the pawn is gone.
        (state.settings.own.scope, settings.own.scope) = (world.scope(pawn).ok(), None);
        let opponents = world.opponents(pawn).into_iter().flatten();
        settings.opponents.extend(opponents.filter_map(|opponent| world.net_id(opponent).ok()));
    } else {
        state.pawn = None;
    }
    ViewerSetup { pawn: state.pawn, settings }
}
