//! The options of a job that limit what its agents may use and do.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::Job;
use crate::policy::SecretKind;
use crate::types::error::{Error, Result};
use crate::types::write::{Approver, HeldWrite, WriteDecision};

/// The limits that a server's caller asks for. None of them widens the server's.
pub(crate) struct Narrowing<'a> {
    pub max_steps: Option<u32>,
    pub token_budget: Option<u64>,
    pub cost_budget: Option<f64>,
    pub timeout: Option<Duration>,
    pub domains: &'a [String],
    pub read_only: bool,
    pub confirm_writes: bool,
}

/// None stands for no limit.
fn lower<T: PartialOrd>(own: Option<T>, asked: Option<T>) -> Option<T> {
    match (own, asked) {
        (Some(own), Some(asked)) if asked < own => Some(asked),
        (own, asked) => own.or(asked),
    }
}

impl Job {
    pub(crate) fn narrowed(mut self, asked: &Narrowing) -> Result<Self> {
        self = self.within_steps(asked.max_steps.map(u64::from));
        self.settings.token_budget = lower(self.settings.token_budget, asked.token_budget);
        if asked.cost_budget.is_some_and(|dollars| dollars <= 0.0) {
            return Err(Error::Input("cost_budget must be above 0".into()));
        }
        self.cost_budget = lower(self.cost_budget, asked.cost_budget);
        if asked.timeout.is_some() {
            self.timeout = lower(self.timeout.or(Some(self.longest)), asked.timeout);
        }
        self.limits.narrow_domains(asked.domains)?;

        let writes = &mut self.limits.writes;
        // They are exceptions to the server's own guard, which may be another or none.
        if (asked.read_only && !writes.read_only) || (asked.confirm_writes && !writes.are_set()) {
            writes.exceptions.clear();
        }
        writes.read_only |= asked.read_only;
        if asked.confirm_writes {
            self = self.confirm_writes(|_| async { WriteDecision::NoAnswer });
        }
        Ok(self)
    }

    /// Lets the agent type a variable of the environment or `.env` as `${NAME}`, without seeing it.
    /// Write `NAME` for the start URL's host, or `NAME@HOST`.
    pub fn secret(self, name: impl Into<String>) -> Self {
        self.declare(SecretKind::Text, name.into())
    }

    /// As [`secret`](Self::secret), for a variable with a TOTP seed. The current code is typed.
    pub fn totp(self, name: impl Into<String>) -> Self {
        self.declare(SecretKind::Totp, name.into())
    }

    /// As [`secret`](Self::secret), for a variable with `user:password` that answers HTTP
    /// authentication.
    pub fn http_auth(self, name: impl Into<String>) -> Self {
        self.declare(SecretKind::HttpAuth, name.into())
    }

    fn declare(mut self, kind: SecretKind, name: String) -> Self {
        self.limits.secrets.push((kind, name));
        self
    }

    /// Lets pages and frames of this host and its subdomains open. Once one is allowed, no other
    /// host's do.
    pub fn allow_domain(mut self, host: impl Into<String>) -> Self {
        self.limits.domains.push(host.into());
        self
    }

    /// With true, the allowed domains also bind images, fetches, WebSockets and service workers.
    pub fn strict_domains(mut self, strict: bool) -> Self {
        self.limits.strict = strict;
        self
    }

    /// With true, a run that starts on a public site may go on to private addresses.
    pub fn allow_private(mut self, allow: bool) -> Self {
        self.limits.allow_private = allow;
        self
    }

    /// Lets the agent upload this file, or any file in this folder.
    pub fn allow_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.allowed_files.push(path.into());
        self
    }

    /// With true, no request leaves the browser whose method is other than GET, HEAD or OPTIONS, and
    /// no message over a WebSocket. A GraphQL query is a read. It takes Chromium over CDP.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.limits.writes.read_only = read_only;
        self
    }

    /// Holds the first write of each action until `approver` has decided, for an hour at most. The
    /// writes that a page makes by itself are dropped. It takes Chromium over CDP.
    pub fn confirm_writes<F>(
        mut self,
        approver: impl Fn(HeldWrite) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = WriteDecision> + Send + 'static,
    {
        self.limits.writes.approver = Some(Arc::new(move |write| Box::pin(approver(write))));
        self
    }

    /// Puts this one in the place of the job's approver, if it has one.
    pub(crate) fn with_approver(mut self, approver: Approver) -> Self {
        self.limits.writes.approver = self.limits.writes.approver.and(Some(approver));
        self
    }

    /// Lets writes to `HOST`, or to `HOST/PATH` and below, pass both of those.
    pub fn allow_write(mut self, place: impl Into<String>) -> Self {
        self.limits.writes.exceptions.push(place.into());
        self
    }

    /// With true, what was read on a signed-in site is not put into an address or a field of a site
    /// that neither the task, the start URL nor an allowed domain names. With false, that goes ahead
    /// with a notice. It is true by default only in an [attached](crate::BrowserOptions::attach) browser.
    pub fn keep_private(mut self, keep: bool) -> Self {
        self.limits.keep_private = Some(keep);
        self
    }
}
