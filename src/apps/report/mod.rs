//! A run as one HTML file that needs no other, or as a PDF of that.
//!
//! All of a run's text is escaped in it.

mod timeline;

use std::path::Path;

use serde_json::json;

use self::timeline::timeline;
use crate::apps::export::Format;
use crate::browser::BrowserOptions;
use crate::page::PageSnapshot;
use crate::page::actions::capture::capture_bytes;
use crate::policy::Files;
use crate::runtime::browser_session::BrowserSession;
use crate::storage::output::{Grid, cell_text};
use crate::storage::recording::Recording;
use crate::storage::runs::Run;
use crate::sys::env::Env;
use crate::sys::{blocking, os};
use crate::types::action::CaptureArea;
use crate::types::error::{Error, Result};
use crate::types::money::Money;
use crate::types::reporter::Reporter;
use crate::types::vision::Vision;

pub const EXTENSIONS: &[&str] = &["html", "htm", "pdf"];
const MOST_ROWS: usize = 1000;

pub(crate) fn html(run: &Run, script: Format) -> Result<String> {
    let outcome = run.outcome.clone().unwrap_or(json!({}));
    let recording = Recording::of(run);
    let grid = outcome
        .get("data")
        .filter(|data| !data.is_null())
        .map(Grid::of);
    let lines: Vec<_> = grid.iter().flat_map(|grid| grid.lines(cell_text)).collect();
    let script = if recording.steps.is_empty() {
        None
    } else {
        // The rest of the report is worth having without it.
        let written = script.write(&recording);
        Some(written.unwrap_or_else(|why| format!("No script can be made of this run: {why}")))
    };
    let context = json!({
        "run": {
            "id": run.run_id,
            "kind": run.kind,
            "task": run.task,
            "start_url": run.start_url,
            "status": run.status,
            "started": run.started,
            "seconds": run.seconds,
        },
        "money": Money::from(outcome["usage"]["cost_usd"].as_f64()).to_string(),
        "outcome": outcome,
        // The first line is the heading.
        "table": lines[..lines.len().min(MOST_ROWS + 1)],
        "rows": lines.len().saturating_sub(1),
        "timeline": timeline(run),
        "script": script,
    });
    let mut templates = minijinja::Environment::new();
    templates.set_undefined_behavior(minijinja::UndefinedBehavior::Chainable);
    // The name's ending has every value escaped.
    let rendered = templates.render_named_str(
        "report.html",
        include_str!("report.html"),
        minijinja::value::Serde(context),
    );
    let html = rendered
        .map_err(|why| Error::Input(format!("the report cannot be made from this run: {why}")))?;
    Ok(spell_out_forbidden(&html))
}

/// HTML has no way to write a control character or a noncharacter, so each is shown as `\uXXXX`.
fn spell_out_forbidden(html: &str) -> String {
    let mut text = String::with_capacity(html.len());
    for c in html.chars() {
        let code = u32::from(c);
        let is_noncharacter = (0xfdd0..=0xfdef).contains(&code) || code & 0xfffe == 0xfffe;
        if is_noncharacter || (c.is_control() && !matches!(c, '\n' | '\r' | '\t')) {
            text.push_str(&format!("\\u{code:04x}"));
        } else {
            text.push(c);
        }
    }
    text
}

async fn pdf(html: &str, options: &BrowserOptions) -> Result<Vec<u8>> {
    let scratch = os::Scratch::new()?;
    let env = Env::load()?;
    let file = scratch.path().join("report.html");
    os::write_atomically(&file, html.as_bytes())?;
    let url = url::Url::from_file_path(&file)
        .map_err(|()| Error::Input("TMPDIR must be a whole path".into()))?;
    let mut session =
        BrowserSession::open_without_limits(options, &url, &env, &Reporter::default(), None)
            .await?;
    let printed = async {
        let mut page = session.open_page(&url, Files::default()).await?;
        capture_bytes(&mut page, CaptureArea::Pdf, &PageSnapshot::default(), None).await
    }
    .await;
    session.close().await;
    printed?.map_err(|why| Error::Browser(format!("the report could not be printed: {why}")))
}

/// The run must have been loaded with its pictures. A PDF is printed by the browser at
/// `browser_path`, or an installed one.
pub async fn write_report(
    run: &Run,
    script: Format,
    path: &Path,
    browser_path: Option<&Path>,
) -> Result<()> {
    let kind = os::output_kind("the report", path, EXTENSIONS)?;
    let html = html(run, script)?;
    let options = BrowserOptions {
        path: browser_path.map(Into::into),
        vision: Vision::Off,
        ..BrowserOptions::default()
    };
    let bytes = if kind == "pdf" {
        pdf(&html, &options).await?
    } else {
        html.into_bytes()
    };
    let path = path.to_owned();
    blocking(move || os::write_atomically(&path, &bytes)).await
}
