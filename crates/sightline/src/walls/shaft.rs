//! Whether walls block the *shaft*: all lines from where an eye could be to where a body could be.

use super::bundle::{Bundle, Line};
use super::face::least;
use super::reach::Slack;
use super::scene::{Among, STOP};
use super::{FaceId, Reach, Room, Scene};

/// In metres. A face that leaves this much slack is not worth trying to better.
const AMPLE: f32 = 0.5;
/// A bundle of lines is widened, so that its verdict lasts for a few ticks: sideways by this share of its length, between
/// these many metres, and vertically by this many.
const WIDENING: f32 = 0.03;
const SIDEWAYS: [f32; 2] = [0.6, 2.5];
const VERTICAL: f32 = 0.2;

/// What has decided a shaft, and is tried first the next time.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Witness {
    Clear(Line),
    /// It blocks every line.
    Face(FaceId),
    /// Some of those that block the bundle between them.
    Faces([Option<FaceId>; 4]),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Verdict {
    pub(crate) witness: Witness,
    /// A blocked shaft stays so while the eye's reach and the body's stay within these.
    pub(crate) rooms: [Room; 2],
    /// Whether that also takes the barriers to stay as they are.
    pub(crate) needs_barriers: bool,
}

impl Verdict {
    #[inline]
    pub(crate) fn is_blocked(&self) -> bool {
        !matches!(self.witness, Witness::Clear(_))
    }
}

pub(crate) struct Shaft<'a> {
    pub(crate) scene: &'a Scene<'a>,
    /// The eye and the body.
    pub(crate) ends: [Reach; 2],
}

impl Shaft<'_> {
    /// Most shafts are decided as they were `last` time, and the blocked ones then need no ray.
    pub(crate) fn verdict(&self, last: Option<Witness>) -> Verdict {
        self.scene.met_barrier.set(false);
        let (witness, slack) = self.decide(last);
        let rooms = [self.ends[0].grown(slack[0]).room(), self.ends[1].grown(slack[1]).room()];
        Verdict { witness, rooms, needs_barriers: self.scene.met_barrier.get() }
    }

    fn decide(&self, last: Option<Witness>) -> (Witness, [Slack; 2]) {
        let Self { scene, ends: ends @ [eye, body] } = self;
        if let Some(Witness::Face(face)) = last
            && let Some(slack) = scene.face(face).parts(ends)
        {
            return (Witness::Face(face), slack);
        }
        let sideways = (eye.centre.distance(body.centre) * WIDENING).clamp(SIDEWAYS[0], SIDEWAYS[1]);
        let slack = Slack { sideways, vertical: VERTICAL };
        let (wide, mut bundle) = ([eye.grown(slack), body.grown(slack)], None);
        match last {
            Some(Witness::Clear(line)) if line.is_clear(scene, &wide) => {
                return (Witness::Clear(line), [slack; 2]);
            }
            Some(Witness::Faces(faces)) => {
                let bundle = bundle.insert(Bundle::new(scene, &wide));
                faces.into_iter().flatten().for_each(|face| bundle.block(face));
                if bundle.is_blocked() {
                    return (Witness::Faces(bundle.faces), [slack; 2]);
                }
            }
            _ => {}
        }
        let crossed = match self.search() {
            Ok((face, slack)) => return (Witness::Face(face), slack),
            Err(crossed) => crossed,
        };
        let bundle = bundle.get_or_insert_with(|| Bundle::new(scene, &wide));
        crossed.into_iter().flatten().for_each(|face| bundle.block(face));
        (bundle.clear_line().map_or(Witness::Faces(bundle.faces), Witness::Clear), [slack; 2])
    }

    /// Looks between the centres for a face that blocks the whole shaft. Failing that, gives some that block a part.
    fn search(&self) -> Result<(FaceId, [Slack; 2]), [Option<FaceId>; 4]> {
        let (mut crossed, mut best) = ([None; 4], None::<(FaceId, [Slack; 2])>);
        self.scene.cast(self.ends[0].centre, self.ends[1].centre, Among::Large, |id, face, _| {
            crossed = [Some(id), crossed[0], crossed[1], crossed[2]];
            let Some(slack) = face.parts(&self.ends) else { return 1.0 };
            best = best.filter(|(_, best)| least(best) >= least(&slack)).or(Some((id, slack)));
            if least(&slack) >= AMPLE { STOP } else { 1.0 }
        });
        best.ok_or(crossed)
    }
}
