//! A session's background process: it takes one line of JSON on each connection, and answers with one.

use std::sync::Arc;
use std::time::Duration;

use browse_url::internal::{self, Group, Listener, NamedSession, Reply, SavedSession, Trust};
use browse_url::{Error, Problem};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::time::timeout;

use super::place::{Place, build};
use crate::cli::flags::Flags;
use crate::cli::{DONE, interruption};

const LONGEST_REQUEST: u64 = 16 << 20;
const SLOWEST_CLIENT: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub group: Group,
    pub command: Map<String, Value>,
    /// Those of `open`.
    pub flags: Flags,
}

pub type Answer = Result<Reply, Problem>;

struct Daemon<'a> {
    place: &'a Place,
    /// With the flags that it was started with.
    session: Option<(NamedSession, Flags)>,
}

impl Daemon<'_> {
    fn start(&self, given: &Flags) -> Result<(NamedSession, Flags), Error> {
        let mut saved = SavedSession::read(&self.place.folder, &self.place.name)?;
        let flags = given.over(&saved.flags)?;
        let options = flags.parsed()?;
        saved.flags = flags
            .to_keep()
            .into_iter()
            .chain(options.no_record.then(|| "--no-record".into()))
            .collect();
        // Whoever can open the socket has the user's shell, and so all of this already.
        let trust = Trust {
            eval: true,
            cookie_values: true,
            files: true,
        };
        Ok((
            NamedSession::new(
                Arc::new(options.job("", "")?),
                trust,
                saved,
                !options.no_record,
            ),
            flags,
        ))
    }

    async fn answer(
        &mut self,
        Request {
            group,
            command,
            flags,
        }: Request,
    ) -> Result<Reply, Error> {
        let started = self
            .session
            .take()
            .filter(|(session, _)| session.has_begun());
        let (session, had) = self
            .session
            .insert(started.map_or_else(|| self.start(&flags), Ok)?);
        if !had.includes(&flags) {
            return Err(Error::Input(
                "the session runs with other options: `browse-url session close` it first, or name another with --session".into(),
            ));
        }
        session.run(group, &command).await
    }

    async fn attend(&mut self, mut client: impl AsyncRead + AsyncWrite + Unpin) {
        let mut line = String::new();
        let _ = timeout(
            SLOWEST_CLIENT,
            BufReader::new((&mut client).take(LONGEST_REQUEST)).read_line(&mut line),
        )
        .await;
        let Ok(request) = serde_json::from_str(&line) else {
            return;
        };
        let answer: Answer = self
            .answer(request)
            .await
            .map_err(|error| internal::problem(&error));
        let _ = timeout(
            SLOWEST_CLIENT,
            client.write_all(&serde_json::to_vec(&answer).unwrap_or_default()),
        )
        .await;
    }
}

pub async fn serve(place: &Place) -> Result<u8, Error> {
    let idle = internal::idle_limit()?;
    let stop = interruption();
    let _lock = place.lock("lock")?;
    let owner = place.folder.join("owner");
    std::fs::write(&owner, format!("{} {}", std::process::id(), build()))
        .map_err(place.failed())?;
    let mut listener = Listener::bind(&place.folder).map_err(place.failed())?;
    let mut daemon = Daemon {
        place,
        session: None,
    };
    let work = async {
        // With no page there is nothing to wait for, but a client that has just connected.
        let mut patience = SLOWEST_CLIENT;
        while let Ok(Ok(client)) = timeout(patience, listener.accept()).await {
            daemon.attend(client).await;
            patience = if daemon
                .session
                .as_ref()
                .is_some_and(|(session, _)| session.has_begun())
            {
                idle
            } else {
                Duration::from_millis(20)
            };
        }
    };
    tokio::select! {
        () = work => {}
        () = stop => {}
    }
    drop(listener);
    if let Some((session, _)) = &mut daemon.session {
        session.close().await;
    }
    // A later holder of the lock must never seem to have this id.
    std::fs::remove_file(owner)
        .map(|()| DONE)
        .map_err(place.failed())
}
