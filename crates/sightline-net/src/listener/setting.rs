//! A viewer's setting that the game chooses and its link may lower.

/// As in the engine, 0 is unlimited.
#[derive(Debug, Default)]
pub(super) struct Setting {
    wanted: u32,
    /// What the viewer was left with. If it has another value, the game has set that.
    left: u32,
}

impl Setting {
    /// The lower of the game's value and `ceiling`, unless the viewer has that already.
    pub(super) fn cap(&mut self, current: u32, ceiling: Option<u32>) -> Option<u32> {
        if current != self.left {
            self.wanted = current;
        }
        self.left = match (ceiling, self.wanted) {
            (None, wanted) => wanted,
            (Some(ceiling), 0) => ceiling,
            (Some(ceiling), wanted) => ceiling.min(wanted),
        };
        (self.left != current).then_some(self.left)
    }
}
