//! `{{name}}` in a recording's steps.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::types::text::change_texts;

type Variables = BTreeMap<String, String>;

/// Where a step may repeat something that was typed: in its words and its effect, and in the controls that came after the typing.
const ECHOES: &[&str] = &[
    "/action/text",
    "/effect/shows",
    "/effect/controls",
    "/effect/hides",
    "/effect/asks",
    "/effect/alert",
];
const NAMES: &[&str] = &[
    "/target/name",
    "/target/row",
    "/target/section",
    "/target/after",
    "/target/near",
    "/to/name",
    "/to/row",
];
/// A shorter value turns up by chance.
const SHORTEST_ECHO: usize = 3;

pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{")
        .skip(1)
        .filter_map(|part| Some(part.split_once("}}")?.0.trim()))
}

/// A value is put in once, and never searched for names itself.
pub(crate) fn fill_text(text: &str, variables: &Variables) -> String {
    let mut parts = text.split("{{");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| {
        match part
            .split_once("}}")
            .and_then(|(name, rest)| Some((variables.get(name.trim())?, rest)))
        {
            Some((value, rest)) => all + value.as_str() + rest,
            None => all + "{{" + part,
        }
    })
}

pub(super) fn filled(step: &Value, variables: &Variables) -> Result<Value, String> {
    let mut step = step.clone();
    if let Some(name) = input_of(&mut step)
        .and_then(|input| names_in(input.as_str()?).find(|name| !variables.contains_key(*name)))
    {
        return Err(format!("there is no variable {name:?}"));
    }
    change_texts(&mut step, &|text| fill_text(text, variables));
    Ok(step)
}

fn input_of(step: &mut Value) -> Option<&mut Value> {
    let field = match step["action"]["type"].as_str()? {
        "fill" => "text",
        "select" => "option",
        _ => return None,
    };
    step["action"].get_mut(field)
}

/// Puts the name where the step has the value as whole words. Until the page has `moved_on`, a control has those words by chance.
pub(super) fn stand_in(step: &mut Value, name: &str, value: &str, moved_on: bool) {
    let role = step["target"]["role"].clone();
    let row = step["target"]["row"].clone();
    let is_a_result =
        role == "option" || (moved_on && !(role == "button" && step["target"]["name"] == value));
    let least = if step["action"]["what"] == "value" && step["action"]["text"] == value {
        1
    } else {
        SHORTEST_ECHO
    };
    let named = format!("{{{{{name}}}}}");
    input_of(step)
        .filter(|input| *input == value)
        .into_iter()
        .for_each(|input| *input = named.clone().into());
    let replace = |text: &str| {
        let joins = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() || "{}_".contains(c));
        let whole = |at: &usize| {
            !joins(text[..*at].chars().next_back())
                && !joins(text[at + value.len()..].chars().next())
        };
        text.match_indices(value)
            .map(|(at, _)| at)
            .find(whole)
            .map_or(text.into(), |at| {
                [&text[..at], &named, &text[at + value.len()..]].concat()
            })
    };
    // Another field that is given the same words has a variable of its own.
    let typed = input_of(step).is_some();
    for place in ECHOES
        .iter()
        .skip(usize::from(typed))
        .chain(NAMES.iter().filter(|_| is_a_result && least > 1))
        .filter(|_| value.chars().count() >= least)
    {
        step.pointer_mut(place)
            .into_iter()
            .for_each(|texts| change_texts(texts, &replace));
    }
    // Another value names another row, whose other texts are its own.
    if step["target"]["row"] != row {
        step["target"]
            .as_object_mut()
            .and_then(|target| target.shift_remove("row_also"));
    }
}

/// Makes a variable of each text that is filled in or selected, named after its field.
pub(super) fn name_inputs(steps: &mut [Value], variables: &mut Variables) {
    let mut known: Vec<(String, String, bool)> = Vec::new();
    for step in steps {
        let label = step["target"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_lowercase();
        let words: Vec<_> = label
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(4)
            .collect();
        let stem = if words.is_empty() {
            "text".into()
        } else {
            words.join("_")
        };
        let mut own = None;
        if let Some(input) = input_of(step)
            && let Some(value) = input
                .as_str()
                .filter(|text| !text.is_empty() && !text.contains("${"))
                .map(String::from)
            && let Some(name) = (1..)
                .map(|copy| {
                    if copy == 1 {
                        stem.clone()
                    } else {
                        format!("{stem}_{copy}")
                    }
                })
                .find(|name| {
                    name != "start_url" && variables.get(name).is_none_or(|taken| *taken == value)
                })
        {
            *input = format!("{{{{{name}}}}}").into();
            variables.insert(name.clone(), value.clone());
            own = Some((name, value, false));
        }
        let moves_on = ["path", "shows", "controls", "hides"]
            .iter()
            .any(|sign| !step["effect"][sign].is_null());
        for (name, value, moved_on) in &mut known {
            // A list that is filtered as one types shows its rows at once.
            stand_in(
                step,
                name,
                value,
                *moved_on || step["target"]["row"] == **value,
            );
            *moved_on |= moves_on;
        }
        known.extend(own);
        known.sort_by_key(|(_, value, _)| std::cmp::Reverse(value.len()));
    }
}
