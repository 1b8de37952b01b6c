//! A session's listing, pictures, PDFs, readings and console.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Command, Live, Reply, Told, Trust, text};
use crate::media::marks::Canvas;
use crate::sys::os;
use crate::types::action::{Extent, Number};

impl Live {
    /// A client that may not name any file gets a safe name in the download folder, which no other file has.
    pub(super) fn save(
        &mut self,
        bytes: &[u8],
        name: &str,
        trust: Trust,
    ) -> Result<PathBuf, String> {
        if trust.files {
            return os::write_whole(Path::new(name), bytes)
                .map(|()| name.into())
                .map_err(|why| why.to_string());
        }
        self.page
            .keep_file(bytes, name)
            .map_err(|why| format!("it could not be saved: {why}"))
    }

    pub(super) async fn capture(&mut self, action: &str, command: &Command, trust: Trust) -> Told {
        let mut reply = Reply::of("");
        let flag = |name| command.get(name).is_some_and(|flag| flag == true);
        let whole = flag("full")
            || ["mark", "selector"]
                .iter()
                .any(|field| command.get(*field).is_some_and(|value| !value.is_null()));
        let bytes = match action {
            "read" => return self.page_action("read", command).await,
            "console" => {
                let messages = self
                    .session
                    .browser
                    .shared_state()
                    .take_console()
                    .ok_or("this browser does not report its console".to_owned());
                return Ok(messages.map(|all| {
                    Reply::with_data(
                        all.iter()
                            .map(|message| self.page.redact(message))
                            .collect(),
                    )
                }));
            }
            "listing" => {
                self.page.forget_view();
                self.list(&mut reply, false).await?;
                return Ok(Ok(reply));
            }
            "screenshot" if flag("marked") && whole => Err(
                "a marked screenshot shows the viewport: leave out `full`, `mark` and `selector`"
                    .into(),
            ),
            "screenshot" if flag("marked") => {
                // The look that an action has just taken serves once.
                if std::mem::replace(&mut self.pictured, true) {
                    self.page.forget_view();
                }
                self.list(&mut reply, true).await?;
                self.shown
                    .picture(Canvas::png)
                    .await?
                    .ok_or("the page cannot be drawn while a dialog is open".into())
            }
            "screenshot" | "pdf" => {
                let mut command = command.clone();
                let extent = if action == "pdf" {
                    Extent::Pdf
                } else if flag("full") {
                    Extent::Page
                } else {
                    Extent::Viewport
                };
                match self.targets(&mut command).await? {
                    Ok(shown) => {
                        let mark = command
                            .get("mark")
                            .and_then(|mark| serde_json::from_value(Value::clone(mark)).ok())
                            .map(|Number(mark)| mark);
                        self.page
                            .capture_bytes(extent, &shown, mark.filter(|mark| *mark > 0))
                            .await?
                    }
                    Err(why) => Err(why),
                }
            }
            _ => Err("the action must be listing, screenshot, pdf, read or console".into()),
        };
        Ok(bytes.and_then(|bytes| {
            let name = text(command, "file").or((action == "pdf").then_some("page.pdf"));
            let file = name
                .map(|name| self.save(&bytes, name, trust))
                .transpose()?;
            Ok(Reply {
                file,
                image: (action != "pdf").then_some(bytes),
                ..reply
            })
        }))
    }
}
