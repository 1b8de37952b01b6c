//! Where a model may send the browser.

use url::Url;

/// The address that a model typed, which may be relative to the page it is on. The error is told to the model.
pub(crate) fn destination(typed: &str, current: &str) -> Result<Url, String> {
    let relative = typed.starts_with(['/', '?', '#']) || typed.starts_with("./") || typed.starts_with("../");
    let joined = Url::parse(current).ok().filter(|_| relative).and_then(|base| base.join(typed).ok());
    let url = joined.map_or_else(|| crate::address::parse(typed), Ok)?;
    if matches!(url.scheme(), "http" | "https") || url.as_str() == "about:blank" {
        return Ok(url);
    }
    Err(format!("{}: addresses are closed to you; only http and https can be opened", url.scheme()))
}
