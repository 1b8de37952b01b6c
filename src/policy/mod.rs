//! The limits on what a model may do. They are enforced here, never by a prompt.

mod files;
mod sites;

pub(crate) use files::Files;
pub(crate) use sites::destination;
