//! A browser that stays open between commands and needs no model. The `session` command and the MCP server both work through it.

mod capture;
mod saved;
mod storage;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use saved::{SavedSession, check_name, delete_runs, idle_limit};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::page::{ActionOutput, Page, PageSnapshot, TargetQuery};
use crate::run::job::Job;
use crate::runtime::browser_session::BrowserSession;
use crate::runtime::perform::{ActionRequest, Picture};
use crate::storage::runs::Journal;
use crate::types::action::Action;
use crate::types::error::{Error, Result};
use crate::types::outcome::{Outcome, Status};

/// How long a selector may take to match.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Browser,
    Capture,
    Storage,
}

/// `action` says what to do, and the other fields are its own.
pub type Command = Map<String, Value>;

/// What a client may do besides working pages.
#[derive(Clone, Copy)]
pub struct Trust {
    pub eval: bool,
    pub cookie_values: bool,
    /// It may name any file, and start on one. Otherwise its files lie in the download folder.
    pub files: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub ok: bool,
    /// What was observed, or why nothing was done and what to do next.
    pub effect: String,
    pub url: Option<String>,
    pub listing: Option<String>,
    pub marks: Value,
    pub data: Value,
    pub file: Option<PathBuf>,
    #[serde(skip)]
    pub image: Option<Vec<u8>>,
}

/// An error of the client's, after which the session goes on.
type Told<T = Reply> = Result<Result<T, String>>;

pub struct NamedSession {
    job: Arc<Job>,
    trust: Trust,
    saved: SavedSession,
    /// Whether the store keeps what it does.
    record: bool,
    live: Option<Live>,
}

struct Live {
    session: BrowserSession,
    page: Page,
    /// The last listing that the client got, whose marks it may name.
    shown: Arc<PageSnapshot>,
    steps: u32,
    /// The client asked for a marked screenshot after its last action, so the next action takes one beside its look.
    pictured: bool,
}

fn text<'a>(command: &'a Command, field: &str) -> Option<&'a str> {
    command
        .get(field)
        .and_then(Value::as_str)
        .filter(|text| !text.is_empty())
}

impl Reply {
    fn of(effect: impl Into<String>) -> Self {
        Self {
            ok: true,
            effect: effect.into(),
            ..Self::default()
        }
    }

    fn with_data(data: Value) -> Self {
        Self {
            ok: true,
            data,
            ..Self::default()
        }
    }
}

impl NamedSession {
    /// The job gives its browser and its limits.
    pub fn new(job: Arc<Job>, trust: Trust, saved: SavedSession, record: bool) -> Self {
        Self {
            job,
            trust,
            saved,
            record,
            live: None,
        }
    }

    /// Whether it has ever had a page.
    pub fn has_begun(&self) -> bool {
        self.saved.start_url.is_some()
    }

    /// The address of its tab, if it has a browser.
    pub fn url(&self) -> Option<String> {
        self.live.as_ref().map(|live| live.page.url())
    }

    /// What it has kept stays, so that it can start again where it was.
    pub async fn close(&mut self) {
        let Some(Live {
            session,
            page,
            steps,
            ..
        }) = self.live.take()
        else {
            return;
        };
        let journal = session.journal.clone();
        let outcome = Outcome::at_the_end(
            Ok(crate::agent::Ending(Status::Done, String::new())),
            &page,
            &[],
            None,
        );
        session.close().await;
        if let Some(journal) = journal {
            let _ = journal
                .finish(&Outcome {
                    run_id: journal.id.clone(),
                    steps,
                    ..outcome
                })
                .await;
        }
    }

