//! Short poses: only as many low bits as it takes to tell a pose from the client's own guess at it.

use super::{Decoded, WirePose, ensure, nearest};
use crate::pose::RotationForm;

/// The longest interval whose poses are guessed along a line. Over a longer one, real movers turn too much.
pub(crate) const MAX_STRIDE: usize = 4;
/// A line goes through two of the entity's last four turns, so any two of those may have been lost. Allowing for only one
/// would save 3 bits, but on a link that loses 2% the client would stall once a minute.
pub(crate) const TURNS: usize = 4;

// Each field's choices, the likeliest first. One is written as that many 1 bits as come before it, and a 0.
const STRIDES: [u8; MAX_STRIDE + 1] = [1, 2, 0, 4, 3];
/// Of x and of z, for a stride of 0 and for any other.
const LEVEL_WIDTHS: [[u8; 8]; 2] = [[9, 8, 10, 6, 11, 3, 12, 14], [4, 5, 6, 7, 8, 3, 10, 14]];
const HEIGHT_WIDTHS: [u8; 6] = [0, 4, 6, 8, 11, 14];
const TURN_WIDTHS: [(RotationForm, u8); 10] = {
    use RotationForm::{Full, None, Yaw, YawPitch};
    [
        (None, 0),
        (Yaw, 3),
        (Yaw, 5),
        (Yaw, 7),
        (YawPitch, 3),
        (YawPitch, 5),
        (YawPitch, 8),
        (Full, 5),
        (Full, 9),
        (Full, WHOLE),
    ]
};
/// A full rotation of this width is sent as it is.
const WHOLE: u8 = 16;

/// The angles of a rotation's code, or a quaternion's parts: where each begins, and how many bits it has.
const fn parts(form: RotationForm, width: u8) -> &'static [(u32, u32)] {
    match form {
        RotationForm::None => &[],
        RotationForm::Yaw => &[(0, 7)],
        RotationForm::YawPitch => &[(0, 7), (7, 8)],
        RotationForm::Full if width < WHOLE => &[(2, 12), (14, 12), (26, 12)],
        RotationForm::Full => &[(0, 2), (2, 12), (14, 12), (26, 12)],
    }
}

/// The most that any part differs between two rotations. A quaternion that leaves out another part is far from all.
#[inline]
pub(crate) fn turn_between(form: RotationForm, from: u64, to: u64) -> u16 {
    let along =
        |&(at, bits): &(u32, u32)| nearest(0, (to >> at).wrapping_sub(from >> at), bits).unsigned_abs();
    match form {
        RotationForm::Yaw => along(&parts(RotationForm::Yaw, 0)[0]) as u16,
        RotationForm::Full if (from ^ to) & 3 != 0 => u16::MAX,
        _ => parts(form, 0).iter().map(along).max().unwrap_or(0) as u16,
    }
}

/// How far a line goes on from the newer of two poses until the next turn. `ages` are theirs, in turns.
#[inline(always)]
pub(crate) fn ahead(from_older_to_newer: i16, [newer, older]: [usize; 2]) -> i16 {
    from_older_to_newer.wrapping_mul(newer as i16) / (older - newer) as i16
}

/// How one choice of width is written.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
struct Field {
    /// The choice, in `tag_len` bits.
    tag: u16,
    /// Of one value.
    mask: u16,
    tag_len: u8,
    width: u8,
    /// With its values. 0 if no choice is wide enough.
    len: u8,
}

impl Field {
    const NONE: Self = Self { tag: 0, mask: 0, tag_len: 0, width: 0, len: 0 };

    const fn new(choice: usize, width: u8, values: u8) -> Self {
        let (tag, mask, tag_len) = ((1 << choice) - 1, ((1u32 << width) - 1) as u16, choice as u8 + 1);
        Self { tag, mask, tag_len, width, len: tag_len + values * width }
    }

    #[inline(always)]
    fn with(&self, values: u64) -> u64 {
        u64::from(self.tag) | values << self.tag_len
    }

    #[inline(always)]
    fn low(&self, value: u64) -> u64 {
        value & u64::from(self.mask)
    }
}

/// By the bits that its values need, the shortest way to write a field.
type Fields = [Field; 17];

const fn shortest(widths: &[u8], values: u8) -> Fields {
    let (mut table, mut choice) = ([Field::NONE; _], 0);
    while choice < widths.len() {
        let (field, mut needed) = (Field::new(choice, widths[choice], values), 0);
        while needed <= field.width as usize {
            if table[needed].len == 0 || field.len < table[needed].len {
                table[needed] = field;
            }
            needed += 1;
        }
        choice += 1;
    }
    table
}

static LEVELS: [Fields; 2] = [shortest(&LEVEL_WIDTHS[0], 2), shortest(&LEVEL_WIDTHS[1], 2)];
static HEIGHTS: Fields = shortest(&HEIGHT_WIDTHS, 1);
/// By form. A form's widest choice has all of its bits.
static ROTATIONS: [Fields; 4] = {
    let (mut table, mut choice) = ([[Field::new(0, 0, 1); _]; _], 1);
    while choice < TURN_WIDTHS.len() {
        let ((former, narrower), (form, width)) = (TURN_WIDTHS[choice - 1], TURN_WIDTHS[choice]);
        let mut needed = if former as u8 == form as u8 { narrower as usize + 1 } else { 1 };
        while needed < table[0].len() {
            table[form as usize][needed] = Field::new(choice, width, 1);
            needed += 1;
        }
        choice += 1;
    }
    table
};

