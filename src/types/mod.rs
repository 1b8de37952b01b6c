//! The data that all layers share.
//!
//! Nothing here does I/O, or imports another layer.

pub(crate) mod action;
pub(crate) mod address;
pub(crate) mod circumstances;
pub(crate) mod code_report;
pub(crate) mod control_state;
pub(crate) mod data;
pub(crate) mod denial;
pub(crate) mod error;
pub(crate) mod event;
pub(crate) mod expected_effect;
pub(crate) mod intercept;
#[doc(hidden)]
pub(crate) mod journal;
pub(crate) mod locator;
pub(crate) mod mark;
pub(crate) mod money;
pub(crate) mod notice;
pub(crate) mod outcome;
pub(crate) mod page_event;
pub(crate) mod query;
pub(crate) mod record_key;
pub(crate) mod reporter;
pub(crate) mod scale;
pub(crate) mod task_values;
pub(crate) mod text;
pub(crate) mod traffic;
pub(crate) mod usage;
pub(crate) mod vision;
pub(crate) mod wall;
pub(crate) mod write;
