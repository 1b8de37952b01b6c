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

pub(crate) const SCRIPTS: Scripts = Scripts {
    probe: probe_of!(
        "dom",
        "bridge",
        "out_of_flow",
        "roles",
        "names",
        "state",
        "interactive",
        "overflow",
        "walk",
        "reach",
        "listing",
        "ticking",
        "restless",
        "observe",
        "settle",
        "identity",
        "actionability",
        "fields",
        "choices",
        "scroll",
        "drag",
        "shown",
        "storage",
        "query",
        "markdown",
        "bytes",
        "structures",
        "rows",
        "pager",
        "video",
        "surroundings",
        "locate",
        "entry"
    ),
    tracker: concat!(
        include_str!("injected/tracker.js"),
        include_str!("injected/requests.js")
    ),
};
