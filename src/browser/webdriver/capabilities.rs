//! What each browser's driver is asked for.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use url::Url;

use crate::browser::intercept::{NEVER_PRELOAD, NO_PROXY};
use crate::browser::{BrowserKind as Kind, Launch, cdp};
use crate::sys::os::SYSTEM;
use crate::types::error::{Error, Result};

/// Asks a Selenium Grid to keep downloads and hand them over.
pub(super) const GRID_DOWNLOADS: &str = "se:downloadsEnabled";
const SOCKS_PORT: u16 = 1080;
/// The `browser.download.folderList` at which Firefox heeds `browser.download.dir`.
const FIREFOX_CUSTOM_FOLDER: u8 = 2;
/// The bits for a fine pointer that can hover, which a Firefox without a window says it lacks.
const FIREFOX_MOUSE: u8 = 6;

/// A browser that runs on this machine.
#[derive(Clone, Copy)]
pub(super) struct LocalBrowser<'a> {
    pub program: &'a Path,
    /// Its temporary folder.
    pub scratch: &'a Path,
}

/// The browser that a user's `browserName` means.
pub(super) fn kind_in(capabilities: &Map<String, Value>) -> Option<Kind> {
    let name = capabilities.get("browserName")?.as_str()?.to_lowercase();
    let known = [
        ("firefox", Kind::Firefox),
        ("edge", Kind::Edge),
        ("safari", Kind::Webkit),
        ("minibrowser", Kind::Webkit),
    ];
    let found = known.into_iter().find(|(part, _)| name.contains(part));
    Some(found.map_or(Kind::Chrome, |(_, kind)| kind))
}

/// The capabilities for a new session, with the user's own merged over them.
pub(super) fn build(
    kind: Kind,
    launch: &Launch,
    local: Option<LocalBrowser>,
) -> Result<Map<String, Value>> {
    if launch.interceptor.intercept_options().writes {
        return Err(Error::Input(
            "WebDriver cannot hold every write back, as --read-only and --confirm-writes need: \
             use Chromium with --backend cdp"
                .into(),
        ));
    }
    let builder = Builder { launch, local };
    let browser_specific = match kind {
        Kind::Chromium | Kind::Chrome => builder.chromium("chrome", "goog:chromeOptions")?,
        Kind::Edge => builder.chromium("MicrosoftEdge", "ms:edgeOptions")?,
        Kind::Firefox => builder.firefox(),
        Kind::Webkit if local.is_none() || SYSTEM.has_safari => builder.safari()?,
        Kind::Webkit => builder.webkitgtk(),
    };
    let mut capabilities = json!({
        "webSocketUrl": true,
        "pageLoadStrategy": "none",
        "unhandledPromptBehavior": "ignore",
    });
    merge(&mut capabilities, browser_specific);
    let proxy = builder.proxy()?;
    // Chromium has its proxy among its arguments.
    if !kind.speaks_cdp()
        && let Some(proxy) = proxy
    {
        capabilities["proxy"] = proxy;
    }
    if local.is_none() {
        capabilities[GRID_DOWNLOADS] = true.into();
    }
    let users_own = launch.options.capabilities.clone();
    merge(&mut capabilities, users_own.into());
    Ok(capabilities.as_object().cloned().unwrap_or_default())
}

struct Builder<'a> {
    launch: &'a Launch<'a>,
    local: Option<LocalBrowser<'a>>,
}

