//! A session's background process. It serves one client at a time, and ends when it is idle.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use browse_url::Error;
use browse_url::internal::{self, Listener, NamedSession, Reply, SavedSession, Trust};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::folder::SessionFolder;
use super::protocol::Request;
use crate::cli::args::flags::Flags;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::exit::Exit;

const MOST_REQUEST_BYTES: u64 = 16 << 20;
/// How long the first client gets to connect, and any client to write or to read.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);
/// With no page there is nothing to wait for, but a client that has just connected.
const IDLE_LIMIT_WITHOUT_PAGE: Duration = Duration::from_millis(20);
/// Whoever can open the socket has the user's shell, and so all of this already.
const FULL_TRUST: Trust = Trust {
    eval: true,
    cookie_values: true,
    files: true,
};

pub async fn serve(folder: &SessionFolder) -> Result<Exit, Error> {
    let idle_limit = internal::idle_limit()?;
    let stop = internal::interruption();
    let ownership = folder.take_ownership()?;
    let mut listener = Listener::bind(&folder.path).map_err(|why| folder.unreachable(why))?;
    let mut daemon = Daemon {
        folder,
        running: None,
    };
    tokio::select! {
        () = daemon.serve_until_idle(&mut listener, idle_limit) => {}
        () = stop => {}
    }
    drop(listener);
    if let Some(running) = &mut daemon.running {
        running.session.close().await;
    }
    ownership.release()?;
    Ok(Exit::Done)
}

struct Daemon<'a> {
    folder: &'a SessionFolder,
    running: Option<Running>,
}

struct Running {
    session: NamedSession,
    /// The flags that it was started with.
    flags: Flags,
}

impl Daemon<'_> {
    async fn serve_until_idle(&mut self, listener: &mut Listener, idle_limit: Duration) {
        let mut limit = CLIENT_TIMEOUT;
        while let Ok(Ok(client)) = timeout(limit, listener.accept()).await {
            self.serve_client(client).await;
            limit = match &self.running {
                Some(running) if running.session.has_begun() => idle_limit,
                _ => IDLE_LIMIT_WITHOUT_PAGE,
            };
        }
    }

    async fn serve_client(&mut self, mut client: impl AsyncRead + AsyncWrite + Unpin) {
        let Some(request) = read_request(&mut client).await else {
            return;
        };
        let client_gone = CancellationToken::new();
        let mut answering = pin!(self.answer(request, &client_gone));
        let answer = tokio::select! {
            answer = &mut answering => answer,
            // A client sends nothing more, so this is its end, as by Ctrl-C.
            _ = client.read_u8() => {
                client_gone.cancel();
                answering.await
            }
        };
        let answer = Reply::encode(answer);
        let _ = timeout(CLIENT_TIMEOUT, client.write_all(&answer)).await;
    }

    async fn answer(
        &mut self,
        request: Request,
        client_gone: &CancellationToken,
    ) -> Result<Reply, Error> {
        // Until it has had a page, a session takes the flags of each new request.
        let begun = self.running.take().filter(|it| it.session.has_begun());
        let running = match begun {
            Some(running) => running,
            None => self.start(&request.flags)?,
        };
        let running = self.running.insert(running);
        if !running.flags.includes(&request.flags) {
            return Err(Error::Input(
                "the session runs with other options: `browse-url session close` it first, \
                 or name another with --session"
                    .into(),
            ));
        }
        let was_running = running.session.is_running();
        match running
            .session
            .run(request.group, &request.command, client_gone)
            .await
        {
            Err(Error::Browser(why)) if was_running => Err(Error::Browser(format!(
                "{why}. It is not known whether the command took effect; \
                 the next one starts a browser again"
            ))),
            answer => answer,
        }
    }

    fn start(&self, given: &Flags) -> Result<Running, Error> {
        let mut saved = SavedSession::read(&self.folder.path, &self.folder.name)?;
        let config = JobConfig::from_flags(given.over(&saved.flags)?)?;
        let record = !config.options.no_record;
        saved.flags = config.flags.to_store();
        // A run does not store this flag, but a session must have it again when it restarts.
        if !record {
            saved.flags.push("--no-record".into());
        }
        let job = Arc::new(config.template()?);
        Ok(Running {
            session: NamedSession::new(job, FULL_TRUST, saved, record),
            flags: config.flags,
        })
    }
}

async fn read_request(client: impl AsyncRead + Unpin) -> Option<Request> {
    let mut reader = BufReader::new(client.take(MOST_REQUEST_BYTES));
    let mut line = String::new();
    let _ = timeout(CLIENT_TIMEOUT, reader.read_line(&mut line)).await;
    serde_json::from_str(&line).ok()
}
