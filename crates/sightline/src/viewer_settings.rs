//! A viewer's settings as a value.

use serde::{Deserialize, Serialize};

use crate::config::{BYTES_PER_SECOND, Config, DATAGRAM_SIZE};
use crate::error::{Error, Result};
use crate::focus::{Focus, MAX_FOCI};
use crate::ids::Scope;

/// Those of a viewer's settings that name no entity, and so mean the same in any process. Each setter refuses
/// what [`ViewerMut`](crate::ViewerMut)'s does. What has not been set is as the [`Config`] says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ViewerSettings {
    /// The mask that [`Audience::Cleared`](crate::Audience::Cleared) is tested against.
    pub clearance: u64,
    /// The scope that a spectator looks into.
    pub scope: Option<Scope>,
    /// Whether walls cover nothing from it.
    pub sees_through_walls: bool,
    foci: Option<Vec<Focus>>,
    ability_range: f64,
    byte_budget: Option<u32>,
    max_datagram_size: Option<u32>,
}

impl ViewerSettings {
    /// Where it looks from.
    #[inline]
    pub fn foci(&self) -> &[Focus] {
        self.foci.as_deref().unwrap_or(&[Focus::PAWN])
    }

    /// Up to [`MAX_FOCI`].
    pub fn set_foci(&mut self, foci: &[Focus]) -> Result<()> {
        Error::check_limit("foci of one viewer", foci.len(), MAX_FOCI)?;
        foci.iter().try_for_each(Focus::check)?;
        foci.clone_into(self.foci.get_or_insert_default());
        Ok(())
    }

    /// The range of its longest ability.
    pub fn ability_range(&self) -> f64 {
        self.ability_range
    }

    /// 0 or more.
    pub fn set_ability_range(&mut self, metres: f64) -> Result<()> {
        Error::check_value("the ability range", metres, metres >= 0.0, "0 or more")?;
        self.ability_range = metres;
        Ok(())
    }

    /// The game's limit on its bytes in any one second.
    pub fn byte_budget(&self, config: &Config) -> u32 {
        self.byte_budget.unwrap_or(config.streaming.bytes_per_second)
    }

    /// At least 100, or 0 for unlimited.
    pub fn set_byte_budget(&mut self, per_second: u32) -> Result<()> {
        self.byte_budget = Some(check_byte_budget(per_second)?);
        Ok(())
    }

    pub(crate) fn copy_byte_budget(&mut self, other: &Self) {
        self.byte_budget = other.byte_budget;
    }

    /// The size of its largest datagram.
    pub fn max_datagram_size(&self, config: &Config) -> u32 {
        self.max_datagram_size.unwrap_or(config.streaming.max_datagram_size)
    }

    /// From 512 to 65,000.
    pub fn set_max_datagram_size(&mut self, bytes: u32) -> Result<()> {
        self.max_datagram_size = Some(check_datagram_size(bytes)?);
        Ok(())
    }
}

pub(crate) fn check_byte_budget(per_second: u32) -> Result<u32> {
    let is_workable = per_second == 0 || BYTES_PER_SECOND.contains(&per_second);
    Error::check_value("the byte budget", per_second.into(), is_workable, "0 (unlimited) or at least 100")
        .map(|()| per_second)
}

pub(crate) fn check_datagram_size(bytes: u32) -> Result<u32> {
    let is_workable = DATAGRAM_SIZE.contains(&bytes);
    Error::check_value("the datagram size", bytes.into(), is_workable, "from 512 to 65000").map(|()| bytes)
}
