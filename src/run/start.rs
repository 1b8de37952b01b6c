//! Where a run begins: at the address or the file that was given, or else at an address in the task,
//! or else at the search engine.

use std::path::Path;

use lazy_regex::regex_is_match;
use linkify::{LinkFinder, LinkKind};
use url::Url;

use crate::types::address;
use crate::types::error::{Error, Result};

/// It needs no key, and its pages need no scripts.
const DEFAULT_SEARCH_ENGINE: &str = "https://html.duckduckgo.com/html/?q=%s";

/// The address of a search, with `%s` for its words.
#[derive(Clone)]
pub(crate) struct SearchEngine(String);

impl SearchEngine {
    pub(crate) fn new(template: Option<&str>) -> Result<Self> {
        let template = template.unwrap_or(DEFAULT_SEARCH_ENGINE);
        match address::parse(template) {
            Ok(url) if url.scheme().starts_with("http") && url.as_str().contains("%s") => {
                Ok(Self(url.into()))
            }
            _ => Err(Error::Input(format!(
                "the search engine must be a web address with %s for the words, like {DEFAULT_SEARCH_ENGINE}"
            ))),
        }
    }

    /// Its page with no words. The task is not sent as a search, since it may hold private ones.
    pub(crate) fn home(&self) -> Result<Url> {
        address::start(&self.0.replace("%s", ""))
    }

    /// As the web agent is told it.
    pub(crate) fn pattern(&self) -> String {
        address::without_login(&self.0).replace("%s", "WORDS")
    }
}

/// Whether a start URL reads as a path. No host ends like these files, and `example.com/a.pdf` has
/// one at its start.
fn names_a_file(text: &str) -> bool {
    let text = text.trim();
    let ends_like_one = regex_is_match!(r"(?i)^([^/:.]*/[^:]*|[^/:]*)\.(pdf|html?)$", text);
    ends_like_one || text.starts_with('.') || Path::new(text).is_absolute()
}

/// The address that a user typed to start at, or that of the local file that they named.
pub(crate) fn typed(text: &str) -> Result<Url> {
    let text = text.trim();
    let path = Path::new(text);
    // `intranet/report.pdf` may be either.
    let may_be_address = text.contains('/') && text.starts_with(char::is_alphanumeric);
    if !names_a_file(text) || (may_be_address && !path.is_file()) {
        return address::start(text);
    }
    if !path.is_file() {
        return Err(Error::Input(format!(
            "the start URL cannot be used: there is no file {text}. Write an address like https://example.com"
        )));
    }
    let url = std::path::absolute(path)
        .ok()
        .and_then(|path| Url::from_file_path(path).ok());
    // Parsed again, so that `..` is resolved as the browser will.
    address::start(url.as_ref().map_or(text, Url::as_str))
}

/// The web addresses in a task, in their order. One without a scheme must look like no file's name.
pub(crate) fn addresses_in(task: &str) -> Vec<Url> {
    let mut finder = LinkFinder::new();
    finder.url_must_have_scheme(false);
    let is_address = |text: &&str| {
        regex_is_match!(
            r"(?x) ^(?: (?i:https?)://.+ | www\..+
            | [\w.-]+ \. (?:com|org|net|gov|edu|int|info|io|dev|app|ai|co|eu|uk|de|fr|es|it|nl|ch|at|se|no|dk|fi|ca|au|nz|jp|br|in) (?:[:/?].*)? )$",
            text
        )
    };
    let links = finder
        .links(task)
        .filter(|link| *link.kind() == LinkKind::Url);
    let texts = links.map(|link| link.as_str()).filter(is_address);
    texts.filter_map(|text| address::parse(text).ok()).collect()
}

/// The start URL that a server's client gave, parsed so that it is not taken for a path. An empty
/// one stays so.
pub(crate) fn client_start(typed: &str) -> Result<String> {
    if typed.trim().is_empty() {
        return Ok(String::new());
    }
    let url = address::start(typed.trim())?;
    if url.scheme() == "file" {
        return Err(Error::Input(
            "file: addresses are closed: start on an http or https address".into(),
        ));
    }
    Ok(url.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_in_a_task_is_told_from_a_name() {
        let first = |task| super::addresses_in(task).first().map(ToString::to_string);
        for (task, address) in [
            ("See rust-lang.org.", "https://rust-lang.org/"),
            (
                "Mail kim@mail.com the price (http://127.0.0.1:81/a?b=1), please",
                "http://127.0.0.1:81/a?b=1",
            ),
            (
                "Is Node.js on www.shop.example/tools?",
                "https://www.shop.example/tools",
            ),
        ] {
            assert_eq!(first(task).as_deref(), Some(address));
        }
        assert_eq!(
            first("Compare ASP.NET with Node.js in main.rs, e.g. for report.pdf v1.2"),
            None
        );
    }
}
