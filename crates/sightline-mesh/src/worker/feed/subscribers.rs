//! Who has subscribed to what on a worker, and so who wants an entity.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sightline::{Entity, FarFocus, FarPublisher, NetId, Scope, WORLD_EXTENT, World};

use super::frames::{GATEWAYS, Mask};
use crate::config::MeshConfig;
use crate::error::Result;
use crate::id::{NodeId, Role};
use crate::message::Subscribe;
use crate::topic::{DISTRICT, Topic};

#[derive(Debug)]
struct Subscriber {
    bit: Mask,
    /// Only gateways get markers.
    far: Option<sightline::Subscriber>,
}

/// A district, or a whole scope, in which some gateways have foci.
#[derive(Debug)]
struct FocusArea {
    low: [f64; 2],
    high: [f64; 2],
    scale: f64,
    gateways: Mask,
}

#[derive(Debug, Default)]
pub(super) struct Subscribers {
    regional_range: f64,
    exit_margin: f64,
    by_node: BTreeMap<NodeId, Subscriber>,
    topics: FxHashMap<Topic, Mask>,
    areas: BTreeMap<Scope, Vec<FocusArea>>,
    /// The gateways whose foci have changed since `areas` was made.
    refocused: Mask,
}

impl Subscribers {
    pub(super) fn new(config: &MeshConfig) -> Self {
        let (regional_range, exit_margin) = (config.regional_range(), config.engine.interest.exit_margin);
        Self { regional_range, exit_margin, ..Self::default() }
    }

    pub(super) fn topic_count(&self) -> usize {
        self.topics.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (NodeId, Mask)> {
        self.by_node.iter().map(|(&node, subscriber)| (node, subscriber.bit))
    }

    /// 0 for a node that has not subscribed.
    pub(super) fn bit(&self, node: NodeId) -> Mask {
        self.by_node.get(&node).map_or(0, |subscriber| subscriber.bit)
    }

    pub(super) fn nodes(&self, mask: Mask) -> Vec<NodeId> {
        self.iter().filter(|(_, bit)| bit & mask != 0).map(|(node, _)| node).collect()
    }

    pub(super) fn of(&self, topic: Topic) -> Mask {
        self.topics.get(&topic).copied().unwrap_or(0)
    }

    /// Who wants an entity for its own sake, where its root carrier stands.
    pub(super) fn wanting(&self, world: &World, net_id: NetId, entity: Entity, root: Entity) -> Result<Mask> {
        let (scope, position) = (world.scope(root)?, world.pose(root)?.position);
        let mut wanting = self.of(Topic::region_at(scope, position)) | self.of(Topic::Everything(scope));
        wanting |= self.of(Topic::Entity(net_id));
        wanting |= world.owner(entity)?.map_or(0, |owner| self.of(Topic::Player(owner)));
        let range = world.base_range(entity)?;
        if range > self.regional_range {
            wanting |= self.within(scope, position, range);
        }
        Ok(wanting)
    }

    /// The gateways that have a focus within `range`, as they scale it, plus the exit margin.
    fn within(&self, scope: Scope, [x, _, z]: [f64; 3], range: f64) -> Mask {
        let reaches = |FocusArea { low, high, scale, .. }: &&FocusArea| {
            let distance = (x - x.clamp(low[0], high[0])).hypot(z - z.clamp(low[1], high[1]));
            distance <= range * scale + self.exit_margin
        };
        self.areas.get(&scope).into_iter().flatten().filter(reaches).fold(0, |mask, one| mask | one.gateways)
    }

    /// Returns its bit: the far publisher's for a gateway, and the lowest free one above those for a worker.
    pub(super) fn add(&mut self, node: NodeId, role: Role, publisher: &mut FarPublisher) -> Result<Mask> {
        let far = (role == Role::Gateway).then(|| publisher.add_subscriber()).transpose()?;
        let taken = self.iter().fold(GATEWAYS, |taken, (_, bit)| taken | bit);
        let bit = far.map_or(!taken & taken.wrapping_add(1), |far| far.bit().into());
        self.by_node.insert(node, Subscriber { bit, far });
        Ok(bit)
    }

    /// Returns the bit that it had.
    pub(super) fn remove(&mut self, node: NodeId, publisher: &mut FarPublisher) -> Mask {
        let Some(Subscriber { bit, far }) = self.by_node.remove(&node) else { return 0 };
        far.map(|far| publisher.remove_subscriber(far));
        self.topics.retain(|_, mask| {
            *mask &= !bit;
            *mask != 0
        });
        self.refocused |= bit;
        bit
    }

    pub(super) fn subscribe(&mut self, node: NodeId, Subscribe { add, remove, .. }: Subscribe) {
        let bit = self.bit(node);
        for (topic, set) in
            add.into_iter().map(|one| (one, bit)).chain(remove.into_iter().map(|one| (one, 0)))
        {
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
    pub(super) fn refocus(&mut self, publisher: &mut FarPublisher) -> Result<()> {
        let refocused = std::mem::take(&mut self.refocused);
        if refocused == 0 {
            return Ok(());
        }
        self.areas.clear();
        for (topic, &mask) in &self.topics {
            let (scope, low, high, scale) = match *topic {
                Topic::Everything(scope) => (scope, [-WORLD_EXTENT; 2], [WORLD_EXTENT; 2], 1),
                Topic::Focus { scope, district, scale } => {
                    let edge = |index: f64| (index * DISTRICT).clamp(-WORLD_EXTENT, WORLD_EXTENT);
                    let corner = |step| district.map(|index| edge(f64::from(index) + step));
                    (scope, corner(0.0), corner(1.0), scale)
                }
                _ => continue,
            };
            let area = FocusArea { low, high, scale: scale.into(), gateways: mask & GATEWAYS };
            self.areas.entry(scope).or_default().push(area);
        }
        for &Subscriber { bit, far } in self.by_node.values().filter(|one| one.bit & refocused != 0) {
            let mut foci = Vec::new();
            for (&scope, areas) in &self.areas {
                foci.extend(areas.iter().filter(|one| one.gateways & bit != 0).map(
                    |FocusArea { low, high, .. }| {
                        FarFocus::cuboid(
                            scope,
                            [low[0], -WORLD_EXTENT, low[1]],
                            [high[0], WORLD_EXTENT, high[1]],
                        )
                    },
                ));
            }
            far.map_or(Ok(()), |far| publisher.set_foci(far, &foci))?;
        }
        Ok(())
    }
}
