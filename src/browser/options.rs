//! Which browser to use, and how.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::cdp::Host;
use super::locate::has_display;
use crate::types::address;
use crate::types::error::{Error, Result};
use crate::types::vision::Vision;

const VIEWPORT_SIDES: RangeInclusive<u32> = 200..=4096;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);
/// A browser has a user's folder to finish writing.
const SHUTDOWN_GRACE_WITH_USER_DATA: Duration = Duration::from_secs(15);

/// Which browser to use, and how. Start from `default()` and set the fields that differ.
#[derive(Clone)]
#[non_exhaustive]
pub struct BrowserOptions {
    /// Without it, an installed Chromium, Chrome or Edge is used, or else Firefox.
    pub kind: Option<BrowserKind>,
    /// Without it, CDP is used for a browser that speaks it.
    pub backend: Option<Backend>,
    /// The browser's program. Without it, an installed one is looked for.
    pub path: Option<PathBuf>,
    /// Whether to show the browser's window.
    pub headed: bool,
    /// Width and height of the page in CSS pixels, each from 200 to 4096.
    pub viewport: (u32, u32),
    /// A proxy, such as `http://proxy.example:3128` or `socks5://localhost:1080`.
    pub proxy: Option<String>,
    /// The `User-Agent` to send.
    pub user_agent: Option<String>,
    /// A language tag, such as `de-DE`.
    pub locale: Option<String>,
    /// Hosts whose certificates are accepted though the browser would refuse them, as a router's
    /// self-signed one. It takes the CDP backend.
    pub trusted_hosts: Vec<String>,
    /// Further arguments for the browser's program.
    pub args: Vec<String>,
    /// Whether to work in a tab of the user's own running Chrome or Edge, which must have remote
    /// debugging turned on.
    pub attach: bool,
    /// A running Chromium to work in: `ws://`, `wss://`, `http://` or `https://`.
    pub cdp_url: Option<String>,
    /// Names and values of headers to send when connecting to `cdp_url`.
    pub cdp_headers: Vec<(String, String)>,
    /// A Selenium Grid, or a service like it, to get the browser from.
    pub webdriver_url: Option<String>,
    /// WebDriver capabilities, which are merged over ours.
    pub capabilities: serde_json::Map<String, serde_json::Value>,
    /// Whether to rent a browser from Steel, with `STEEL_API_KEY`.
    pub steel: bool,
    /// The name of a profile in the data folder, which keeps the login between runs.
    pub profile: Option<String>,
    /// A cookie file to load, and to write changes back to. A missing one is made.
    pub cookies: Option<PathBuf>,
    /// A folder for all of the browser's own data.
    pub user_data_dir: Option<PathBuf>,
    /// When controls are also looked for in the screenshot.
    pub vision: Vision,
    /// A YOLOv8 or YOLO11 export in ONNX form, in place of the built-in detector.
    pub detector: Option<PathBuf>,
    /// Where a run that has no other place for its login keeps it for resuming.
    pub(crate) saved_login_file: Option<PathBuf>,
    /// For a task of a batch: the Chromium that it shares, unless it is told of another browser.
    pub(crate) host: Option<Arc<Host>>,
    /// For a session, which listens to the console and may be given a login at any time.
    pub(crate) is_named_session: bool,
    /// For a window that a person works alone, whose prompts are left to them.
    pub(crate) is_for_a_person: bool,
}

/// A browser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BrowserKind {
    /// Chromium.
    Chromium,
    /// Google Chrome.
    Chrome,
    /// Microsoft Edge.
    Edge,
    /// Firefox.
    Firefox,
    /// WebKitGTK on Linux, and Safari on macOS.
    Webkit,
}

/// The protocol that a browser is driven with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The Chrome DevTools Protocol.
    Cdp,
    /// WebDriver, with BiDi where the browser has it.
    WebDriver,
}

impl BrowserKind {
    const ALL: [Self; 5] = [
        Self::Chromium,
        Self::Chrome,
        Self::Edge,
        Self::Firefox,
        Self::Webkit,
    ];

