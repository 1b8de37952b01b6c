//! `browse-url doctor`

use browse_url::{Error, internal};

use super::args::NeedsArgs;
use super::{DONE, NOT_DONE, print};

pub async fn run(args: &NeedsArgs) -> Result<u8, Error> {
    let options = args.browser.options()?;
    let browser = async {
        browse_url::observe("about:blank", &options).await?;
        let name = if internal::is_remote(&options) {
            "the remote browser".into()
        } else {
            internal::find_browser(&options)?.1.display().to_string()
        };
        Ok(format!("{name} starts and takes screenshots"))
    };
    let model = internal::find_model(args.model.model.as_deref(), args.model.base_url.as_deref());
    let findings = [
        ("browser", browser.await),
        (
            "model",
            model
                .await
                .map(|name| format!("{name} is set up (it was not called)")),
        ),
        (
            "data folder",
            internal::data_folder().map(|folder| folder.display().to_string()),
        ),
    ];
    for (what, finding) in &findings {
        print::out(&finding.as_ref().map_or_else(
            |why| format!("MISSING  {what}: {why}"),
            |found| format!("ok       {what}: {found}"),
        ));
    }
    print::out(&internal::find_runtime().map_or_else(
        |why| format!("optional detector: {why}"),
        |library| format!("ok       detector: {}", library.display()),
    ));
    if let Some((file, _)) = internal::config_file() {
        print::out(&format!(
            "{} defaults: {}",
            if file.exists() {
                "ok      "
            } else {
                "optional"
            },
            file.display()
        ));
    }
    Ok(if findings.iter().all(|(_, finding)| finding.is_ok()) {
        DONE
    } else {
        NOT_DONE
    })
}
