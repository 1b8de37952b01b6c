//! What the probe reports of a control besides its role and name.
//!
//! Code reads the fields. The listing and the public `Mark::state` get the `Display` form, which
//! nothing parses back.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::types::circumstances::Switch;
use crate::types::text::quote;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ControlState {
    /// What a combobox's widget shows, when the field under it holds nothing.
    shown: Option<Excerpt>,
    /// For a pane that scrolls.
    room: Option<ScrollRoom>,
    code_editor: bool,
    /// A password field has this in place of `value`.
    password: Option<Password>,
    value: Option<Excerpt>,
    placeholder: Option<Excerpt>,
    /// The form of a value that is set whole, such as `YYYY-MM-DD`.
    format: Option<String>,
    range: Option<(String, String)>,
    /// The first options of a list, and how many follow.
    options: Vec<String>,
    more_options: usize,
    /// The group of each of `options`, or "".
    option_groups: Vec<String>,
    /// Those of a `datalist` that fit what is typed.
    suggestions: Vec<String>,
    /// A rich text's value as Markdown, if it has any formatting.
    formatted: Option<String>,
    looks: Vec<Look>,
    hover: Option<Hover>,
    checked: Option<CheckState>,
    expanded: Option<bool>,
    selected: Option<Selected>,
    current: bool,
    required: bool,
    readonly: bool,
    disabled: bool,
    invalid: bool,
    /// Why it is invalid, if the page says.
    validation_message: Option<Excerpt>,
    /// What hints at the purpose of a control with no name, such as its icon's class.
    pub hint: Option<Excerpt>,
    /// As `#rrggbb`, for a swatch or a shape.
    colour: Option<String>,
}

/// The start of a text, which may be all of it.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Excerpt {
    pub text: String,
    /// The whole text's length, if it is longer.
    cut_from: Option<usize>,
}

