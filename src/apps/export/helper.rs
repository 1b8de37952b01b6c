//! The parts of a template that a script has only if its statements need them.
//!
//! A writer records a helper where it writes the code that uses it. The written code is never
//! searched, since it holds text from pages and users.

use serde::Serialize;

/// A function, an import or a variable. A template asks `{% if "SwitchTab" in helpers %}`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) enum Helper {
    // Any framework.
    Drag,
    Secret,
    Unsupported,

    // Playwright.
    Anchor,
    ClickIfShown,
    Edit,
    EditCode,
    Extract,
    FrameText,
    RunCode,
    Regex,
    Tabs,

    // Cypress.
    Named,

    // Selenium.
    ActionChains,
    AnswerDialog,
    Checked,
    CloseTab,
    Fill,
    Keys,
    Pointer,
    ScrollOrigin,
    Select,
    SwitchTab,
    ValueOf,
}
