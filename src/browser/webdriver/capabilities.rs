//! What each browser's driver is asked for.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::browser::intercept::NO_PROXY;
use crate::browser::{BrowserKind as Kind, Launch, cdp};
use crate::types::error::{Error, Result};

/// The browser that a user's `browserName` means.
pub(super) fn kind_named(name: &str) -> Kind {
    let name = name.to_lowercase();
    let signs = [
        ("firefox", Kind::Firefox),
        ("edge", Kind::Edge),
        ("safari", Kind::Webkit),
        ("minibrowser", Kind::Webkit),
    ];
    signs
        .iter()
        .find(|(sign, _)| name.contains(sign))
        .map_or(Kind::Chrome, |(_, kind)| *kind)
}

/// `local` is the browser's program and its temporary folder, if it runs on this machine.
pub(super) fn of(
    kind: Kind,
    launch: &Launch,
    local: Option<(&Path, &Path)>,
) -> Result<Map<String, Value>> {
    let options = launch.options;
    let only_hosts = launch.interceptor.intercept_options().only_hosts;
    let program = local
        .map(|(program, _)| program)
        .or(options.path.as_deref());
    let scratch = local.map(|(_, scratch)| scratch);
    let downloads = scratch.map(|scratch| scratch.join("downloads"));
    let mut wanted = json!({ "webSocketUrl": true, "pageLoadStrategy": "none", "unhandledPromptBehavior": "ignore" });
    let own = match kind {
        Kind::Chromium | Kind::Chrome | Kind::Edge => {
            // Its BiDi starts to intercept in a new tab only after that tab's first request may have left.
            if launch.interceptor.intercept_options().promised && only_hosts.is_empty() {
                let fix = "add --strict-domains, or use --backend cdp or --browser firefox";
                return Err(Error::Input(format!(
                    "through WebDriver, Chromium cannot hold a popup to --allow-domain: {fix}"
                )));
            }
            let (name, key) = if kind == Kind::Edge {
                ("MicrosoftEdge", "ms:edgeOptions")
            } else {
                ("chrome", "goog:chromeOptions")
            };
            let args = cdp::arguments(launch, scratch);
            json!({ "browserName": name, key: { "binary": program, "args": args, "prefs": { "download.default_directory": downloads } } })
        }
        Kind::Firefox => {
            let mut args = options.args.clone();
            args.extend((!options.headed).then(|| "-headless".into()));
            if let Some(scratch) = scratch.filter(|_| options.user_data_dir.is_some()) {
                args.extend([
                    "-profile".into(),
                    options.data_folder(scratch).to_string_lossy().into(),
                ]);
            }
            let prefs = json!({
                "general.useragent.override": options.user_agent, "intl.accept_languages": options.locale,
                "browser.download.dir": downloads, "browser.download.folderList": downloads.as_ref().map(|_| 2),
                "browser.download.alwaysOpenPanel": false, "general.smoothScroll": false,
                "network.proxy.allow_hijacking_localhost": !only_hosts.is_empty(), "network.proxy.failover_direct": false,
                // Input that is sent to a tab does not reach frames in other processes.
                "fission.webContentIsolationStrategy": 0,
            });
            json!({ "browserName": "firefox", "moz:firefoxOptions": { "binary": program, "args": args, "prefs": prefs } })
        }
        Kind::Webkit if local.is_none() || crate::sys::os::SYSTEM.has_safari => {
            if options.user_agent.is_some()
                || options.locale.is_some()
                || options.proxy.is_some()
                || !options.args.is_empty()
            {
                return Err(Error::Input(
                    "Safari takes no user agent, locale, proxy or arguments: use --browser chromium or firefox".into(),
                ));
            }
            json!({ "browserName": "safari", "webSocketUrl": null })
        }
        Kind::Webkit => {
            let mut args = vec!["--automation".to_owned()];
            args.extend(
                options
                    .user_agent
                    .iter()
                    .map(|agent| format!("--user-agent={agent}"))
                    .chain(options.args.iter().cloned()),
            );
            json!({ "webSocketUrl": null, "webkitgtk:browserOptions": { "binary": program, "args": args } })
        }
    };
    merge(&mut wanted, own);
    if let Some(proxy) = options.proxy_url()?.filter(|_| !kind.speaks_cdp()) {
        let at = format!(
            "{}:{}",
            proxy.host_str().unwrap_or_default(),
            proxy.port_or_known_default().unwrap_or(1080)
        );
        wanted["proxy"] = match proxy.scheme() {
            "socks5" => json!({ "proxyType": "manual", "socksProxy": at, "socksVersion": 5 }),
            _ => json!({ "proxyType": "manual", "httpProxy": at, "sslProxy": at }),
        };
    }
    if !only_hosts.is_empty() && !kind.speaks_cdp() {
        wanted["proxy"] = json!({ "proxyType": "manual", "httpProxy": NO_PROXY, "sslProxy": NO_PROXY, "noProxy": only_hosts });
    }
    if local.is_none() {
        wanted[super::DOWNLOADS] = true.into();
    }
    merge(&mut wanted, options.capabilities.clone().into());
    Ok(wanted.as_object().cloned().unwrap_or_default())
}

/// Objects are merged, lists are joined, and null takes a value out.
fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Array(base), Value::Array(over)) => base.extend(over),
        (base, Value::Object(over)) => {
            if !base.is_object() {
                *base = json!({});
            }
            over.into_iter()
                .for_each(|(key, value)| merge(&mut base[key], value));
            base.as_object_mut()
                .into_iter()
                .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        }
        (base, over) => *base = over,
    }
}
