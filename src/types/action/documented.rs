//! Holds the texts that describe the actions to their specs. Each failure names the file to change.

use serde_json::Value;
use strum::IntoEnumIterator;

use super::{ActionKind, Performer};

fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|found| found == word)
}

/// Whether a line has the action's name in its `heading` and each of its fields, and speaks of null
/// just if a field may be null. Some models cannot keep to a schema that their prompt contradicts.
fn describes(line: &str, heading: &str, kind: ActionKind) -> bool {
    let fields = kind.spec().fields;
    has_word(heading, kind.name())
        && fields.iter().all(|field| has_word(line, field.name))
        && has_word(line, "null") == fields.iter().any(|field| field.nullable)
}

#[test]
fn the_prompt_has_a_line_for_each_action() {
    let prompt = include_str!("../../../prompts/web_agent.md");
    for kind in ActionKind::iter() {
        let found = prompt
            .lines()
            .filter(|line| line.starts_with("- "))
            .any(|line| {
                let (heading, _) = line.split_once(':').unwrap_or_default();
                match kind {
                    // The task's own lines describe each custom action.
                    ActionKind::Custom => true,
                    // These share a line.
                    ActionKind::Back | ActionKind::Forward | ActionKind::Reload => {
                        has_word(line, kind.name())
                    }
                    _ => describes(line, heading, kind),
                }
            });
        assert!(
            found,
            "describe `{}` and its fields in prompts/web_agent.md",
            kind.name()
        );
    }
}

#[test]
fn the_manual_has_a_row_for_each_action() {
    let manual = include_str!("../../../docs/actions.md");
    for kind in ActionKind::iter() {
        let quoted = format!("`{}`", kind.name());
        let mut first_cells = manual.lines().filter_map(|line| line.split('|').nth(1));
        assert!(
            first_cells.any(|cell| cell.contains(&quoted)),
            "add {quoted} to the table in docs/actions.md"
        );
    }
}

#[test]
fn the_mcp_tool_offers_each_page_action_with_its_fields() {
    use ActionKind::{Capture, Expect, Navigate, Read, Zoom};
    let tools: Value =
        serde_json::from_str(include_str!("../../../prompts/mcp_tools.json")).unwrap();
    let tool = tools
        .as_array()
        .unwrap()
        .iter()
        .find(|tool| tool["name"] == "browser")
        .unwrap();
    let properties = &tool["inputSchema"]["properties"];
    let offered = properties["action"]["enum"].as_array().unwrap();

    // `open` and `browser_capture` stand for the first three, and a client makes its own checks.
    let offered_otherwise = [Navigate, Read, Capture, Zoom, Expect];
    for kind in ActionKind::iter().filter(|kind| !offered_otherwise.contains(kind)) {
        let spec = kind.spec();
        if spec.performer != Performer::Page {
            continue;
        }
        let described = has_word(tool["description"].as_str().unwrap(), kind.name());
        let complete = offered.contains(&kind.name().into())
            && (described || spec.fields.is_empty())
            && spec
                .fields
                .iter()
                .all(|field| properties.get(field.name).is_some());
        assert!(
            complete,
            "add `{}` and its fields to the tool `browser` in prompts/mcp_tools.json",
            kind.name()
        );
    }
}
