//! Carrying out one action and observing its effect. `docs/actions.md` lists what each one checks.
//!
//! A handler checks its control, sends input, waits for the page to settle, and reports what it
//! read back. How the page changed is found here, the same way for all.

mod act;
pub(crate) mod capture;
mod carry;
mod choose;
mod circumstances;
mod disclosure;
mod dispatch;
mod edit;
pub(crate) mod expect;
mod extract;
mod fetch;
mod keyboard;
mod navigate;
mod pointer;
mod read;
pub(crate) mod script;
mod scroll;
mod sent;
mod typed_value;
mod typing;
mod upload;
pub(crate) mod video;

pub(crate) use act::{act, act_for_person};
