//! Starting a local Chromium and talking to it over pipes: no port is open, and it ends when we do.

use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::Command;
use tokio::sync::mpsc;

use super::connection::Link;
use super::{Cdp, Holding, Settings};
use crate::browser::intercept::NO_PROXY;
use crate::browser::{Browser, BrowserError, Launch};
use crate::sys::os::{Process, Scratch};
use crate::sys::{lock, os};
use crate::types::error::{Error, Result};

const START_LIMIT: Duration = Duration::from_secs(30);

/// No traffic of its own, no prompts of its own, and no slowing of tabs that it thinks nobody sees.
const FLAGS: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-quic",
    "--disable-search-engine-choice-screen",
    "--disable-popup-blocking",
    "--disable-hang-monitor",
    "--disable-prompt-on-repost",
    "--disable-smooth-scrolling",
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--allow-pre-commit-input",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,PaintHolding,HttpsUpgrades,Prerender2,NetworkTimeServiceQuerying,\
        WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton",
];

/// The proxy, and the hosts that go around it.
pub(super) fn proxy(launch: &Launch) -> Option<(String, String)> {
    let only = launch.interceptor.intercept_options().only_hosts;
    if only.is_empty() {
        return launch
            .options
            .proxy_server()
            .map(|proxy| (proxy, String::new()));
    }
    Some((
        format!("http://{NO_PROXY}"),
        format!("<-loopback>;{}", only.join(";")),
    ))
}

/// The command line that both backends start a Chromium with.
pub(in crate::browser) fn arguments(launch: &Launch, scratch: Option<&Path>) -> Vec<String> {
    let options = launch.options;
    let (width, height) = options.viewport;
    let mut arguments: Vec<_> = FLAGS.iter().map(|flag| (*flag).to_owned()).collect();
    arguments.extend(
        scratch
            .map(|scratch| format!("--user-data-dir={}", options.data_folder(scratch).display())),
    );
    if let Some((proxy, exceptions)) = proxy(launch) {
        arguments.extend([
            format!("--proxy-server={proxy}"),
            format!("--proxy-bypass-list={exceptions}"),
        ]);
    }
    arguments.extend(
        options
            .user_agent
            .as_ref()
            .map(|agent| format!("--user-agent={agent}")),
    );
    arguments.extend(
        options
            .locale
            .as_ref()
            .map(|locale| format!("--accept-lang={locale}")),
    );
    arguments.push(format!("--window-size={width},{}", height + 140));
    if !options.headed {
        arguments.extend(["--headless", "--disable-gpu", "--mute-audio"].map(String::from));
    }
    // Chromium refuses to start as root with its sandbox on.
    if os::is_root() {
        arguments.push("--no-sandbox".into());
    }
    arguments.extend(options.args.iter().cloned());
    arguments
}

fn not_started(program: &Path, why: String) -> Error {
    Error::Browser(format!("{} did not start: {why}", program.display()))
}

pub(super) fn start(program: &Path, launch: &Launch<'_>) -> Result<(Process, Scratch, Link)> {
    let scratch = Scratch::new()?;
    let mut command = Command::new(program);
    command
        .args(arguments(launch, Some(scratch.path())))
        .args(["--remote-debugging-pipe", "about:blank"]);
    command.env("TMPDIR", scratch.path());
    let cannot = |why| not_started(program, why);
    let (to_browser, from_browser, _theirs) =
        os::protocol_pipes(&mut command).map_err(|error| cannot(error.to_string()))?;
    let process = Process::start(command, &scratch.path().join("browser.log"))
        .map_err(|error| cannot(error.to_string()))?;
    Ok((process, scratch, link(to_browser, from_browser)))
}

pub(in crate::browser) async fn launch(program: &Path, launch: &Launch<'_>) -> Result<Cdp> {
    let (process, scratch, link) = start(program, launch)?;
    let cannot = |why| not_started(program, why);
    let browser = Cdp::new(link, Settings::new(launch, scratch.path()), None);
    let first_tab = async {
        browser.shared.follow_targets().await?;
        browser
            .shared_state()
            .until(|state| {
                state
                    .gone
                    .clone()
                    .map(|why| Err(BrowserError::Gone(why)))
                    .or(state.tabs.first().map(|_| Ok(())))
            })
            .await
    };
    match tokio::time::timeout(START_LIMIT, first_tab).await {
        Ok(Ok(())) => {
            *lock(&browser.holding) = Some(Holding {
                process: Some(process),
                lease: None,
                scratch,
                _seat: None,
            });
            Ok(browser)
        }
        Ok(Err(_)) => Err(cannot(process.log_tail())),
        Err(_) => Err(cannot(format!(
            "no answer in {} s; {}",
            START_LIMIT.as_secs(),
            process.log_tail()
        ))),
    }
}

/// Each message ends with a zero byte.
fn link(
    to_browser: impl AsyncWrite + Send + 'static,
    from_browser: impl AsyncRead + Send + 'static,
) -> Link {
    let mut to_browser = Box::pin(to_browser);
    let from_browser = Box::pin(from_browser);
    let (outgoing, mut to_send) = mpsc::unbounded_channel::<String>();
    let (received, incoming) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(message) = to_send.recv().await {
            if to_browser
                .write_all((message + "\0").as_bytes())
                .await
                .and(to_browser.flush().await)
                .is_err()
            {
                break;
            }
        }
    });
    tokio::spawn(async move {
        let mut messages = BufReader::with_capacity(1 << 16, from_browser).split(0);
        while let Ok(Some(bytes)) = messages.next_segment().await {
            let text = String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
            if received.send(text).is_err() {
                break;
            }
        }
    });
    Link { outgoing, incoming }
}
