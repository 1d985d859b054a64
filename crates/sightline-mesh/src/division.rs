//! How a zone is divided among workers: a tree of straight cuts, whose leaves are its *parts*.

use serde::{Deserialize, Serialize};

use crate::id::NodeId;

/// The lowest and the highest x and z.
pub(crate) type Bounds = [[f64; 2]; 2];

/// What a cut is across. It indexes a pair of x and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    /// The line runs along z.
    X,
    /// The line runs along x.
    Z,
}

/// It is a stored format, which `docs/mesh.md` describes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Division {
    /// One worker's.
    Part(NodeId),
    /// What is below a line, and what is on or above it.
    #[allow(missing_docs, reason = "the variant says it")]
    Cut { axis: Axis, at: i64, low: Box<Division>, high: Box<Division> },
}

impl Division {
    /// Two parts of one worker make one.
    pub(crate) fn cut(axis: Axis, at: i64, low: Self, high: Self) -> Self {
        match (low, high) {
            (Self::Part(one), Self::Part(other)) if one == other => Self::Part(one),
            (low, high) => Self::Cut { axis, at, low: low.into(), high: high.into() },
        }
    }

    /// The number of the part that a point is in, counted from low to high, and its owner.
    pub(crate) fn part_at(&self, point: [f64; 2]) -> (usize, NodeId) {
        match self {
            Self::Part(owner) => (0, *owner),
            Self::Cut { axis, at, low, .. } if point[*axis as usize] < *at as f64 => low.part_at(point),
            Self::Cut { low, high, .. } => {
                let (number, owner) = high.part_at(point);
                (low.len() + number, owner)
            }
        }
    }

    pub(crate) fn owner_at(&self, point: [f64; 2]) -> NodeId {
        match self {
            Self::Part(owner) => *owner,
            Self::Cut { axis, at, low, .. } if point[*axis as usize] < *at as f64 => low.owner_at(point),
            Self::Cut { high, .. } => high.owner_at(point),
        }
    }

    /// How many parts it has.
    pub(crate) fn len(&self) -> usize {
        if let Self::Cut { low, high, .. } = self { low.len() + high.len() } else { 1 }
    }

    /// The owner of each part.
    pub(crate) fn owners(&self) -> Vec<NodeId> {
        self.parts([[0.0; 2]; 2]).into_iter().map(|(owner, _)| owner).collect()
    }

    /// Each part of a zone with these bounds.
    pub(crate) fn parts(&self, bounds: Bounds) -> Vec<(NodeId, Bounds)> {
        match self {
            Self::Part(owner) => vec![(*owner, bounds)],
            Self::Cut { axis, at, low, high } => {
                let (mut below, mut above) = (bounds, bounds);
                (below[1][*axis as usize], above[0][*axis as usize]) = (*at as f64, *at as f64);
                [low.parts(below), high.parts(above)].concat()
            }
        }
    }

    /// Puts what `change` makes of each part's number and owner in that part's place. Where that is nothing, what is
    /// across the part's last cut takes its room.
    pub(crate) fn replace(&self, mut change: impl FnMut(usize, NodeId) -> Option<Self>) -> Option<Self> {
        self.replace_from(0, &mut change)
    }

    fn replace_from(
        &self,
        first: usize,
        change: &mut dyn FnMut(usize, NodeId) -> Option<Self>,
    ) -> Option<Self> {
        match self {
            Self::Part(owner) => change(first, *owner),
            Self::Cut { axis, at, low, high } => {
                match (low.replace_from(first, change), high.replace_from(first + low.len(), change)) {
                    (Some(low), Some(high)) => Some(Self::cut(*axis, *at, low, high)),
                    (low, high) => low.or(high),
                }
            }
        }
    }

    /// The owners of what is across a part's last cut.
    pub(crate) fn across(&self, part: usize) -> Vec<NodeId> {
        let Self::Cut { low, high, .. } = self else { return Vec::new() };
        let (near, far, part) =
            if part < low.len() { (low, high, part) } else { (high, low, part - low.len()) };
        if near.len() == 1 { far.owners() } else { near.across(part) }
    }
}
