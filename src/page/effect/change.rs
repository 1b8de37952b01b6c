//! The ways in which a page can differ after an action, and the words for each.

use std::fmt;

use crate::page::observe::{ClassChange, Line};
use crate::types::text::{cut, quote};
use crate::types::traffic::Traffic;

const LINES_TOLD: usize = 3;
const DIALOG_LINES_TOLD: usize = 5;

/// The one difference that matters most.
pub(in crate::page) enum PageChange {
    DialogOpened {
        message: String,
    },
    /// Only the address's fragment differs.
    Anchor {
        fragment: String,
        content: Option<ContentChange>,
    },
    Navigated {
        url: String,
        title: String,
        error_status: Option<u16>,
        load_error: Option<String>,
    },
    /// The page stays, under another address.
    Readdressed {
        url: String,
        content: Option<ContentChange>,
    },
    LoadFailed {
        why: String,
    },
    /// Another document is at the same address.
    Reloaded {
        error_status: Option<u16>,
        content: Option<ContentChange>,
    },
    Content(ContentChange),
    /// `[x, y, width, height]` of the part of the picture that differs.
    Repainted([u32; 4]),
    /// Nothing in view changed, though the action sent this.
    OnlySent(Traffic),
    None(Unchanged),
}

/// A difference within the same page.
pub(in crate::page) enum ContentChange {
    DialogOpened(Vec<Line>),
    /// These two have the lines that are new for another reason than that.
    DialogClosed(Vec<Line>),
    Scrolled {
        pixels: u64,
        came: Vec<Line>,
    },
    Appeared(Vec<Line>),
    Disappeared(Vec<Line>),
    Reordered,
    ControlsMoved,
    Retitled(String),
    /// Only the selection differs, which the effect tells by itself.
    Selected,
    Restyled(ClassChange),
}

impl ContentChange {
    fn lines_mut(&mut self) -> Option<&mut Vec<Line>> {
        match self {
            Self::DialogClosed(came) | Self::Scrolled { came, .. } | Self::Appeared(came) => {
                Some(came)
            }
            _ => None,
        }
    }
}

impl PageChange {
    pub(in crate::page) fn opens_dialog(&self) -> bool {
        matches!(
            self,
            Self::DialogOpened { .. } | Self::Content(ContentChange::DialogOpened(_))
        )
    }

    /// Leaves out the lines of a message that is told by itself.
    pub(in crate::page) fn leave_out(&mut self, message: &str) {
        let content = match self {
            Self::Content(content) => Some(content),
            Self::Anchor { content, .. }
            | Self::Readdressed { content, .. }
            | Self::Reloaded { content, .. } => content.as_mut(),
            _ => None,
        };
        if let Some(lines) = content.and_then(ContentChange::lines_mut) {
            lines.retain(|line| line.mark.is_some() || !message.contains(&line.words));
        }
    }
}

/// How much was compared without finding a difference.
#[derive(derive_more::Display)]
pub(in crate::page) enum Unchanged {
    #[display("nothing changed yet; the page is still working")]
    StillLoading,
    #[display("nothing changed in the text, the controls or the picture")]
    ListingAndPicture,
    /// With the lines that came meanwhile.
    #[display(
        "it had no effect that shows; the page changes by itself{}",
        by_itself(_0)
    )]
    Restless(Vec<Line>),
    #[display("nothing changed in the text or controls in view")]
    Listing,
}