/// How many pixels of a page or a pane lie beyond each edge.
#[derive(Clone, Copy, Default, PartialEq, Hash, Deserialize)]
pub(crate) struct ScrollRoom {
    pub above: u64,
    pub below: u64,
    pub left: u64,
    pub right: u64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Password {
    Filled,
    Empty,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum CheckState {
    Checked,
    Unchecked,
    Mixed,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Selected {
    /// With `aria-selected`.
    Declared,
    /// By a class alone.
    ByClass,
}

/// A state that only a class, an icon or a style shows.
#[derive(Clone, Copy, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
enum Look {
    #[strum(serialize = "looks checked")]
    Checked,
    #[strum(serialize = "looks selected")]
    Selected,
    #[strum(serialize = "looks disabled")]
    Disabled,
    #[strum(serialize = "struck out")]
    Struck,
}

#[derive(Clone, Copy, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "camelCase")]
enum Hover {
    /// It is not in the screenshot, and can be clicked all the same.
    #[strum(serialize = "shows on hover")]
    ShownByIt,
    #[strum(serialize = "hover shows more")]
    ShowsMore,
}

/// A state that `expect` can assert.
#[derive(Clone, Copy, Debug, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum AssertedState {
    Checked,
    Unchecked,
    Enabled,
    Disabled,
    Expanded,
    Collapsed,
    Selected,
    Invalid,
}

impl ScrollRoom {
    /// The sides that have any room, by name.
    pub(crate) fn sides(self) -> impl Iterator<Item = (&'static str, u64)> {
        let sides = [
            ("above", self.above),
            ("below", self.below),
            ("left", self.left),
            ("right", self.right),
        ];
        sides.into_iter().filter(|(_, pixels)| *pixels > 0)
    }
}

impl Excerpt {
    fn labelled(&self, label: &str) -> String {
        let text = quote(&self.text);
        match self.cut_from {
            Some(length) => format!("{label}={text} (cut from {length} characters)"),
            None => format!("{label}={text}"),
        }
    }
}

impl ControlState {
    pub(crate) fn is_password(&self) -> bool {
        self.password.is_some()
    }

    /// Whether it says something that typing into it has caused, besides its value.
    pub(crate) fn answers_typing(&self) -> bool {
        self.invalid || !self.suggestions.is_empty()
    }

    /// Whether the control shows a text of its own, which an answer may quote.
    pub(crate) fn has_value(&self) -> bool {
        self.shown.is_some() || self.value.is_some()
    }

    pub(crate) fn is(&self, state: AssertedState) -> bool {
        match state {
            AssertedState::Checked => self.checked == Some(CheckState::Checked),
            AssertedState::Unchecked => self.checked == Some(CheckState::Unchecked),
            AssertedState::Enabled => !self.disabled,
            AssertedState::Disabled => self.disabled,
            AssertedState::Expanded => self.expanded == Some(true),
            AssertedState::Collapsed => self.expanded == Some(false),
            AssertedState::Selected => self.selected.is_some(),
            AssertedState::Invalid => self.invalid,
        }
    }

    /// Whether it is checked, if it says so itself.
    pub(crate) fn declared_check(&self) -> Option<bool> {
        self.checked.map(|checked| checked == CheckState::Checked)
    }

    /// A tick that only a class or an icon shows counts too.
    pub(crate) fn is_switched(&self, switch: Switch) -> bool {
        let looks_checked = self.looks.iter().any(|look| matches!(look, Look::Checked));
        let is_checked = self.declared_check().unwrap_or(looks_checked);
        match switch {
            Switch::Checked => is_checked,
            Switch::Unchecked => !is_checked,
            Switch::Expanded => self.expanded == Some(true),
            Switch::Collapsed => self.expanded == Some(false),
        }
    }

    /// Its words as recordings store them. They are compared with those of later runs, so they
    /// leave out what listings have gained since the format was released.
    pub(crate) fn recorded(&self) -> String {
        let released = Self {
            option_groups: Vec::new(),
            suggestions: Vec::new(),
            formatted: None,
            looks: Vec::new(),
            hover: None,
            ..self.clone()
        };
        released.to_string()
    }

    /// The states that it is in, to tell why an assertion is false.
    pub(crate) fn summary(&self) -> String {
        let mut words = self.flags();
        words.extend(self.invalid.then_some("invalid"));
        words.extend((!self.disabled).then_some("enabled"));
        words.join(", ")
    }

    fn flags(&self) -> Vec<&'static str> {
        let checked = self.checked.map(|checked| match checked {
            CheckState::Checked => "checked",
            CheckState::Unchecked => "unchecked",
            CheckState::Mixed => "mixed",
        });
        let expanded = self
            .expanded
            .map(|open| if open { "expanded" } else { "collapsed" });
        let selected = self.selected.map(|selected| match selected {
            Selected::Declared => "selected",
            Selected::ByClass => "looks selected",
        });
        let flags = [
            checked,
            expanded,
            selected,
            self.current.then_some("current"),
            self.required.then_some("required"),
            self.readonly.then_some("readonly"),
            self.disabled.then_some("disabled"),
        ];
        let looks = self.looks.iter().map(Into::into);
        flags.into_iter().flatten().chain(looks).collect()
    }

    fn grouped_options(&self) -> Vec<String> {
        let mut groups = self.option_groups.iter();
        let with_group = |option: &String| match groups.next() {
            Some(group) if !group.is_empty() => format!("{group} > {option}"),
            _ => option.clone(),
        };
        self.options.iter().map(with_group).collect()
    }

    /// What it holds, or could.
    fn content(&self) -> Vec<String> {
        let mut words = Vec::new();
        words.extend(self.shown.iter().map(|shown| shown.labelled("value")));
        for (side, pixels) in self.room.into_iter().flat_map(ScrollRoom::sides) {
            words.push(format!("{side}={pixels}px"));
        }
        words.extend(self.code_editor.then(|| "code editor".into()));
        words.extend(self.password.map(|password| match password {
            Password::Filled => "password filled".into(),
            Password::Empty => "password empty".into(),
        }));
        match &self.formatted {
            Some(markdown) => words.push(format!("value={}", quote(markdown))),
            None => words.extend(self.value.iter().map(|value| value.labelled("value"))),
        }
        words.extend(
            self.placeholder
                .iter()
                .map(|text| text.labelled("placeholder")),
        );
        words.extend(self.format.iter().map(|form| format!("format={form}")));
        words.extend(
            self.range
                .iter()
                .map(|(least, most)| format!("range={least}..{most}")),
        );
        if !self.options.is_empty() {
            words.push(format!("options={}", Value::from(self.grouped_options())));
        }
        if !self.suggestions.is_empty() {
            words.push(format!(
                "suggests={}",
                Value::from(self.suggestions.clone())
            ));
        }
        if self.more_options > 0 {
            words.push(format!("and {} more", self.more_options));
        }
        words
    }
}

impl fmt::Display for ControlState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = self.content();
        words.extend(self.flags().into_iter().map(String::from));
        match &self.validation_message {
            Some(message) => words.push(message.labelled("invalid")),
            None if self.invalid => words.push("invalid".into()),
            None => {}
        }
        words.extend(self.hover.map(|hover| <&str>::from(hover).into()));
        words.extend(self.hint.iter().map(|hint| hint.labelled("hint")));
        words.extend(self.colour.iter().map(|colour| format!("colour={colour}")));
        formatter.write_str(&words.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_that_reads_like_a_state_is_none() {
        let state =
            json!({ "value": { "text": "password invalid", "cutFrom": 300 }, "required": true });
        let state = ControlState::deserialize(state).unwrap();
        assert_eq!(
            state.to_string(),
            r#"value="password invalid" (cut from 300 characters) required"#
        );
        assert!(!state.is_password() && !state.is(AssertedState::Invalid));
    }
}
