//! The exit codes, which scripts rely on.

use std::process::ExitCode;

use browse_url::{Error, Status};

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    NotDone = 1,
    BadInput = 2,
    /// The browser or the model failed.
    Failed = 3,
    Interrupted = 130,
}

impl Exit {
    pub fn done_if(done: bool) -> Self {
        if done { Self::Done } else { Self::NotDone }
    }

    pub fn of_error(error: &Error) -> Self {
        match error {
            Error::Browser(_) | Error::Model(_) => Self::Failed,
            _ => Self::BadInput,
        }
    }

    pub fn of_status(status: Status) -> Self {
        match status {
            Status::Done => Self::Done,
            Status::Failed => Self::Failed,
            Status::Interrupted => Self::Interrupted,
            _ => Self::NotDone,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
