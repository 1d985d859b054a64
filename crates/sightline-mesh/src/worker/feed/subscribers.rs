//! Who has subscribed to what on a worker, and the frame that each is about to be sent.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sightline::{Entity, FarPublisher, NetId, On, PlayerId, Scope, World};

use super::focus_areas::FocusAreas;
use crate::config::MeshConfig;
use crate::error::Result;
use crate::id::{NodeId, Role};
use crate::message::{Entry, Frame, Mail, Subscribe, append};
use crate::peers::Peers;
use crate::topic::Topic;

/// A set of subscribers. Gateways have the far publisher's bits, and workers the 64 above.
pub(super) type Mask = u128;
pub(super) const GATEWAYS: Mask = u64::MAX as Mask;

#[derive(Debug)]
struct Subscriber {
    bit: Mask,
    /// Only gateways get markers.
    far: Option<sightline::Subscriber>,
}

#[derive(Debug)]
pub(crate) struct Subscribers {
    /// Decides which gateway is sent which marker.
    pub(super) far: FarPublisher,
    regional_range: f64,
    exit_margin: f64,
    tiled_scopes: Vec<Scope>,
    by_node: BTreeMap<NodeId, Subscriber>,
    topics: FxHashMap<Topic, Mask>,
    areas: FocusAreas,
    /// The gateways whose foci have changed since `areas` was made.
    refocused: Mask,
    /// The encoded entries of each frame, by the subscriber's bit.
    frames: Vec<Vec<u8>>,
    /// Those whose next frame is a full one.
    pub(super) full: Mask,
    /// False if no player is followed, which spares looking each one up.
    pub(super) has_followers: bool,
    scratch: Vec<u8>,
}

impl Subscribers {
    pub(super) fn new(config: &MeshConfig) -> Result<Self> {
        Ok(Self {
            far: FarPublisher::new(&config.engine)?,
            regional_range: config.regional_range(),
            exit_margin: config.engine.interest.exit_margin,
            tiled_scopes: config.tiled_scopes.clone(),
            by_node: BTreeMap::new(),
            topics: FxHashMap::default(),
            areas: FocusAreas::default(),
            refocused: 0,
            frames: vec![Vec::new(); Mask::BITS as usize],
            full: 0,
            has_followers: false,
            scratch: Vec::new(),
        })
    }

    pub(crate) fn topic_count(&self) -> usize {
        self.topics.len()
    }

    pub(crate) fn contains(&self, node: NodeId) -> bool {
        self.bit(node) != 0
    }

    /// Whether the node has said what it wants, and this is not among it.
    pub(crate) fn lacks(&self, node: NodeId, topic: Topic) -> bool {
        self.bit(node) & !self.of(topic) != 0
    }

    /// 0 for a node that has not subscribed.
    pub(super) fn bit(&self, node: NodeId) -> Mask {
        self.by_node.get(&node).map_or(0, |subscriber| subscriber.bit)
    }

    pub(crate) fn nodes(&self, mask: Mask) -> Vec<NodeId> {
        self.by_node.iter().filter(|(_, one)| one.bit & mask != 0).map(|(&node, _)| node).collect()
    }

    pub(super) fn of(&self, topic: Topic) -> Mask {
        self.topics.get(&topic).copied().unwrap_or(0)
    }

    /// The gateways on which someone follows the player.
    pub(super) fn followers_of(&self, player: PlayerId) -> Mask {
        if self.has_followers { self.of(Topic::Outlook(player)) } else { 0 }
    }

    /// Who wants an entity for its own sake, where its root carrier stands.
    pub(super) fn wanting(&self, world: &World, net_id: NetId, entity: Entity, root: Entity) -> Result<Mask> {
        let (scope, position) = (world.scope(root)?, world.pose(root)?.position);
        let mut wanting = self.of(Topic::region_at(scope, position)) | self.of(Topic::Everything(scope));
        wanting |= self.of(Topic::Entity(net_id));
        wanting |=
            world.owner(entity)?.map_or(0, |owner| self.of(Topic::Player(owner)) | self.followers_of(owner));
        let range = world.base_range(entity)?;
        if range > self.regional_range {
            let reach = |scale| range * scale + self.exit_margin;
            wanting |= Mask::from(self.areas.within(scope, [[position[0], position[2]]; 2], reach));
        }
        Ok(wanting)
    }

