//! Who has subscribed to what on a worker, and the frame that each is about to be sent.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sightline::{Entity, FarFocus, FarPublisher, NetId, Scope, Subscriber, WORLD_EXTENT, World};

use crate::message::{Entry, Heading, Message, Subscribe, append};
use crate::peers::Peers;
use crate::topic::{DISTRICT, Topic};
use crate::{MeshConfig, NodeId, Result, Role};

/// A set of subscribers. Gateways have the far publisher's bits, and workers the 64 above.
pub(super) type Mask = u128;
pub(super) const GATEWAYS: Mask = u64::MAX as Mask;

#[derive(Debug)]
struct Place {
    bit: Mask,
    far: Option<Subscriber>,
}

/// A district that some gateways look from.
#[derive(Debug)]
struct Lookout {
    bounds: [[f64; 2]; 2],
    scale: f64,
    mask: Mask,
}

#[derive(Debug)]
pub(super) struct Subscribers {
    pub(super) far: FarPublisher,
    regional_range: f64,
    exit_margin: f64,
    places: BTreeMap<NodeId, Place>,
    topics: FxHashMap<Topic, Mask>,
    lookouts: BTreeMap<Scope, Vec<Lookout>>,
    /// The gateways whose foci have changed since `lookouts` was made.
    refocused: Mask,
    /// Those whose next frame is a whole one.
    fresh: Mask,
    /// By bit.
    frames: Vec<Vec<u8>>,
    encoded: Vec<u8>,
}

impl Subscribers {
    pub(super) fn new(config: &MeshConfig) -> Result<Self> {
        let far = FarPublisher::new(&config.engine)?;
        let (regional_range, exit_margin) = (config.regional_range(), config.engine.interest.exit_margin);
        let (places, topics, lookouts, encoded) = Default::default();
        let frames = vec![Vec::new(); Mask::BITS as usize];
        Ok(Self {
            far,
            regional_range,
            exit_margin,
            places,
            topics,
            lookouts,
            refocused: 0,
            fresh: 0,
            frames,
            encoded,
        })
    }

    pub(super) fn topic_count(&self) -> usize {
        self.topics.len()
    }

    pub(super) fn bit(&self, node: NodeId) -> Mask {
        self.places.get(&node).map_or(0, |place| place.bit)
    }

    pub(super) fn nodes(&self, mask: Mask) -> Vec<NodeId> {
        self.places.iter().filter(|(_, place)| place.bit & mask != 0).map(|(&node, _)| node).collect()
    }

    pub(super) fn of(&self, topic: Topic) -> Mask {
        self.topics.get(&topic).copied().unwrap_or(0)
    }

    /// Who wants an entity for its own sake, where its root carrier stands.
    pub(super) fn wanting(&self, world: &World, net_id: NetId, entity: Entity, root: Entity) -> Result<Mask> {
        let (scope, position) = (world.scope(root)?, world.pose(root)?.position);
        let mut wanting = self.at(scope, position) | self.of(Topic::Entity(net_id));
        wanting |= world.owner(entity)?.map_or(0, |owner| self.of(Topic::Player(owner)));
        let range = world.base_range(entity)?;
        if range > self.regional_range {
            wanting |= self.within(scope, position, range);
        }
        Ok(wanting)
    }

    fn at(&self, scope: Scope, position: [f64; 3]) -> Mask {
        self.of(Topic::region_at(scope, position)) | self.of(Topic::Everything(scope))
    }

    /// The gateways that look from within `range`, as they scale it, and the exit margin more.
    fn within(&self, scope: Scope, [x, _, z]: [f64; 3], range: f64) -> Mask {
        let reaches = |lookout: &&Lookout| {
            let [low, high] = lookout.bounds;
            (x - x.clamp(low[0], high[0])).hypot(z - z.clamp(low[1], high[1]))
                <= range * lookout.scale + self.exit_margin
        };
        self.lookouts.get(&scope).into_iter().flatten().filter(reaches).fold(0, |mask, one| mask | one.mask)
    }

