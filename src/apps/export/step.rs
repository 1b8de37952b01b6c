//! A recorded step in terms that every test framework has.
//!
//! [`ScriptStep::new`] is the exporter's one match over `Action`, and has no wildcard arm. A new
//! action ends there, as an existing [`Command`], as `Skip` or as `Unsupported`. Only a new
//! `Command` needs work in the writers.

use crate::storage::recording::Step;
use crate::types::action::{Action, CaptureArea, Claim, Direction};
use crate::types::circumstances::Switch;
use crate::types::data::Mapping;

/// Why a script cannot do a step. It completes "Step 3 cannot be done by this script: ".
pub(super) type Reason = &'static str;

/// A position in the viewport.
pub(super) type Point = (f64, f64);

pub(super) enum ScriptStep<'a> {
    Run(Command<'a>),
    /// A script needs no statement for it.
    Skip,
    /// No script can do it, so the script fails there and says why.
    Unsupported(Reason),
}

/// What a writer is asked for. One that needs an element acts on the recorded step's target.
#[derive(Clone, Copy)]
pub(super) enum Command<'a> {
    Click(Click),
    ClickAt(Point),
    Hover,
    Check,
    Uncheck,
    Fill(&'a str),
    Type(&'a str),
    /// A chord, such as `Control+A`, as are the next two.
    Press(&'a str),
    KeyDown(&'a str),
    KeyUp(&'a str),
    SelectOption(&'a str),
    Upload(&'a str),
    /// Replaces a passage of the target's text.
    Edit {
        old: &'a str,
        new: &'a str,
    },
    /// Copies the rows that the page has just now.
    Extract(&'a Mapping),
    /// JavaScript that a model wrote against Playwright's `page`.
    RunCode(&'a str),
    Drag(Drag<'a>),
    /// Scrolls the target, or the page if there is none.
    Scroll(Direction),
    Goto(&'a str),
    Back,
    Forward,
    Reload,
    /// Tabs count from 1.
    SwitchTab(u64),
    CloseTab(u64),
    Screenshot {
        full_page: bool,
    },
    Pdf,
    Assert(Assertion<'a>),
    /// Each writer refuses it in the name of its framework.
    NoEquivalent,
}

#[derive(Clone, Copy)]
pub(super) enum Click {
    Single,
    Double,
    Right,
}

#[derive(Clone, Copy)]
pub(super) enum Drag<'a> {
    /// Straight from the step's target to its `to`.
    ToElement,
    /// It starts on the step's target if there is no `from`.
    ToPoint {
        from: Option<Point>,
        via: &'a [Point],
        to: Point,
    },
    /// Any other path, which no writer has statements for.
    Other,
}

#[derive(Clone, Copy)]
pub(super) enum Assertion<'a> {
    Text(&'a str),
    NoText(&'a str),
    UrlContains(&'a str),
    Value(&'a str),
    /// `word` is what the recording calls the state.
    State {
        state: ElementState<'a>,
        word: &'a str,
    },
}

#[derive(Clone, Copy)]
pub(super) enum ElementState<'a> {
    Checked,
    Unchecked,
    Enabled,
    Disabled,
    /// The attribute `aria-<name>` has this value.
    Aria {
        name: &'a str,
        value: bool,
    },
}

/// How the dialog that a step opens is answered.
#[derive(Clone, Copy)]
pub(super) struct DialogAnswer<'a> {
    pub accept: bool,
    pub text: Option<&'a str>,
}

impl<'a> ScriptStep<'a> {
    pub(super) fn new(action: &'a Action, step: &Step) -> Self {
        if step.one_time {
            return Self::Unsupported(
                "it types a one-time code, which has to be worked out from its seed",
            );
        }
        let command = match action {
            Action::Click { .. } => match (step.sets, &step.target) {
                (Some(Switch::Checked), Some(target)) if target.tag == "input" => Command::Check,
                (Some(Switch::Unchecked), Some(target)) if target.tag == "input" => {
                    Command::Uncheck
                }
                _ => Command::Click(Click::Single),
            },
            Action::DoubleClick { .. } => Command::Click(Click::Double),
            Action::RightClick { .. } => Command::Click(Click::Right),
            Action::ClickAt { x, y } => Command::ClickAt((*x, *y)),
            Action::Hover { .. } => Command::Hover,
            Action::Check { .. } => Command::Check,
            Action::Uncheck { .. } => Command::Uncheck,
            Action::Fill { text, .. } => Command::Fill(text),
            Action::Type { text } => Command::Type(text),
            Action::Press { keys } => Command::Press(keys),
            Action::KeyDown { keys } => Command::KeyDown(keys),
            Action::KeyUp { keys } => Command::KeyUp(keys),
            Action::Select { option, .. } => Command::SelectOption(option),
            Action::Upload { path, more, .. } if more.is_empty() => Command::Upload(path),
            Action::Upload { .. } => return Self::Unsupported("it uploads several files at once"),
            Action::Edit { old, new, .. } => Command::Edit { old, new },
            Action::Drag {
                x,
                y,
                to_x,
                to_y,
                via,
                ..
            } => Command::Drag(Drag::new(step, x.zip(*y), via, to_x.zip(*to_y))),
            Action::Scroll { direction, .. } => Command::Scroll(*direction),
            Action::Navigate { url } => Command::Goto(url),
            Action::Back => Command::Back,
            Action::Forward => Command::Forward,
            Action::Reload => Command::Reload,
            Action::SwitchTab { tab } => Command::SwitchTab(tab.0),
            Action::CloseTab { tab } => Command::CloseTab(tab.0),
            Action::Capture { what, .. } => match what {
                CaptureArea::Viewport | CaptureArea::Mark => {
                    Command::Screenshot { full_page: false }
                }
                CaptureArea::Page => Command::Screenshot { full_page: true },
                CaptureArea::Pdf => Command::Pdf,
            },
            Action::Expect { what, text, .. } => Command::Assert(Assertion::new(*what, text)),
            Action::Find { text } => Command::Assert(Assertion::Text(text)),
            Action::Wait { text, .. } => match text {
                Some(text) if !text.trim().is_empty() => Command::Assert(Assertion::Text(text)),
                _ => return Self::Skip,
            },
            // Reading leaves the page alone.
            Action::Read { .. } | Action::Zoom { .. } => return Self::Skip,
            Action::Dialog { .. } if step.effect.dialog => {
                return Self::Unsupported("it leads to a second dialog");
            }
            // The step that opens a dialog answers it too.
            Action::Dialog { .. } => return Self::Skip,
            Action::Extract(mapping) if is_of_one_page(mapping, step) => Command::Extract(mapping),
            Action::Extract(_) => {
                return Self::Unsupported(
                    "it copies rows from several pages or from a file; use `browse-url replay`",
                );
            }
            Action::RunCode { .. }
                if !step.typed_secrets.is_empty() || step.effect.stops_at > 0 =>
            {
                return Self::Unsupported(
                    "its code types a secret or stops halfway; use `browse-url replay`",
                );
            }
            Action::RunCode { code } => Command::RunCode(code),
            Action::AskVideo { .. } => return Self::Unsupported("it needs a model"),
            Action::HoverAt { .. }
            | Action::Hold { .. }
            | Action::Custom { .. }
            | Action::AskUser { .. }
            | Action::Replan { .. }
            | Action::GiveUp { .. }
            | Action::Done { .. } => Command::NoEquivalent,
        };
        Self::Run(command)
    }
}

fn is_of_one_page(mapping: &Mapping, step: &Step) -> bool {
    let turned_pages = step
        .effect
        .rows
        .as_ref()
        .is_none_or(|rows| rows.turned_pages);
    mapping.file.is_empty() && mapping.details().is_none() && !turned_pages
}

impl<'a> Drag<'a> {
    fn new(step: &Step, from: Option<Point>, via: &'a [Point], to: Option<Point>) -> Self {
        let starts_on_element = step.target.is_some();
        if starts_on_element && step.to.is_some() && via.is_empty() {
            return Self::ToElement;
        }
        let Some(to) = to else {
            return Self::Other;
        };
        let from = if starts_on_element { None } else { from };
        Self::ToPoint { from, via, to }
    }
}

impl<'a> Assertion<'a> {
    fn new(claim: Claim, text: &'a str) -> Self {
        match claim {
            Claim::Text => Self::Text(text),
            Claim::NoText => Self::NoText(text),
            Claim::Url => Self::UrlContains(text),
            Claim::Value => Self::Value(text),
            Claim::State => Self::State {
                state: ElementState::named(text),
                word: text,
            },
        }
    }
}

impl<'a> ElementState<'a> {
    fn named(word: &'a str) -> Self {
        match word {
            "checked" => Self::Checked,
            "unchecked" => Self::Unchecked,
            "enabled" => Self::Enabled,
            "disabled" => Self::Disabled,
            "collapsed" => Self::Aria {
                name: "expanded",
                value: false,
            },
            name => Self::Aria { name, value: true },
        }
    }
}

impl<'a> DialogAnswer<'a> {
    /// None if the action answers no dialog.
    pub(super) fn of(action: &'a Action) -> Option<Self> {
        let Action::Dialog { accept, text } = action else {
            return None;
        };
        Some(Self {
            accept: *accept,
            text: text.as_deref(),
        })
    }
}

/// The pixels that a script scrolls by, across and down.
pub(super) fn scroll_distance(direction: Direction) -> (i32, i32) {
    const ACROSS: i32 = 1024;
    const DOWN: i32 = 576;
    const TO_THE_END: i32 = 1_000_000;
    match direction {
        Direction::Up => (0, -DOWN),
        Direction::Down => (0, DOWN),
        Direction::Left => (-ACROSS, 0),
        Direction::Right => (ACROSS, 0),
        Direction::Top => (0, -TO_THE_END),
        Direction::Bottom => (0, TO_THE_END),
    }
}
