//! `{{name}}` in a recording's steps: naming what was typed, and filling other values in.
//!
//! A value is put in once, and never searched for names itself. So a `{{` that is meant as text is
//! written as a variable with that value.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

use crate::types::text::change_texts;

pub(super) type Variables = BTreeMap<String, String>;

/// Where a step may repeat something that was typed: in its effect, and in the controls that came
/// after the typing.
const EFFECT_TEXTS: &[&str] = &[
    "/effect/shows",
    "/effect/controls",
    "/effect/hides",
    "/effect/asks",
    "/effect/alert",
];
const TARGET_TEXTS: &[&str] = &[
    "/target/name",
    "/target/row",
    "/target/section",
    "/target/after",
    "/target/near",
    "/to/name",
    "/to/row",
    "/at/text",
    "/to_at/text",
];
const ENDS_ADDRESS_PART: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'/')
    .add(b'\\')
    .add(b'?')
    .add(b'#')
    .add(b'&')
    .add(b'%')
    .add(b'+');
/// How sites write a value in an address, as in `{{title|lower-}}`: in small letters or not, and what
/// stands for a space.
pub(super) const SPELLINGS: [&str; 7] = ["_", "-", "+", "lower", "lower_", "lower-", "lower+"];
/// A shorter value turns up by chance.
const SHORTEST_ECHO: usize = 3;

pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{")
        .skip(1)
        .filter_map(|part| Some(part.split_once("}}")?.0.trim()))
}

/// A value in one of the [`SPELLINGS`]. It may be escaped for an address already.
pub(super) fn spelled(value: &str, spelling: &str) -> String {
    let (value, space) = match spelling.strip_prefix("lower") {
        Some(space) => (value.to_lowercase(), space),
        None => (value.into(), spelling),
    };
    match space {
        "" => value,
        _ => value.replace("%20", " ").replace(' ', space),
    }
}

/// A name that is no variable stays as it is written.
pub(crate) fn fill_text(text: &str, variables: &Variables) -> String {
    let mut parts = text.split("{{");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once("}}") {
            Some((name, rest)) if let Some(value) = variables.get(name.trim()) => {
                filled.extend([value, rest])
            }
            Some((name, rest))
                if let Some((name, spelling)) = name.split_once('|')
                    && let Some(value) = variables.get(name)
                    && SPELLINGS.contains(&spelling) =>
            {
                filled.extend([spelled(value, spelling).as_str(), rest])
            }
            _ => filled.extend(["{{", part]),
        }
    }
    filled
}

/// The placeholder that stands for a `{{` that is text.
pub(super) struct Braces(String);

impl Braces {
    /// Escapes the texts of steps that have no variables yet, and adds the variable if they need
    /// it.
    pub(super) fn escape_in(steps: &mut [Value], variables: &mut Variables) -> Self {
        let name = free_name("braces", "{{", variables);
        let braces = Self(format!("{{{{{name}}}}}"));
        for step in steps {
            let before = step.clone();
            change_texts(step, &|text| braces.escape(text));
            if *step != before {
                variables.insert(name.clone(), "{{".into());
            }
        }
        braces
    }

    pub(super) fn escape(&self, text: &str) -> String {
        text.replace("{{", &self.0)
    }

    fn unescape(&self, text: &str) -> String {
        text.replace(&self.0, "{{")
    }
}

/// The error is a name in the step's input that is no variable.
pub(super) fn filled(
    step: &Value,
    variables: &Variables,
    by_meaning: bool,
) -> Result<Value, String> {
    let mut step = step.clone();
    if let Some(name) = input_of(&mut step)
        .and_then(|input| names_in(input.as_str()?).find(|name| !variables.contains_key(*name)))
    {
        return Err(name.into());
    }
    let code = step["action"]["code"].as_str().map(|code| {
        let escape = |(name, value): (&String, &String)| (name.clone(), in_javascript_text(value));
        fill_text(code, &variables.iter().map(escape).collect())
    });
    let url = step["action"]["url"].as_str().map(|url| {
        // One that starts the address is an address itself.
        let escape = |(name, value): (&String, &String)| match url
            .starts_with(&format!("{{{{{name}}}}}"))
            || value == "{{"
        {
            true => (name.clone(), value.clone()),
            false => (
                name.clone(),
                utf8_percent_encode(value, ENDS_ADDRESS_PART).to_string(),
            ),
        };
        fill_text(url, &variables.iter().map(escape).collect())
    });
    change_texts(&mut step, &|text| fill_text(text, variables));
    if let Some(url) = url.filter(|_| by_meaning) {
        step["action"]["url"] = url.into();
    }
    if let Some(code) = code {
        step["action"]["code"] = code.into();
    }
    Ok(step)
}

/// A value as it is written between quotes of any kind, where it can end no text and start no code.
fn in_javascript_text(value: &str) -> String {
    // It stands for the code's own braces.
    if value == "{{" {
        return value.into();
    }
    let escape = |c: char| match c {
        ' ' | '.' | '-' => c.to_string(),
        _ if c.is_alphanumeric() => c.to_string(),
        _ => c.escape_unicode().to_string(),
    };
    value.chars().map(escape).collect()
}

/// What the step fills in or selects.
fn input_of(step: &mut Value) -> Option<&mut Value> {
    let field = match step["action"]["type"].as_str()? {
        "fill" => "text",
        "select" => "option",
        _ => return None,
    };
    step["action"].get_mut(field)
}