    /// Starts at `url`, or else where the session was.
    async fn start(&mut self, url: Option<&str>) -> Result<()> {
        let first = self.saved.start_url.clone().or(url.map(String::from));
        let first = first.ok_or(Error::Input(
            "this session has no page yet: open an address first".into(),
        ))?;
        if !self.trust.files && crate::types::address::start(&first)?.scheme() == "file" {
            return Err(Error::Input(
                "file: addresses are closed: open an http or https address".into(),
            ));
        }
        let mut job = self.job.like("", &first);
        job.extras.journal = self
            .record
            .then(|| {
                Journal::start(true, self.saved.flags.clone())
                    .map(|journal| journal.under(self.saved.key()))
            })
            .transpose()?;
        let (session, mut page) = job
            .open_session(
                self.saved.login_file(),
                self.saved
                    .start_url
                    .as_ref()
                    .map(|_| self.saved.url.as_str()),
            )
            .await?;
        page.keep_numbers(self.saved.last_number);
        self.saved
            .start_url
            .get_or_insert(page.redact(&crate::types::address::without_login(
                crate::types::address::start(&first)?.as_str(),
            )));
        self.live = Some(Live {
            session,
            page,
            shown: Arc::default(),
            steps: 0,
            pictured: false,
        });
        Ok(())
    }

    /// An error means that the browser could not be started, or was lost.
    pub async fn run(&mut self, group: Group, command: &Command) -> Result<Reply> {
        let action =
            text(command, "action").ok_or(Error::Input("say in `action` what to do".into()))?;
        let opens = matches!(group, Group::Browser) && ["open", "navigate"].contains(&action);
        if self.live.as_ref().is_some_and(|live| {
            live.session
                .browser
                .shared_state()
                .read(|state| state.gone.is_some())
        }) {
            self.close().await;
        }
        let started = self.live.is_none();
        let again = self.saved.start_url.is_some();
        if started {
            self.start(text(command, "url").filter(|_| opens)).await?;
        }
        let (trust, Some(live)) = (self.trust, &mut self.live) else {
            return Ok(Reply::default());
        };
        let told = match group {
            Group::Browser if started && !again => Ok(Reply::of("opened")),
            Group::Browser if started && !opens => {
                Err("nothing was done: the browser had ended, and has opened its last page again. Look, and choose anew".into())
            }
            Group::Browser => live.act(action, command, trust).await?,
            Group::Capture => live.capture(action, command, trust).await?,
            Group::Storage => live.storage(action, command, trust).await?,
        };
        let mut reply = told.unwrap_or_else(|effect| Reply {
            effect,
            ..Reply::default()
        });
        if matches!(group, Group::Browser) {
            live.list(&mut reply, false).await?;
        }
        let notices = live.page.take_notices();
        reply.effect = live.page.redact(
            &std::iter::once(reply.effect)
                .chain(notices)
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("; "),
        );
        reply.url = Some(live.page.url());
        self.saved.note(live.page.url(), live.page.last_number())?;
        Ok(reply)
    }
}

impl Live {
    async fn list(&mut self, reply: &mut Reply, picture: bool) -> Result<()> {
        self.shown = self.page.observe(picture).await?;
        // The detector needs a screenshot, which a page without blind parts is spared.
        if !picture && self.page.wants_pictures() {
            self.shown = self.page.observe(true).await?;
        }
        reply.listing = Some(self.shown.listing());
        reply.marks = serde_json::to_value(&self.shown.marks).unwrap_or_default();
        Ok(())
    }

