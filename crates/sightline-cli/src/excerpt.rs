//! Quotes users' text in messages.

const LONGEST: usize = 80;

/// `text` cut to a readable length, with nothing left in it that a terminal would act on.
pub(crate) fn shortened(text: &str) -> String {
    let mut short = String::new();
    let mut characters = text.chars();
    for character in characters.by_ref().take(LONGEST) {
        if character.is_control() && character != '\t' {
            short.extend(character.escape_default());
        } else {
            short.push(character);
        }
    }
    if characters.next().is_some() {
        short.push('…');
    }
    short
}

/// [`shortened`], in quotation marks.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text))
}
