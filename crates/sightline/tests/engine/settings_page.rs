//! `docs/settings.md` against the settings that exist.

use std::collections::BTreeMap;

use sightline::{ClassConfig, Config};
use toml::{Table, Value};

const PAGE: &str = include_str!("../../../../docs/settings.md");
const CLASS_PREFIX: &str = "classes.NAME.";

/// The first two cells of each table row that starts with a key.
fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGE.lines().filter(|line| line.starts_with("| `")).map(|line| {
        let mut cells = line.split('|').skip(1).map(|cell| cell.trim_matches([' ', '`']));
        (cells.next().unwrap(), cells.next().unwrap())
    })
}

fn flatten(prefix: &str, table: Table, keys: &mut BTreeMap<String, Value>) {
    for (key, value) in table {
        match value {
            Value::Table(section) => flatten(&format!("{prefix}{key}."), section, keys),
            value => drop(keys.insert(format!("{prefix}{key}"), value)),
        }
    }
}

#[test]
fn the_page_lists_every_key_with_its_default_and_no_other() {
    let mut defaults = BTreeMap::new();
    flatten("", Table::try_from(Config::default()).unwrap(), &mut defaults);

    let listed = rows().filter(|(key, _)| !key.starts_with(CLASS_PREFIX));
    let listed: BTreeMap<_, _> =
        listed.map(|(key, default)| (key.into(), default.parse().unwrap())).collect();
    assert_eq!(listed, defaults);
}

#[test]
fn the_page_lists_every_key_of_a_class() {
    // A class serialises only the keys that are set, but its refusal of an unknown one names them all.
    let refusal = toml::from_str::<ClassConfig>("unknown = 0").unwrap_err();
    let (_, expected) = refusal.message().split_once("expected one of ").unwrap();
    let keys: Vec<_> = expected.split(", ").map(|key| key.trim_matches('`')).collect();

    let listed: Vec<_> = rows().filter_map(|(key, _)| key.strip_prefix(CLASS_PREFIX)).collect();
    assert_eq!(listed, keys);
}

#[test]
fn the_sample_file_on_the_page_is_a_valid_config() {
    let (_, rest) = PAGE.split_once("```toml").unwrap();
    let config: Config = toml::from_str(rest.split_once("```").unwrap().0).unwrap();
    assert_eq!(config.validate(), Ok(()));
    assert!(!config.classes.is_empty());
}