/// Writes the short poses of one stride.
pub(crate) struct Encoder {
    stride: Field,
    levels: &'static Fields,
}

impl Encoder {
    #[inline(always)]
    pub(crate) fn new(stride: usize) -> Self {
        const FIELDS: [Field; STRIDES.len()] = {
            let (mut fields, mut choice) = ([Field::NONE; _], 0);
            while choice < STRIDES.len() {
                (fields[STRIDES[choice] as usize], choice) = (Field::new(choice, 0, 0), choice + 1);
            }
            fields
        };
        Self { stride: FIELDS[stride], levels: &LEVELS[usize::from(stride != 0)] }
    }

    /// The bits of a position and of a rotation, each with their length, or `None` if no width is enough. `errors` are of x,
    /// y, z and the rotation's parts: each is as wide as the zigzag of the furthest that a client's guess can be off.
    #[inline(always)]
    pub(crate) fn encode(
        &self,
        errors: [u16; 4],
        [x, y, z]: [i16; 3],
        form: RotationForm,
        rotation: u64,
    ) -> Option<[(u64, u32); 2]> {
        let needed = |error: u16| (u16::BITS - error.leading_zeros()) as usize;
        let (level, height) = (&self.levels[needed(errors[0] | errors[2])], &HEIGHTS[needed(errors[1])]);
        let across = level.with(level.low(x as u64) | level.low(z as u64) << level.width);
        let position = self.stride.with(across | height.with(height.low(y as u64)) << level.len);

        let turn = &ROTATIONS[form as usize][needed(errors[3])];
        // Whether a yaw has changed can't be predicted, and this doesn't branch on that.
        let (mut values, mut len) = (turn.low(rotation), turn.width.into());
        if form != RotationForm::Yaw {
            (values, len) = low_parts(form, rotation, turn.width);
        }
        let position = (position, u32::from(self.stride.len + level.len + height.len));
        (level.len != 0 && height.len != 0)
            .then_some([position, (turn.with(values), u32::from(turn.tag_len) + len)])
    }
}

/// The low bits of each part of a rotation, and how many they are.
#[inline(never)]
fn low_parts(form: RotationForm, rotation: u64, width: u8) -> (u64, u32) {
    parts(form, width).iter().fold((0, 0), |(values, len), &(at, bits)| {
        let width = bits.min(width.into());
        (values | (rotation >> at & ((1 << width) - 1)) << len, len + width)
    })
}

/// A short pose as it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ShortPose {
    /// How many ticks apart the turns are that it is guessed from. With 0, the guess is the pose before it.
    pub(crate) stride: u8,
    widths: [u8; 3],
    low: [u16; 3],
    turn_width: (RotationForm, u8),
    turn: u64,
}

impl ShortPose {
    /// Reads from the bit `at`, which it moves on. Past the end of `bytes` it reads zeros.
    #[inline]
    pub(super) fn read(bytes: &[u8], at: &mut usize) -> Decoded<Self> {
        let mut window = Window::at(bytes, *at);
        let stride = window.choice(&STRIDES)?;
        let level = window.choice(&LEVEL_WIDTHS[usize::from(stride != 0)])?;
        let (x, z) = (window.take(level.into()), window.take(level.into()));
        let height = window.choice(&HEIGHT_WIDTHS)?;
        let y = window.take(height.into());

        window = Window::at(bytes, window.at);
        let turn_width @ (form, width) = window.choice(&TURN_WIDTHS)?;
        let turn = window.take(parts(form, width).iter().map(|&(_, bits)| bits.min(width.into())).sum());
        *at = window.at;
        Ok(Self {
            stride,
            widths: [level, height, level],
            low: [x, y, z].map(|it| it as u16),
            turn_width,
            turn,
        })
    }

    /// The pose nearest to `guess` that has these low bits.
    #[inline]
    pub(crate) fn resolve(&self, guess: &WirePose) -> WirePose {
        let steps = [0, 1, 2].map(|axis| match self.widths[axis] {
            0 => guess.steps[axis],
            width => nearest(guess.steps[axis], self.low[axis].into(), width.into()),
        });
        let ((form, width), mut low, mut rotation) = (self.turn_width, self.turn, guess.rotation);
        for &(at, bits) in parts(form, width) {
            let (width, mask) = (bits.min(width.into()), ((1 << bits) - 1) << at);
            rotation = rotation & !mask | (nearest((rotation >> at) as i64, low, width) as u64) << at & mask;
            low >>= width;
        }
        WirePose { steps, rotation }
    }
}

/// At least 64 bits of a string.
struct Window {
    bits: u64,
    at: usize,
}

impl Window {
    #[inline(always)]
    fn at(bytes: &[u8], at: usize) -> Self {
        let rest = bytes.get(at / 8..).unwrap_or_default();
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        Self { bits: (u128::from_le_bytes(bytes) >> (at % 8)) as u64, at }
    }

    #[inline(always)]
    fn take(&mut self, width: u32) -> u64 {
        let value = self.bits & ((1 << width) - 1);
        (self.bits, self.at) = (self.bits >> width, self.at + width as usize);
        value
    }

    #[inline(always)]
    fn choice<T: Copy>(&mut self, choices: &[T]) -> Decoded<T> {
        let choice = self.bits.trailing_ones();
        ensure((choice as usize) < choices.len(), "a short pose of an unknown width")?;
        self.take(choice + 1);
        Ok(choices[choice as usize])
    }
}
