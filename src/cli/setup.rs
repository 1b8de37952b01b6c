//! `browse-url setup`: installs what is missing with the system's own package manager, showing each command first.

use std::ffi::OsString;
use std::time::Duration;

use browse_url::{BrowserKind, BrowserOptions, Error, Vision, internal};
use tokio::process::Command;

use super::args::NeedsArgs;
use super::print::{BOLD, GOOD, PLAIN, WARN, line};
use super::{DONE, progress};

const LONGEST_INSTALL: Duration = Duration::from_secs(1800);
const WEBKIT: &str = "webkit2gtk-driver xvfb";
/// Ubuntu's own Chromium is a snap, which cannot reach our temporary folder and does not run in containers.
const CHROME_FROM_GOOGLE: &str = "apt-get update && apt-get install -y curl ca-certificates && cd \"$(mktemp -d)\" && \
    curl -fLO \"https://dl.google.com/linux/direct/google-chrome-stable_current_$(dpkg --print-architecture).deb\" && \
    apt-get install -y ./google-chrome-stable_current_*.deb";

pub async fn run(args: &NeedsArgs) -> Result<u8, Error> {
    let options = args.browser.options()?;
    if !internal::is_remote(&options) {
        browser_and_driver(&options).await?;
    }

    if options.vision != Vision::Off {
        let (events, install) = internal::install_runtime();
        match tokio::join!(install, progress::show(events)).0 {
            Ok(library) => line(&[
                (GOOD, "ONNX Runtime: "),
                (PLAIN, &library.to_string_lossy()),
            ]),
            // All but the detector works without it.
            Err(why) if options.vision == Vision::Auto => line(&[
                (WARN, "no ONNX Runtime, so no marks in canvases: "),
                (PLAIN, &why.to_string()),
            ]),
            Err(why) => return Err(why),
        }
    }
    let model = args.model.model.as_deref().unwrap_or_default();
    if (model.starts_with("local") || model.ends_with(".gguf"))
        && internal::program("llama-server").is_none()
    {
        install_tool("llama.cpp", "get a build from https://github.com/ggml-org/llama.cpp/releases and put llama-server on the PATH")
            .await?;
    }
    if model == "local" {
        let (events, download) = internal::download_local_model();
        tokio::join!(download, progress::show(events)).0?;
        line(&[(GOOD, "the local model is ready")]);
    }
    Ok(DONE)
}

async fn browser_and_driver(options: &BrowserOptions) -> Result<(), Error> {
    if let Err(Error::Missing(_)) = internal::find_browser(options) {
        install_browser(options.kind).await?;
    }
    let (kind, program) = internal::find_browser(options)?;
    line(&[(GOOD, "browser: "), (PLAIN, &program.to_string_lossy())]);
    let needs_screen =
        kind == BrowserKind::Webkit && internal::SYSTEM.needs_display && !has("Xvfb");
    if needs_screen || matches!(internal::find_driver(options), Err(Error::Missing(_))) {
        install_driver(kind).await?;
    }
    if let Some(driver) = internal::find_driver(options)? {
        line(&[(GOOD, "driver: "), (PLAIN, &driver.to_string_lossy())]);
    }
    Ok(())
}

async fn install_browser(kind: Option<BrowserKind>) -> Result<(), Error> {
    match kind {
        None | Some(BrowserKind::Chromium) => install_chromium().await,
        Some(BrowserKind::Chrome) if has("apt-get") => as_root(CHROME_FROM_GOOGLE).await,
        Some(BrowserKind::Firefox) if has("apt-get") => {
            apt(if is_ubuntu() {
                "firefox"
            } else {
                "firefox-esr"
            })
            .await
        }
        Some(BrowserKind::Webkit) if has("apt-get") => apt(WEBKIT).await,
        Some(kind) => Err(Error::Missing(format!(
            "{kind} cannot be installed for you on this system: get it from its makers"
        ))),
    }
}

