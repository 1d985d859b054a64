//! The network's warnings, which wait here until the caller takes them.

use std::collections::VecDeque;
use std::fmt::{Debug, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber, span};

use crate::boundary::Result;

const MAX_COUNT: usize = 64;
/// With its NUL, one fits in 1,024 bytes.
const MAX_SIZE: usize = 1023;

fn waiting() -> MutexGuard<'static, VecDeque<String>> {
    static WAITING: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts to keep them, unless the program has a subscriber of its own.
pub(crate) fn keep() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| _ = tracing::subscriber::set_global_default(Keeper));
}

/// Gives `deliver` the oldest, or no text, and forgets it if that succeeds.
pub(crate) fn take(deliver: impl FnOnce(&str) -> Result) -> Result {
    let mut waiting = waiting();
    deliver(waiting.front().map_or("", String::as_str))?;
    waiting.pop_front();
    Ok(())
}

struct Keeper;

impl Subscriber for Keeper {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::WARN && metadata.target().starts_with("sightline")
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        text.truncate(text.floor_char_boundary(MAX_SIZE));
        let mut waiting = waiting();
        if waiting.len() == MAX_COUNT {
            waiting.pop_front();
        }
        waiting.push_back(text);
    }

    // No span is enabled, so there is nothing to keep of one.
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_warnings_wait_and_each_is_cut() {
        keep();
        (0..100).for_each(|number| tracing::warn!(number, "late"));
        tracing::info!("fine");
        tracing::warn!("{}", "é".repeat(1000));
        let kept = waiting();
        assert_eq!((kept.len(), &*kept[0], kept[63].len()), (64, "late number=37", 1022));
    }
}
