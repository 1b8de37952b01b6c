//! The schemas of the replies, in the subset that every provider enforces: closed objects with
//! every field required.
//!
//! The schema of a step follows from the actions' specs.

use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;

use super::prompts::Variables;
use crate::types::action::{ActionKind, Field, FieldType, Offered};

/// The actions and fields that are of use only in some runs. It is the same at every step.
pub(super) struct AvailableActions {
    pub screenshots: bool,
    /// Points are on a grid over the screenshot.
    pub grid: bool,
    /// The run has a schema for its data.
    pub data: bool,
    /// The names of the user's own actions.
    pub custom: Vec<String>,
}

impl AvailableActions {
    /// For the prompt, which describes only what is offered.
    pub(super) fn add_to(&self, variables: Variables) -> Variables {
        // A user's own prompt may ask for the first three.
        variables
            .with_flag("dialog", true)
            .with_flag("tabs", true)
            .with_flag("upload", true)
            .with_flag("zoom", self.screenshots)
            .with_flag("grid", self.grid)
            .with_flag("data", self.data)
    }

    fn includes(&self, kind: ActionKind) -> bool {
        match kind.spec().offered {
            Offered::Always => true,
            Offered::WithScreenshots => self.screenshots,
            Offered::WithCustomActions => !self.custom.is_empty(),
        }
    }

    /// None for a field that is not asked for.
    fn schema_of(&self, field: &Field) -> Option<Value> {
        let mut schema = match field.value {
            FieldType::Integer => integer(),
            FieldType::MarkOrName => json!({ "type": ["integer", "string"] }),
            FieldType::Text => string(),
            FieldType::Texts => list(string()),
            FieldType::Boolean => boolean(),
            FieldType::Choice(names) => one_of(names),
            FieldType::Points => list(list(integer())),
            FieldType::Citations => list(object([("url", string()), ("quote", string())])),
            FieldType::Data => self.data.then(string)?,
            FieldType::CustomName => one_of(&self.custom),
        };
        if field.nullable {
            schema["type"] = json!([schema["type"], "null"]);
        }
        Some(schema)
    }
}