async fn install_driver(kind: BrowserKind) -> Result<(), Error> {
    let by_hand = |page| {
        Err(Error::Missing(format!(
            "get the driver for your version of {kind} from {page}, and put it on the PATH"
        )))
    };
    match kind {
        BrowserKind::Firefox if tool_installer().is_none() && has("cargo") => {
            let words =
                ["cargo", "install", "--locked", "geckodriver", "--root"].map(OsString::from);
            execute(
                words
                    .into_iter()
                    .chain([internal::data_folder()?.join("tools").into()])
                    .collect(),
            )
            .await
        }
        BrowserKind::Firefox => {
            install_tool(
                "geckodriver",
                "get it from https://github.com/mozilla/geckodriver/releases",
            )
            .await
        }
        BrowserKind::Chromium if has("apt-get") && !is_ubuntu() => apt("chromium-driver").await,
        BrowserKind::Webkit if has("apt-get") => apt(WEBKIT).await,
        BrowserKind::Webkit => by_hand("your system's packages"),
        BrowserKind::Edge => {
            by_hand("https://developer.microsoft.com/microsoft-edge/tools/webdriver")
        }
        _ => by_hand("https://googlechromelabs.github.io/chrome-for-testing"),
    }
}

fn is_ubuntu() -> bool {
    std::fs::read_to_string("/etc/os-release")
        .is_ok_and(|release| release.to_lowercase().contains("ubuntu"))
}

fn tool_installer() -> Option<&'static str> {
    ["brew", "micromamba", "mamba", "conda"]
        .into_iter()
        .find(|installer| has(installer))
}

fn has(program: &str) -> bool {
    internal::program(program).is_some()
}

async fn install_chromium() -> Result<(), Error> {
    match () {
        () if has("apt-get") && is_ubuntu() => as_root(CHROME_FROM_GOOGLE).await,
        () if has("apt-get") => apt("chromium fonts-liberation").await,
        () if has("dnf") => as_root("dnf install -y chromium").await,
        () if has("pacman") => as_root("pacman -S --noconfirm chromium").await,
        () if has("brew") => {
            execute(
                ["brew", "install", "--cask", "google-chrome"]
                    .map(OsString::from)
                    .into(),
            )
            .await
        }
        () => Err(Error::Missing(
            "no known package manager was found: install Chromium or Chrome yourself".into(),
        )),
    }
}

/// A program that conda-forge and Homebrew both have under this name.
async fn install_tool(package: &str, otherwise: &str) -> Result<(), Error> {
    if has("brew") {
        return execute(["brew", "install", package].map(OsString::from).into()).await;
    }
    let Some(conda) = tool_installer() else {
        return Err(Error::Missing(format!(
            "{package} is installed with Homebrew, micromamba or conda, and none is here: {otherwise}"
        )));
    };
    let tools = internal::data_folder()?.join("tools");
    let verb = if tools.join("conda-meta").exists() {
        "install"
    } else {
        "create"
    };
    let words = [
        conda,
        verb,
        "--yes",
        "--override-channels",
        "--channel",
        "conda-forge",
        package,
        "--prefix",
    ]
    .map(OsString::from);
    execute(words.into_iter().chain([tools.into()]).collect()).await
}

async fn apt(packages: &str) -> Result<(), Error> {
    as_root(&format!(
        "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y {packages}"
    ))
    .await
}

async fn as_root(script: &str) -> Result<(), Error> {
    execute(
        ["sudo", "sh", "-c", script]
            .into_iter()
            .skip(usize::from(internal::is_root()))
            .map(OsString::from)
            .collect(),
    )
    .await
}

async fn execute(words: Vec<OsString>) -> Result<(), Error> {
    let texts: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let shown = shlex::try_join(texts.iter().map(AsRef::as_ref)).unwrap_or_default();
    line(&[(BOLD, "running: "), (PLAIN, &shown)]);
    // Stdout is kept for results.
    let mut command = Command::new(&words[0]);
    let ended = tokio::time::timeout(
        LONGEST_INSTALL,
        command
            .args(&words[1..])
            .stdout(std::io::stderr())
            .kill_on_drop(true)
            .status(),
    )
    .await;
    let why = match ended {
        Ok(Ok(status)) if status.success() => return Ok(()),
        Ok(Ok(status)) => status.to_string(),
        Ok(Err(why)) => why.to_string(),
        Err(_) => "it took over 30 minutes".into(),
    };
    Err(Error::Missing(format!(
        "this failed ({why}); run it yourself, as an administrator if need be: {shown}"
    )))
}
