//! What an effect tells, and in which order.

use serde_json::json;

use crate::support::*;

/// Asserts that the parts are in the text, in this order.
#[track_caller]
fn in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let after = rest.split_once(part);
        rest = after
            .unwrap_or_else(|| panic!("{part:?} does not follow in:\n{text}"))
            .1;
    }
}

#[tokio::test]
async fn an_error_comes_first_then_a_dialog_then_what_was_sent() {
    let html = r#"<div id=rows></div><p id=e role=alert></p><dialog id=d><h2>Try again?</h2></dialog>
        <button onclick="rows.innerHTML = '<p>Line read'.repeat(6); fetch('/gone', { method: 'PUT' });
        e.textContent = 'Nothing was saved'">Import</button>
        <button onclick="e.textContent = 'It is locked'; fetch('/gone'); d.show()">Send</button>"#;
    let run = run(html, [click("Import"), click("Send")]).await;
    let first = [
        "a message says \"Nothing was saved\"",
        "PUT /gone (HTTP status 404)",
        "Line read",
    ];
    in_order(&run.effects[0], &first);
    assert_eq!(run.effects[0].matches("Nothing was saved").count(), 1);
    in_order(
        &run.effects[1],
        &["It is locked", "a dialog opened", "Try again?", "GET /gone"],
    );
}

#[tokio::test]
async fn what_a_dialog_covers_and_uncovers_is_no_news() {
    let html = r#"<button onclick="veil.hidden = false">Add</button><button>Parcels</button><p id=list>Depots</p>
        <div id=veil hidden style="position:fixed;inset:0;background:#0006"><p
        style="margin:200px;background:#fff">Name the depot <button
        onclick="veil.hidden = true; list.append(': North')">Save</button></div>"#;
    let run = run(html, [click("Add"), click("Save")]).await;
    assert_eq!(
        run.effects[0],
        r#"a dialog opened: "Name the depot", button "Save""#
    );
    let listed = [
        "(a dialog is open:)",
        "Name the depot",
        "(end of the dialog)",
        "(covered",
        "Parcels",
    ];
    in_order(&run.pages[1], &listed);
    assert_eq!(
        run.effects[1],
        r#"the dialog closed; now shows "Depots: North""#
    );
}

#[tokio::test]
async fn scrolling_hides_nothing_else() {
    let html = r#"<style>* { overflow-anchor: none }</style><div id=above></div><button
        onclick="o.textContent = 'Kept as a draft'; window.scrollBy(0, -200)">Comment</button><p id=o></p>
        <div style="height:2000px"></div><script>above.innerHTML = "<p>above".repeat(60);
        o.scrollIntoView({ block: "center" })</script>"#;
    let run = run(html, [click("Comment")]).await;
    assert_eq!(
        run.effects[0],
        r#"now shows "Kept as a draft"; the page scrolled by 200px"#
    );
}

#[tokio::test]
async fn messages_that_came_and_went_are_told_once() {
    let html = r#"<div id=t class=toast></div><p aria-live=polite id=spoken style="position:absolute;
        width:1px;height:1px;overflow:hidden"></p><script>const say = (text) => { t.textContent = text;
        spoken.textContent = "For a screen reader"; setTimeout(() => t.textContent = "", 700) }</script>
        <button onclick="say('The name is taken'); fetch('/after?1500')">Save</button>
        <button onclick="this.remove(); setTimeout(say, 1500, 'Card declined')">Pay</button>"#;
    let pause = after_thinking(3500, json!({ "type": "wait", "ms": 10 }));
    let run = run(html, [click("Save"), click("Pay"), pause]).await;
    has(
        &run.effects[0],
        "a message came and went: \"The name is taken\"",
    );
    has(
        &run.effects[2],
        "meanwhile a message came and went: \"Card declined\"",
    );
    let all = run.effects.join("\n") + run.notices.as_str();
    assert_eq!(all.matches("The name is taken").count(), 1, "{all}");
    lacks(&all, "screen reader");
}

