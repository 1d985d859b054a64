//! The entities, as the game writes them. A write only notes what it touched; `commit` does the work,
//! once per entity per tick, and leaves columns that viewers read in parallel.

mod arrivals;
mod bulletins;
mod carriers;
mod chain_memo;
mod commit;
mod debuts;
mod density;
mod events;
mod grid;
mod groups;
mod guard;
mod history;
mod motion;
mod nearest;
mod net_ids;
mod properties;
mod sheet;
mod snapshot;
mod source;
mod spawn;
mod state;

use hashbrown::HashMap;

pub(crate) use self::arrivals::Arrivals;
use self::bulletins::Bulletins;
use self::carriers::Berth;
pub(crate) use self::chain_memo::ChainMemo;
use self::commit::Touch;
use self::debuts::Debuts;
pub(crate) use self::density::Census;
pub(crate) use self::events::{Address, Emitted, Events, Proviso};
pub use self::events::{Recipients, RecordedEvent, To};
pub use self::grid::ScannedRegions;
pub(crate) use self::grid::{Grid, Layer, Probe};
use self::groups::Groups;
pub use self::guard::{Guard, Veil};
use self::history::History;
pub(crate) use self::history::Timeline;
use self::motion::Quantised;
pub(crate) use self::motion::{GENERATIONS, Generations, Motion, Survey};
pub use self::nearest::NearestPlayer;
use self::nearest::Players;
use self::net_ids::NetIdSequence;
pub(crate) use self::properties::{far_period, range_for_host};
pub(crate) use self::sheet::Entry;
pub use self::snapshot::Snapshot;
pub use self::source::{Ending, Source, Written};
pub use self::spawn::Spawn;
pub(crate) use self::state::{State, Stored};
use crate::audience::Ties;
use crate::config::Class;
use crate::ids::Row;
use crate::simd::prefetch;
use crate::typed::Claims;
use crate::{Audience, ClassId, Config, Entity, Error, NetId, PlayerId, Pose, Result, Scope};

/// The entities of a [`Server`](crate::Server), in all scopes.
///
/// Reads give what was last written. Viewers see the end state of all writes at the next tick.
#[derive(Debug)]
pub struct World {
    pub(crate) config: Config,
    pub(crate) classes: Vec<Class>,
    pub(crate) tick: u64,

    // One entry per row.
    pub(crate) bodies: Vec<Body>,
    pub(crate) traits: Vec<Traits>,
    pub(crate) net_ids: Vec<NetId>,
    generations: Vec<u32>,
    /// Where each entity stood at the last commit.
    pub(crate) anchors: Vec<[f64; 3]>,
    pub(crate) motion: Motion,
    pub(crate) berths: Vec<Berth>,
    states: Vec<Option<Box<State>>>,

    pub(crate) grid: Grid,
    pub(crate) arrivals: Arrivals,
    pub(crate) debuts: Debuts,
    pub(crate) owned: Groups<PlayerId>,
    pub(crate) parties: Groups<u64>,
    pub(crate) guilds: Groups<u64>,
    pub(crate) opponents: Groups<Row>,
    pub(crate) passengers: Groups<Row>,
    /// Until a game first uses carriers, nobody looks for them.
    pub(crate) has_had_passengers: bool,
    /// The carrier last boarded in this tick, and its frame, so that a chain is built without a climb for
    /// each link.
    last_frame: Option<(Row, Pose)>,
    /// The entities that show as markers.
    pub(crate) far_grid: Grid,
    /// Whether any of those has news in this tick.
    pub(crate) has_far_news: bool,
    pub(crate) events: Events,
    /// Those of the tick before, for enters that were postponed.
    pub(crate) former_events: Events,
    bulletins: Bulletins,
    pub(crate) history: History,
    /// What each player was given in this tick. Sorted by the commit.
    pub(crate) changed_owners: Vec<(PlayerId, Row)>,
    players: Players,

