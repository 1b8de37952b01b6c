//! repeating