    /// Who wants a keeper: every node the world's, and a scope's the gateways that look into it and, if it is
    /// tiled, the workers.
    pub(super) fn wanting_state(&self, on: On) -> Mask {
        let all = || self.by_node.values().fold(0, |all, one| all | one.bit);
        match on {
            On::World => all(),
            On::Scope(scope) if self.tiled_scopes.contains(&scope) => {
                self.of(Topic::Announcements(scope)) | all() & !GATEWAYS
            }
            On::Scope(scope) => self.of(Topic::Announcements(scope)),
        }
    }

    /// Who wants an entity as a figure.
    pub(super) fn wanting_figure(&mut self, world: &World, entity: Entity, root: Entity) -> Result<Mask> {
        self.areas.crowd_readers(world, entity, root).map(Mask::from)
    }

    /// A gateway gets its bit from the far publisher, and a worker the lowest free one above those.
    pub(crate) fn add(&mut self, node: NodeId, role: Role) -> Result<()> {
        let far = (role == Role::Gateway).then(|| self.far.add_subscriber()).transpose()?;
        let taken = self.by_node.values().fold(GATEWAYS, |taken, one| taken | one.bit);
        let bit = far.map_or(!taken & taken.wrapping_add(1), |far| far.bit().into());
        self.by_node.insert(node, Subscriber { bit, far });
        self.full |= bit;
        Ok(())
    }

    /// Returns the bit that it had.
    pub(super) fn remove(&mut self, node: NodeId) -> Mask {
        let Some(Subscriber { bit, far }) = self.by_node.remove(&node) else { return 0 };
        far.map(|far| self.far.remove_subscriber(far));
        self.topics.retain(|_, mask| {
            *mask &= !bit;
            *mask != 0
        });
        self.refocused |= bit;
        self.frames.get_mut(bit.trailing_zeros() as usize).into_iter().for_each(Vec::clear);
        bit
    }

    pub(crate) fn subscribe(&mut self, node: NodeId, Subscribe { replaces, add, mut remove, .. }: Subscribe) {
        let bit = self.bit(node);
        if replaces {
            remove.extend(self.topics.iter().filter(|&(_, mask)| mask & bit != 0).map(|(&topic, _)| topic));
        }
        let added = add.into_iter().map(|topic| (topic, bit));
        for (topic, set) in remove.into_iter().map(|topic| (topic, 0)).chain(added) {
            match self.of(topic) & !bit | set {
                0 => self.topics.remove(&topic),
                mask => self.topics.insert(topic, mask),
            };
            if matches!(topic, Topic::Focus { .. } | Topic::Everything(_)) {
                self.refocused |= bit & GATEWAYS;
            }
        }
    }

    /// Brings the focus areas and the far publisher's foci up to date.
    pub(super) fn refocus(&mut self) -> Result<()> {
        self.areas.begin_tick();
        let refocused = std::mem::take(&mut self.refocused);
        if refocused == 0 {
            return Ok(());
        }
        self.areas = FocusAreas::new(self.topics.iter().map(|(&topic, &mask)| (topic, mask as u64)));
        for far in self.by_node.values().filter(|one| one.bit & refocused != 0).filter_map(|one| one.far) {
            self.far.set_foci(far, &self.areas.foci_of(far.bit()))?;
        }
        Ok(())
    }

    /// Adds an entry to one node's frame.
    pub(crate) fn tell(&mut self, node: NodeId, entry: Entry) {
        self.write(self.bit(node), || entry);
    }

    /// Adds an entry to these subscribers' frames. It is made only if there are any, and encoded once.
    pub(super) fn write(&mut self, mut mask: Mask, entry: impl FnOnce() -> Entry) {
        if mask != 0 {
            self.scratch.clear();
            self.scratch = append(&entry(), std::mem::take(&mut self.scratch));
        }
        while mask != 0 {
            self.frames[mask.trailing_zeros() as usize].extend_from_slice(&self.scratch);
            mask &= mask - 1;
        }
    }

    /// An empty frame is not sent, unless it is a full one.
    pub(crate) fn send(&mut self, tick: u64, peers: &mut Peers) {
        for (&node, Subscriber { bit, .. }) in self.by_node.iter().filter(|(_, one)| one.bit != 0) {
            let (entries, is_full) = (&mut self.frames[bit.ilog2() as usize], self.full & bit != 0);
            if is_full || !entries.is_empty() {
                peers.post_with(node, Mail::Frame(Frame { tick, is_full, entries: Vec::new() }), entries);
                entries.clear();
            }
        }
        self.full = 0;
    }
}