fn object(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let properties: Map<_, _> = fields
        .into_iter()
        .map(|(name, schema)| (name.to_owned(), schema))
        .collect();
    let required: Vec<_> = properties.keys().collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

fn string() -> Value {
    json!({ "type": "string" })
}

fn integer() -> Value {
    json!({ "type": "integer" })
}

fn number() -> Value {
    json!({ "type": "number" })
}

fn boolean() -> Value {
    json!({ "type": "boolean" })
}

fn one_of(words: &[impl serde::Serialize]) -> Value {
    json!({ "type": "string", "enum": words })
}

fn list(items: Value) -> Value {
    json!({ "type": "array", "items": items })
}

/// The offered actions' names, grouped by their fields: one entry for each group keeps the schema
/// short.
fn action_groups(available: &AvailableActions) -> Vec<(Vec<&'static str>, Vec<Field>)> {
    let kinds = ActionKind::iter().filter(|kind| available.includes(*kind));
    let mut groups: Vec<(Vec<_>, Vec<Field>)> = Vec::new();
    for kind in kinds {
        let fields = kind.spec().fields;
        match groups.iter_mut().find(|(_, known)| *known == fields) {
            Some((names, _)) => names.push(kind.name()),
            None => groups.push((vec![kind.name()], fields)),
        }
    }
    groups
}

pub(super) fn step(available: &AvailableActions) -> Value {
    let mut actions = Vec::new();
    for (names, fields) in action_groups(available) {
        let arguments = fields
            .iter()
            .filter_map(|field| Some((field.name, available.schema_of(field)?)));
        actions.push(object(
            std::iter::once(("type", one_of(&names))).chain(arguments),
        ));
    }
    object([
        ("notes", string()),
        ("subgoal", integer()),
        ("actions", list(json!({ "anyOf": actions }))),
    ])
}

pub(super) fn mapping() -> Value {
    let field = object([
        ("name", string()),
        ("column", string()),
        ("selector", string()),
        ("take", one_of(&["text", "link", "attribute", "source"])),
        ("attribute", string()),
        (
            "as",
            one_of(&["string", "number", "boolean", "date", "date_time"]),
        ),
        ("all", boolean()),
    ]);
    object([
        ("rows", string()),
        ("fields", list(field)),
        ("into", string()),
        ("hidden", boolean()),
        ("follow", boolean()),
        ("next", string()),
        ("limit", integer()),
        ("language", string()),
        ("details", object([("link", string())])),
    ])
}

pub(super) fn video() -> Value {
    object([
        ("answer", string()),
        ("look_from", number()),
        ("look_to", number()),
    ])
}

fn subgoals() -> Value {
    list(object([("goal", string()), ("evidence", string())]))
}

pub(super) fn plan(has_earlier_rows: bool) -> Value {
    let scripts = [
        "none",
        "playwright",
        "playwright-python",
        "cypress",
        "selenium",
    ];
    let fields = [
        ("subgoals", subgoals()),
        ("open", json!({ "type": ["integer", "null"] })),
        ("script", one_of(&scripts)),
        ("report", one_of(&["none", "pdf", "html"])),
    ];
    object(
        fields
            .into_iter()
            .chain(has_earlier_rows.then(|| ("keep_rows", boolean()))),
    )
}

pub(super) fn revision() -> Value {
    let verdicts = ["continue", "impossible", "needs_login", "needs_input"];
    object([
        ("reason", string()),
        ("verdict", one_of(&verdicts)),
        ("subgoals", subgoals()),
    ])
}

pub(super) fn check(takes_notes: bool) -> Value {
    let proof = object([
        ("what", one_of(&["text", "no_text", "url"])),
        ("text", string()),
    ]);
    let fields = [
        ("reason", string()),
        ("accept", boolean()),
        ("proof", list(proof)),
    ];
    object(
        fields
            .into_iter()
            .chain(takes_notes.then(|| ("site_notes", list(string())))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::prompts::Prompts;

    fn available(all: bool) -> AvailableActions {
        let custom = if all {
            vec!["look_up".into(), "save".into()]
        } else {
            Vec::new()
        };
        AvailableActions {
            screenshots: all,
            grid: all,
            data: all,
            custom,
        }
    }

    fn instructions(available: &AvailableActions) -> String {
        let variables = available.add_to(Variables::default());
        Prompts::load(None)
            .unwrap()
            .render("web_agent", &variables)
            .unwrap()
    }

    #[test]
    fn the_schemas_are_as_reviewed() {
        let all = [
            ("step_least", step(&available(false))),
            ("step_most", step(&available(true))),
            ("mapping", mapping()),
            ("video", video()),
            ("plan", plan(false)),
            ("revision", revision()),
            ("check", check(true)),
        ];
        for (name, schema) in all {
            insta::assert_snapshot!(name, format!("{schema:#}"));
        }
    }

    /// The names of its properties, at any depth.
    fn field_names(schema: &Value) -> Vec<String> {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let own = properties.flat_map(|(name, inner)| [vec![name.clone()], field_names(inner)]);
        own.chain(schema.get("items").map(field_names))
            .flatten()
            .collect()
    }

    #[test]
    fn each_field_of_a_reply_is_named_in_its_prompts() {
        for (prompts, schema) in [
            (["mapper", "mapping"], mapping()),
            (["viewer", "video"], video()),
            (["planner", "plan"], plan(true)),
            (["planner", "revision"], revision()),
            (["checker", "check"], check(true)),
        ] {
            let read = |name| std::fs::read_to_string(format!("prompts/{name}.md")).unwrap();
            let text = prompts.map(read).concat();
            let mut unnamed = field_names(&schema);
            unnamed.retain(|name| !text.contains(name));
            assert!(unnamed.is_empty(), "name {unnamed:?} in one of {prompts:?}");
        }
    }

    #[test]
    fn the_web_agents_instructions_are_as_reviewed() {
        insta::assert_snapshot!("instructions_least", instructions(&available(false)));
        insta::assert_snapshot!("instructions_most", instructions(&available(true)));
    }
}
