//! What the tests and the benchmarks share.

mod command;
mod media;
pub mod provider;
mod remote;
mod script;
mod site;

pub use command::*;
pub use media::*;
pub use remote::*;
pub use script::*;
pub use site::*;

/// Asserts that `part` is in `text`. A failure shows the whole text, which
/// `assert!(text.contains(..))` would not.
#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// The opposite of [`has`]: fails, with the whole text, if `part` is in it.
#[track_caller]
pub fn lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
