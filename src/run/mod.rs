//! A whole run, from its options to its outcome: by the agents, from a recording, or by a person.

pub(crate) mod job;
pub(crate) mod login;
pub(crate) mod observation;
#[doc(hidden)]
pub(crate) mod replay;
