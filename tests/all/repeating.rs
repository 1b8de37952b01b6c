//! No request that may have changed something is sent twice, and an effect is the action's own.

use futures_util::{SinkExt, StreamExt};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::support::*;

/// Ways to order, each with the control that does it. `/order` answers with a page.
const ORDERS: [(&str, &str); 3] = [
    (
        "<form method=post action=/order><button>Continue</button></form>",
        "Continue",
    ),
    (r#"<a href="/order?item=kettle">Buy now</a>"#, "Buy now"),
    (
        "<form action=/order><input type=hidden name=item value=kettle><button>Pay</button></form>",
        "Pay",
    ),
];

async fn shop(start_page: &str) -> Site {
    Site::new(start_page)
        .await
        .page("/order", "<p>Thank you</p><a href=/help>Help</a>")
        .page("/help", "<p>Questions</p>")
}

fn requests_for(site: &Site, path: &str) -> usize {
    site.requests().matches(&format!("{path} {{")).count()
}

#[tokio::test]
async fn no_way_through_the_history_orders_again() {
    for (html, control) in ORDERS {
        let site = shop(html).await;
        let steps = [
            click(control),
            bare("reload"),
            bare("back"),
            bare("forward"),
        ];
        let run = site.run(steps).await;
        has(&run.effects[1], "FAILED: not done");
        has(&run.effects[1], "/order");
        lacks(&run.effects[2], "FAILED");
        assert_eq!(requests_for(&site, "/order"), 1, "{:?}", run.effects);

        let site = shop(html).await;
        let steps = [click(control), click("Help"), bare("back"), bare("reload")];
        let run = site.run(steps).await;
        assert_eq!(requests_for(&site, "/order"), 1, "{:?}", run.effects);
    }
}

#[tokio::test]
async fn an_order_whose_answer_is_lost_is_told_as_possibly_taken() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        // Each connection is closed with no answer.
        while listener.accept().await.is_ok() {}
    });
    let html =
        format!("<form method=post action=http://{address}/order><button>Continue</button></form>");
    let run = run(&html, [click("Continue"), bare("reload")]).await;
    has(
        &run.effects[0],
        "POST /order (no answer came; it may have arrived)",
    );
    has(&run.effects[1], "FAILED: not done");
}

#[tokio::test]
async fn a_page_that_follows_a_form_by_a_redirect_can_be_reloaded() {
    let site = Site::new("<form method=post action='/see-other?/cart'><button>Add</button></form>")
        .await
        .page("/cart", "<p>One kettle</p>");
    site.run([click("Add"), bare("reload")]).await.did(&[]);
    assert_eq!(requests_for(&site, "/see-other"), 1);
    assert_eq!(requests_for(&site, "/cart"), 2);
}

#[tokio::test]
async fn going_back_to_the_results_of_a_search_works_by_either_method() {
    for method in ["get", "post"] {
        let form = format!(
            "<form method={method} action=/list><input name=q value=buy><button>Search</button></form>"
        );
        let site = Site::new(&form)
            .await
            .page("/list", "<p>2 results</p><a href=/item>Kettle</a>")
            .page("/item", "<p>A kettle</p>");
        let run = site
            .run([click("Search"), click("Kettle"), bare("back")])
            .await;
        run.did(&[]);
        has(run.last_page(), "2 results");
    }
}

#[tokio::test]
async fn a_crashed_tab_and_a_resumed_run_do_not_order_again() {
    for victim in ["--type=renderer", "--remote-debugging-pipe"] {
        let (html, control) = ORDERS[1];
        let site = shop(html).await;
        let machine = Machine::new();
        let script = Script::new([click(control), after_thinking(3000, click("Help"))]);
        let model = model_flags(&script).await;
        let running = machine.start(&format!(
            "--task Order --start-url {} --vision off {model}",
            site.origin
        ));
        eventually("the second step", || script.sent.lock().unwrap().len() == 3).await;
        for (process, command_line) in machine.processes() {
            if command_line.contains(victim) {
                signal(process, Signal::KILL);
            }
        }
        if Ended::of(running).await.code != Some(0) {
            machine.run("runs resume last").await.was(0, "");
        }
        assert_eq!(requests_for(&site, "/order"), 1, "{victim}");
        let sent = script.sent.lock().unwrap();
        assert!(
            sent.iter()
                .any(|(text, _)| text.contains("not opened again"))
        );
    }
}

