//! From the options to a browser: the one place that chooses a backend.

use std::sync::Arc;

use super::launch::{Launch, StartError};
use super::locate::{self, Installed};
use super::options::service_url;
use super::{Browser, BrowserKind, cdp, desktop, running, steel, webdriver};
use crate::types::error::Result;

/// Gets the browser that the options ask for, with one blank tab.
pub(crate) async fn open(launch: &Launch<'_>) -> Result<Arc<dyn Browser>> {
    let options = launch.options;
    if options.steel {
        let (url, lease) = steel::rent(launch).await?;
        return Ok(Arc::new(cdp::attach(url, Some(lease), launch).await?));
    }
    if options.attach {
        let url = running::find().await?;
        launch
            .reporter
            .notice("connecting to your browser; allow that if it asks".into());
        return Ok(Arc::new(cdp::attach(url, None, launch).await?));
    }
    if let Some(url) = &options.cdp_url {
        let url = service_url("--cdp-url", url, &["ws", "wss", "http", "https"])?;
        return Ok(Arc::new(cdp::attach(url, None, launch).await?));
    }
    if let Some(url) = &options.webdriver_url {
        let url = service_url("--webdriver-url", url, &["http", "https"])?;
        return webdriver::connect(url, launch).await;
    }
    open_installed(launch).await
}

async fn open_installed(launch: &Launch<'_>) -> Result<Arc<dyn Browser>> {
    let options = launch.options;
    let installed = locate::browser(options, launch.env)?;
    if options.kind.is_none() && options.path.is_none() && installed.kind == BrowserKind::Firefox {
        let notice = "no Chromium was found, so Firefox is used";
        launch.reporter.notice(notice.into());
    }
    let mut launch = launch.clone();
    if !options.headed && options.user_agent.is_none() {
        let finding = desktop::user_agent(&installed);
        launch.desktop_user_agent = match &options.host {
            Some(host) => host.user_agent.get_or_init(|| finding).await.clone(),
            None => finding.await,
        };
    }
    let launch = &launch;
    match start(&installed, launch).await {
        Ok(browser) => Ok(browser),
        Err(StartError::NoSandbox(_)) => start_without_sandbox(&installed, launch).await,
        Err(StartError::Other(error)) => Err(error),
    }
}

async fn start_without_sandbox(
    installed: &Installed,
    launch: &Launch<'_>,
) -> Result<Arc<dyn Browser>> {
    let notice =
        "this system allows Chromium no sandbox, so it runs WITHOUT one; see docs/security.md";
    launch.reporter.notice(notice.into());
    let mut options = launch.options.clone();
    options.args.push("--no-sandbox".into());
    let launch = Launch {
        options: &options,
        ..launch.clone()
    };
    Ok(start(installed, &launch).await?)
}

async fn start(installed: &Installed, launch: &Launch<'_>) -> Result<Arc<dyn Browser>, StartError> {
    if let Some(driver) = installed.driver(launch.options, launch.env)? {
        log_start(installed, "webdriver");
        return webdriver::start(installed, &driver, launch).await;
    }
    log_start(installed, "cdp");
    let browser = match &launch.options.host {
        Some(host) => host.join(&installed.program, launch).await?,
        None => cdp::launch(&installed.program, launch).await?,
    };
    Ok(Arc::new(browser))
}

fn log_start(installed: &Installed, backend: &str) {
    let program = installed.program.display();
    tracing::info!(%program, kind = %installed.kind, backend, "starting browser");
}
