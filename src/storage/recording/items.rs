//! Making a variable of each thing that the task names and a step acts on, such as `23` in "close
//! issue 23", and putting all variables wherever else their values stand.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::variables::{SPELLINGS, Variables, free_name, spelled};
use crate::types::task_values::{address_words, find_words, marked_in, noun_of, replace_words};
use crate::types::text::change_texts;

/// What says which item a step is about.
const ITEM_TEXTS: [&str; 8] = [
    "/target/name",
    "/target/row",
    "/target/row_also",
    "/to/name",
    "/to/row",
    "/to/row_also",
    "/at/text",
    "/to_at/text",
];
const ADDRESSES: [&str; 4] = ["/target/href", "/to/href", "/action/url", "/effect/path"];
/// What may repeat it.
const ECHOES: [&str; 15] = [
    "/target/steady",
    "/to/steady",
    "/to/label",
    "/to/after",
    "/target/label",
    "/target/section",
    "/target/after",
    "/target/near",
    "/to/section",
    "/to/near",
    "/effect/shows",
    "/effect/controls",
    "/effect/hides",
    "/effect/asks",
    "/effect/alert",
];
/// A control of these roles does the same for every item, whatever the task calls it.
const COMMAND_ROLES: [&str; 5] = ["button", "textbox", "searchbox", "combobox", "spinbutton"];

fn texts_at<'a>(step: &'a Value, place: &str) -> Vec<&'a str> {
    match step.pointer(place) {
        Some(Value::Array(texts)) => texts.iter().filter_map(Value::as_str).collect(),
        other => other.and_then(Value::as_str).into_iter().collect(),
    }
}

/// A small figure in a text is as often a count, so it names an item only after a `#` or alone.
fn names_item(text: &str, value: &str) -> bool {
    let is_small_figure = value.len() < 3 && value.parse::<u8>().is_ok();
    match find_words(text, value) {
        Some(place) if is_small_figure => text == value || text[..place.start].ends_with('#'),
        found => found.is_some(),
    }
}

/// The placeholder that gives this part of an address again.
fn placeholder_for(part: &str, name: &str, value: &str) -> String {
    let part = percent_decode_str(part).decode_utf8_lossy();
    let mut spellings = SPELLINGS.into_iter().filter(|_| part != value);
    match spellings.find(|spelling| spelled(value, spelling) == part) {
        Some(spelling) => format!("{{{{{name}|{spelling}}}}}"),
        None => format!("{{{{{name}}}}}"),
    }
}

/// The address with the variable in each part of its path or query that spells the value.
fn in_address(address: &str, name: &str, value: &str) -> String {
    let (origin, rest) = match lazy_regex::regex_find!(r"^\w+://[^/]*", address) {
        Some(origin) => address.split_at(origin.len()),
        None => ("", address),
    };
    let replaced = lazy_regex::regex_replace_all!(
        r"([/=])([^/?&=#]+)",
        rest,
        |whole: &str, mark: &str, part: &str| {
            match address_words(part) == address_words(value) {
                true => format!("{mark}{}", placeholder_for(part, name, value)),
                false => whole.to_owned(),
            }
        }
    );
    format!("{origin}{replaced}")
}

fn acts_on(step: &Value, value: &str) -> bool {
    let mut texts = ITEM_TEXTS.iter().flat_map(|place| texts_at(step, place));
    let mut addresses = ADDRESSES[..3]
        .iter()
        .flat_map(|place| texts_at(step, place));
    let code = step["action"]["code"].as_str().unwrap_or_default();
    texts.any(|text| names_item(text, value))
        || addresses.any(|address| in_address(address, "", value) != address)
        || literals_of(value)
            .iter()
            .any(|literal| code.contains(literal))
}

fn literals_of(value: &str) -> [String; 2] {
    [format!("'{value}'"), format!("\"{value}\"")]
}

