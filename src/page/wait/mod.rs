//! Waiting: before input for a control to be ready, and after it for what it caused.
//!
//! Each wait is for something that was observed, never for a fixed time, and each has a deadline.

mod actionability;
mod approval;
mod downloads;
mod settle;

pub(super) use actionability::{Actionable, Requirement, await_actionable};
pub(super) use approval::await_approval;
pub(super) use downloads::Downloads;
pub(super) use settle::{FileInput, HitTest, Settled, Waiter, begin_action};
