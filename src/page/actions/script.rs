//! What only a session's client can ask of a page: running a script, another size, and its storage.
//!
//! No model is offered these.

use serde_json::{Value, json};

use crate::page::Page;
use crate::page::driver::ProbeReply;
use crate::page::error::{PageResult, refuse};
use crate::page::refusal::Refusal;
use crate::types::error::Result;
use crate::types::text::mend_surrogates;

/// The most characters of a script's result.
const LONGEST_RESULT: usize = 1 << 20;
/// Turns a script's value into JSON. A function that is given whole is called, as other tools do.
const AS_JSON: &str = "async (value) => { \
    value = await (typeof value === 'function' ? value() : value); \
    return JSON.stringify(value instanceof Element ? value.outerHTML : value) ?? 'null' }";

/// The value of a script, which runs in the page's own world.
pub(crate) async fn evaluate(page: &mut Page, source: &str) -> Result<Result<Value, Refusal>> {
    let value = run_script(page, source).await;
    page.observer.invalidate();
    page.recover(value).await
}

async fn run_script(page: &mut Page, source: &str) -> PageResult<Value> {
    page.check_allowed().await?;
    page.begin_action().await?;
    let expression = format!("({AS_JSON})((0, eval)({}))", Value::from(source));
    let driver = &page.driver;
    let json = driver
        .watched(driver.browser.evaluate(driver.tab(), &expression))
        .await?;
    page.settle(None).await?;
    page.check_allowed().await?;
    if json.len() > LONGEST_RESULT {
        return refuse(Refusal::ScriptValueTooLarge);
    }
    let mut value = serde_json::from_str(&mend_surrogates(&json)).unwrap_or_default();
    page.driver.secrets().redact_foreign_json(&mut value);
    Ok(value)
}

pub(crate) async fn resize(page: &mut Page, size: (u32, u32)) -> Result<Result<(), Refusal>> {
    let resizing = async {
        let driver = &page.driver;
        driver
            .watched(driver.browser.resize(driver.tab(), size))
            .await?;
        page.settle(None).await.map(drop)
    };
    let resized = resizing.await;
    page.observer.invalidate();
    page.recover(resized).await
}

/// Does `change` to the tab's local or session storage, and returns all of its items.
pub(crate) async fn web_storage(
    page: &mut Page,
    area: &str,
    change: &str,
    name: &str,
    value: &str,
) -> Result<Result<Vec<(String, String)>, Refusal>> {
    if let Err(denial) = page.check_allowed().await {
        return Ok(Err(Refusal::Denied(denial)));
    }
    let request = json!({ "area": area, "change": change, "name": name, "value": value });
    let reply = page
        .driver
        .probe(&page.driver.top_frame(), "useStorage", request)
        .await;
    page.recover(reply.and_then(ProbeReply::answer)).await
}