    /// The value of `--browser`.
    fn name(self) -> &'static str {
        match self {
            Self::Chromium => "chromium",
            Self::Chrome => "chrome",
            Self::Edge => "edge",
            Self::Firefox => "firefox",
            Self::Webkit => "webkit",
        }
    }

    pub(crate) fn speaks_cdp(self) -> bool {
        match self {
            Self::Chromium | Self::Chrome | Self::Edge => true,
            Self::Firefox | Self::Webkit => false,
        }
    }
}

impl fmt::Display for BrowserKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for BrowserKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL
            .into_iter()
            .find(|kind| kind.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| Error::Input("choose chromium, chrome, edge, firefox or webkit".into()))
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "cdp" => Ok(Self::Cdp),
            "webdriver" => Ok(Self::WebDriver),
            _ => Err(Error::Input("choose cdp or webdriver".into())),
        }
    }
}

impl Default for BrowserOptions {
    fn default() -> Self {
        Self {
            kind: None,
            backend: None,
            path: None,
            headed: false,
            viewport: (1280, 720),
            proxy: None,
            user_agent: None,
            locale: None,
            trusted_hosts: Vec::new(),
            args: Vec::new(),
            attach: false,
            cdp_url: None,
            cdp_headers: Vec::new(),
            webdriver_url: None,
            capabilities: serde_json::Map::new(),
            steel: false,
            profile: None,
            cookies: None,
            user_data_dir: None,
            vision: Vision::Auto,
            detector: None,
            saved_login_file: None,
            host: None,
            is_named_session: false,
            is_for_a_person: false,
        }
    }
}

/// Leaves out the addresses, headers and capabilities, which may hold credentials.
impl fmt::Debug for BrowserOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("BrowserOptions")
            .field("kind", &self.kind)
            .field("backend", &self.backend)
            .field("path", &self.path)
            .field("headed", &self.headed)
            .field("viewport", &self.viewport)
            .finish_non_exhaustive()
    }
}

/// Parses a service's address. The error does not repeat it, since it may hold a credential.
pub(super) fn service_url(flag: &str, typed: &str, schemes: &[&str]) -> Result<Url> {
    let parsed = if typed.contains("://") {
        Url::parse(typed.trim())
    } else {
        Url::parse(&format!("http://{}", typed.trim()))
    };
    let usable = parsed
        .ok()
        .filter(|url| schemes.contains(&url.scheme()) && url.has_host());
    usable.ok_or_else(|| {
        Error::Input(format!(
            "{flag} is not a usable address: it should start with {}://",
            schemes.join("://, ")
        ))
    })
}

impl BrowserOptions {
    /// Whether the browser is started by someone else.
    pub(crate) fn is_remote(&self) -> bool {
        self.attach || self.cdp_url.is_some() || self.webdriver_url.is_some() || self.steel
    }

    pub(crate) fn keeps_logins(&self) -> bool {
        self.profile.is_some() || self.cookies.is_some() || self.user_data_dir.is_some()
    }

    /// Whether a login is put into the browser, which takes a page that stands in for its site.
    pub(crate) fn restores_logins(&self) -> bool {
        let may_hold_login = |file: &PathBuf| self.is_named_session || file.exists();
        self.keeps_logins() || self.saved_login_file.as_ref().is_some_and(may_hold_login)
    }

    /// The user's own browser keeps its logins itself, and classic WebDriver cannot be given one.
    pub(crate) fn can_keep_logins(&self) -> bool {
        !self.attach
            && self.cdp_url.is_none()
            && self.webdriver_url.is_none()
            && self.kind != Some(BrowserKind::Webkit)
    }

    /// The folder for the browser's data: the user's, or one in our temporary folder.
    pub(super) fn data_folder(&self, scratch: &Path) -> PathBuf {
        self.user_data_dir
            .as_ref()
            .and_then(|folder| std::path::absolute(folder).ok())
            .unwrap_or_else(|| scratch.join("profile"))
    }

