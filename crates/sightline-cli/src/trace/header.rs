//! Finds the meaning and the unit of each column in a header.

use super::columns::{GEOGRAPHIC, Places, Role, is_geographic};
use super::unit::Unit;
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
    pub(super) has_strange_unit: bool,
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
        let has_strange_unit = unit.is_none() && !bracketed.is_empty();
        if let [_, .., last] = &words[..]
            && let Some(suffix) = Unit::named(last)
        {
            unit = Some(suffix);
            words.pop();
        }
        Self { text: text.to_owned(), unit, has_strange_unit, words }
    }

    pub(super) fn is_geographic(&self) -> bool {
        self.words.iter().any(|word| is_geographic(word))
    }

    /// How well the name suits `role`, if at all. The lowest rank wins, so `id` beats `player`.
    pub(super) fn rank(&self, role: Role) -> Option<u8> {
        let name = self.words.concat();
        let among = |names: &str, name: &str| names.split(' ').any(|usual| usual == name);
        let affixed = |affixes: &str| {
            let affix = name.strip_prefix(role.name()).or(name.strip_suffix(role.name()));
            affix.is_some_and(|affix| among(affixes, affix))
        };
        match role {
            _ if name == role.name() => Some(0),
            Role::Time if among("time timestamp ts datetime basedatetime seconds second sec secs", &name) => {
                Some(1)
            }
            Role::Time if among("elapsed elapsedtime simtime gametime epoch unixtime utc timeutc", &name) => {
                Some(2)
            }
            Role::Time if name == "date" => Some(3),
            Role::Frame if affixed("s id no nr num number idx index") => Some(1),
            Role::Frame if among("tick step timestep", &name) => Some(2),
            Role::Id if affixed(SUBJECTS) || among("uid uuid guid pid mmsi netid", &name) => Some(1),
            Role::Id if among(SUBJECTS, &name) => Some(2),
            Role::Id if name == "name" || name.strip_suffix("name").is_some_and(|of| among(SUBJECTS, of)) => {
                Some(3)
            }
            Role::X | Role::Y | Role::Z if affixed("p pos position loc location coord coordinate world") => {
                Some(1)
            }
            Role::X if name == "easting" => Some(1),
            Role::Z if name == "northing" => Some(1),
            _ => None,
        }
    }
}

/// Why a line won't do as the header.
pub(super) struct Mismatch {
    /// The number of columns that were recognised, by which the likeliest header is picked for the message.
    pub(super) recognised: usize,
    pub(super) cause: String,
}

/// Gives columns the roles in `named`. Whatever else a trace needs goes by its usual name, and so do yaw
/// and class when nothing is named.
pub(super) fn places(
    headings: &[Heading],
    named: &[(Role, String)],
    has_fps: bool,
) -> Result<Places, Mismatch> {
    let mut search = Search { headings, places: Places::default(), faults: Vec::new() };
    for (role, name) in named {
        search.by_name(*role, name);
    }
    let is_named = |roles: &[Role]| named.iter().filter(|(role, _)| roles.contains(role)).count();
    if is_named(&[Role::Time, Role::Frame]) == 0 {
        let [first, second] = if has_fps { [Role::Frame, Role::Time] } else { [Role::Time, Role::Frame] };
        if !search.by_usual_name(first) {
            search.by_usual_name(second);
        }
    }
    for role in [Role::Id, Role::X, Role::Y, Role::Z, Role::Yaw, Role::Class] {
        let wanted = match role {
            Role::Yaw | Role::Class => named.is_empty(),
            Role::Id => true,
            _ => is_named(&Role::AXES) < 2,
        };
        if wanted && is_named(&[role]) == 0 {
            search.by_usual_name(role);
        }
    }
    search.finish()
}

struct Search<'a> {
    headings: &'a [Heading],
    places: Places,
    faults: Vec<String>,
}

impl Search<'_> {
    fn by_name(&mut self, role: Role, name: &str) {
        let lower = name.to_lowercase();
        let rank = |heading: &Heading| {
            (heading.text.to_lowercase() == lower).then(|| u8::from(heading.text != name))
        };
        if !self.assign_best(role, rank) {
            self.faults.push(format!("the header has no column {}, which --columns names", quoted(name)));
        }
    }

    fn by_usual_name(&mut self, role: Role) -> bool {
        self.assign_best(role, |heading| heading.rank(role))
    }

    /// Gives `role` to the column of the lowest rank, and returns whether any has a rank.
    fn assign_best(&mut self, role: Role, rank: impl Fn(&Heading) -> Option<u8>) -> bool {
        let ranks: Vec<Option<u8>> = self.headings.iter().map(rank).collect();
        let Some(lowest) = ranks.iter().flatten().min().copied() else { return false };
        let best: Vec<usize> = (0..ranks.len()).filter(|column| ranks[*column] == Some(lowest)).collect();
        if let [first, second, ..] = best[..] {
            let [first, second] = [first, second].map(|column| quoted(&self.headings[column].text));
            let role = role.name();
            self.faults.push(format!("both {first} and {second} could be {role}; choose with --columns"));
        }
        self.faults.extend(self.places.assign(role, best[0]).err());
        true
    }

    fn finish(mut self) -> Result<Places, Mismatch> {
        if self.places.axes().count() < 2 && self.headings.iter().any(Heading::is_geographic) {
            self.faults.push(format!("{GEOGRAPHIC}, or name columns of metres with --columns"));
        }
        if let Some(role) = self.places.missing() {
            self.faults.push(format!(
                "no column has a usual name for {}; name the columns, as in --columns t=TIME,id=WHO,x=EAST,y=NORTH",
                role.name()
            ));
        }
        match self.faults.into_iter().next() {
            Some(cause) => Err(Mismatch { recognised: self.places.assigned(), cause }),
            None => Ok(self.places),
        }
    }
}
