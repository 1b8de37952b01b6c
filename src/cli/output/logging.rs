//! Logs on stderr, for `--verbose` and `RUST_LOG`. With neither, no subscriber is installed.
//!
//! Only this program's own events are printed, whatever `RUST_LOG` says: dependencies log request
//! bodies, and those hold secrets.

use std::io::{self, Write};

use browse_url::Error;
use tracing::{Level, Subscriber};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::{self, MakeWriter};
use tracing_subscriber::layer::SubscriberExt;

use super::bar;

/// What the targets of the library's and the binary's events start with.
const OWN_TARGET: &str = "browse_url";

/// `verbosity` is how often `-v` was given.
pub fn init(verbosity: usize) -> Result<(), Error> {
    let rust_log = std::env::var("RUST_LOG").unwrap_or_default();
    if let Some(targets) = targets(&rust_log, verbosity)? {
        // It fails only if there is a subscriber already.
        let _ = tracing::subscriber::set_global_default(subscriber(targets, LogLine::default));
    }
    Ok(())
}

fn targets(rust_log: &str, verbosity: usize) -> Result<Option<Targets>, Error> {
    if !rust_log.is_empty() {
        match rust_log.parse() {
            Ok(targets) => return Ok(Some(targets)),
            Err(why) if rust_log.contains(OWN_TARGET) => {
                return Err(Error::Input(format!(
                    "RUST_LOG cannot be used: {why}. Write it like {OWN_TARGET}=debug"
                )));
            }
            // Other programs read this variable too, and some take a richer syntax.
            Err(_) => {}
        }
    }
    let level = match verbosity {
        0 => return Ok(None),
        1 => Level::INFO,
        2 => Level::DEBUG,
        _ => Level::TRACE,
    };
    Ok(Some(Targets::new().with_target(OWN_TARGET, level)))
}

fn subscriber<W>(targets: Targets, writer: W) -> impl Subscriber + Send + Sync
where
    W: for<'a> MakeWriter<'a> + Send + Sync + 'static,
{
    let own_events_only = filter_fn(|metadata| metadata.target().starts_with(OWN_TARGET));
    tracing_subscriber::registry()
        .with(fmt::layer().with_writer(writer))
        .with(targets)
        .with(own_events_only)
}

/// Collects one event, and writes it to stderr as one line when it is dropped.
#[derive(Default)]
struct LogLine(Vec<u8>);

impl Write for LogLine {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for LogLine {
    fn drop(&mut self) {
        let event = String::from_utf8_lossy(&self.0);
        let mut line = escape_control_codes(event.strip_suffix('\n').unwrap_or(&event));
        line.push('\n');
        let _ = bar::suspend(|| io::stderr().write_all(line.as_bytes()));
    }
}

/// An event may quote a page, which must neither drive the terminal nor forge a line of the log.
fn escape_control_codes(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    fn logs(rust_log: &str, verbosity: usize, level: Level) -> bool {
        let targets = targets(rust_log, verbosity).unwrap();
        targets.is_some_and(|targets| targets.would_enable("browse_url::page", &level))
    }

    #[test]
    fn each_v_shows_a_further_level() {
        assert!(targets("", 0).unwrap().is_none());
        assert!(logs("", 1, Level::INFO) && !logs("", 1, Level::DEBUG));
        assert!(logs("", 2, Level::DEBUG) && !logs("", 2, Level::TRACE));
        assert!(logs("", 3, Level::TRACE));
    }

    #[test]
    fn rust_log_wins() {
        assert!(logs("browse_url=debug", 0, Level::DEBUG));
        assert!(!logs("warn", 3, Level::INFO));
    }

    #[test]
    fn a_bad_rust_log_is_an_error_only_if_it_names_this_program() {
        assert!(targets("browse_url=loud", 0).is_err());
        assert!(targets("other=loud", 0).unwrap().is_none());
        assert!(logs("other=loud", 1, Level::INFO));
    }

    #[test]
    fn dependencies_are_never_logged() {
        let everything = "trace,hyper=trace".parse().unwrap();
        tracing::subscriber::with_default(subscriber(everything, io::sink), || {
            assert!(tracing::enabled!(target: "browse_url::page", Level::TRACE));
            assert!(!tracing::enabled!(target: "hyper", Level::ERROR));
        });
    }

    #[test]
    fn control_codes_are_escaped() {
        assert_eq!(escape_control_codes("ä\n\u{1b}[2J"), r"ä\n\u{1b}[2J");
    }
}
