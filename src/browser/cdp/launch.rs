//! Starting a local Chromium and talking to it over pipes: no port is open, and it ends when we do.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tokio::process::Command;

use super::transport::Transport;
use super::{Cdp, Resources, Settings};
use crate::browser::desktop::{TOOLBAR_HEIGHT, screen_for};
use crate::browser::intercept::{NEVER_PRELOAD, NO_PROXY};
use crate::browser::launch::StartError;
use crate::browser::{BrowserError, BrowserState, Launch};
use crate::sys::os::{self, Process, Scratch};
use crate::types::error::{Error, Result};

const START_TIMEOUT: Duration = Duration::from_secs(30);

/// No traffic of its own, no prompts of its own, and no slowing of tabs that it thinks nobody sees.
const FLAGS: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    // A page that failed to load is not asked for again, since the site may have acted on it.
    "--disable-auto-reload",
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
    // Without a window Chromium says that it has no mouse, and pages then offer no hover menus.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,\
        availablePointerTypes=4",
    // On Windows, Chrome as an administrator and Edge would restart, and so lose the pipes.
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    // A container's /dev/shm may be too small for a tab.
    "--disable-dev-shm-usage",
    // No keyring asks for a password. `storage::profile::keyring` keeps out what would need one.
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,\
        PaintHolding,HttpsUpgrades,Prerender2,NetworkTimeServiceQuerying,WebUIOmniboxPopup,\
        WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton",
];

/// A proxy, as Chromium is told of it.
pub(super) struct Proxy {
    pub server: String,
    /// The hosts that go around it.
    pub bypass_list: String,
}

impl Proxy {
    /// The user's proxy, or the one that closes off all hosts but the allowed ones.
    pub(super) fn of(launch: &Launch) -> Option<Self> {
        let only_hosts = launch.interceptor.intercept_options().only_hosts;
        if only_hosts.is_empty() {
            return Some(Self {
                server: launch.options.proxy_server()?,
                bypass_list: String::new(),
            });
        }
        Some(Self {
            server: format!("http://{NO_PROXY}"),
            bypass_list: format!("<-loopback>;{}", only_hosts.join(";")),
        })
    }
}

/// The command line that both backends start a Chromium with. One on another machine has no
/// `scratch` folder.
pub(in crate::browser) fn arguments(launch: &Launch, scratch: Option<&Path>) -> Vec<String> {
    let options = launch.options;
    let mut arguments: Vec<_> = FLAGS.iter().copied().map(String::from).collect();
    if let Some(scratch) = scratch {
        let folder = options.data_folder(scratch);
        arguments.push(format!("--user-data-dir={}", folder.display()));
    }
    if let Some(proxy) = Proxy::of(launch) {
        arguments.push(format!("--proxy-server={}", proxy.server));
        arguments.push(format!("--proxy-bypass-list={}", proxy.bypass_list));
    }
    if let Some(agent) = options
        .user_agent
        .as_ref()
        .or(launch.desktop_user_agent.as_ref())
    {
        arguments.push(format!("--user-agent={agent}"));
    }
    if let Some(locale) = &options.locale {
        arguments.push(format!("--accept-lang={locale}"));
    }
    let (width, height) = options.viewport;
    arguments.push(format!("--window-size={width},{}", height + TOOLBAR_HEIGHT));
    if !options.headed {
        arguments.extend(["--headless", "--disable-gpu", "--mute-audio"].map(String::from));
        let (width, height) = screen_for(options.viewport);
        arguments.push(format!("--screen-info={{{width}x{height}}}"));
    }
    // Chromium refuses to start as root with its sandbox on.
    if os::is_root() {
        arguments.push("--no-sandbox".into());
    }
    arguments.extend(options.args.iter().cloned());
    arguments
}

/// Prefetching is turned off, since its requests cannot be paused, and no flag does that.
fn write_preferences(data_folder: &Path) -> io::Result<()> {
    let profile = data_folder.join("Default");
    std::fs::create_dir_all(&profile)?;
    let preferences = json!({ "net": { "network_prediction_options": NEVER_PRELOAD } });
    std::fs::write(profile.join("Preferences"), preferences.to_string())
}

/// A Chromium that has been started, and may not answer yet.
pub(super) struct Chromium {
    pub process: Process,
    pub scratch: Scratch,
    pub transport: Transport,
}

impl Chromium {
    pub(super) fn spawn(program: &Path, launch: &Launch) -> Result<Self> {
        let failed = |error: io::Error| not_started(program, &error.to_string());
        let scratch = Scratch::new()?;
        if launch.options.user_data_dir.is_none() {
            write_preferences(&launch.options.data_folder(scratch.path())).map_err(failed)?;
        }
        let mut command = Command::new(program);
        command
            .args(arguments(launch, Some(scratch.path())))
            .args(["--remote-debugging-pipe", "about:blank"])
            .env("TMPDIR", scratch.path());
        let (to_browser, from_browser, _its_ends) =
            os::protocol_pipes(&mut command).map_err(failed)?;
        let log = scratch.path().join("browser.log");
        let process = Process::start(command, &log).map_err(failed)?;
        Ok(Self {
            process,
            scratch,
            transport: Transport::over_pipes(to_browser, from_browser),
        })
    }
}

/// Starts a Chromium for this run alone.
pub(in crate::browser) async fn launch(
    program: &Path,
    launch: &Launch<'_>,
) -> Result<Cdp, StartError> {
    let Chromium {
        process,
        scratch,
        transport,
    } = Chromium::spawn(program, launch)?;
    let browser = Cdp::new(transport, Settings::new(launch, scratch.path()), None);
    let started = tokio::time::timeout(START_TIMEOUT, browser.wait_for_first_tab()).await;
    if let Ok(Ok(())) = started {
        browser.hold(Resources {
            process: Some(process),
            lease: None,
            scratch,
            _host_session: None,
        });
        return Ok(browser);
    }
    let output = process.log_tail();
    let why = match started {
        Ok(_) => output.clone(),
        Err(_timeout) => format!("no answer in {} s; {output}", START_TIMEOUT.as_secs()),
    };
    Err(StartError::classify(&output, not_started(program, &why)))
}

impl Cdp {
    async fn wait_for_first_tab(&self) -> Result<(), BrowserError> {
        self.shared.follow_targets().await?;
        let outcome = |state: &BrowserState| match &state.gone {
            Some(why) => Some(Err(BrowserError::Gone(why.clone()))),
            None if state.tabs.is_empty() => None,
            None => Some(Ok(())),
        };
        self.shared.state.until(outcome).await
    }
}

fn not_started(program: &Path, why: &str) -> Error {
    Error::Browser(format!("{} did not start: {why}", program.display()))
}
