//! The players on a worker, and what their gateways have been told of them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sightline::copy::{InputPacer, PoseLog, ViewLog};
use sightline::{NetId, PlayerId, Scope, World};

use super::fights::Fights;
use crate::assignment::Assignment;
use crate::id::NodeId;
use crate::message::{
    Entry, Login, Outlook, PackedPlayer, PlayerSettings, PlayerState, PlayerUpdate, Receipt, SessionId,
    Stamp, Uplink, ViewerSetup,
};
use crate::window::ReceiveWindow;

#[derive(Debug)]
struct Player {
    state: PlayerState,
    login: Box<Login>,
    view: ViewLog,
    /// Whether the game may have changed its settings since the last report.
    is_touched: bool,
    /// The opponents of its pawn, as of the last report.
    opponents: BTreeSet<NetId>,
    sent_setup: Option<Box<ViewerSetup>>,
    sent_receipt: Option<Receipt>,
}

#[derive(Debug, Default)]
pub(crate) struct Players {
    by_id: BTreeMap<PlayerId, Player>,
    /// Those who have come, gone, been set up anew or had a message read since this was last taken, for the checkpoint.
    pub(crate) changed: Vec<PlayerId>,
    /// Those who have left the game since this was last taken, for their followers.
    leavers: Vec<(PlayerId, Stamp)>,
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

    pub(crate) fn get_mut(&mut self, player: PlayerId) -> Option<&mut PlayerState> {
        let player = self.by_id.get_mut(&player)?;
        player.is_touched = true;
        Some(&mut player.state)
    }

    pub(crate) fn login(&self, player: PlayerId) -> Option<&Login> {
        self.by_id.get(&player).map(|player| &*player.login)
    }

    /// What its gateway has said that it holds.
    pub(super) fn view(&self, player: PlayerId) -> Option<&ViewLog> {
        self.by_id.get(&player).map(|player| &player.view)
    }

    /// Whether the player is here, and belongs to this session.
    pub(crate) fn is_bound(&self, gateway: NodeId, session: SessionId) -> bool {
        self.get(session.player).is_some_and(|state| state.is_bound(gateway, session))
    }

    /// Adds a player, or gives one to another session. It keeps its settings, and its inputs count from 0.
    pub(crate) fn bind(
        &mut self,
        now: Duration,
        gateway: NodeId,
        session: SessionId,
        login: Login,
        pawn: Option<NetId>,
    ) {
        // A new player has a scope, since its viewer may still be in that of a pawn that was lost with its worker.
        let (mut new, former) = (PlayerSettings::default(), self.get(session.player));
        new.own.scope = Some(Scope::PUBLIC);
        let state = PlayerState {
            gateway,
            session,
            stamp: former
                .map_or(Stamp { incarnation: now.as_micros() as u64, epoch: 0 }, |former| former.stamp),
            pawn,
            settings: former.map_or(new, |former| former.settings.clone()),
            inputs: ReceiveWindow::default(),
            messages: ReceiveWindow::default(),
            applied_input: 0,
            pacer: None,
            camera_hint: None,
            is_away: false,
            gateway_lost_at: None,
        };
        self.insert(PackedPlayer { state, login, view: ViewLog::default() });
    }

    pub(crate) fn insert(&mut self, PackedPlayer { state, login, view }: PackedPlayer) {
        let (id, login, (opponents, sent_setup, sent_receipt)) =
            (state.session.player, login.into(), Default::default());
        self.by_id
            .insert(id, Player { state, login, view, is_touched: true, opponents, sent_setup, sent_receipt });
        self.changed.push(id);
    }

    /// For one that is handed over, and so stays in the checkpoint for now.
    pub(crate) fn take(&mut self, player: PlayerId) -> Option<PackedPlayer> {
        let Player { state, login, view, .. } = self.by_id.remove(&player)?;
        Some(PackedPlayer { state, login: *login, view })
    }

    pub(crate) fn remove(&mut self, player: PlayerId) -> Option<PlayerState> {
        let state = self.take(player)?.state;
        self.changed.push(player);
        self.leavers.push((player, state.stamp));
        Some(state)
    }

    pub(crate) fn take_leavers(&mut self) -> Vec<(PlayerId, Stamp)> {
        std::mem::take(&mut self.leavers)
    }

    /// As of the last report.
    pub(crate) fn outlook(&self, player: PlayerId) -> Option<(Stamp, Outlook)> {
        let Player { state, sent_setup, .. } = self.by_id.get(&player)?;
        let mut setup = sent_setup.as_deref()?.clone();
        setup.settings.recording = Default::default();
        Some((state.stamp, Outlook { setup, camera_hint: state.camera_hint }))
    }

