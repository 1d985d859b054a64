//! Finds the meaning and the unit of each column in a header.

use super::columns::{ColumnMap, GEOGRAPHIC, Role, is_geographic};
use super::unit::{Quantity, Unit};
use crate::excerpt::quoted;

/// Things that traces follow. Each is a usual name for the id column, alone or before `id`.
const SUBJECTS: &str = "entity agent object obj player person ped pedestrian vehicle car track trajectory \
                        traj particle unit actor user character ship animal individual";

/// One column's name.
#[derive(Clone)]
pub(super) struct Heading {
    pub(super) text: String,
    pub(super) unit: Option<Unit>,
    /// Whether it has something in brackets that is not a known unit.
    pub(super) has_unknown_unit: bool,
    /// The name's words in lower case, without the unit.
    words: Vec<String>,
}

impl Heading {
    pub(super) fn new(text: &str) -> Self {
        let (name, bracketed) = text.split_at(text.find(['(', '[']).unwrap_or(text.len()));
        let name = name.to_lowercase();
        let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut words: Vec<String> = words.map(str::to_owned).collect();
        let mut unit = Unit::named(bracketed);
        let has_unknown_unit = unit.is_none() && !bracketed.is_empty();
        if let [_, .., last] = &words[..]
            && let Some(suffix) = Unit::named(last)
        {
            unit = Some(suffix);
            words.pop();
        }
        Self { text: text.to_owned(), unit, has_unknown_unit, words }
    }

    pub(super) fn is_geographic(&self) -> bool {
        self.words.iter().any(|word| is_geographic(word))
    }

    pub(super) fn counts_frames(&self) -> bool {
        matches!(self.unit, Some(Unit(Quantity::Frames, _))) || matches!(self.rank(Role::Frame), Some(0 | 1))
    }

    /// How well the name suits `role`, if at all. The lowest rank wins, so `id` beats `player`.
    fn rank(&self, role: Role) -> Option<u8> {
        let (name, own) = (self.words.concat(), role.name());
        let among = |names: &str, name: &str| names.split(' ').any(|usual| usual == name);
        let affixed = |affixes: &str| {
            let affix = name.strip_prefix(&own).or(name.strip_suffix(&own));
            affix.is_some_and(|affix| among(affixes, affix))
        };
        let is = |names| among(names, &name);
        Some(match role {
            _ if name == own => 0,
            Role::Time if is("time timestamp ts datetime basedatetime seconds second sec secs") => 1,
            Role::Time if is("elapsed elapsedtime simtime gametime epoch unixtime utc timeutc") => 2,
            Role::Time if is("date") => 3,
            Role::Frame if affixed("s id no nr num number idx index") => 1,
            Role::Frame if is("tick step timestep") => 2,
            Role::Id if affixed(SUBJECTS) || is("uid uuid guid pid mmsi netid") => 1,
            Role::Id if is(SUBJECTS) => 2,
            Role::Id if is("steamid steamid64 xuid puuid accountid") => 3,
            Role::Id if is("name") || name.strip_suffix("name").is_some_and(|of| among(SUBJECTS, of)) => 4,
            Role::X | Role::Y | Role::Z if affixed("p pos position loc location coord coordinate world") => 1,
            Role::Team if affixed("id no nr num number name") => 1,
            Role::X if is("easting") => 1,
            Role::Z if is("northing") => 1,
            _ => return None,
        })
    }
}

/// Gives columns the roles in `named`. Whatever else a trace needs goes by its usual name, and so do yaw,
/// class and team when nothing is named. An error has the number of columns that were recognised, and the cause.
pub(super) fn map_columns(
    headings: &[Heading],
    named: &[(Role, String)],
    has_fps: bool,
) -> Result<ColumnMap, (usize, String)> {
    let (mut columns, mut faults) = (ColumnMap::default(), Vec::new());
    for (role, name) in named {
        let lower = name.to_lowercase();
        let rank = |it: &Heading| (it.text.to_lowercase() == lower).then(|| u8::from(it.text != *name));
        faults.extend(assign_best(&mut columns, *role, headings, rank).err());
        if columns.of(*role).is_none() {
            faults.push(format!("the header has no column {}, which --columns names", quoted(name)));
        }
    }
    let names_position = columns.axes().count() >= 2;
    let times = if has_fps { [Role::Frame, Role::Time] } else { [Role::Time, Role::Frame] };
    for role in
        times.into_iter().chain([Role::Id, Role::X, Role::Y, Role::Z, Role::Yaw, Role::Class, Role::Team])
    {
        let wanted = match role {
            Role::Time | Role::Frame => columns.time().is_none(),
            Role::Id => true,
            Role::X | Role::Y | Role::Z => !names_position,
            Role::Yaw | Role::Class | Role::Team => named.is_empty(),
        };
        if wanted && columns.of(role).is_none() {
            faults.extend(assign_best(&mut columns, role, headings, |heading| heading.rank(role)).err());
        }
    }
    if columns.axes().count() < 2 && headings.iter().any(Heading::is_geographic) {
        faults.push(format!("{GEOGRAPHIC}, or name columns of metres with --columns"));
    }
    let advice = "name the columns, as in --columns t=TIME,id=WHO,x=EAST,y=NORTH";
    faults.extend(
        columns.missing().map(|role| format!("no column has a usual name for {}; {advice}", role.name())),
    );
    faults.into_iter().next().map_or(Ok(columns), |cause| Err((columns.assigned().count(), cause)))
}

/// Gives `role` to the column of the lowest rank, if any has a rank.
fn assign_best(
    columns: &mut ColumnMap,
    role: Role,
    headings: &[Heading],
    rank: impl Fn(&Heading) -> Option<u8>,
) -> Result<(), String> {
    let mut ranked: Vec<(u8, usize)> =
        headings.iter().zip(0..).filter_map(|(it, at)| Some((rank(it)?, at))).collect();
    ranked.sort_unstable();
    ranked.first().map_or(Ok(()), |(_, column)| columns.assign(role, *column))?;
    match ranked[..] {
        [first, second, ..] if first.0 == second.0 => {
            let [first, second] = [first, second].map(|(_, column)| quoted(&headings[column].text));
            Err(format!("both {first} and {second} could be {}; choose with --columns", role.name()))
        }
        _ => Ok(()),
    }
}
