//! The schemas of the replies, in the subset that every provider enforces: closed objects with every field required.

use serde_json::{Map, Value, json};

fn object(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let properties: Map<_, _> = fields
        .into_iter()
        .map(|(name, schema)| (name.to_owned(), schema))
        .collect();
    json!({ "type": "object", "properties": properties, "required": properties.keys().collect::<Vec<_>>(), "additionalProperties": false })
}

/// A type's name; a question mark allows null.
fn of(kind: &str) -> Value {
    kind.strip_suffix('?').map_or_else(
        || json!({ "type": kind }),
        |kind| json!({ "type": [kind, "null"] }),
    )
}

fn one_of(words: &str) -> Value {
    json!({ "type": "string", "enum": words.split(' ').collect::<Vec<_>>() })
}

fn list(items: Value) -> Value {
    json!({ "type": "array", "items": items })
}

/// The actions and fields that are of use only at times. Leaving them out keeps the other requests short.
pub(super) struct Offer {
    pub dialog: bool,
    pub tabs: bool,
    pub upload: bool,
    pub zoom: bool,
    pub data: bool,
    /// The names of the user's own actions, with spaces between.
    pub custom: String,
}

impl Offer {
    /// For the prompt, which describes only what is offered. An empty value is false there.
    pub(super) fn values(&self) -> [(&'static str, &'static str); 5] {
        [
            ("dialog", self.dialog),
            ("tabs", self.tabs),
            ("upload", self.upload),
            ("zoom", self.zoom),
            ("data", self.data),
        ]
        .map(|(name, offered)| (name, if offered { "yes" } else { "" }))
    }
}

/// Actions with like fields share an entry, for the same reason.
pub(super) fn step(offer: Offer) -> Value {
    let action = |types: &str, fields: Vec<(&'static str, Value)>| {
        object([("type", one_of(types))].into_iter().chain(fields))
    };
    let mark = || ("mark", of("integer"));
    let text = || ("text", of("string"));
    let positions = ["mark", "to", "x", "y", "to_x", "to_y"].map(|name| (name, of("integer?")));
    let mut done = vec![
        ("answer", of("string")),
        (
            "citations",
            list(object([("url", of("string")), ("quote", of("string"))])),
        ),
    ];
    done.extend(offer.data.then(|| ("data", of("string"))));
    let mut actions = vec![
        action(
            "click double_click right_click hover check uncheck",
            vec![mark()],
        ),
        action("click_at", vec![("x", of("integer")), ("y", of("integer"))]),
        action("fill", vec![mark(), text()]),
        action("type find extract ask_video ask_user", vec![text()]),
        action("press key_down key_up", vec![("keys", of("string"))]),
        action("select", vec![mark(), ("option", of("string"))]),
        action(
            if offer.zoom { "drag zoom" } else { "drag" },
            positions
                .into_iter()
                .chain([("via", list(list(of("integer"))))])
                .collect(),
        ),
        action(
            "scroll",
            vec![
                ("direction", one_of("down up left right top bottom")),
                ("mark", of("integer?")),
            ],
        ),
        action("navigate", vec![("url", of("string"))]),
        action("back forward reload", vec![]),
        action(
            "wait",
            vec![("ms", of("integer?")), ("text", of("string?"))],
        ),
        action(
            "read",
            vec![
                ("query", of("string")),
                ("page", of("integer")),
                ("file", of("string")),
            ],
        ),
        action(
            "capture",
            vec![("what", one_of("viewport page mark pdf")), mark()],
        ),
        action(
            "expect",
            vec![
                ("what", one_of("text no_text url value state")),
                text(),
                mark(),
            ],
        ),
        action(
            "replan give_up",
            vec![("reason", of("string")), ("needs_login", of("boolean"))],
        ),
        action("done", done),
    ];
    actions.extend(
        offer
            .upload
            .then(|| action("upload", vec![mark(), ("path", of("string"))])),
    );
    actions.extend(
        offer
            .tabs
            .then(|| action("switch_tab close_tab", vec![("tab", of("integer"))])),
    );
    actions.extend(offer.dialog.then(|| {
        action(
            "dialog",
            vec![("accept", of("boolean")), ("text", of("string?"))],
        )
    }));
    actions.extend((!offer.custom.is_empty()).then(|| {
        action(
            "custom",
            vec![("name", one_of(&offer.custom)), ("input", of("string"))],
        )
    }));
    object([
        ("notes", of("string")),
        ("subgoal", of("integer")),
        ("actions", list(json!({ "anyOf": actions }))),
    ])
}

pub(super) fn mapping() -> Value {
    let [name, selector, attribute, rows, into, next] =
        ["name", "selector", "attribute", "rows", "into", "next"].map(|name| (name, of("string")));
    let [all, hidden, follow] = ["all", "hidden", "follow"].map(|name| (name, of("boolean")));
    let field = object([
        name,
        selector,
        ("take", one_of("text link attribute")),
        attribute,
        ("as", one_of("string number boolean")),
        all,
    ]);
    object([
        rows,
        ("fields", list(field)),
        into,
        hidden,
        follow,
        next,
        ("limit", of("integer")),
    ])
}

pub(super) fn video() -> Value {
    object([
        ("answer", of("string")),
        ("look_from", of("number")),
        ("look_to", of("number")),
    ])
}

fn subgoals() -> (&'static str, Value) {
    (
        "subgoals",
        list(object([("goal", of("string")), ("evidence", of("string"))])),
    )
}

pub(super) fn plan() -> Value {
    object([
        subgoals(),
        (
            "script",
            one_of("none playwright playwright-python cypress selenium"),
        ),
        ("report", one_of("none pdf html")),
    ])
}

pub(super) fn revision() -> Value {
    object([
        ("reason", of("string")),
        (
            "verdict",
            one_of("continue impossible needs_login needs_input"),
        ),
        subgoals(),
    ])
}

pub(super) fn check() -> Value {
    object([("reason", of("string")), ("accept", of("boolean"))])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::Prompts;

    fn offer(all: bool) -> Offer {
        Offer {
            dialog: all,
            tabs: all,
            upload: all,
            zoom: all,
            data: all,
            custom: if all {
                "look_up save".into()
            } else {
                String::new()
            },
        }
    }

    #[test]
    fn the_schemas_are_as_reviewed() {
        let all = [
            ("step_least", step(offer(false))),
            ("step_most", step(offer(true))),
            ("mapping", mapping()),
            ("video", video()),
            ("plan", plan()),
            ("revision", revision()),
            ("check", check()),
        ];
        for (name, schema) in all {
            insta::assert_snapshot!(name, format!("{schema:#}"));
        }
    }

    #[test]
    fn the_web_agents_instructions_are_as_reviewed() {
        let prompts = Prompts::load(None).unwrap();
        for (name, all) in [("instructions_least", false), ("instructions_most", true)] {
            insta::assert_snapshot!(
                name,
                prompts.render("web_agent", &offer(all).values()).unwrap()
            );
        }
    }
}
