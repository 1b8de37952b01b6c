//! Choosing an option of a list, and a file to upload.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::typing::Pace;
use crate::browser::{Button, Frame};
use crate::page::Page;
use crate::page::aim::{Aimed, Need};
use crate::page::view::Target;
use crate::page::watch::{Fault, Outcome, told, unless_interrupted};
use crate::types::text::quote;

const LARGEST_SENT: u64 = 256 << 20;
/// Each piece has to cross a slow connection within one call's deadline.
const PIECE: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(untagged)]
enum Search {
    Found(Found),
    Absent { choices: Vec<String>, total: usize },
}

#[derive(Deserialize)]
struct Found {
    label: String,
    #[serde(default)]
    id: u64,
    #[serde(default)]
    disabled: bool,
    /// It is one of several that are chosen, so a click would take it out.
    #[serde(default)]
    chosen: bool,
}

impl Search {
    fn usable(self, wanted: &str) -> Outcome<Found> {
        match self {
            Self::Found(found) if found.disabled => {
                told(format!("the option {} is disabled", quote(&found.label)))
            }
            Self::Found(found) => Ok(found),
            Self::Absent { total: 0, .. } => {
                told("no list of options appeared; click the control and look")
            }
            Self::Absent { choices, total } => {
                let more = if total > choices.len() {
                    format!(" and {} more", total - choices.len())
                } else {
                    String::new()
                };
                told(format!(
                    "no single option matches {}; the choices are {}{more}",
                    quote(wanted),
                    json!(choices)
                ))
            }
        }
    }
}

impl Page {
    pub(super) async fn select(&mut self, target: &Target, option: &str) -> Outcome<String> {
        let aimed = self.aim(target, Need::Use, true).await?;
        let frame = &target.place.frame;
        if !aimed.native_list {
            return self.select_in_widget(target, &aimed, option).await;
        }
        // A change that opens a dialog or leaves the page has happened.
        let search = unless_interrupted(
            self.ask::<Search>(frame, "chooseNative", json!({ "option": option }))
                .await,
        )?;
        self.settle(Some(frame)).await?;
        let Some(Found { label, .. }) = search.map(|search| search.usable(option)).transpose()?
        else {
            return Ok(String::new());
        };
        match self.read_back(frame).await?.and_then(|state| state.value) {
            Some(value) if !value.contains(&label) => told(format!(
                "{} was chosen, and the page set it to {}",
                quote(&label),
                quote(&value)
            )),
            _ => Ok(self.chose("chose", label)),
        }
    }

    async fn select_in_widget(
        &mut self,
        target: &Target,
        aimed: &Aimed,
        option: &str,
    ) -> Outcome<String> {
        let frame = &target.place.frame;
        let request = json!({ "option": option });
        if !self.ask::<bool>(frame, "prepareList", Value::Null).await? {
            self.press(target, aimed, Button::Left, 1).await?;
        }
        let mut search: Search = self.ask(frame, "findOption", request.clone()).await?;
        // A list with a search field may show only what was typed for.
        if matches!(search, Search::Absent { .. })
            && (aimed.editable || self.ask(frame, "hasSearchField", Value::Null).await?)
        {
            self.replace_text(frame, option, Pace::Keys).await?;
            match self.ask(frame, "findOption", request).await? {
                Search::Absent { total, .. }
                    if total <= 1 && !matches!(search, Search::Absent { total: 0, .. }) =>
                {
                    self.replace_text(frame, "", Pace::Keys).await?;
                }
                narrowed => search = narrowed,
            }
        }
        let found = search.usable(option)?;
        if found.chosen {
            return Ok(format!("{} was chosen already", quote(&found.label)));
        }
        let row = Target {
            spot: None,
            place: target.place.clone(),
            element: found.id,
            name: found.label.clone(),
        };
        let aimed = self.aim(&row, Need::Use, true).await?;
        self.press(&row, &aimed, Button::Left, 1).await?;
        Ok(self.chose("clicked the option", found.label))
    }

    fn chose(&mut self, verb: &str, label: String) -> String {
        let report = format!("{verb} {}", quote(&label));
        self.found = Some(crate::page::ActionOutput::Chosen(label));
        report
    }

    /// For a browser that cannot read our files.
    async fn send_content(&self, frame: &Frame, input: u64, file: &Path) -> Outcome<()> {
        if file.metadata().is_ok_and(|file| file.len() > LARGEST_SENT) {
            return told(format!(
                "this browser takes files of up to {} MB; a local Chromium takes any",
                LARGEST_SENT >> 20
            ));
        }
        let bytes = tokio::fs::read(file)
            .await
            .map_err(|why| Fault::Told(format!("the file cannot be read: {why}")))?;
        for (at, piece) in bytes.chunks(PIECE).enumerate() {
            self.ask::<Value>(
                frame,
                "takePiece",
                json!({ "first": at == 0, "base64": BASE64_STANDARD.encode(piece) }),
            )
            .await?;
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let kind = mime_guess::from_path(file).first_raw();
        self.ask::<Value>(
            frame,
            "giveFile",
            json!({ "id": input, "name": name, "type": kind.unwrap_or_default() }),
        )
        .await
        .map(drop)
    }

    pub(super) async fn upload(&mut self, target: &Target, path: &str) -> Outcome<String> {
        let file = self.files.upload(path).map_err(Fault::Told)?;
        let aimed = self.aim(target, Need::Use, true).await?;
        let frame = &target.place.frame;
        let input = match aimed.file_input {
            Some(input) => Some(input),
            None => self.press(target, &aimed, Button::Left, 1).await?.chooser,
        };
        let Some(input) = input else {
            return told("it was clicked, and opened no file chooser");
        };
        if unless_interrupted(
            self.watched(
                self.browser
                    .set_files(frame, input, std::slice::from_ref(&file)),
            )
            .await,
        )? == Some(false)
        {
            unless_interrupted(self.send_content(frame, input, &file).await)?;
        }
        self.settle(Some(frame)).await?;
        Ok(format!(
            "gave the page {}",
            quote(&file.file_name().unwrap_or_default().to_string_lossy())
        ))
    }
}