    /// Returns the player if this is the first news that its connection has dropped.
    pub(super) fn receive(
        &mut self,
        gateway: NodeId,
        uplink: Uplink,
        history: &mut PoseLog,
    ) -> Option<PlayerId> {
        let Uplink { session, inputs, messages, view, camera_hint, is_away } = uplink;
        let player = self.by_id.get_mut(&session.player).filter(|it| it.state.is_bound(gateway, session))?;
        player.state.inputs.receive(inputs);
        player.state.messages.receive(messages);
        player.state.camera_hint = camera_hint.unwrap_or(player.state.camera_hint);
        view.into_iter().for_each(|changes| history.note_view(&mut player.view, changes));
        (is_away && player.go_away()).then_some(session.player)
    }

    /// The players whose gateways have just gone, and those whose gateways have been gone for the grace time.
    pub(crate) fn stranded(
        &mut self,
        now: Duration,
        grace: Duration,
        mesh: &Assignment,
    ) -> [Vec<PlayerId>; 2] {
        let (mut dropped, mut timed_out) = (Vec::new(), Vec::new());
        for (&id, player) in self.by_id.iter_mut().filter(|(_, player)| mesh.is_gone(player.state.gateway)) {
            dropped.extend(player.go_away().then_some(id));
            let lost_at = *player.state.gateway_lost_at.get_or_insert(now);
            timed_out.extend((now.saturating_sub(lost_at) >= grace).then_some(id));
        }
        [dropped, timed_out]
    }

    /// Takes despawned entities off the viewers' lists, which would otherwise grow with churn.
    pub(crate) fn forget(&mut self, is_despawned: impl Fn(NetId) -> bool) {
        for Player { state: PlayerState { settings, .. }, is_touched, .. } in self.by_id.values_mut() {
            settings.target.take_if(|&mut net_id| is_despawned(net_id));
            settings.always.retain(|&net_id| !is_despawned(net_id));
            settings.opponents.retain(|&net_id| !is_despawned(net_id));
            settings.intervals.retain(|&net_id, _| !is_despawned(net_id));
            *is_touched = true;
        }
    }

    /// The gateway may have missed anything, so the next report tells it all again.
    pub(crate) fn resync(&mut self, gateway: NodeId) {
        for player in self.by_id.values_mut().filter(|player| player.state.gateway == gateway) {
            (player.is_touched, player.sent_setup, player.sent_receipt) = (true, None, None);
        }
    }

    /// Gives `tell` what has changed for each player, with its gateway.
    pub(crate) fn report(&mut self, world: &World, fights: &Fights, mut tell: impl FnMut(NodeId, Entry)) {
        for (&id, player) in &mut self.by_id {
            let PlayerState { gateway, session, stamp: Stamp { epoch, .. }, .. } = player.state;
            player.follow_pawn(world, fights);
            if let Some(setup) = player.new_setup() {
                self.changed.push(id);
                tell(gateway, Entry::Player(session, PlayerUpdate::Here { epoch, setup }));
            }
            let PlayerState { inputs, messages, applied_input, pacer, .. } = &player.state;
            let receipt = Receipt {
                inputs: inputs.taken(),
                messages: messages.taken(),
                applied_input: *applied_input,
                pace: pacer.as_ref().map(InputPacer::pace),
            };
            // What a message has spawned is in the checkpoint at once, so its being read has to be too.
            if player.sent_receipt.is_some_and(|sent| sent.messages != receipt.messages) {
                self.changed.push(id);
            }
            if player.sent_receipt.replace(receipt) != Some(receipt) {
                tell(gateway, Entry::Player(session, PlayerUpdate::Receipt(receipt)));
            }
        }
    }
}

impl Player {
    /// Says whether that is news.
    fn go_away(&mut self) -> bool {
        let is_news = !std::mem::replace(&mut self.state.is_away, true);
        if is_news {
            self.view = ViewLog::default();
        }
        is_news
    }

    /// Notes what has become of its pawn.
    fn follow_pawn(&mut self, world: &World, fights: &Fights) {
        let mut opponents = BTreeSet::new();
        if let Some((net_id, pawn)) = self.state.pawn.zip(self.state.pawn_in(world)) {
            // The gateway takes the scope from the pawn. The player keeps it for when the pawn is gone.
            self.state.settings.own.scope = world.scope(pawn).ok();
            let here = world.opponents(pawn).into_iter().flatten().filter_map(|it| world.net_id(it).ok());
            opponents.extend(here.chain(fights.opponents(net_id)));
        } else {
            self.is_touched |= self.state.pawn.take().is_some();
        }
        self.is_touched |= std::mem::replace(&mut self.opponents, opponents) != self.opponents;
    }

    /// How its viewer should be set up, unless its gateway has been told that.
    fn new_setup(&mut self) -> Option<Box<ViewerSetup>> {
        std::mem::take(&mut self.is_touched).then_some(())?;
        let mut setup = ViewerSetup { pawn: self.state.pawn, settings: self.state.settings.clone() };
        setup.settings.own.scope.take_if(|_| setup.pawn.is_some());
        setup.settings.opponents.extend(&self.opponents);
        (self.sent_setup.as_deref() != Some(&setup)).then(|| self.sent_setup.insert(setup.into()).clone())
    }
}
