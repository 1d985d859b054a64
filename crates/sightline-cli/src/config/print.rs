//! Writes settings as commented TOML or as JSON.

use sightline::Config;
use toml::{Table, Value};

use super::as_table;
use super::comments::{CLASS_KEYS, about};

/// Every key with its value and its meaning, in a form that `--config` loads unchanged.
pub(crate) fn commented_toml(config: &Config) -> String {
    let table = as_table(config);
    let mut text = "# Sightline's settings. Distances are in metres and times in seconds.\n\n".to_owned();
    for (name, value) in table.iter().filter(|(_, value)| !value.is_table()) {
        text += &format!("{}{name} = {value}\n", comment(about(name)));
    }
    for (name, section) in table.iter().filter_map(|(name, value)| Some((name, value.as_table()?))) {
        text += &format!("\n{}", comment(about(name)));
        if name == "classes" {
            text += &classes(section);
            continue;
        }
        text += &format!("[{name}]\n");
        for (key, value) in section {
            text += &format!("{}{key} = {value}\n", comment(about(&format!("{name}.{key}"))));
        }
    }
    text
}

fn classes(classes: &Table) -> String {
    let mut text = "# [classes.NAME]\n".to_owned();
    for (key, meaning) in CLASS_KEYS {
        text += &format!("#   {key:<14}{meaning}\n");
    }
    for (name, class) in classes {
        // The library knows how to quote a name that needs it.
        let alone = Table::from_iter([(name.clone(), Table::new().into())]);
        text += &format!("\n{}", Table::from_iter([("classes".to_owned(), alone.into())]));
        for (key, value) in class.as_table().into_iter().flatten() {
            let meaning = CLASS_KEYS.iter().find(|(known, _)| known == key).map(|(_, meaning)| *meaning);
            text += &format!("{}{key} = {value}\n", comment(meaning));
        }
    }
    text
}

fn comment(meaning: Option<&str>) -> String {
    meaning.map(|meaning| format!("# {meaning}\n")).unwrap_or_default()
}

/// The settings as one JSON object, in which an unlimited distance is `"inf"`.
pub(super) fn json(config: &Config) -> String {
    fn convert(value: Value) -> serde_json::Value {
        match value {
            Value::Table(table) => table.into_iter().map(|(key, value)| (key, convert(value))).collect(),
            Value::Float(number) if number.is_infinite() => "inf".into(),
            other => serde_json::json!(other),
        }
    }
    convert(as_table(config).into()).to_string()
}
