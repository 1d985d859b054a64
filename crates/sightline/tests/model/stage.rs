//! Performing a script on the engine.

use std::collections::BTreeMap;

use sightline::sim::{Conditions, Rig};
use sightline::{
    AbilityEvent, AbilityHead, AttributeId, Authorizer, ClassId, Direction, Entity, Focus, Hit, HitShape,
    NetId, PlayerId, Pose, Scope, Spawn, To, Victim, ViewerId,
};

use crate::Outcome;
use crate::script::{Address, Audible, Birth, Edit, Id, Lookout, Op, SUBJECT, Seat, Setting, Setup, sum};
use crate::secrets;

pub(crate) struct Stage<'a> {
    pub(crate) rig: Rig,
    pub(crate) viewers: BTreeMap<Seat, ViewerId>,
    setup: &'a Setup,
}

pub(crate) fn net_id(id: Id) -> NetId {
    NetId::new(id).unwrap()
}

pub(crate) fn hit(head: AbilityHead, victim: Victim) -> AbilityEvent {
    let shape = HitShape::Impact { point: [1.0, 2.0, 3.0], normal: Direction::FORWARD, direct: true, victim };
    AbilityEvent::Hit(Hit { head, shape, blocked: false, ended: true })
}

pub(crate) fn head(caster: Option<Id>, ability: u64) -> AbilityHead {
    AbilityHead { caster: caster.map(net_id), ability, container: 7, object: 1 }
}

impl<'a> Stage<'a> {
    pub(crate) fn new(setup: &'a Setup) -> Outcome<Self> {
        let mut rig =
            Rig::new(setup.config.clone(), Conditions::default(), setup.seed)?.starting_at(setup.start);
        let viewers = [(SUBJECT, rig.join(None)?)].into();
        Ok(Self { rig, viewers, setup })
    }

    pub(crate) fn entity(&self, id: Id) -> Outcome<Entity> {
        Ok(self.rig.world().find(net_id(id)).ok_or("no such entity")?)
    }

    /// An error is a refusal. Time passes only by stepping the rig.
    pub(crate) fn perform(&mut self, op: &Op) -> Outcome {
        match op {
            Op::Tick | Op::March(_) => {}
            Op::Rest => self.rig.set_conditions(Conditions::default())?,
            Op::Links(conditions) => self.rig.set_conditions(*conditions)?,
            Op::Callback(salt) => self.rig.server_mut().set_authorizer(salt.map(authorizer)),
            Op::Spawn(id, birth) => self.spawn(*id, birth)?,
            Op::Entity(id, edit) => self.edit(self.entity(*id)?, edit)?,
            Op::Emit(audible) => self.emit(*audible)?,
            Op::Join(seat, pawn) => {
                ensure!(!self.viewers.contains_key(seat), "the seat is taken");
                let pawn = pawn.and_then(|id| self.entity(id).ok());
                self.viewers.insert(*seat, self.rig.join(pawn)?);
            }
            Op::Quit(seat) => drop(self.rig.disconnect(self.viewers.remove(seat).ok_or("no such viewer")?)?),
            Op::Viewer(seat, setting) => self.set(self.viewer(*seat)?, setting)?,
        }
        Ok(())
    }

    fn viewer(&self, seat: Seat) -> Outcome<ViewerId> {
        Ok(*self.viewers.get(&seat).ok_or("no such viewer")?)
    }

    fn spawn(&mut self, id: Id, birth: &Birth) -> Outcome {
        let mut spawn = Spawn::at(self.setup.place(birth.offset, birth.carrier.is_some()))
            .net_id(net_id(id))
            .class(ClassId(birth.class))
            .scope(Scope(birth.scope))
            .audience(birth.audience);
        if let Some(carrier) = birth.carrier {
            spawn = spawn.aboard(self.entity(carrier)?);
        }
        for (key, &audience) in (0..).zip(&birth.sheet) {
            spawn = spawn.attribute_for(audience, AttributeId(key), id as i32);
        }
        self.rig.world_mut().spawn(spawn)?;
        Ok(())
    }

