//! Putting a script together: a summary in comments and each step's statements, in a template.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde::Serialize;

use super::helper::Helper;
use super::literals::literal;
use super::step::{Command, DialogAnswer, Reason, ScriptStep};
use crate::storage::recording::{Recording, Step};
use crate::types::error::{Error, Result};
use crate::types::locator::Locator;
use crate::types::text::{cut, one_line};

const LONGEST_COMMENT: usize = 300;
const LONGEST_TITLE: usize = 100;

/// Writes the statements of one test framework.
pub(super) trait Writer {
    fn language(&self) -> Language;

    /// It is filled with [`TemplateValues`], and has a [`Helper`] only if the steps use it.
    fn template(&self) -> &'static str;

    /// Does the command, and then checks for the effect that was recorded.
    fn statements(&self, command: Command, context: &Context) -> Result<Vec<String>, Reason>;
}

/// What a writer knows of a step besides its command, and where it records the helpers it uses.
pub(super) struct Context<'a> {
    pub step: &'a Step,
    /// The answer to the dialog that the step opens. A recording has it as the next step.
    pub answer: Option<DialogAnswer<'a>>,
    helpers: RefCell<BTreeSet<Helper>>,
}

impl<'a> Context<'a> {
    fn new(step: &'a Step, answer: Option<DialogAnswer<'a>>) -> Self {
        Self {
            step,
            answer,
            helpers: RefCell::default(),
        }
    }

    /// The script gets the helper, unless the step turns out to be unsupported.
    pub(super) fn require(&self, helper: Helper) {
        self.helpers.borrow_mut().insert(helper);
    }

    pub(super) fn target(&self) -> Result<&Locator, Reason> {
        self.step.target.as_ref().ok_or("it has no target")
    }

    /// Where a drag ends.
    pub(super) fn drop_target(&self) -> Result<&Locator, Reason> {
        self.step.to.as_ref().ok_or("it has no target")
    }

    /// Empty if there is no target.
    pub(super) fn target_tag(&self) -> &str {
        self.target().map_or("", |target| &target.tag)
    }

    /// An expression for a text to be typed, with its secrets taken from the environment.
    pub(super) fn typed_text(&self, text: &str) -> String {
        let mut parts = Vec::new();
        let mut rest = text;
        for name in self.step.secrets() {
            let Some((before, after)) = rest.split_once(&format!("${{{name}}}")) else {
                continue;
            };
            if !before.is_empty() {
                parts.push(literal(before));
            }
            self.require(Helper::Secret);
            parts.push(format!("secret({})", literal(name)));
            rest = after;
        }
        if !rest.is_empty() || parts.is_empty() {
            parts.push(literal(rest));
        }
        parts.join(" + ")
    }
}

#[derive(Clone, Copy)]
pub(super) enum Language {
    TypeScript,
    Python,
}

impl Language {
    pub(super) fn indent(self) -> &'static str {
        match self {
            Self::TypeScript => "  ",
            Self::Python => "    ",
        }
    }

    pub(super) fn boolean(self, value: bool) -> &'static str {
        match (self, value) {
            (Self::TypeScript, true) => "true",
            (Self::TypeScript, false) => "false",
            (Self::Python, true) => "True",
            (Self::Python, false) => "False",
        }
    }

    fn comment_marker(self) -> &'static str {
        match self {
            Self::TypeScript => "//",
            Self::Python => "#",
        }
    }

    fn comment(self, text: &str) -> String {
        let is_bidi_control = |c| ('\u{202a}'..='\u{202e}').contains(&c);
        let text = cut(&one_line(text), LONGEST_COMMENT).replace(is_bidi_control, "");
        format!("{} {text}", self.comment_marker())
    }

    /// A statement that fails the test.
    fn failure(self, message: &str) -> String {
        let message = literal(message);
        match self {
            Self::TypeScript => format!("unsupported({message});"),
            Self::Python => format!("raise NotImplementedError({message})"),
        }
    }
}

/// Each string is code already.
#[derive(Serialize)]
struct TemplateValues {
    summary: String,
    title: String,
    url: String,
    steps: String,
    /// As literals, with commas between them.
    secret_names: String,
    helpers: BTreeSet<Helper>,
}

pub(super) fn write(writer: &dyn Writer, recording: &Recording) -> Result<String> {
    let language = writer.language();
    let mut steps = recording.resolved()?;
    steps.extend(recording.goal()?);
    let mut summary = vec![
        language.comment(&format!("Task: {}", recording.task)),
        language.comment_marker().into(),
    ];
    let mut body = Vec::new();
    let mut secret_names = BTreeSet::new();
    let mut helpers = BTreeSet::new();
    for (index, (action, step)) in steps.iter().enumerate() {
        let number = index + 1;
        summary.push(language.comment(&format!("{number}. {}", step.words(action))));

        let next = steps.get(index + 1);
        let answer = next.and_then(|(action, _)| DialogAnswer::of(action));
        let context = Context::new(step, answer);
        let written = match ScriptStep::new(action, step) {
            ScriptStep::Run(command) => writer.statements(command, &context),
            ScriptStep::Skip => Ok(Vec::new()),
            ScriptStep::Unsupported(reason) => Err(reason),
        };
        secret_names.extend(step.secrets().map(literal));
        let statements = match written {
            Ok(statements) => {
                helpers.extend(context.helpers.into_inner());
                statements
            }
            Err(reason) => {
                helpers.insert(Helper::Unsupported);
                let message = format!("Step {number} cannot be done by this script: {reason}");
                vec![language.failure(&message)]
            }
        };
        for statement in statements {
            body.push(format!("{}{statement}", language.indent()));
        }
    }
    let values = TemplateValues {
        secret_names: Vec::from_iter(secret_names).join(", "),
        summary: summary.join("\n"),
        title: literal(&cut(&one_line(&recording.task), LONGEST_TITLE)),
        url: literal(&recording.start_url),
        steps: body.join("\n"),
        helpers,
    };
    render(writer.template(), values)
}

fn render(template: &str, values: TemplateValues) -> Result<String> {
    // A tag's line leaves nothing behind.
    let template = template.replace("%}\n", "%}");
    // A name without an extension asks for no escaping.
    let script = minijinja::Environment::new()
        .render_named_str("script", &template, minijinja::value::Serde(values))
        .map_err(|why| Error::Input(format!("the script cannot be written: {why}")))?;
    Ok(format!("{}\n", script.trim_end()))
}
