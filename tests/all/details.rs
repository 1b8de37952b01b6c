//! `extract` from a list to the pages that its rows link to.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse};
use axum::routing::get;
use serde_json::{Value, json};

use crate::support::*;

fn with_details(tabs: usize) -> Value {
    let fields = json!([{ "name": "sku", "selector": "h1" }]);
    let details = json!({ "link": "a", "fields": fields, "tabs": tabs });
    json!({ "type": "extract", "rows": "li", "fields": [{ "name": "name" }], "details": details })
}

fn list_of(links: impl IntoIterator<Item = String>) -> String {
    let item = |(n, link)| format!("<li><a href=\"{link}\">Item {n}</a>");
    links.into_iter().enumerate().map(item).collect()
}

fn skus(run: &Run) -> Value {
    let rows = run.outcome.data.as_ref().expect(&run.effects[0]);
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row["sku"].clone())
        .collect()
}

#[tokio::test]
async fn details_are_joined_by_their_labels_in_six_calls() {
    let mut site = Site::new(&list_of((0..14).map(|n| format!("/p/{n}")))).await;
    for n in 0..14 {
        // A row that only some pages have moves the others, and some values come late.
        let colour = if n % 2 == 0 {
            "<tr><th>Colour<td>Red"
        } else {
            ""
        };
        let page = format!(
            "<html lang=de><h1>SKU-{n}</h1><table>{colour}<tr><th>Preis:<td id=p></table><script>\
             fetch('/after?50').then(() => p.textContent = '1.00{},50 €')</script>",
            n % 10
        );
        site = site.page(&format!("/p/{n}"), &page);
    }
    let list = json!({ "rows": "li", "fields": [{ "name": "name" }], "details": { "link": "a" } });
    let fields = json!([
        { "name": "price", "column": "Preis", "as": "number" },
        { "name": "colour", "column": "Colour" },
        { "name": "url", "take": "source" },
    ]);
    let script = Script::new([json!({ "type": "extract", "text": "names and prices" })])
        .planner_says("mapping", list)
        .planner_says("mapping", json!({ "rows": "body", "fields": fields }));
    let run = site.play(script, |job| job).await;
    has(
        &run.script.asked("mapping")[1],
        "column \"Colour\" (in 2 of 3 sampled rows)",
    );
    let row = |n: u32| {
        json!({
            "name": format!("Item {n}"),
            "price": f64::from(1000 + n % 10) + 0.5,
            "colour": n.is_multiple_of(2).then_some("Red"),
            "url": format!("{}/p/{n}", site.origin),
        })
    };
    assert_eq!(run.outcome.data, Some((0..14).map(row).collect()));
    assert!(run.outcome.extractions[0].complete);
    assert_eq!(run.script.requests.lock().unwrap().len(), 6);
    lacks(run.last_page(), "Tabs:");
    has(run.last_page(), "Item 13");
}

#[tokio::test]
async fn a_page_that_is_not_the_row_s_own_gives_no_values() {
    let links = [
        "/asks",
        "/file?a.bin",
        "/gone",
        "/redirect?/login",
        "/redirect?/",
        "{other}/asks",
        "/items/7/delete",
        "/app#a",
        "/app#b",
    ];
    let site = Site::new(&list_of(links.map(String::from)))
        .await
        .page(
            "/asks",
            "<h1>Asks</h1><script>tell(confirm('Sure?')); window.open('/login')</script>",
        )
        .page("/login", "<h1>Sign in</h1><input type=password>")
        .page(
            "/app",
            "<h1 id=h></h1><script>h.textContent = location.hash</script>",
        );
    let run = site
        .run_with([with_details(1)], |job| job.allow_domain("127.0.0.1"))
        .await;
    assert_eq!(
        skus(&run),
        json!(["Asks", null, null, null, null, null, null, "#a", "#b"])
    );
    assert_eq!(run.told, ["false"]);
    assert!(!run.outcome.extractions[0].complete);
    has(&run.effects[0], "the pages of 6 rows were not read");
    has(
        &run.effects[0],
        "row 3 has no details: its page has the HTTP status 404",
    );
    has(
        &run.effects[0],
        "row 4 has no details: its link leads to a sign-in form",
    );
    lacks(&site.requests(), "delete");
    lacks(&site.requests(), "localhost");
    lacks(run.last_page(), "Tabs:");
}

