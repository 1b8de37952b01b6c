//! A run as one HTML file that needs no other, or as a PDF of that.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::apps::export::Format;
use crate::browser::BrowserOptions;
use crate::page::PageSnapshot;
use crate::policy::{Files, Policy};
use crate::runtime::browser_session::BrowserSession;
use crate::storage::output::{Grid, cell_text};
use crate::storage::recording::Recording;
use crate::storage::runs::Run;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::action::Extent;
use crate::types::error::{Error, Result};
use crate::types::event::Reporter;

pub const EXTENSIONS: &[&str] = &["html", "htm", "pdf"];
const MOST_ROWS: usize = 1000;

/// Each item is a plan, a step or a check, with the picture that its model was shown and the actions that followed.
fn timeline(run: &Run) -> Vec<Value> {
    let (mut items, mut shown): (Vec<Value>, _) = (Vec::new(), None);
    let encoded = |picture: Option<&Vec<u8>>| picture.map(|jpeg| BASE64_STANDARD.encode(jpeg));
    for entry in &run.entries {
        let body = &entry.body;
        let in_a_step = items.last().is_some_and(|last| last["event"] == "decided");
        let by_hand =
            items.last().is_some_and(|last| last["event"] == "person") && body["by_person"] == true;
        let mut item = match body["event"].as_str().unwrap_or_default() {
            "request" => {
                shown = entry.picture.as_ref();
                continue;
            }
            "acted"
                if by_hand
                    || (in_a_step && body["by_person"] != true && entry.picture.is_none()) =>
            {
                items
                    .last_mut()
                    .and_then(|last| last["actions"].as_array_mut())
                    .into_iter()
                    .for_each(|actions| actions.push(body.clone()));
                continue;
            }
            "acted" => {
                json!({ "event": if body["by_person"] == true { "person" } else { "acted" }, "step": body["step"], "actions": [body] })
            }
            "planned" | "decided" | "checked" | "resumed" => body.clone(),
            _ => continue,
        };
        let picture = entry
            .picture
            .as_ref()
            .or(shown.take().filter(|_| body["event"] != "planned"));
        item["picture"] = encoded(picture).into();
        item["actions"] = item["actions"]
            .as_array()
            .cloned()
            .unwrap_or_default()
            .into();
        items.push(item);
    }
    items
}

pub(crate) fn html(run: &Run, script: Format) -> Result<String> {
    let outcome = run.outcome.clone().unwrap_or(json!({}));
    let recording = Recording::of(run);
    let grid = outcome
        .get("data")
        .filter(|data| !data.is_null())
        .map(Grid::of);
    let lines: Vec<_> = grid.iter().flat_map(|grid| grid.lines(cell_text)).collect();
    let context = json!({
        "run": { "id": run.run_id, "kind": run.kind, "task": run.task, "start_url": run.start_url, "status": run.status, "started": run.started, "seconds": run.seconds },
        "outcome": outcome, "table": lines[..lines.len().min(MOST_ROWS + 1)], "rows": lines.len().saturating_sub(1),
        "timeline": timeline(run), "script": (!recording.steps.is_empty()).then(|| script.write(&recording)).transpose()?,
    });
    let mut templates = minijinja::Environment::new();
    templates.set_undefined_behavior(minijinja::UndefinedBehavior::Chainable);
    // The name's ending has every value escaped.
    let rendered = templates.render_named_str(
        "report.html",
        include_str!("report.html"),
        minijinja::value::Serde(context),
    );
    rendered.map_err(|why| Error::Input(format!("the report cannot be made from this run: {why}")))
}

async fn pdf(html: &str, options: &BrowserOptions) -> Result<Vec<u8>> {
    let scratch = os::Scratch::new()?;
    let env = Env::load()?;
    let file = scratch.path().join("report.html");
    os::write_whole(&file, html.as_bytes())?;
    let url = url::Url::from_file_path(&file)
        .map_err(|()| Error::Input("TMPDIR must be a whole path".into()))?;
    let mut session = BrowserSession::open(
        options,
        Policy::for_a_person(&url, options, &env).await?,
        &url,
        &env,
        &Reporter::default(),
        None,
    )
    .await?;
    let printed = async {
        session
            .arrive(&url, Files::default())
            .await?
            .capture_bytes(Extent::Pdf, &PageSnapshot::default(), None)
            .await
    }
    .await;
    session.close().await;
    printed?.map_err(|why| Error::Browser(format!("the report could not be printed: {why}")))
}

/// The run must have been loaded with its pictures. A PDF is printed by the browser at `browser_path`, or an installed one.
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
        vision: crate::types::vision::Vision::Off,
        ..BrowserOptions::default()
    };
    os::write_whole(
        path,
        &if kind == "pdf" {
            pdf(&html, &options).await?
        } else {
            html.into_bytes()
        },
    )
}
