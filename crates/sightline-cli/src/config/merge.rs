//! Applies assignments to settings, and names the key of any that makes no sense.

use sightline::{Config, Error};
use toml::{Table, Value};

use super::as_table;
use super::assignment::Assignment;
use super::comments::CLASS_KEYS;
use crate::excerpt::{quoted, shortened};

/// How alike two keys must be, from 0 to 1, for one to be offered in place of the other.
const SIMILAR: f64 = 0.6;

pub(super) fn apply(base: &Config, assignments: &[Assignment]) -> Result<Config, String> {
    let defaults = as_table(&Config::default());
    let mut merged = as_table(base);
    for assignment in assignments {
        check_key(&assignment.path, &defaults).map_err(|cause| assignment.locate(&cause))?;
        let value = typed_value(assignment).map_err(|cause| assignment.locate(&cause))?;
        insert(&mut merged, &assignment.path, value);
    }
    let config: Config = merged.try_into().map_err(|error| error.to_string())?;
    config.validate().map_err(|error| {
        let sets = |assignment: &&Assignment| matches!(&error, Error::Setting { key, .. } if key.starts_with(&assignment.key()));
        let cause = error.to_string();
        assignments.iter().rfind(sets).map_or_else(|| cause.clone(), |assignment| assignment.locate(&cause))
    })?;
    Ok(config)
}

fn check_key(path: &[String], defaults: &Table) -> Result<(), String> {
    let key = path.join(".");
    let known: Vec<String> = match path {
        [classes, _] if classes == "classes" => return Ok(()),
        [classes, class, ..] if classes == "classes" => {
            CLASS_KEYS.iter().map(|(name, _)| format!("classes.{class}.{name}")).collect()
        }
        [section] if defaults.contains_key(section) => return Ok(()),
        _ => defaults.keys().cloned().chain(dotted_keys(defaults)).collect(),
    };
    if known.contains(&key) {
        return Ok(());
    }
    Err(match nearest(&key, &known) {
        Some(meant) => format!("unknown key {}; did you mean {}?", quoted(&key), quoted(meant)),
        None => format!("unknown key {}; `sightline config` lists them all", quoted(&key)),
    })
}

fn dotted_keys(table: &Table) -> Vec<String> {
    let keys_of = |(name, value): (&String, &Value)| match value {
        Value::Table(section) => dotted_keys(section).iter().map(|key| format!("{name}.{key}")).collect(),
        _ => vec![name.clone()],
    };
    table.iter().flat_map(keys_of).collect()
}

/// The first of the known keys that are most like `key`, of those whose last part is much like its own.
fn nearest<'a>(key: &str, known: &'a [String]) -> Option<&'a str> {
    // The engine's documents call a radius the range.
    let key = shortened(key).to_lowercase().replace(".range", ".radius");
    let likeness = |a: &str, b: &str| strsim::normalized_damerau_levenshtein(a, b);
    let last = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let score = |known: &str| {
        let name = likeness(&last(&key), &last(known));
        let whole = if key.contains('.') { likeness(&key, known) } else { 0.0 };
        (name >= SIMILAR || known.starts_with(&key)).then_some(name + whole)
    };
    let scored = known.iter().rev().filter_map(|known| Some((score(known)?, known.as_str())));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}

/// The assignment's value, if it has the type of its key. `30.0` will do for a whole number.
fn typed_value(Assignment { path, value, .. }: &Assignment) -> Result<Value, String> {
    let attempt = |value: Value| {
        let mut alone = Table::new();
        insert(&mut alone, path, value.clone());
        alone.try_into::<Config>().map(|_| value)
    };
    let whole = value.as_float().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
    attempt(value.clone())
        .or_else(|error| whole.map_or(Err(error), |whole| attempt((whole as i64).into())))
        .map_err(|error| {
            let is_quoted =
                value.as_str().and_then(|text| text.parse().ok()).is_some_and(|bare| attempt(bare).is_ok());
            let hint = if is_quoted { ", without quotation marks" } else { "" };
            let (key, value) = (quoted(&path.join(".")), shortened(&value.to_string()));
            format!("{key} is {value}, but {}{hint}", requirement(error.message()))
        })
}

/// Puts serde's complaint about a type into a user's words.
fn requirement(complaint: &str) -> String {
    let Some((_, expected)) = complaint.rsplit_once("expected ").filter(|_| !complaint.contains(" field "))
    else {
        return format!("has a fault: {}", shortened(complaint));
    };
    let expected = match expected {
        "f64" => "a number",
        "u8" => "a whole number from 0 to 255",
        "u32" => "a whole number from 0 to 4294967295",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        "string only" => "a word",
        table if table.starts_with("struct ") || table == "a map" => "a table of keys",
        other => other,
    };
    format!("must be {expected}")
}

fn insert(table: &mut Table, path: &[String], value: Value) {
    let [name, rest @ ..] = path else { return };
    if rest.is_empty() && !value.is_table() {
        table.insert(name.clone(), value);
    } else if let Value::Table(inner) = table.entry(name).or_insert(Table::new().into()) {
        insert(inner, rest, value);
    }
}
