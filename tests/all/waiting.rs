//! A step waits for what its action caused, and for nothing else.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn chains_of_timers_and_requests_are_waited_for() {
    let html = r#"<button onclick="go()">Quote</button><p id=p></p><script>
        const pause = (ms) => new Promise((done) => setTimeout(done, ms));
        const xhr = () => new Promise((done) => {
          const it = new XMLHttpRequest();
          it.open("GET", "/after?400");
          it.onload = done;
          it.send()
        });
        async function go() {
          await pause(300);
          await (await fetch("/after?1200")).text();
          await xhr();
          await pause(450);
          p.append("Price 18")
        }</script>"#;
    let run = run(html, [click("Quote")]).await;
    assert_eq!(run.effects, ["now shows \"Price 18\""]);
}

#[tokio::test]
async fn the_first_load_is_waited_for() {
    let html = r#"<body><script>
        setTimeout(() => fetch("/after?900").then(() => document.body.append("Ready now")), 200)</script>"#;
    has(&run(html, []).await.pages[0], "Ready now");
}

#[tokio::test]
async fn a_late_redirect_and_a_slow_server_are_waited_for() {
    let site =
        Site::new(r#"<button onclick="setTimeout(() => location = '/hop', 300)">Go</button>"#)
            .await;
    let run = site
        .page(
            "/hop",
            "<script>setTimeout(() => location = '{other}/after?1500', 100)</script>",
        )
        .run([click("Go")])
        .await;
    has(&run.effects[0], "/after?1500");
    has(run.last_page(), "late");
}

#[tokio::test]
async fn a_panel_that_slides_in_is_seen_where_it_stops() {
    let html = r#"<button onclick="d.style.right = 0">Menu</button>
        <div id=d style="position:fixed;right:-400px;width:300px;transition:right .6s"><button
        style="float:right" onclick="tell('out')">Sign out</button></div>"#;
    run(html, [click("Menu"), click("Sign out")])
        .await
        .did(&["out"]);
}

#[tokio::test]
async fn what_a_frame_causes_in_its_parent_is_waited_for() {
    let site = Site::new(
        r#"<iframe src="{other}/f"></iframe><script>onmessage = () => fetch("/after?600").then(() => document.body.append("Paid"))</script>"#).await;
    let run = site
        .page(
            "/f",
            r#"<button onclick="parent.postMessage(1, '*')">Pay</button>"#,
        )
        .run([click("Pay")])
        .await;
    assert_eq!(run.effects, ["now shows \"Paid\""]);
}

#[tokio::test]
async fn a_page_that_is_never_idle_never_runs_into_the_cap() {
    let html = r#"<button onclick="textContent = 'Count ' + ++n">Count</button><script>let n = 0;
        (function poll() { fetch("/after?150").then(() => setTimeout(poll, 50)) })();
        (function draw() { requestAnimationFrame(draw) })();
        fetch("/after?100000"); setInterval(() => {}, 30)</script>"#;
    let run = run(html, vec![click("Count"); 5]).await;
    has(run.last_page(), "Count 5");
    for page in &run.pages[2..] {
        lacks(page, "still loading");
    }
}

#[tokio::test]
async fn wait_ends_when_its_text_appears_or_says_that_it_did_not() {
    let html =
        r#"<button onclick="setTimeout(() => this.after('Report ready'), 2500)">Build</button>"#;
    let run = run(
        html,
        [
            click("Build"),
            json!({ "type": "wait", "text": "report ready" }),
            json!({ "type": "wait", "text": "never", "ms": 300 }),
        ],
    )
    .await;
    has(&run.pages[2], "Report ready");
    has(&run.effects[2], "FAILED: \"never\" did not appear");
}

#[tokio::test]
async fn an_animation_that_a_script_draws_is_waited_out() {
    let html = r#"<button onclick="const end = performance.now() + 1300; (function draw() {
        if (performance.now() < end) requestAnimationFrame(draw); else document.body.append('Unfolded') })()">Open</button>"#;
    let run = run(html, [click("Open")]).await;
    assert_eq!(run.effects, ["now shows \"Unfolded\""]);
}

#[tokio::test]
async fn a_page_s_workers_run() {
    let page = r#"<script>const worker = (source) => new Worker(URL.createObjectURL(new Blob([source])))</script>
        <button onclick="worker('postMessage(6 * 7)').onmessage = ({ data }) => textContent = 'Worked out ' + data">Work</button>"#;
    let run = run(
        page,
        [
            click("Work"),
            json!({ "type": "wait", "text": "Worked out 42" }),
        ],
    )
    .await;
    run.did(&[]);
    has(run.last_page(), "Worked out 42");
}
