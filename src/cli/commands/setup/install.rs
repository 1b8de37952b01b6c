//! Installs programs with the system's own package manager. Each command is shown before it runs.

use std::path::PathBuf;
use std::time::Duration;

use browse_url::{BrowserKind, Error, internal};
use tokio::process::Command;

use crate::cli::output::print::{BOLD, PLAIN, line};

const TIMEOUT_MINUTES: u64 = 30;
const WEBKIT_PACKAGES: &str = "webkit2gtk-driver xvfb";
/// Ubuntu's own Chromium is a snap, which cannot reach our temporary folder and does not run in
/// containers.
const CHROME_FROM_GOOGLE: &str = "apt-get update && \
    apt-get install -y curl ca-certificates && \
    cd \"$(mktemp -d)\" && \
    curl -fLO \"https://dl.google.com/linux/direct/\
    google-chrome-stable_current_$(dpkg --print-architecture).deb\" && \
    apt-get install -y ./google-chrome-stable_current_*.deb";

pub fn has(program: &str) -> bool {
    internal::program(program).is_some()
}

pub async fn browser(kind: BrowserKind) -> Result<(), Error> {
    match kind {
        BrowserKind::Chromium => chromium().await,
        BrowserKind::Chrome if has("apt-get") => as_root(CHROME_FROM_GOOGLE).await,
        BrowserKind::Firefox if has("apt-get") && is_ubuntu() => apt("firefox").await,
        BrowserKind::Firefox if has("apt-get") => apt("firefox-esr").await,
        BrowserKind::Webkit if has("apt-get") => apt(WEBKIT_PACKAGES).await,
        _ => Err(Error::Missing(format!(
            "{kind} cannot be installed for you on this system: get it from its makers"
        ))),
    }
}

pub async fn driver(kind: BrowserKind) -> Result<(), Error> {
    let by_hand = |source| {
        Err(Error::Missing(format!(
            "get the driver for your version of {kind} from {source}, and put it on the PATH"
        )))
    };
    match kind {
        BrowserKind::Firefox => geckodriver().await,
        BrowserKind::Chromium if has("apt-get") && !is_ubuntu() => apt("chromium-driver").await,
        BrowserKind::Webkit if has("apt-get") => apt(WEBKIT_PACKAGES).await,
        BrowserKind::Webkit => by_hand("your system's packages"),
        BrowserKind::Edge => {
            by_hand("https://developer.microsoft.com/microsoft-edge/tools/webdriver")
        }
        _ => by_hand("https://googlechromelabs.github.io/chrome-for-testing"),
    }
}

pub async fn fonts() -> Result<(), Error> {
    if has("apt-get") {
        apt("--no-install-recommends fontconfig fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji").await
    } else if has("dnf") {
        as_root("dnf install -y fontconfig default-fonts").await
    } else if has("pacman") {
        as_root("pacman -S --noconfirm fontconfig noto-fonts noto-fonts-cjk noto-fonts-emoji").await
    } else {
        Err(Error::Missing(
            "no known package manager was found: install the Noto fonts yourself".into(),
        ))
    }
}

pub async fn llama_server() -> Result<(), Error> {
    let by_hand = "get a build from https://github.com/ggml-org/llama.cpp/releases \
        and put llama-server on the PATH";
    brew_or_conda("llama.cpp", by_hand).await
}

async fn chromium() -> Result<(), Error> {
    if has("apt-get") && is_ubuntu() {
        as_root(CHROME_FROM_GOOGLE).await
    } else if has("apt-get") {
        apt("chromium fonts-liberation").await
    } else if has("dnf") {
        as_root("dnf install -y chromium").await
    } else if has("pacman") {
        as_root("pacman -S --noconfirm chromium").await
    } else if has("brew") {
        execute(Command::new("brew").args(["install", "--cask", "google-chrome"])).await
    } else {
        Err(Error::Missing(
            "no known package manager was found: install Chromium or Chrome yourself".into(),
        ))
    }
}

async fn geckodriver() -> Result<(), Error> {
    if !has("brew") && find_conda().is_none() && has("cargo") {
        let mut cargo = Command::new("cargo");
        cargo.args(["install", "--locked", "geckodriver"]);
        cargo.arg("--root").arg(tools_folder()?);
        return execute(&mut cargo).await;
    }
    let by_hand = "get it from https://github.com/mozilla/geckodriver/releases";
    brew_or_conda("geckodriver", by_hand).await
}

/// A program that Homebrew and conda-forge both have under this name.
async fn brew_or_conda(package: &str, by_hand: &str) -> Result<(), Error> {
    if has("brew") {
        return execute(Command::new("brew").args(["install", package])).await;
    }
    let Some(program) = find_conda() else {
        return Err(Error::Missing(format!(
            "{package} is installed with Homebrew, micromamba or conda, and none is here: {by_hand}"
        )));
    };
    let prefix = tools_folder()?;
    let is_environment = prefix.join("conda-meta").exists();
    let mut conda = Command::new(program);
    conda.arg(if is_environment { "install" } else { "create" });
    conda.args(["--yes", "--override-channels", "--channel", "conda-forge"]);
    conda.arg(package).arg("--prefix").arg(prefix);
    execute(&mut conda).await
}

fn find_conda() -> Option<&'static str> {
    ["micromamba", "mamba", "conda"]
        .into_iter()
        .find(|program| has(program))
}

fn tools_folder() -> Result<PathBuf, Error> {
    Ok(internal::data_folder()?.join("tools"))
}

fn is_ubuntu() -> bool {
    std::fs::read_to_string("/etc/os-release")
        .is_ok_and(|release| release.to_lowercase().contains("ubuntu"))
}

async fn apt(packages: &str) -> Result<(), Error> {
    let script =
        format!("apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y {packages}");
    as_root(&script).await
}

async fn as_root(script: &str) -> Result<(), Error> {
    if internal::is_root() {
        execute(Command::new("sh").args(["-c", script])).await
    } else {
        execute(Command::new("sudo").args(["sh", "-c", script])).await
    }
}

async fn execute(command: &mut Command) -> Result<(), Error> {
    let shown = quote(command.as_std());
    line(&[(BOLD, "running: "), (PLAIN, &shown)]);
    // Stdout is kept for results.
    command.stdout(std::io::stderr()).kill_on_drop(true);
    let limit = Duration::from_secs(TIMEOUT_MINUTES * 60);
    let why = match tokio::time::timeout(limit, command.status()).await {
        Ok(Ok(status)) if status.success() => return Ok(()),
        Ok(Ok(status)) => status.to_string(),
        Ok(Err(why)) => why.to_string(),
        Err(_) => format!("it took over {TIMEOUT_MINUTES} minutes"),
    };
    Err(Error::Missing(format!(
        "this failed ({why}); run it yourself, as an administrator if need be: {shown}"
    )))
}

/// The command as it would be typed in a shell.
fn quote(command: &std::process::Command) -> String {
    let words: Vec<_> = std::iter::once(command.get_program())
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}