/// Answers each message after `delay_ms`. Returns its address.
async fn slow_socket(delay_ms: u64) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("ws://{}/live", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let (stream, _) = listener.accept().await.unwrap();
        let mut socket = tokio_tungstenite::accept_async(stream).await.unwrap();
        while let Some(Ok(Message::Text(text))) = socket.next().await {
            tokio::time::sleep(std::time::Duration::from_millis(delay_ms)).await;
            let _ = socket.send(Message::Text(text)).await;
        }
    });
    address
}

#[tokio::test]
async fn a_slow_answer_is_waited_for_whatever_carried_the_order() {
    let socket = slow_socket(900).await;
    let html = format!(
        r#"<button onclick="socket.send('order')">By socket</button>
        <button onclick="order().then(() => setTimeout(() => show('Drawn late'), 900))">Draw late</button>
        <button onclick="setTimeout(() => order().then(() => show('Sent late')), 1200)">Send late</button>
        <button onclick="order().then(() => show('Beside a poll'))">Poll</button><p id=p></p><script>
        const show = (text) => p.textContent = text;
        const order = () => fetch("/after?900", {{ method: "POST" }});
        const socket = new WebSocket("{socket}");
        socket.onmessage = () => show("Over the socket");
        fetch("/after?100000")</script>"#
    );
    let steps = ["By socket", "Draw late", "Send late", "Poll"].map(click);
    let run = run(&html, steps).await;
    let shown = [
        "Over the socket",
        "Drawn late",
        "Sent late",
        "Beside a poll",
    ];
    for (effect, text) in run.effects.iter().zip(shown) {
        has(effect, text);
    }
}

#[tokio::test]
async fn what_was_sent_is_told_though_the_page_shows_nothing() {
    let socket = slow_socket(0).await;
    let html = format!(
        r#"<button onclick="fetch('/after?0', {{ method: 'DELETE' }})">Fetch</button>
        <button onclick="socket.send('order')">Socket</button>
        <button onclick="navigator.sendBeacon('/after?0')">Beacon</button>
        <button onclick="new Image().src = '/pixel?item=1'">Picture</button>
        <form method=post action=/order target=out><button>Form</button></form>
        <button>Dead</button><iframe name=out hidden></iframe>
        <script>const socket = new WebSocket("{socket}")</script>"#
    );
    let steps = ["Fetch", "Socket", "Beacon", "Picture", "Form", "Dead"].map(click);
    let run = shop(&html).await.run(steps).await;
    has(&run.effects[0], "it sent DELETE /after (HTTP status 200)");
    has(&run.effects[1], "it sent a message over the WebSocket");
    has(&run.effects[2], "it sent POST /after");
    has(&run.effects[3], "it sent GET /pixel");
    has(&run.effects[4], "it sent POST /order");
    has(&run.effects[5], "nothing changed");
}

#[tokio::test]
async fn a_repeat_is_held_back_when_the_first_has_sent_its_request_meanwhile() {
    let html = r#"<button onclick="setTimeout(() => tell('order'), 3500)">Order</button>"#;
    let run = run(html, [click("Order"), after_thinking(5000, click("Order"))]).await;
    has(&run.effects[1], "FAILED: not done");
    has(&run.effects[1], "POST /tell");
    assert_eq!(run.told, ["order"]);
}