    /// The view in which the command's controls are marks, which it then names.
    async fn targets(&mut self, command: &mut Command) -> Told<Arc<PageSnapshot>> {
        let pairs = [("mark", "selector"), ("to", "to_selector")];
        let selectors: Vec<_> = pairs
            .into_iter()
            .filter_map(|(mark, selector)| Some((mark, text(command, selector)?.to_owned())))
            .collect();
        let numbers: Vec<_> = pairs
            .into_iter()
            .filter_map(|(mark, _)| {
                crate::types::action::Number::deserialize(command.get(mark)?).ok()
            })
            .filter(|number| number.0 > 0)
            .collect();
        if !selectors.is_empty() && !numbers.is_empty() {
            return Ok(Err(
                "name the controls by marks or by selectors, not by both".into(),
            ));
        }
        if let Some(unknown) = numbers
            .iter()
            .find(|number| self.shown.mark(number.0).is_none())
        {
            return Ok(Err(format!(
                "mark {} is not in the latest listing, so nothing was done; choose from the new one",
                unknown.0
            )));
        }
        if selectors.is_empty() {
            return Ok(Ok(self.shown.clone()));
        }
        command.extend(
            selectors
                .iter()
                .zip(1..)
                .map(|((field, _), mark)| ((*field).into(), Value::from(mark))),
        );
        let sought: Vec<_> = selectors
            .iter()
            .map(|(_, selector)| TargetQuery::Selector(selector))
            .collect();
        Ok(self.page.seek(&sought, PATIENCE).await?.map(Arc::new))
    }

    async fn act(&mut self, action: &str, command: &Command, trust: Trust) -> Told {
        match action {
            "eval" if !trust.eval => Ok(Err(
                "eval is off: the user can allow it with --allow-eval".into(),
            )),
            "eval" => {
                let value = self
                    .page
                    .evaluate(text(command, "text").unwrap_or_default())
                    .await?;
                self.session.save_login(&self.page).await;
                Ok(value.map(Reply::with_data))
            }
            "resize" => {
                let side = |name| {
                    command
                        .get(name)
                        .and_then(Value::as_u64)
                        .filter(|side| (200..=4096).contains(side))
                        .map(|side| side as u32)
                };
                let Some(size) = side("width").zip(side("height")) else {
                    return Ok(Err(
                        "give `width` and `height`, each from 200 to 4096".into()
                    ));
                };
                Ok(self
                    .page
                    .resize(size)
                    .await?
                    .map(|()| Reply::of(format!("the view is {}x{}", size.0, size.1))))
            }
            _ => {
                self.page_action(if action == "open" { "navigate" } else { action }, command)
                    .await
            }
        }
    }

    async fn page_action(&mut self, kind: &str, command: &Command) -> Told {
        let mut command = command.clone();
        // The page may have moved on by itself since the last command.
        self.page.observe(false).await?;
        let shown = match self.targets(&mut command).await? {
            Ok(shown) => shown,
            Err(why) => return Ok(Err(why)),
        };
        command.insert("type".into(), kind.into());
        let action = match Action::deserialize(&Value::Object(command)) {
            Ok(action) if !action.is_verdict() => action,
            Ok(_) => return Ok(Err(format!("{kind} is no action on the page"))),
            Err(why) => {
                return Ok(Err(format!(
                    "{kind} cannot be done: {}",
                    crate::types::text::cut(
                        &why.to_string().replace("`mark`", "`mark` (or `selector`)"),
                        400
                    )
                )));
            }
        };
        self.steps += 1;
        let drawn = action.marks().any(|mark| {
            shown
                .mark(mark)
                .is_some_and(|mark| mark.source == crate::types::mark::MarkSource::Vision)
        });
        let pictured = std::mem::take(&mut self.pictured);
        let picture = if drawn {
            Picture::Kept
        } else if pictured {
            Picture::Taken
        } else {
            Picture::None
        };
        let request = ActionRequest {
            action: &action,
            shown: &shown,
            step: self.steps,
            by_person: false,
            picture,
        };
        let (_, effect) = self.session.perform(&mut self.page, request).await?;
        let data = match effect.found {
            Some(ActionOutput::Reading(reading)) => reading.text().into(),
            Some(ActionOutput::Structures(structures)) => structures.into(),
            Some(ActionOutput::Table(table)) => table.rows.into(),
            _ => Value::Null,
        };
        Ok(Ok(Reply {
            ok: effect.ok,
            effect: effect.text,
            data,
            ..Reply::default()
        }))
    }
}