/// Puts the name where the step has the value as whole words.
///
/// Until the page has `moved_on` from the typing, a control has those words by chance.
pub(super) fn replace_value(step: &mut Value, name: &str, value: &str, moved_on: bool) {
    let placeholder = format!("{{{{{name}}}}}");
    let target = &step["target"];
    let row_before = target["row"].clone();
    let is_button_of_that_name = target["role"] == "button" && target["name"] == value;
    let is_a_result = target["role"] == "option" || (moved_on && !is_button_of_that_name);
    let asserts_the_value = step["action"]["what"] == "value" && step["action"]["text"] == value;

    let mut places = Vec::new();
    match input_of(step) {
        Some(input) if *input == value => *input = placeholder.clone().into(),
        // Another field that is given those words among others has a variable of its own.
        Some(_) => {}
        None => places.push("/action/text"),
    }
    places.extend(EFFECT_TEXTS);
    if is_a_result && !asserts_the_value {
        places.extend(TARGET_TEXTS);
    }
    let shortest = if asserts_the_value { 1 } else { SHORTEST_ECHO };
    if value.chars().count() < shortest {
        return;
    }
    for place in places {
        if let Some(texts) = step.pointer_mut(place) {
            change_texts(texts, &|text| replace_words(text, value, &placeholder));
        }
    }
    // Another value names another row, whose other texts are its own.
    if step["target"]["row"] != row_before
        && let Some(target) = step["target"].as_object_mut()
    {
        target.shift_remove("row_also");
    }
}

/// Replaces the first place where `words` stand as whole words, outside a placeholder.
fn replace_words(text: &str, words: &str, replacement: &str) -> String {
    let joins = |c: char| c.is_alphanumeric() || "{}_".contains(c);
    for (at, _) in text.match_indices(words) {
        let before = &text[..at];
        let after = &text[at + words.len()..];
        if !before.ends_with(joins) && !after.starts_with(joins) {
            return [before, replacement, after].concat();
        }
    }
    text.into()
}

/// A value that an earlier step typed.
struct Typed {
    name: String,
    /// With its braces escaped, as the steps have it.
    value: String,
    /// A step since then has changed the page.
    moved_on: bool,
}

/// Makes a variable of each text that is filled in or selected, named after its field. With
/// `by_meaning` it also does so for what is typed, edited and uploaded.
pub(super) fn name_inputs(steps: &mut [Value], by_meaning: bool) -> Variables {
    let mut variables = Variables::new();
    let braces = Braces::escape_in(steps, &mut variables);
    let mut earlier: Vec<Typed> = Vec::new();
    for step in steps {
        let label = braces.unescape(step["target"]["name"].as_str().unwrap_or_default());
        let mut own = Vec::new();
        own.extend(
            input_of(step)
                .and_then(|input| name_input(input, &name_for(&label), &mut variables, &braces)),
        );
        for (field, stem) in further_inputs_of(step).iter().filter(|_| by_meaning) {
            own.extend(name_input(
                &mut step["action"][field],
                stem,
                &mut variables,
                &braces,
            ));
        }
        let moves_on = ["path", "shows", "controls", "hides"]
            .iter()
            .any(|part| !step["effect"][part].is_null());
        for typed in &mut earlier {
            // A list that is filtered as one types shows its rows at once.
            let moved_on = typed.moved_on || step["target"]["row"] == *typed.value;
            replace_value(step, &typed.name, &typed.value, moved_on);
            typed.moved_on |= moves_on;
        }
        earlier.extend(
            own.into_iter()
                .filter(|typed| typed.value.contains(char::is_alphanumeric)),
        );
        // A longer value may hold a shorter one.
        earlier.sort_by_key(|typed| std::cmp::Reverse(typed.value.len()));
    }
    variables
}

/// The fields of the action that hold other inputs, each with the stem of its variable's name.
fn further_inputs_of(step: &Value) -> &'static [(&'static str, &'static str)] {
    match step["action"]["type"].as_str() {
        Some("type") => &[("text", "text")],
        Some("edit") => &[("old", "old"), ("new", "new")],
        Some("upload") => &[("path", "file")],
        _ => &[],
    }
}

fn name_input(
    input: &mut Value,
    stem: &str,
    variables: &mut Variables,
    braces: &Braces,
) -> Option<Typed> {
    let escaped = input.as_str()?.to_owned();
    let value = braces.unescape(&escaped);
    // A secret is named in its step, where it is looked for. `${{` starts no name.
    if value.is_empty() || value.replace("${{", " ").contains("${") {
        return None;
    }
    let name = free_name(stem, &value, variables);
    *input = format!("{{{{{name}}}}}").into();
    variables.insert(name.clone(), value);
    Some(Typed {
        name,
        value: escaped,
        moved_on: false,
    })
}

/// The stem, with a number if another value has that name.
pub(super) fn free_name(stem: &str, value: &str, variables: &Variables) -> String {
    let numbered = (2..).map(|copy| format!("{stem}_{copy}"));
    let is_free = |name: &String| {
        name != "start_url" && variables.get(name).is_none_or(|taken| taken == value)
    };
    let mut names = std::iter::once(stem.to_owned()).chain(numbered);
    names.find(is_free).unwrap_or_default()
}

/// The first words of a field's label, in snake case.
fn name_for(label: &str) -> String {
    let label = label.to_lowercase();
    let words = label.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).take(4).collect();
    if words.is_empty() {
        "text".into()
    } else {
        words.join("_")
    }
}