#[tokio::test]
async fn a_page_that_changes_by_itself_neither_fakes_an_effect_nor_hides_one() {
    let restless = [
        r#"<ul id=x></ul><script>setInterval(() => x.insertAdjacentHTML("afterbegin",
          "<li>Sold to " + Math.random().toString(36).replace(/[^a-z]/g, "")), 700)</script>"#,
        r#"<iframe id=x src=/ad></iframe>
          <script>setInterval(() => x.src = "/ad?" + Math.random(), 700)</script>"#,
    ];
    for html in restless {
        let buttons = r#"<button>Dead</button><button onclick="this.after('Saved')">Save</button>"#;
        let site = Site::new(&format!("{buttons}{html}")).await.page(
            "/ad",
            r#"<body><script>document.body.append(Math.random().toString(36).replace(/[^a-z]/g, ""))</script>"#,
        );
        let dead = after_thinking(1600, click("Dead"));
        let mut steps = vec![after_thinking(1600, click("Save"))];
        steps.extend(vec![dead; 5]);
        let run = site.run(steps).await;
        has(&run.effects[0], "now shows \"Saved\"");
        for effect in &run.effects[2..] {
            lacks(effect, "now shows");
        }
        assert_ne!(run.outcome.replans, 0, "{:?}", run.effects);
    }
}

#[tokio::test]
async fn a_feed_that_moves_during_every_action_is_told_from_what_the_action_adds_to_it() {
    let html = r#"<button onclick="const until = Date.now() + 250; while (Date.now() < until);">Dead</button>
        <button onclick="post('Posted')">Post</button>
        <select aria-label=Mood onchange="post('Feels ' + value)"><option>calm<option>glad</select>
        <ul id=feed></ul><script>
        const post = (text) => feed.insertAdjacentHTML("afterbegin", "<li>" + text);
        setInterval(() => {
          feed.querySelector(".sale")?.remove();
          feed.insertAdjacentHTML("beforeend",
            "<li class=sale>Sold to " + Math.random().toString(36).replace(/[^a-z]/g, ""));
        }, 200)</script>"#;
    let steps = [click("Dead"), click("Post"), select("Mood", "glad")];
    let run = run(html, steps.map(|step| after_thinking(1600, step))).await;
    lacks(&run.effects[0], "now shows");
    has(&run.effects[1], "now shows \"Posted\"");
    has(&run.effects[2], "\"Feels glad\"");
    lacks(&run.effects[2], "Sold to");
}

/// A list of five parts, which come from the addresses that `part` gives. `trigger` asks for more.
fn list_in_parts(part: &str, trigger: &str) -> String {
    format!(
        r#"<ul id=list></ul><script>let parts = 0, busy = false;
        async function more() {{
          if (busy || parts === 5) return;
          busy = true;
          if (!(await fetch({part})).ok) return;
          for (let n = 0; n < 20; n++) list.innerHTML += `<li style="height:60px"><b>Row ${{parts * 20 + n}}</b>`;
          parts++;
          busy = false;
          if (parts === 5) document.querySelector("button")?.remove()
        }}
        more()</script>{trigger}"#
    )
}

#[tokio::test]
async fn a_list_whose_site_refuses_a_part_is_not_complete() {
    let extract: Value =
        json!({ "type": "extract", "rows": "li", "fields": [{ "selector": "b" }] });
    let triggers = [
        "<button onclick='more()'>Load more</button>",
        "<script>onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 50 && more()</script>",
    ];
    for trigger in triggers {
        let refusing = list_in_parts("parts === 2 ? '/private/rows' : '/after?100'", trigger);
        let run = run(&refusing, [extract.clone()]).await;
        let extraction = &run.outcome.extractions[0];
        assert_eq!(extraction.rows, 40);
        assert!(!extraction.complete, "{trigger}");
        has(&extraction.problems.join("\n"), "HTTP status 403");
    }
    let slow = list_in_parts("'/after?1200'", triggers[1]);
    let run = run(&slow, [extract]).await;
    assert_eq!(run.outcome.extractions[0].rows, 100);
    assert!(run.outcome.extractions[0].complete);
}
