//! enduring
