//! What a page asks to see.

use std::str::FromStr;

use sightline::{NetId, PlayerId, Scope, ViewerId, WORLD_EXTENT};

use crate::http::Request;

const DEFAULT_REACH: f64 = 160.0;

#[derive(Debug)]
pub(super) struct Query {
    pub(super) viewer: Option<ViewerId>,
    pub(super) player: Option<PlayerId>,
    /// Only viewers whose label has this text are listed.
    pub(super) name: String,
    pub(super) entity: Option<NetId>,
    /// What the map shows while there is no viewer.
    pub(super) scope: Scope,
    /// The map's x and z, or `None` to follow the viewer.
    pub(super) centre: Option<[f64; 2]>,
    /// From the centre to the map's edge, in metres.
    pub(super) reach: f64,
    /// The page has the figures up to this tick.
    pub(super) since: u64,
}

impl Query {
    pub(super) fn parse(request: &Request) -> Result<Self, String> {
        let whole = |name| parameter::<u64>(request, name, "a whole number", |_| true);
        let metres =
            |name| parameter(request, name, "a position in the world", |at: &f64| at.abs() <= WORLD_EXTENT);
        let is_reach = |reach: &f64| (1.0..=WORLD_EXTENT).contains(reach);
        Ok(Self {
            viewer: whole("viewer")?.map(ViewerId::from_bits),
            player: whole("player")?.map(PlayerId),
            name: request.query("name").unwrap_or_default().into(),
            entity: whole("entity")?.and_then(NetId::new),
            scope: whole("scope")?.map_or(Scope::PUBLIC, Scope),
            centre: metres("x")?.zip(metres("z")?).map(Into::into),
            reach: parameter(request, "reach", "from 1 m to 10,000 km", is_reach)?.unwrap_or(DEFAULT_REACH),
            since: whole("since")?.unwrap_or(0),
        })
    }
}

fn parameter<T: FromStr>(
    request: &Request,
    name: &str,
    expected: &str,
    is_sensible: impl Fn(&T) -> bool,
) -> Result<Option<T>, String> {
    let parse = |text: &str| text.parse().ok().filter(&is_sensible);
    request
        .query(name)
        .map(|text| parse(text).ok_or_else(|| format!("\"{name}\" must be {expected}\n")))
        .transpose()
}