#[tokio::test]
async fn a_write_is_told_though_its_page_is_gone() {
    let html = r#"<form method=post action="/see-other?/next"><button>Order</button></form>"#;
    let next = r#"<p class="flash error">Out of stock</p><button
        onclick="fetch('/gone', { method: 'DELETE' }).then(() => location = '/')">Remove</button>"#;
    let site = Site::new(html).await.page("/next", next);
    let run = site.run([click("Order"), click("Remove")]).await;
    in_order(
        &run.effects[0],
        &[
            "Out of stock",
            "POST /see-other (HTTP status 303)",
            "now at",
        ],
    );
    in_order(
        &run.effects[1],
        &["DELETE /gone (HTTP status 404)", "now at"],
    );
}

#[tokio::test]
async fn a_tick_a_selection_and_a_change_of_look_are_effects() {
    let html = r##"<style>a svg { visibility: hidden } a.on svg { visibility: visible }</style>
        <a href="#" onclick="this.className = 'on'; return false"><svg class=icon-check width=9 height=9></svg>urgent</a>
        <button onclick="this.className = 'starred'">Star</button>
        <div contenteditable aria-label=Body style="width:500px">mode is standby</div>"##;
    let keys = ["Control+Shift+ArrowLeft", "Control+b"].map(press);
    let steps = [click("urgent"), click("Star"), click("Body")];
    let run = run(html, steps.into_iter().chain(keys)).await;
    has(&run.effects[0], "link \"urgent\" looks checked");
    has(&run.effects[1], "its class gained \"starred\"");
    assert_eq!(run.effects[3], "\"standby\" is selected");
}

#[tokio::test]
async fn what_the_page_copies_is_told() {
    let html = r#"<input id=f value=OLD-1 aria-label=Code>
        <button onclick="navigator.clipboard.writeText('SPRING' + '-7731')">New way</button>
        <button onclick="f.select(); document.execCommand('copy')">Old way</button>"#;
    let run = run(html, [click("New way"), click("Old way")]).await;
    has(
        &run.effects[0],
        "the page copied \"SPRING-7731\" to the clipboard",
    );
    has(
        &run.effects[1],
        "the page copied \"OLD-1\" to the clipboard",
    );
}

#[tokio::test]
async fn an_address_that_is_rewritten_in_place_is_no_new_page() {
    let html = r#"<main id=m><textarea id=t aria-label=Body oninput="history.replaceState(null, '', '/10/edit')"></textarea>
        <button onclick="tell(t.value)">Save</button><button
        onclick="history.replaceState(null, '', '/home'); m.innerHTML = '<button>Other</button>'">Leave</button></main>"#;
    let steps = [
        json!([fill("Body", "early"), click("Save")]),
        click("Leave"),
    ];
    let run = run(html, steps).await;
    run.did(&["early"]);
    has(&run.effects[0], "the same page now has the address");
    has(&run.effects[2], "now at");
}

#[tokio::test]
async fn typing_reads_back_its_place_and_a_hover_its_tooltip() {
    let html = r#"<textarea id=t aria-label=File></textarea><p title="Failed: disk full"
        style="position:fixed;left:400px;top:0;margin:0;padding:40px">Build 41</p>
        <script>t.value = "retries = 3\n".repeat(200) + "mode = "; t.focus()</script>"#;
    let steps = [
        press("Control+End"),
        json!({ "type": "type", "text": "active" }),
        json!({ "type": "hover_at", "x": 450, "y": 50 }),
    ];
    let run = run(html, steps).await;
    has(&run.effects[1], "retries = 3\\nmode = active\"");
    has(&run.effects[2], "its tooltip says \"Failed: disk full\"");
}

#[tokio::test]
async fn a_part_of_a_secret_is_not_told_as_a_selection() {
    let html = "<div contenteditable aria-label=Note style='width:600px'>key plum-7731-kite</div>";
    let site = Site::new(html).await;
    let steps = [
        click("Note"),
        press("Shift+ArrowLeft"),
        press("Shift+ArrowLeft"),
    ];
    let request = site.run_with_secret(("KEY", "plum-7731-kite"), steps).await;
    has(&request, "-> some text is selected");
    lacks(&request, "te\" is selected");
}