/// A server of detail pages, which refuses its third request, and when each request came.
async fn throttling(retry_after: &'static str) -> (String, Arc<Mutex<Vec<Instant>>>) {
    let times = Arc::<Mutex<Vec<Instant>>>::default();
    let log = times.clone();
    let page = move |Path(n): Path<u32>| async move {
        let mut log = log.lock().unwrap();
        log.push(Instant::now());
        if log.len() == 3 {
            let refusal = Html("<h1>Slow down</h1>");
            return (
                StatusCode::TOO_MANY_REQUESTS,
                [("retry-after", retry_after)],
                refusal,
            )
                .into_response();
        }
        Html(format!(
            "<h1>{n}</h1><ul><li>Row {n}</ul><a href={}>{}</a>",
            n + 1,
            if n < 4 { "Next" } else { "" }
        ))
        .into_response()
    };
    let port = serve(Router::new().route("/p/{n}", get(page))).await;
    (format!("http://127.0.0.1:{port}/p"), times)
}

#[tokio::test]
async fn retry_after_is_waited_out_unless_it_is_too_long() {
    let (pages, times) = throttling("3").await;
    let run = run(
        &list_of((0..5).map(|n| format!("{pages}/{n}"))),
        [with_details(1)],
    )
    .await;
    assert_eq!(skus(&run), json!(["0", "1", "2", "3", "4"]));
    assert!(run.outcome.extractions[0].complete);
    let times = times.lock().unwrap().clone();
    assert!(times[3] - times[2] >= Duration::from_secs(3));

    let (pages, times) = throttling("86400").await;
    let site = Site::new(&list_of((0..5).map(|n| format!("{pages}/{n}")))).await;
    let run = site.run([with_details(1)]).await;
    assert_eq!(skus(&run), json!(["0", "1", null, null, null]));
    has(
        &run.effects[0],
        "NOT reached; the site asked for a pause of 86400 s",
    );
    assert_eq!(times.lock().unwrap().len(), 3);
}

#[tokio::test]
async fn retry_after_is_waited_out_by_a_pager_too() {
    let (pages, _) = throttling("1").await;
    let rows = json!({ "type": "extract", "rows": "li", "fields": [{}] });
    let run = run("", [navigate(&format!("{pages}/0")), rows]).await;
    assert_eq!(
        run.outcome.data,
        Some((0..5).map(|n| format!("Row {n}")).collect())
    );
    assert!(run.outcome.extractions[0].complete);
    assert_eq!(
        run.outcome.extractions[0].row_urls().last().unwrap(),
        format!("{pages}/4")
    );
}

#[tokio::test]
async fn a_run_that_is_stopped_among_the_details_writes_its_rows_as_partial() {
    let site = Site::new(&list_of(["/a", "/after?600000"].map(String::from)))
        .await
        .page("/a", "<h1>A</h1>");
    let machine = Machine::new();
    machine.write("rows.csv", "last week's");
    let model = model_flags(&Script::new([with_details(1)])).await;
    let schema = r#"'{"items":{"properties":{"sku":{"type":"string"}},"required":["sku"]}}'"#;
    let child = machine.start(&format!(
        "--task Shop --start-url {} {model} {} --output rows.csv --schema {schema}",
        site.origin,
        browser_flags()
    ));
    eventually("the second page is asked for", || {
        site.requests().contains("/after")
    })
    .await;
    signal(
        child.id().unwrap().cast_signed(),
        rustix::process::Signal::INT,
    );
    Ended::of(child)
        .await
        .was(130, "only a part: rows.partial.csv");
    assert_eq!(
        machine.read("rows.partial.csv"),
        "name,sku\nItem 0,A\nItem 1,\n"
    );
    assert_eq!(machine.read("rows.csv"), "last week's");
}