/// The names of a step's items that stand in the task without quotes, as `bug` in "label it bug".
fn plainly_named<'a>(step: &'a Value, task: &str) -> Vec<&'a str> {
    let is_command = |part: &str| COMMAND_ROLES.iter().any(|role| step[part]["role"] == *role);
    let places = ITEM_TEXTS
        .iter()
        .filter(|place| match place.strip_suffix("/name") {
            Some(part) => !is_command(&part[1..]),
            None => !place.ends_with("row_also"),
        });
    let mut texts: Vec<_> = places.flat_map(|place| texts_at(step, place)).collect();
    // A person's entry in a list often has their name twice, once as their picture's.
    texts.extend(
        texts
            .clone()
            .into_iter()
            .filter_map(|text| text.split_once(' ').filter(|(one, other)| one == other))
            .map(|(one, _)| one),
    );
    // The task's first word is its verb.
    texts.retain(|text| {
        text.contains(char::is_alphabetic)
            && find_words(task, text).is_some_and(|place| place.start > 0)
    });
    texts
}

pub(super) fn name_items(task: &str, steps: &mut [Value], variables: &mut Variables) {
    let work = || steps.iter().filter(|step| step["sign_in"] != true);
    let marked = marked_in(task).into_iter();
    let mut values: Vec<String> = marked
        .filter(|value| work().any(|step| acts_on(step, value)))
        .map(String::from)
        .collect();
    let is_part_of_marked = |text: &str| {
        marked_in(task)
            .iter()
            .any(|value| find_words(value, text).is_some())
    };
    let plain = work().flat_map(|step| plainly_named(step, task));
    values.extend(
        plain
            .filter(|text| !is_part_of_marked(text))
            .map(String::from),
    );
    values.retain(|value| !value.contains("{{") && !value.contains("${"));

    for value in &values {
        let known = variables.iter().find(|(_, known)| *known == value);
        let name = match known {
            Some((name, _)) => name.clone(),
            None => free_name(
                &noun_of(task, value).unwrap_or("item".into()),
                value,
                variables,
            ),
        };
        for step in steps.iter_mut().filter(|step| step["sign_in"] != true) {
            put_in(step, &name, value);
        }
        variables.insert(name, value.clone());
    }
}

/// For steps that were done with these values, and are added to a recording.
pub(super) fn put_all_in(steps: &mut [Value], variables: &Variables) {
    for (name, value) in variables.iter().filter(|(_, value)| *value != "{{") {
        for step in steps.iter_mut() {
            put_in(step, name, value);
            for field in ["old", "new", "path"] {
                if step["action"][field] == *value.as_str() {
                    step["action"][field] = format!("{{{{{name}}}}}").into();
                }
            }
        }
    }
}

fn put_in(step: &mut Value, name: &str, value: &str) {
    let placeholder = format!("{{{{{name}}}}}");
    let in_text = |text: &str| match names_item(text, value) {
        true => replace_words(text, value, &placeholder),
        false => text.into(),
    };
    let is_a_command = |part: &str| {
        COMMAND_ROLES.iter().any(|role| step[part]["role"] == *role) && step[part]["name"] == value
    };
    let own_name = is_a_command("target").then_some("/target/name");
    let looks_for_it = matches!(
        step["action"]["type"].as_str(),
        Some("find" | "wait" | "expect")
    );
    let places = ITEM_TEXTS
        .into_iter()
        .chain(ECHOES)
        .chain(looks_for_it.then_some("/action/text"));
    for place in places.filter(|place| Some(*place) != own_name) {
        if let Some(texts) = step.pointer_mut(place) {
            change_texts(texts, &in_text);
        }
    }
    for place in ADDRESSES {
        if let Some(address) = step.pointer_mut(place) {
            change_texts(address, &|address| in_address(address, name, value));
        }
    }
    if let Some(code) = step.pointer_mut("/action/code") {
        for (literal, named) in literals_of(value).iter().zip(literals_of(&placeholder)) {
            change_texts(code, &|code| code.replace(literal, &named));
        }
    }
}

/// The text of a goal's check, with each variable in the place of its value.
pub(super) fn with_variables(text: &str, is_address: bool, variables: &Variables) -> String {
    let mut longest_first: Vec<_> = variables
        .iter()
        .filter(|(_, value)| *value != "{{")
        .collect();
    longest_first.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
    longest_first
        .into_iter()
        .fold(text.into(), |text: String, (name, value)| {
            let placeholder = format!("{{{{{name}}}}}");
            match is_address {
                true => in_address(&text, name, value),
                false => replace_words(&text, value, &placeholder),
            }
        })
}