impl fmt::Display for PageChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DialogOpened { message } => {
                write!(out, "a dialog asks {}", quote(&cut(message, 200)))
            }
            Self::Anchor { fragment, content } => {
                write!(out, "now at #{} on the same page; ", cut(fragment, 200))?;
                match content {
                    Some(content) => content.fmt(out),
                    None => out.write_str("the view did not move"),
                }
            }
            Self::Navigated {
                url,
                title,
                error_status,
                load_error,
            } => {
                write!(out, "now at {}", cut(url, 200))?;
                if !title.is_empty() {
                    write!(out, " {}", quote(&cut(title, 80)))?;
                }
                write_status(out, *error_status)?;
                match load_error {
                    Some(why) => write!(out, ", which did not load: {why}"),
                    None => Ok(()),
                }
            }
            Self::Readdressed { url, content } => {
                write!(out, "the same page now has the address {}", cut(url, 200))?;
                write_further(out, content.as_ref())
            }
            Self::LoadFailed { why } => write!(out, "the next page did not load: {why}"),
            Self::Reloaded {
                error_status,
                content,
            } => {
                out.write_str("the page loaded again")?;
                write_status(out, *error_status)?;
                write_further(out, content.as_ref())
            }
            Self::Content(content) => content.fmt(out),
            Self::Repainted([x, y, width, height]) => {
                write!(
                    out,
                    "the picture changed in the area from {x},{y} to {},{}",
                    x + width,
                    y + height
                )
            }
            Self::OnlySent(traffic) => write!(
                out,
                "it sent {traffic}, which may have taken effect, though the page does not show it"
            ),
            Self::None(unchanged) => unchanged.fmt(out),
        }
    }
}

impl fmt::Display for ContentChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DialogOpened(lines) => {
                write!(
                    out,
                    "a dialog opened: {}",
                    some_lines(lines, DIALOG_LINES_TOLD)
                )
            }
            Self::DialogClosed(came) => {
                out.write_str("the dialog closed")?;
                write_further(out, Some(&Self::Appeared(came.clone())))
            }
            Self::Scrolled { pixels, came } if came.is_empty() => {
                write!(out, "the page scrolled by {pixels}px")
            }
            Self::Scrolled { pixels, came } => {
                let came = first_lines(came);
                write!(out, "now shows {came}; the page scrolled by {pixels}px")
            }
            Self::Appeared(lines) if lines.is_empty() => Ok(()),
            Self::Selected => Ok(()),
            Self::Restyled(ClassChange { gained, lost }) => {
                let [gained, lost] = [gained, lost].map(|classes| quote(classes));
                write!(
                    out,
                    "only its look changed: its class gained {gained} and lost {lost}"
                )
            }
            Self::Appeared(lines) => write!(out, "now shows {}", first_lines(lines)),
            Self::Disappeared(lines) => write!(out, "no longer shows {}", first_lines(lines)),
            Self::Reordered => out.write_str("the lines in view changed their order"),
            Self::ControlsMoved => out.write_str("controls moved"),
            Self::Retitled(title) => write!(out, "the title is now {}", quote(title)),
        }
    }
}

/// Adds a change to the words before it, if it has any of its own.
fn write_further(out: &mut fmt::Formatter<'_>, content: Option<&ContentChange>) -> fmt::Result {
    match content.map(ToString::to_string) {
        Some(words) if !words.is_empty() => write!(out, "; {words}"),
        _ => Ok(()),
    }
}

fn by_itself(came: &[Line]) -> String {
    if came.is_empty() {
        String::new()
    } else {
        format!(" ({})", first_lines(came))
    }
}

fn write_status(out: &mut fmt::Formatter<'_>, status: Option<u16>) -> fmt::Result {
    match status {
        Some(status) => write!(out, " (HTTP status {status})"),
        None => Ok(()),
    }
}

fn first_lines(lines: &[Line]) -> String {
    some_lines(lines, LINES_TOLD)
}

fn some_lines(lines: &[Line], most: usize) -> String {
    let shown = |line: &Line| {
        let words = cut(&line.words, if line.mark.is_some() { 200 } else { 120 });
        // A control's line has quotes of its own.
        if line.mark.is_some() {
            words.into()
        } else {
            quote(&words)
        }
    };
    let told: Vec<String> = lines.iter().take(most).map(shown).collect();
    match lines.len() - told.len() {
        0 => told.join(", "),
        more => format!("{} and {more} more lines", told.join(", ")),
    }
}
