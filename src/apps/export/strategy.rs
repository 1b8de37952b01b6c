//! Choosing how a script finds an element, the way a tester would.

use super::step::Reason;
use crate::types::locator::Locator;
use crate::types::text::quote;

/// A locator strategy.
pub(super) enum Strategy<'a> {
    Label,
    /// By role and name: within a row, or else the nth of its kind.
    Role {
        row: Option<Row<'a>>,
        nth: Option<usize>,
    },
    Css(String),
}

/// The row whose text tells an element from its duplicates.
pub(super) struct Row<'a> {
    pub selector: &'a str,
    pub text: &'a str,
}

impl<'a> Strategy<'a> {
    /// Tries them from the best to the last resort.
    pub(super) fn choose(locator: &'a Locator) -> Result<Self, Reason> {
        if !locator.patch.is_empty() {
            return Err("its control is only drawn, and is found by its picture");
        }
        if locator.closed {
            return Err("its control is in a closed shadow root");
        }
        let unique = locator.duplicates == 0;
        if locator.accessible && unique {
            return Ok(if is_labelled_input(locator) {
                Self::Label
            } else {
                Self::role(None, None)
            });
        }
        if locator.accessible && !locator.row_selector.is_empty() {
            let row = Row {
                selector: &locator.row_selector,
                text: &locator.row,
            };
            return Ok(Self::role(Some(row), None));
        }
        if !locator.test_selector.is_empty() {
            let test_id = quote(&locator.attributes.test_id);
            return Ok(Self::Css(format!("[{}={test_id}]", locator.test_selector)));
        }
        Ok(match locator.path.last() {
            Some(selector) if !locator.accessible => Self::Css(selector.clone()),
            _ if unique => Self::role(None, None),
            _ => Self::role(None, Some(locator.nth)),
        })
    }

    fn role(row: Option<Row<'a>>, nth: Option<usize>) -> Self {
        Self::Role { row, nth }
    }
}

fn is_labelled_input(locator: &Locator) -> bool {
    let named_by_label = locator.attributes.label == locator.attributes.name;
    locator.tag == "input" && (named_by_label || locator.role == "file")
}

/// The selectors of the shadow hosts around an element, the outermost first.
pub(super) fn shadow_hosts(locator: &Locator) -> &[String] {
    locator.path.split_last().map_or(&[], |(_, hosts)| hosts)
}
