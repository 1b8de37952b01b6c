//! Pictures and documents: drawing marks, finding controls in pixels, and reading files as text.
//!
//! It works on bytes that it is given, and never asks a browser for them.

pub(crate) mod document;
pub(crate) mod marks;
pub(crate) mod vision;