    by_net_id: HashMap<NetId, Row>,
    fresh_net_ids: NetIdSequence,
    touched: Vec<Row>,
    /// Root carriers whose families need refreshing.
    shaken: Vec<Row>,
    /// Rows whose state has news in this tick.
    restated: Vec<Row>,
    /// Where typed values are encoded.
    encoding: Vec<u8>,
    pub(crate) claims: Claims,
    /// Rows despawned in this tick. Viewers still name them, so they are reused only after it.
    retired: Vec<Row>,
    free: Vec<Row>,
}

/// What is touched whenever an entity moves.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pose: Pose,
    pub(crate) quantised: Quantised,
    touch: Touch,
    pub(crate) class: ClassId,
    pub(crate) alive: bool,
    /// It rides nothing, has never carried anything and shows no marker, so a move concerns only the grid.
    ordinary: bool,
    /// Its newest entry in the history.
    last_past: u64,
}

/// What seldom changes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traits {
    pub(crate) scope: Scope,
    pub(crate) class: ClassId,
    /// The applied range.
    pub(crate) range: f64,
    pub(crate) audience: Audience,
    pub(crate) ties: Ties,
    pub(crate) guild: u64,
    pub(crate) carrier: Option<Row>,
    pub(crate) base_range: f64,
    pub(crate) far_radius: f64,
    /// Ticks between refreshes of its markers.
    pub(crate) far_period: u16,
    /// It is kept out of the grid, and so out of every view.
    pub(crate) marker_only: bool,
    pub(crate) teleported_at: u64,
    pub(crate) boarded_at: u64,
    /// When it or a carrier of it last spawned, teleported or boarded.
    pub(crate) displaced_at: u64,
}

impl World {
    /// `config` is valid.
    pub(crate) fn new(config: Config) -> Self {
        let mut world = Self {
            classes: Class::table(&config),
            motion: Motion::new(config.tick_rate),
            history: History::new((config.rewind_history * f64::from(config.tick_rate)).ceil() as u64),
            fresh_net_ids: NetIdSequence::new(config.net_id_seed),
            config,
            tick: 0,
            bodies: Vec::new(),
            traits: Vec::new(),
            net_ids: Vec::new(),
            generations: Vec::new(),
            anchors: Vec::new(),
            berths: Vec::new(),
            states: Vec::new(),
            grid: Grid::default(),
            arrivals: Arrivals::default(),
            debuts: Debuts::default(),
            owned: Groups::default(),
            parties: Groups::default(),
            guilds: Groups::default(),
            opponents: Groups::default(),
            passengers: Groups::default(),
            has_had_passengers: false,
            last_frame: None,
            far_grid: Grid::default(),
            has_far_news: false,
            events: Events::default(),
            former_events: Events::default(),
            bulletins: Bulletins::default(),
            changed_owners: Vec::new(),
            players: Players::default(),
            by_net_id: HashMap::new(),
            touched: Vec::new(),
            shaken: Vec::new(),
            restated: Vec::new(),
            encoding: Vec::new(),
            claims: Claims::default(),
            retired: Vec::new(),
            free: Vec::new(),
        };
        assert_eq!(world.push_row(), Row::VACANT);
        world
    }

    /// The number of the last tick. The first is taken from its time, and each later one adds 1.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// How many entities there are.
    pub fn len(&self) -> usize {
        self.by_net_id.len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.by_net_id.is_empty()
    }

