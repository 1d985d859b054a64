//! The first reliable message, which tells a client all that it needs to read the rest.

use super::{Decoded, PRECISION, PROTOCOL_VERSION, PoseFormat, Reader, Writer, crowd, ensure};
use crate::error::DecodeError;
use crate::pose::RotationForm;
use crate::time::Tick;

pub(crate) const MAX_TICK_RATE: u32 = 1000;
pub(crate) const MAX_CLASS_NAME: usize = 64;

/// Any other reliable message starts with a count of ticks, which is never 0.
const MARK: u8 = 0;

/// A class, as clients know it.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassInfo {
    pub(crate) name: String,
    pub(crate) format: PoseFormat,
}

impl ClassInfo {
    /// The name in the server's config, or the empty string for entities without a class.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The step to which positions are rounded, in metres.
    pub fn precision(&self) -> f64 {
        self.format.precision
    }

    /// How much of a rotation is replicated.
    pub fn rotation(&self) -> RotationForm {
        self.format.form
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Welcome {
    pub(crate) tick_rate: u32,
    pub(crate) classes: Vec<ClassInfo>,
    /// `None` if there is no crowd.
    pub(crate) crowd_precision: Option<f64>,
}

impl Welcome {
    pub(crate) fn begins(message: &[u8]) -> bool {
        message.first() == Some(&MARK)
    }

    /// `tick` is the one from which the next message counts.
    pub(crate) fn write(&self, out: &mut Writer, tick: Tick) {
        out.u8(MARK);
        out.varint(PROTOCOL_VERSION.into());
        out.varint(self.tick_rate.into());
        out.varint(tick.0);
        out.varint(self.classes.len() as u64);
        for class in &self.classes {
            out.blob(class.name.as_bytes());
            out.array(class.format.precision.to_le_bytes());
            out.u8(class.format.form.code());
        }
        self.crowd_precision.into_iter().for_each(|precision| out.array(precision.to_le_bytes()));
    }

    pub(crate) fn read(message: &[u8]) -> Decoded<(Self, Tick)> {
        let mut reader = Reader::new(message);
        ensure(reader.u8()? == MARK, "not a welcome")?;
        let server = reader.number()?;
        if server != PROTOCOL_VERSION {
            return Err(DecodeError::WrongVersion { server, client: PROTOCOL_VERSION });
        }
        let tick_rate = reader.number()?;
        ensure((1..=MAX_TICK_RATE).contains(&tick_rate), "an impossible tick rate")?;
        let tick = reader.varint()?;
        ensure(tick <= super::message::MAX_TICK, "an impossible tick")?;
        let count = reader.varint()?;
        ensure((1..=256).contains(&count), "an impossible number of classes")?;
        let classes = (0..count).map(|_| read_class(&mut reader)).collect::<Decoded<_>>()?;
        let crowd_precision = reader.when(reader.remaining() > 0, Reader::array)?.map(f64::from_le_bytes);
        ensure(crowd_precision.is_none_or(|it| crowd::PRECISION.contains(&it)), "an impossible precision")?;
        reader.finish()?;
        Ok((Self { tick_rate, classes, crowd_precision }, Tick(tick)))
    }
}

fn read_class(reader: &mut Reader<'_>) -> Decoded<ClassInfo> {
    let name = str::from_utf8(reader.blob()?).ok().filter(|name| name.len() <= MAX_CLASS_NAME);
    let name = name.ok_or(DecodeError::Senseless("a class name that is too long or not UTF-8"))?;
    let precision = f64::from_le_bytes(reader.array()?);
    ensure(PRECISION.contains(&precision), "an impossible precision")?;
    let form = reader.u8()?;
    ensure(form < 4, "an unknown rotation form")?;
    Ok(ClassInfo { name: name.to_owned(), format: PoseFormat::new(precision, RotationForm::from_code(form)) })
}
