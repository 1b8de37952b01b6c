//! The data that all layers share.
//!
//! Nothing here does I/O, or imports another layer.

pub(crate) mod action;
pub(crate) mod address;
pub(crate) mod data;
pub(crate) mod error;
pub(crate) mod event;
pub(crate) mod expected_effect;
pub(crate) mod intercept;
pub(crate) mod locator;
pub(crate) mod mark;
pub(crate) mod outcome;
pub(crate) mod text;
pub(crate) mod usage;
pub(crate) mod vision;
