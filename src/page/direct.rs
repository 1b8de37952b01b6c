//! What only a session can ask of a page: running a script, another size, and its storage.

use serde_json::{Value, json};

use super::Page;
use super::survey::Or;
use super::watch::{Outcome, told};
use crate::types::error::Result;

/// The most characters of a script's result.
const LONGEST_RESULT: usize = 1 << 20;

impl Page {
    /// The script's value, or else the error in words. It runs in the page's own world.
    pub(crate) async fn evaluate(&mut self, source: &str) -> Result<Result<Value, String>> {
        let outcome = self.evaluated(source).await;
        self.forget_view();
        self.for_the_model(outcome).await
    }

    async fn evaluated(&mut self, source: &str) -> Outcome<Value> {
        self.begin().await?;
        // A function that is given whole is called, as other tools do.
        let run = format!(
            "(async (value) => {{ value = await (typeof value === 'function' ? value() : value); \
            return JSON.stringify(value instanceof Element ? value.outerHTML : value) ?? 'null' }})((0, eval)({}))",
            Value::from(source)
        );
        let json = self
            .watched(self.browser.evaluate(&self.tabs.current, &run))
            .await?;
        self.settle(None).await?;
        if json.len() > LONGEST_RESULT {
            return told("the script ran, and its value is over 1 MB; return less");
        }
        let mut value =
            serde_json::from_str(&crate::types::text::mend_surrogates(&json)).unwrap_or_default();
        self.policy.secrets.redact_json(&mut value);
        Ok(value)
    }

    pub(crate) async fn resize(&mut self, size: (u32, u32)) -> Result<Result<(), String>> {
        let resize = async |page: &mut Self| {
            page.watched(page.browser.resize(&page.tabs.current, size))
                .await?;
            page.settle(None).await.map(drop)
        };
        let outcome = resize(self).await;
        self.forget_view();
        self.for_the_model(outcome).await
    }

    /// Does `change` to the tab's local or session storage, and returns all of its items.
    pub(crate) async fn storage(
        &mut self,
        area: &str,
        change: &str,
        name: &str,
        value: &str,
    ) -> Result<Result<Vec<(String, String)>, String>> {
        let request = json!({ "area": area, "change": change, "name": name, "value": value });
        let items = self
            .ask::<Or<Vec<(String, String)>>>(&self.top(), "useStorage", request)
            .await
            .and_then(Or::given);
        self.for_the_model(items).await
    }
}
