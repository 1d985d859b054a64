//! What a far publisher tells its subscribers, and the bytes that carry it.

use crate::audience::Audience;
use crate::config::{FAR_RATE, UNLIMITED_RANGE, range_for_host};
use crate::error::{DecodeError, Error, Result};
use crate::ids::{ClassId, NetId, PlayerId, Scope};
use crate::pose::{Pose, Rotation};
use crate::wire::{Decoded, Reader, Writer, ensure};

const STATE: u8 = 1;
const QUATERNION: u8 = 1 << 1;
const OWNED: u8 = 1 << 2;
const AUDIENCE_SHIFT: u8 = 3;
const IN_TEAM: u8 = 1 << 5;

/// All that a subscriber needs to show an entity as a marker, and to decide who may see it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FarState {
    /// Which entity it is.
    pub net_id: NetId,
    /// Its class.
    pub class: ClassId,
    /// Its scope.
    pub scope: Scope,
    /// Its pose in that scope.
    pub pose: Pose,
    /// Its far radius, in metres.
    pub radius: f64,
    /// How many times a second it is refreshed, from 0.1 to 30.
    pub rate: f64,
    /// Who may see it.
    pub audience: Audience,
    /// Its owner, which an audience may ask about.
    pub owner: Option<PlayerId>,
    /// Its party, which an audience may ask about.
    pub party: u64,
    /// Its team, which walls ask about.
    pub team: u16,
}

impl FarState {
    /// An entity of the public scope, without a class, that everyone may see, refreshed once a second.
    pub fn new(net_id: NetId, pose: impl Into<Pose>, radius: f64) -> Self {
        let (class, scope, audience) = (ClassId::NONE, Scope::PUBLIC, Audience::Everyone);
        Self {
            net_id,
            class,
            scope,
            pose: pose.into(),
            radius,
            rate: 1.0,
            audience,
            owner: None,
            party: 0,
            team: 0,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.pose.check()?;
        Error::check_value("the far radius", self.radius, self.radius > 0.0, "more than 0")?;
        Error::check_value("the far rate", self.rate, FAR_RATE.contains(&self.rate), "from 0.1 to 30")
    }

    fn write(&self, out: &mut Writer) {
        let (audience, mask) = match self.audience {
            Audience::Everyone => (0, None),
            Audience::Cleared(mask) => (1, Some(mask)),
            Audience::Party => (2, None),
            Audience::Owner => (3, None),
        };
        let angles = self.pose.rotation.angles();
        let flag = |bit: u8, set: bool| if set { bit } else { 0 };
        let flags = flag(QUATERNION, angles.is_none())
            | flag(OWNED, self.owner.is_some())
            | flag(IN_TEAM, self.team != 0);
        out.u8(STATE | flags | audience << AUDIENCE_SHIFT);
        out.varint(self.net_id.get());
        out.u8(self.class.0);
        out.varint(self.scope.0);
        self.pose.position.iter().for_each(|axis| out.array(axis.to_le_bytes()));
        let quaternion = self.pose.rotation.to_quat();
        let rotation = angles.as_ref().map_or(&quaternion[..], |angles| &angles[..]);
        rotation.iter().for_each(|part| out.array(part.to_le_bytes()));
        out.array(self.radius.min(UNLIMITED_RANGE).to_le_bytes());
        out.array(self.rate.to_le_bytes());
        out.varint(self.party);
        self.owner
            .map(|owner| owner.0)
            .into_iter()
            .chain(mask)
            .chain((self.team != 0).then_some(self.team.into()))
            .for_each(|number| out.varint(number));
    }

    fn read(flags: u8, net_id: NetId, bytes: &mut Reader<'_>) -> Decoded<Self> {
        let single = |bytes: &mut Reader<'_>| bytes.array().map(f32::from_le_bytes);
        let double = |bytes: &mut Reader<'_>| bytes.array().map(f64::from_le_bytes);
        let (class, scope) = (ClassId(bytes.u8()?), Scope(bytes.varint()?));
        let position = [double(bytes)?, double(bytes)?, double(bytes)?];
        let rotation = if flags & QUATERNION == 0 {
            Rotation::from_yaw_pitch(single(bytes)?, single(bytes)?)
        } else {
            Rotation::from_quat([single(bytes)?, single(bytes)?, single(bytes)?, single(bytes)?])
        };
        let (radius, rate, party) = (range_for_host(double(bytes)?), double(bytes)?, bytes.varint()?);
        let owner = bytes.when(flags & OWNED != 0, Reader::varint)?.map(PlayerId);
        let audience = match (flags & !IN_TEAM) >> AUDIENCE_SHIFT {
            0 => Audience::Everyone,
            1 => Audience::Cleared(bytes.varint()?),
            2 => Audience::Party,
            3 => Audience::Owner,
            _ => return Err(DecodeError::Senseless("a far entry with unknown flags")),
        };
        let team = bytes.when(flags & IN_TEAM != 0, Reader::number)?.unwrap_or(0);
        let pose = Pose { position, rotation };
        let state = Self { net_id, class, scope, pose, radius, rate, audience, owner, party, team };
        ensure(state.check().is_ok(), "a far entry with a value out of range").map(|()| state)
    }
}

/// One piece of news from a [`FarPublisher`](crate::FarPublisher).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FarEntry {
    /// The subscriber holds this entity, and this is how it stands.
    State(FarState),
    /// The subscriber no longer holds this entity.
    Gone(NetId),
}

impl FarEntry {
    /// Which entity it is about.
    pub fn net_id(&self) -> NetId {
        match self {
            Self::State(state) => state.net_id,
            Self::Gone(net_id) => *net_id,
        }
    }

    /// The entries of one message from [`FarPublisher::flush`](crate::FarPublisher::flush), in the order
    /// in which to apply them.
    pub fn decode(message: &[u8]) -> Result<Vec<Self>, DecodeError> {
        let mut bytes = Reader::new(message);
        let entries = (0..bytes.varint()?).map(|_| Self::read(&mut bytes)).collect::<Decoded<_>>()?;
        bytes.finish().map(|()| entries)
    }

    pub(crate) fn write(&self, out: &mut Writer) {
        match self {
            Self::State(state) => state.write(out),
            Self::Gone(net_id) => {
                out.u8(0);
                out.varint(net_id.get());
            }
        }
    }

    fn read(bytes: &mut Reader<'_>) -> Decoded<Self> {
        let (flags, net_id) = (bytes.u8()?, bytes.net_id()?);
        if flags & STATE == 0 {
            return ensure(flags == 0, "a far entry with unknown flags").map(|()| Self::Gone(net_id));
        }
        FarState::read(flags, net_id, bytes).map(Self::State)
    }
}
