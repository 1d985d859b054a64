//! What a column can mean, and the `--columns` flag that assigns the meanings.

use std::str::FromStr;

use clap::ValueEnum;

use crate::excerpt::quoted;

/// The meaning of a column.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Role {
    #[value(name = "t", alias = "time")]
    Time,
    Frame,
    Id,
    X,
    Y,
    Z,
    Yaw,
    Class,
    Team,
}

pub(super) const GEOGRAPHIC: &str =
    "latitude and longitude are not supported; project them to metres (UTM, for example)";

impl Role {
    pub(super) const AXES: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// The name in `--columns`.
    pub(super) fn name(self) -> String {
        self.to_possible_value().expect("no role is hidden").get_name().to_owned()
    }

    fn named(name: &str) -> Result<Self, String> {
        if is_geographic(&name.trim().to_lowercase()) {
            return Err(GEOGRAPHIC.to_owned());
        }
        <Self as ValueEnum>::from_str(name.trim(), true)
            .map_err(|_| format!("{} is none of t, frame, id, x, y, z, yaw, class, team and _", quoted(name)))
    }
}

/// Whether a word in lower case stands for latitude or longitude.
pub(super) fn is_geographic(word: &str) -> bool {
    matches!(word, "lat" | "lon" | "lng" | "long") || word.contains("latitude") || word.contains("longitude")
}

/// The value of `--columns`.
#[derive(Clone)]
pub(super) enum Columns {
    ByPosition(ColumnMap),
    ByHeader(Vec<(Role, String)>),
}

impl FromStr for Columns {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut columns = ColumnMap::default();
        let mut headers = Vec::new();
        for (column, item) in list.split(',').map(str::trim).enumerate() {
            match item.split_once('=') {
                Some((_, "")) => return Err(format!("{} lacks a header after the =", quoted(item))),
                Some((role, header)) => {
                    let role = Role::named(role)?;
                    columns.assign(role, column)?;
                    headers.push((role, header.trim().to_owned()));
                }
                None if list.contains('=') => {
                    return Err("name the columns all by position or all by header".to_owned());
                }
                None if item == "_" => {}
                None => columns.assign(Role::named(item)?, column)?,
            }
        }
        if columns.of(Role::Time).is_some() && columns.of(Role::Frame).is_some() {
            return Err("name either t or frame, not both".to_owned());
        }
        if !headers.is_empty() {
            return Ok(Self::ByHeader(headers));
        }
        match columns.missing() {
            Some(role) => Err(format!("no column is named {}", role.name())),
            None => Ok(Self::ByPosition(columns)),
        }
    }
}

/// The column, counted from 0, that each role is read from.
#[derive(Clone, Copy, Default)]
pub(super) struct ColumnMap([Option<usize>; 9]);

impl ColumnMap {
    pub(super) fn of(&self, role: Role) -> Option<usize> {
        self.0[role as usize]
    }

    pub(super) fn assign(&mut self, role: Role, column: usize) -> Result<(), String> {
        if self.0.contains(&Some(column)) {
            return Err(format!("column {} is given two meanings", column + 1));
        }
        match self.0[role as usize].replace(column) {
            Some(_) => Err(format!("{} is named twice", role.name())),
            None => Ok(()),
        }
    }

    pub(super) fn time(&self) -> Option<usize> {
        self.of(Role::Time).or(self.of(Role::Frame))
    }

    /// The columns that hold coordinates, in the order x, y, z.
    pub(super) fn axes(&self) -> impl Iterator<Item = usize> {
        Role::AXES.map(|axis| self.of(axis)).into_iter().flatten()
    }

    pub(super) fn assigned(&self) -> impl Iterator<Item = (Role, usize)> {
        Role::value_variants().iter().filter_map(|role| Some((*role, self.of(*role)?)))
    }

    /// The first role that a trace needs and no column has.
    pub(super) fn missing(&self) -> Option<Role> {
        if self.time().is_none() {
            Some(Role::Time)
        } else if self.of(Role::Id).is_none() {
            Some(Role::Id)
        } else if self.axes().count() < 2 {
            Role::AXES.into_iter().find(|axis| self.of(*axis).is_none())
        } else {
            None
        }
    }
}