impl Builder<'_> {
    fn chromium(&self, browser_name: &str, options_key: &str) -> Result<Value> {
        // Its BiDi starts to intercept in a new tab only after that tab's first request may have
        // left.
        let intercept = self.launch.interceptor.intercept_options();
        if intercept.required && intercept.only_hosts.is_empty() {
            return Err(Error::Input(
                "through WebDriver, Chromium cannot hold a popup to --allow-domain: \
                 add --strict-domains, or use --backend cdp or --browser firefox"
                    .into(),
            ));
        }
        Ok(json!({
            "browserName": browser_name,
            options_key: {
                "binary": self.program(),
                "args": cdp::arguments(self.launch, self.scratch()),
                "prefs": {
                    "download.default_directory": self.download_folder(),
                    "net.network_prediction_options": NEVER_PRELOAD,
                },
            },
        }))
    }

    fn firefox(&self) -> Value {
        let options = self.launch.options;
        let mut args = options.args.clone();
        if !options.headed {
            args.push("-headless".into());
        }
        if options.user_data_dir.is_some()
            && let Some(scratch) = self.scratch()
        {
            args.push("-profile".into());
            args.push(options.data_folder(scratch).to_string_lossy().into());
        }
        let downloads = self.download_folder();
        let prefs = json!({
            "general.useragent.override": options.user_agent,
            "intl.accept_languages": options.locale,
            "browser.download.dir": downloads,
            "browser.download.folderList": downloads.is_some().then_some(FIREFOX_CUSTOM_FOLDER),
            "browser.download.alwaysOpenPanel": false,
            "general.smoothScroll": false,
            "ui.primaryPointerCapabilities": FIREFOX_MOUSE,
            "ui.allPointerCapabilities": FIREFOX_MOUSE,
            "network.proxy.allow_hijacking_localhost": !self.only_hosts().is_empty(),
            "network.proxy.failover_direct": false,
            // A page that is loaded ahead would not be judged.
            "network.prefetch-next": false,
            "dom.speculation_rules.enabled": false,
            // No driver can answer this prompt, and `page::history` has judged the reload already.
            "dom.confirm_repost.testing.always_accept": true,
            // Input that is sent to a tab does not reach frames in other processes.
            "fission.webContentIsolationStrategy": 0,
        });
        json!({
            "browserName": "firefox",
            "moz:firefoxOptions": { "binary": self.program(), "args": args, "prefs": prefs },
        })
    }

    fn safari(&self) -> Result<Value> {
        let options = self.launch.options;
        if options.user_agent.is_some()
            || options.locale.is_some()
            || options.proxy.is_some()
            || !options.args.is_empty()
        {
            return Err(Error::Input(
                "Safari takes no user agent, locale, proxy or arguments: \
                 use --browser chromium or firefox"
                    .into(),
            ));
        }
        Ok(json!({ "browserName": "safari", "webSocketUrl": null }))
    }

    fn webkitgtk(&self) -> Value {
        let options = self.launch.options;
        let mut args = vec!["--automation".to_owned()];
        if let Some(agent) = &options.user_agent {
            args.push(format!("--user-agent={agent}"));
        }
        args.extend(options.args.iter().cloned());
        json!({
            "webSocketUrl": null,
            "webkitgtk:browserOptions": { "binary": self.program(), "args": args },
        })
    }

    /// The user's proxy, or the one that closes off all hosts but the allowed ones.
    fn proxy(&self) -> Result<Option<Value>> {
        let users_proxy = self.launch.options.proxy_url()?;
        let only_hosts = self.only_hosts();
        if only_hosts.is_empty() {
            return Ok(users_proxy.as_ref().map(manual_proxy));
        }
        Ok(Some(json!({
            "proxyType": "manual",
            "httpProxy": NO_PROXY,
            "sslProxy": NO_PROXY,
            "noProxy": only_hosts,
        })))
    }

    fn only_hosts(&self) -> Vec<String> {
        self.launch.interceptor.intercept_options().only_hosts
    }

    fn program(&self) -> Option<&Path> {
        match self.local {
            Some(local) => Some(local.program),
            None => self.launch.options.path.as_deref(),
        }
    }

    fn scratch(&self) -> Option<&Path> {
        Some(self.local?.scratch)
    }

    fn download_folder(&self) -> Option<PathBuf> {
        Some(self.scratch()?.join("downloads"))
    }
}

fn manual_proxy(proxy: &Url) -> Value {
    let host = proxy.host_str().unwrap_or_default();
    let port = proxy.port_or_known_default().unwrap_or(SOCKS_PORT);
    let server = format!("{host}:{port}");
    match proxy.scheme() {
        "socks5" => json!({ "proxyType": "manual", "socksProxy": server, "socksVersion": 5 }),
        _ => json!({ "proxyType": "manual", "httpProxy": server, "sslProxy": server }),
    }
}

/// Objects are merged, lists are joined, and null takes a value out.
fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Array(base), Value::Array(over)) => base.extend(over),
        (base, Value::Object(over)) => {
            if !base.is_object() {
                *base = json!({});
            }
            for (key, value) in over {
                merge(&mut base[key], value);
            }
            if let Value::Object(fields) = base {
                fields.retain(|_, value| !value.is_null());
            }
        }
        (base, over) => *base = over,
    }
}