    fn edit(&mut self, entity: Entity, edit: &Edit) -> Outcome {
        let world = self.rig.world_mut();
        let find = |id| world.find(net_id(id)).ok_or("no such entity");
        match *edit {
            Edit::Despawn => world.despawn(entity),
            Edit::Step(by, yaw) => {
                world.set_pose(entity, Pose::at(sum(world.pose(entity)?.position, by)).with_yaw(yaw))
            }
            Edit::Teleport(to) => {
                world.teleport(entity, self.setup.place(to, world.carrier(entity)?.is_some()))
            }
            Edit::Scope(scope) => world.set_scope(entity, Scope(scope)),
            Edit::Range(metres) => world.set_range(entity, metres),
            Edit::FarRadius(metres) => world.set_far_radius(entity, metres),
            Edit::FarRate(rate) => world.set_far_rate(entity, Some(rate)),
            Edit::Audience(audience) => world.set_audience(entity, audience),
            Edit::Owner(player) => world.set_owner(entity, player.map(PlayerId)),
            Edit::Party(party) => world.set_party(entity, party),
            Edit::Guild(guild) => world.set_guild(entity, guild),
            Edit::Fight(other, fighting) => world.set_fighting(entity, find(other)?, fighting),
            Edit::Board(carrier) => world.board(entity, find(carrier)?),
            Edit::Alight => world.alight(entity),
            Edit::Attribute(key, to) => world
                .set_attribute(entity, AttributeId(key), to.value)
                .and(world.set_modifier(entity, AttributeId(key), to.modifier)),
            Edit::AttributeAudience(key, to) => world.set_attribute_audience(entity, AttributeId(key), to),
            Edit::Respec(key, to) => world.replace_attributes(entity, &[(AttributeId(key), to)]),
            Edit::Component(spec, len, byte) => world.set_component_bytes(entity, spec, &vec![byte; len]),
            Edit::RemoveComponent(key) => world.remove_component(entity, key).map(drop),
            Edit::ClearIntervals => self.rig.server_mut().clear_intervals(entity),
        }?;
        Ok(())
    }

    fn emit(&mut self, audible: Audible) -> Outcome {
        let (address, channel, number) = match audible {
            Audible::Event(address, channel, number) => (address, channel, number.to_le_bytes()),
            Audible::Hit { caster, victim, ability } => {
                // In the twin game, a secret victim doesn't exist.
                let known = |id| self.entity(id).map_or(Victim::Unknown, |_| Victim::Known(net_id(id)));
                let event = hit(head(caster, ability), victim.map_or(Victim::None, known));
                return Ok(self.rig.world_mut().emit_ability(&event)?);
            }
        };
        let to = match address {
            Address::Observers(id) => To::Observers(self.entity(id)?),
            Address::Player(player) => To::Player(PlayerId(player)),
            Address::Scope(scope) => To::Scope(Scope(scope)),
            Address::Viewer(seat) => {
                let viewer = self.viewer(seat)?;
                return Ok(self.rig.server_mut().viewer_mut(viewer)?.emit_bytes(0, channel, &number)?);
            }
        };
        Ok(self.rig.world_mut().emit_bytes(to, 0, channel, &number)?)
    }

    fn set(&mut self, viewer: ViewerId, setting: &Setting) -> Outcome {
        let named = match setting {
            Setting::Pawn(id) | Setting::Target(id) => id.as_slice(),
            Setting::Interval(id, ..) => std::slice::from_ref(id),
            Setting::Always(ids) => ids,
            _ => &[],
        };
        let named = named.iter().map(|&id| self.entity(id)).collect::<Outcome<Vec<_>>>()?;
        let mut settings = self.rig.server_mut().viewer_mut(viewer)?;
        match *setting {
            Setting::Pawn(_) => settings.set_pawn(named.first().copied())?,
            Setting::Player(player) => settings.set_player(player.map(PlayerId)),
            Setting::Scope(scope) => settings.set_scope(Scope(scope)),
            Setting::Clearance(mask) => settings.set_clearance(mask),
            Setting::Foci(ref foci) => settings.set_foci(&foci.iter().map(focus).collect::<Vec<_>>())?,
            Setting::CameraHint(hint) => settings.set_camera_hint(hint)?,
            Setting::Target(_) => settings.set_target(named.first().copied())?,
            Setting::AbilityRange(metres) => settings.set_ability_range(metres)?,
            Setting::Always(_) => settings.set_always(&named)?,
            Setting::Interval(_, ticks, origin) => {
                settings.set_interval_with_origin(named[0], ticks, origin)?
            }
            Setting::ByteBudget(bytes) => settings.set_byte_budget(bytes)?,
            Setting::DatagramSize(bytes) => settings.set_max_datagram_size(bytes)?,
            Setting::Input => drop(self.rig.client_mut(viewer).send_input_bytes(b"jump")?),
            Setting::Message(number) => self.rig.client_mut(viewer).send_message(&number)?,
        }
        Ok(())
    }
}

fn focus(lookout: &Lookout) -> Focus {
    lookout.corners.map_or(Focus::PAWN, |(low, high)| Focus::cuboid(high, low)).scaled(lookout.scale)
}

fn authorizer(salt: u64) -> Authorizer {
    Authorizer::new(move |sight| {
        Ok(secrets::callback(salt, sight.player.map(|player| player.0), sight.net_id.get())?)
    })
    .with_public(|net_id| secrets::is_public(net_id.get()))
}