    /// Every entity.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.living_rows().map(|row| self.handle(row))
    }

    /// Whether the entity exists.
    pub fn contains(&self, entity: Entity) -> bool {
        self.row(entity).is_ok()
    }

    /// The entity with this net id.
    pub fn find(&self, net_id: NetId) -> Option<Entity> {
        self.by_net_id.get(&net_id).map(|&row| self.handle(row))
    }

    /// The class that the config declares under this name.
    pub fn class(&self, name: &str) -> Result<ClassId> {
        let index = self.classes.iter().position(|class| class.name == name);
        index.map(|index| ClassId(index as u8)).ok_or_else(|| Error::UnknownClassName(name.to_owned()))
    }

    /// A class's name, which is empty for [`ClassId::NONE`].
    pub fn class_name(&self, class: ClassId) -> Result<&str> {
        Ok(&self.settings_of(class)?.name)
    }

    /// How many entities of this class one viewer holds, or `None` for any number.
    pub fn budget(&self, class: ClassId) -> Result<Option<usize>> {
        Ok(self.settings_of(class)?.budget)
    }

    /// The entity's pose, exactly as it was written. A passenger's is local to its carrier.
    pub fn pose(&self, entity: Entity) -> Result<Pose> {
        Ok(self.bodies[self.row(entity)?.index()].pose)
    }

    /// Moves the entity. Clients glide to the new pose.
    #[inline]
    pub fn set_pose(&mut self, entity: Entity, pose: impl Into<Pose>) -> Result<()> {
        self.place(entity, pose.into(), Touch::MOVED)
    }

    /// Moves the entity. Clients snap to the new pose.
    pub fn teleport(&mut self, entity: Entity, pose: impl Into<Pose>) -> Result<()> {
        self.place(entity, pose.into(), Touch::TELEPORTED)
    }

    #[inline]
    fn place(&mut self, entity: Entity, pose: Pose, touch: Touch) -> Result<()> {
        let row = self.row(entity)?;
        pose.check()?;
        self.bodies[row.index()].pose = pose;
        self.outdate_frames(row);
        self.touch(row, touch);
        Ok(())
    }

    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Result<Row> {
        match self.bodies.get(entity.row().index()) {
            Some(body) if body.alive && self.handle(entity.row()) == entity => Ok(entity.row()),
            _ => Err(Error::StaleEntity(entity)),
        }
    }

    /// Like [`row`](Self::row), but also of an entity that was despawned in this tick.
    fn last_row(&self, entity: Entity) -> Option<Row> {
        let (row, body) = (entity.row(), self.bodies.get(entity.row().index())?);
        (self.handle(row) == entity && (body.alive || body.touch.has(Touch::CHANGED))).then_some(row)
    }

    #[inline]
    pub(crate) fn handle(&self, row: Row) -> Entity {
        Entity { index: row.0, generation: self.generations[row.index()] }
    }

    #[inline]
    pub(crate) fn class_at(&self, row: Row) -> &Class {
        &self.classes[self.bodies[row.index()].class.index()]
    }

    /// Starts fetching what the entity's enter will read.
    #[inline]
    pub(crate) fn prefetch_enter(&self, row: Row) {
        prefetch(&self.bodies[row.index()].quantised.pose);
        prefetch(&self.states[row.index()]);
        prefetch(&self.generations[row.index()]);
    }

    /// Starts fetching what decides whether the entity may enter.
    #[inline]
    pub(crate) fn prefetch_candidate(&self, row: Row) {
        prefetch(&self.traits[row.index()]);
        prefetch(&self.anchors[row.index()]);
        prefetch(&self.net_ids[row.index()]);
        prefetch(&self.bodies[row.index()].alive);
        self.prefetch_enter(row);
    }

    /// Starts fetching what the entity's long pose will read.
    #[inline]
    pub(crate) fn prefetch_long_pose(&self, row: Row) {
        prefetch(&self.bodies[row.index()].quantised.pose);
        prefetch(&self.bodies[row.index()].class);
        prefetch(&self.traits[row.index()].teleported_at);
    }

    #[inline]
    pub(crate) fn state_at(&self, row: Row) -> Option<&State> {
        self.states[row.index()].as_deref()
    }

    /// Whether the entity shows as a marker. A passenger doesn't: its carrier stands for it.
    pub(crate) fn is_far(&self, row: Row) -> bool {
        let traits = &self.traits[row.index()];
        traits.far_radius > 0.0 && traits.carrier.is_none() && self.bodies[row.index()].alive
    }

    fn living_rows(&self) -> impl Iterator<Item = Row> {
        (0..).map(Row).zip(&self.bodies).filter(|(_, body)| body.alive).map(|(row, _)| row)
    }

    fn settings_of(&self, class: ClassId) -> Result<&Class> {
        self.classes.get(class.index()).ok_or(Error::UnknownClass(class))
    }
}