    /// How long the browser gets to end by itself.
    pub(super) fn shutdown_grace(&self) -> Duration {
        if self.user_data_dir.is_some() {
            SHUTDOWN_GRACE_WITH_USER_DATA
        } else {
            SHUTDOWN_GRACE
        }
    }

    pub(crate) fn proxy_url(&self) -> Result<Option<Url>> {
        self.proxy
            .as_ref()
            .map(|proxy| service_url("--proxy", proxy, &["http", "socks5"]))
            .transpose()
    }

    /// The proxy without its credentials, as Chromium takes it.
    pub(super) fn proxy_server(&self) -> Option<String> {
        let proxy = self.proxy_url().ok()??;
        Some(address::service(&proxy))
    }

    /// Refuses values that are out of range, and options that do not go together.
    pub(crate) fn check(&self) -> Result<()> {
        self.proxy_url()?;
        let (width, height) = self.viewport;
        refuse_if(
            !VIEWPORT_SIDES.contains(&width) || !VIEWPORT_SIDES.contains(&height),
            "each side of the viewport must be from 200 to 4096",
        )?;
        self.check_backend()?;
        refuse_if(
            self.user_data_dir.is_some() && self.is_remote(),
            "--user-data-dir needs a browser that we start: use --profile",
        )?;
        refuse_if(
            self.user_data_dir.is_some() && self.profile.is_some(),
            "--profile and --user-data-dir each keep a login: give one",
        )?;
        refuse_if(
            !self.locale.as_deref().is_none_or(is_language_tag),
            "--locale is not a language tag: write it like de-DE",
        )?;
        refuse_if(
            !self.user_agent.as_deref().is_none_or(is_header_value),
            "--user-agent must be one line of ASCII text",
        )?;
        refuse_if(
            self.headed && !self.is_remote() && !has_display(),
            "there is no display for a window: drop --headed, or use xvfb-run",
        )
    }

    fn check_backend(&self) -> Result<()> {
        let attaches_over_cdp = self.attach || self.cdp_url.is_some() || self.steel;
        let needs_cdp = attaches_over_cdp || self.backend == Some(Backend::Cdp);
        let needs_webdriver = self.backend == Some(Backend::WebDriver)
            || self.webdriver_url.is_some()
            || self.kind.is_some_and(|kind| !kind.speaks_cdp());
        refuse_if(
            self.cdp_url.is_some() && self.steel,
            "--cdp-url and --steel each name a browser: give one",
        )?;
        refuse_if(
            self.attach
                && (self.cdp_url.is_some()
                    || self.steel
                    || self.keeps_logins()
                    || self.proxy.is_some()),
            "--attach works in your own browser, with its logins and its network: drop --cdp-url, \
             --steel, --profile, --cookies and --proxy",
        )?;
        refuse_if(
            needs_webdriver && needs_cdp,
            "CDP drives only Chromium, Chrome and Edge, and not through WebDriver",
        )?;
        refuse_if(
            needs_webdriver && !self.trusted_hosts.is_empty(),
            "WebDriver cannot trust one host's certificate alone: use Chromium with --backend cdp",
        )?;
        refuse_if(
            !needs_webdriver && !self.capabilities.is_empty(),
            "--capabilities needs --webdriver-url or --backend webdriver",
        )?;
        refuse_if(
            self.cdp_url.is_none() && !self.cdp_headers.is_empty(),
            "--cdp-header needs --cdp-url",
        )?;
        refuse_if(
            attaches_over_cdp && (self.path.is_some() || !self.args.is_empty()),
            "a running browser takes no --browser-path or --browser-arg",
        )
    }
}

fn refuse_if(condition: bool, message: &str) -> Result<()> {
    if condition {
        return Err(Error::Input(message.into()));
    }
    Ok(())
}

fn is_language_tag(tag: &str) -> bool {
    tag.split('-').all(|subtag| {
        (1..=8).contains(&subtag.len()) && subtag.chars().all(|c| c.is_ascii_alphanumeric())
    })
}

fn is_header_value(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c == ' ' || c.is_ascii_graphic())
}
