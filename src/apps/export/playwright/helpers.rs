//! The steps that Playwright has no one call for, each as a call of a function of the template.

use serde_json::json;

use super::Playwright;
use crate::apps::export::helper::Helper;
use crate::apps::export::literals::literal;
use crate::apps::export::script::{Context, Language};
use crate::apps::export::step::Reason;
use crate::types::circumstances::Anchor;
use crate::types::data::Mapping;

impl Playwright {
    pub(super) fn click_if_shown(&self, target: &str, context: &Context) -> String {
        context.require(Helper::ClickIfShown);
        self.run_function("clickIfShown", &[target])
    }

    pub(super) fn move_to_anchor(&self, anchor: &Anchor, context: &Context) -> String {
        context.require(Helper::Anchor);
        let (selector, text) = (literal(&anchor.selector), literal(&anchor.text));
        let (x, y) = (anchor.x.to_string(), anchor.y.to_string());
        self.run_function("moveTo", &["page", &selector, &text, &x, &y])
    }

    pub(super) fn edit(&self, old: &str, new: &str, context: &Context) -> Result<String, Reason> {
        let target = context.target()?;
        let (old, new) = (literal(old), context.typed_text(new));
        if !target.code_editor {
            context.require(Helper::Edit);
            return Ok(self.run_function("edit", &[&self.locate(target, context)?, &old, &new]));
        }
        context.require(Helper::EditCode);
        let field = self.get_by_role(
            &self.frame_of(target),
            "textbox",
            &literal(&target.attributes.name),
        );
        let field = format!("{field}.nth({})", target.nth);
        Ok(self.run_function("editCode", &[&field, &old, &new]))
    }

    /// The fields go as JSON in a string, which reads the same in both languages.
    pub(super) fn extract(&self, mapping: &Mapping, context: &Context) -> String {
        context.require(Helper::Extract);
        let fields = literal(&json!(mapping.fields).to_string());
        self.run_function("printRows", &["page", &literal(&mapping.rows), &fields])
    }

    /// Line by line, so that it can be read, and in strings, so that it cannot become the script's.
    pub(super) fn run_code(&self, code: &str, context: &Context) -> Result<Vec<String>, Reason> {
        if matches!(self.0, Language::Python) {
            return Err("its code is JavaScript; export to playwright, or use `browse-url replay`");
        }
        context.require(Helper::RunCode);
        let lines = code.lines().map(|line| format!("  {},", literal(line)));
        let mut statements = vec!["await runCode(page, [".to_owned()];
        statements.extend(lines);
        statements.push("]);".into());
        Ok(statements)
    }
}
