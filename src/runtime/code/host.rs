//! Whoever has code run: the agent, a replay or a session.

use async_trait::async_trait;

use crate::page::Page;
use crate::runtime::browser_session::BrowserSession;
use crate::runtime::perform::{ActionRequest, NoDelegate, Performed};
use crate::types::data::{Schema, Table};
use crate::types::error::Result;

/// What code works on.
pub(crate) struct Parts<'a> {
    pub session: &'a mut BrowserSession,
    pub page: &'a mut Page,
    /// The run's data.
    pub tables: &'a mut Vec<Table>,
    pub schema: Option<&'a Schema>,
}

/// Why a person kept an action of code from being done.
#[derive(derive_more::Display)]
pub(crate) enum Withheld {
    #[display("the user did not approve the next action")]
    Declined,
    #[display("the user took over")]
    Paused,
    #[display("its caller has cancelled it")]
    Cancelled,
}

#[async_trait]
pub(crate) trait CodeHost: Send {
    fn parts(&mut self) -> Parts<'_>;

    /// Does one action of the code.
    async fn perform(&mut self, request: ActionRequest<'_>) -> Result<Result<Performed, Withheld>>;

    /// Takes in a text that the code has read on a page.
    fn add_reading(&mut self, _url: &str, _text: &str) {}
}

/// With no model and no person, the parts are all there is.
#[async_trait]
impl CodeHost for Parts<'_> {
    fn parts(&mut self) -> Parts<'_> {
        Parts {
            session: self.session,
            page: self.page,
            tables: self.tables,
            schema: self.schema,
        }
    }

    async fn perform(&mut self, request: ActionRequest<'_>) -> Result<Result<Performed, Withheld>> {
        let done = self
            .session
            .perform(self.page, request, &mut NoDelegate)
            .await?;
        Ok(Ok(done))
    }
}
