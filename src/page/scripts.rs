//! The scripts that a backend puts into every document. Their source is in `injected/`.
//!
//! The probe's parts share one scope, so a part's top level may use only the parts before it.

use crate::browser::Scripts;

/// A second run in the same document does nothing.
macro_rules! probe_of {
    ($($part:literal),*) => {
        concat!(
            "(() => {\nif (globalThis.__browseUrl) return;\n",
            $(include_str!(concat!("injected/", $part, ".js")),)*
            "})();"
        )
    };
}

/// Each part sees to it that it runs only once.
macro_rules! own_world_of {
    ($($part:literal),*) => {
        concat!(
            "(() => {\n",
            include_str!("injected/wrap.js"),
            $(include_str!(concat!("injected/", $part, ".js")),)*
            "})();"
        )
    };
}

pub(crate) const SCRIPTS: Scripts = Scripts {
    probe: probe_of!(
        "dom",
        "bridge",
        "out_of_flow",
        "roles",
        "styles",
        "appearance",
        "unseen",
        "names",
        "state",
        "interactive",
        "overflow",
        "spans",
        "layout",
        "hover",
        "walk",
        "reach",
        "dialogs",
        "listing",
        "lines",
        "namesakes",
        "beyond",
        "events",
        "touched",
        "ticking",
        "restless",
        "walls",
        "observe",
        "settle",
        "identity",
        "actionability",
        "lost_click",
        "fields",
        "boxes",
        "editable",
        "editors",
        "uploads",
        "choices",
        "native_list",
        "virtual",
        "scroll",
        "drag",
        "shown",
        "storage",
        "query",
        "markdown",
        "bytes",
        "seen_text",
        "grid",
        "cells",
        "columns",
        "structures",
        "rows",
        "pager",
        "video",
        "surroundings",
        "foreign_names",
        "obstacles",
        "anchors",
        "locate",
        "masking",
        "finders",
        "properties",
        "partial",
        "entry"
    ),
    tracker: own_world_of!("responses", "tracker", "requests", "prompts"),
};

/// For a window that a person works, who can answer the browser's own prompts.
pub(crate) const SCRIPTS_FOR_A_PERSON: Scripts = Scripts {
    tracker: own_world_of!("tracker", "requests"),
    ..SCRIPTS
};