    pub(super) fn add(&mut self, node: NodeId, role: Role) -> Result<()> {
        let far = (role == Role::Gateway).then(|| self.far.add_subscriber()).transpose()?;
        let taken = self.places.values().fold(GATEWAYS, |taken, place| taken | place.bit);
        let bit = far.map_or(!taken & taken.wrapping_add(1), |far| far.bit().into());
        self.places.insert(node, Place { bit, far });
        self.fresh |= bit;
        Ok(())
    }

    /// Returns the bit that it had.
    pub(super) fn remove(&mut self, node: NodeId) -> Mask {
        let Some(Place { bit, far }) = self.places.remove(&node) else { return 0 };
        far.map(|far| self.far.remove_subscriber(far));
        self.topics.retain(|_, mask| {
            *mask &= !bit;
            *mask != 0
        });
        self.refocused |= bit;
        bit
    }

    pub(super) fn subscribe(&mut self, node: NodeId, Subscribe { add, remove, .. }: Subscribe) {
        let bit = self.bit(node);
        let changes =
            add.into_iter().map(|topic| (topic, bit)).chain(remove.into_iter().map(|topic| (topic, 0)));
        for (topic, set) in changes {
            match self.of(topic) & !bit | set {
                0 => self.topics.remove(&topic),
                mask => self.topics.insert(topic, mask),
            };
            if matches!(topic, Topic::Focus { .. } | Topic::Everything(_)) {
                self.refocused |= bit & GATEWAYS;
            }
        }
    }

    /// Brings the lookouts and the far publisher's foci up to date.
    pub(super) fn refocus(&mut self) -> Result<()> {
        let refocused = std::mem::take(&mut self.refocused);
        if refocused == 0 {
            return Ok(());
        }
        self.lookouts.clear();
        for (topic, &mask) in &self.topics {
            let (scope, bounds, scale) = match *topic {
                Topic::Everything(scope) => (scope, [[-WORLD_EXTENT; 2], [WORLD_EXTENT; 2]], 1),
                Topic::Focus { scope, district, scale } => {
                    let edge = |index: i32, step: f64| (f64::from(index) + step) * DISTRICT;
                    let corner =
                        |step| district.map(|index| edge(index, step).clamp(-WORLD_EXTENT, WORLD_EXTENT));
                    (scope, [corner(0.0), corner(1.0)], scale)
                }
                _ => continue,
            };
            let lookout = Lookout { bounds, scale: scale.into(), mask: mask & GATEWAYS };
            self.lookouts.entry(scope).or_default().push(lookout);
        }
        for place in self.places.values().filter(|place| place.bit & refocused != 0) {
            let mut foci = Vec::new();
            for (&scope, lookouts) in &self.lookouts {
                foci.extend(lookouts.iter().filter(|one| one.mask & place.bit != 0).map(|one| {
                    let [low, high] = one.bounds;
                    FarFocus::cuboid(scope, [low[0], -WORLD_EXTENT, low[1]], [high[0], WORLD_EXTENT, high[1]])
                }));
            }
            place.far.map_or(Ok(()), |far| self.far.set_foci(far, &foci))?;
        }
        Ok(())
    }

    /// Adds an entry to these subscribers' frames. It is made and encoded once, and only if there are any.
    pub(super) fn write<E: std::borrow::Borrow<Entry>>(&mut self, mut mask: Mask, entry: impl FnOnce() -> E) {
        if mask != 0 {
            self.encoded.clear();
            append(entry().borrow(), &mut self.encoded);
        }
        while mask != 0 {
            self.frames[mask.trailing_zeros() as usize].extend_from_slice(&self.encoded);
            mask &= mask - 1;
        }
    }

    pub(super) fn send_frames(&mut self, tick: u64, peers: &mut Peers) {
        for (&node, place) in self.places.iter().filter(|(_, place)| place.bit != 0) {
            let (entries, whole) =
                (&mut self.frames[place.bit.ilog2() as usize], self.fresh & place.bit != 0);
            if whole || !entries.is_empty() {
                let mut frame = Vec::with_capacity(entries.len() + 16);
                append(&Message::Frame(Heading { tick, whole }), &mut frame);
                frame.append(entries);
                peers.send_bytes(node, frame);
            }
        }
        self.fresh = 0;
    }
}
