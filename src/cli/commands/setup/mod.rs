//! `browse-url setup`: installs what is missing.

pub mod fonts;
mod install;

use browse_url::{BrowserKind, BrowserOptions, Error, Vision, internal};

use crate::cli::args::options::SetupArgs;
use crate::cli::args::resolve::browser_options;
use crate::cli::output::exit::Exit;
use crate::cli::output::print::{GOOD, PLAIN, WARN, line};
use crate::cli::output::progress;

pub async fn run(args: &SetupArgs) -> Result<Exit, Error> {
    let options = browser_options(&args.browser)?;
    if !internal::is_remote(&options) {
        let kind = set_up_browser(&options).await?;
        set_up_driver(kind, &options).await?;
        set_up_fonts().await;
    }
    if options.vision != Vision::Off {
        set_up_onnx_runtime(options.vision).await?;
    }
    if let Some(model) = &args.model.model {
        set_up_model(model).await?;
    }
    Ok(Exit::Done)
}

async fn set_up_browser(options: &BrowserOptions) -> Result<BrowserKind, Error> {
    if let Err(Error::Missing(_)) = internal::find_browser(options) {
        install::browser(options.kind.unwrap_or(BrowserKind::Chromium)).await?;
    }
    let (kind, program) = internal::find_browser(options)?;
    line(&[(GOOD, "browser: "), (PLAIN, &program.to_string_lossy())]);
    Ok(kind)
}

async fn set_up_driver(kind: BrowserKind, options: &BrowserOptions) -> Result<(), Error> {
    let lacks_display =
        kind == BrowserKind::Webkit && internal::SYSTEM.needs_display && !install::has("Xvfb");
    if lacks_display || matches!(internal::find_driver(options), Err(Error::Missing(_))) {
        install::driver(kind).await?;
    }
    if let Some(driver) = internal::find_driver(options)? {
        line(&[(GOOD, "driver: "), (PLAIN, &driver.to_string_lossy())]);
    }
    Ok(())
}

/// All but the screenshots of some pages works without them.
async fn set_up_fonts() {
    let missing = fonts::missing().await;
    if !missing.is_empty()
        && let Err(why) = install::fonts().await
    {
        let lack = format!("no fonts for {}: ", missing.join(", "));
        line(&[(WARN, &lack), (PLAIN, &why.to_string())]);
    }
}

async fn set_up_onnx_runtime(vision: Vision) -> Result<(), Error> {
    let (events, install) = internal::install_runtime();
    match progress::show_during(events, install).await {
        Ok(library) => line(&[
            (GOOD, "ONNX Runtime: "),
            (PLAIN, &library.to_string_lossy()),
        ]),
        // All but the detector works without it.
        Err(why) if vision == Vision::Auto => line(&[
            (WARN, "no ONNX Runtime, so no marks in canvases: "),
            (PLAIN, &why.to_string()),
        ]),
        Err(why) => return Err(why),
    }
    Ok(())
}

async fn set_up_model(model: &str) -> Result<(), Error> {
    let is_local = model.starts_with("local") || model.ends_with(".gguf");
    if is_local && !install::has("llama-server") {
        install::llama_server().await?;
    }
    if model == "local" {
        let (events, download) = internal::download_local_model();
        progress::show_during(events, download).await?;
        line(&[(GOOD, "the local model is ready")]);
    }
    Ok(())
}
