//! Fields, lists, files and prompts that take more than a click and some keys.

use axum::Router;
use axum::routing::{get, post};
use serde_json::{Value, json};

use crate::support::*;

const REPORT: &str = "<button onclick='tell(state())'>Report</button>";

fn upload(name: &str, path: &str, more: &[&str]) -> Value {
    json!({ "type": "upload", "mark": name, "path": path, "more": more })
}

/// A folder `papers` with `a.txt` and `b.txt`, each holding its own name.
fn papers() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("papers")).unwrap();
    for name in ["a.txt", "b.txt"] {
        std::fs::write(root.path().join("papers").join(name), name).unwrap();
    }
    root
}

#[tokio::test]
async fn a_mask_that_makes_another_number_fails_the_fill_and_stops_the_reply() {
    let html = r#"<form onsubmit="tell(a.value); return false"><input id=a aria-label=Amount
        oninput="value = (value.replace(/\D/g, '') / 100).toFixed(2)"></form>"#;
    let send = |text| json!([fill("Amount", text), press("Enter")]);
    let run = run(html, [send("250"), send("250.00")]).await;
    has(
        &run.effects[0],
        "FAILED: the field did not take the text: it now reads \"2.50\"",
    );
    assert_eq!(run.told, ["250.00"]);
}

#[tokio::test]
async fn a_code_goes_into_its_boxes_however_late_the_focus_moves() {
    let html = format!(
        r#"<div id=a></div><div id=b></div><div id=c></div>{REPORT}<script>
        for (const row of [a, b, c]) for (let n = 1; n < 7; n++) {{
          const box = Object.assign(document.createElement("input"), {{ size: 1, ariaLabel: row.id + n }});
          if (row === a) box.maxLength = 1;
          if (row !== c) box.oninput = () => setTimeout(() => box.nextSibling?.focus(), 30);
          row.append(box);
        }}
        const state = () => [a, b, c].map((row) => [...row.children].map((box) => box.value).join("."))</script>"#
    );
    let steps = [
        fill("a1", "482913"),
        fill("b1", "${CODE}"),
        fill("c1", "25"),
        click("Report"),
    ];
    let site = Site::new(&html).await;
    let request = site.run_with_secret(("CODE", "750216"), steps).await;
    assert_eq!(site.told(), ["4.8.2.9.1.3,7.5.0.2.1.6,25....."]);
    has(&request, "it now reads \"482913\"");
}

#[tokio::test]
async fn fields_that_wait_for_the_focus_or_for_keys_are_worked() {
    let html = r#"<input id=u aria-label=User readonly onfocus="readOnly = false" onblur="go.disabled = false">
        <button id=go disabled onclick="tell(u.value)">Next</button>
        <input aria-label=City onkeyup="value.length > 2 && tell(value)">
        <script>onkeydown = (event) => { if (event.key === "?") tell("help") }</script>"#;
    let steps = [
        fill("User", "ada"),
        click("Next"),
        press("Shift+/"),
        fill("City", "Льв"),
    ];
    run(html, steps).await.did(&["ada", "help", "Льв"]);
}

#[tokio::test]
async fn an_editor_with_an_edit_context_is_filled() {
    let html = r#"<div id=e aria-label=Query style="height:90px">old</div><button onclick="tell(c.text)">Run</button><script>
        const c = e.editContext = new EditContext({ text: "old" }); c.ontextupdate = () => e.textContent = c.text;
        e.onkeydown = (key) => { if (key.ctrlKey && key.key === "a") { key.preventDefault(); c.updateSelection(0, 99) } }</script>"#;
    run(html, [fill("Query", "select 2"), click("Run")])
        .await
        .did(&["select 2"]);
}

#[tokio::test]
async fn native_lists_that_are_late_grouped_multiple_or_only_suggest() {
    let html = format!(
        r#"<select id=a aria-label=Branch onfocus="fetch('/after?300').then(() => this.append(new Option('Harbour')))"><option>Choose</select>
        <select id=b aria-label=Office><optgroup label=Maine><option value=me>Portland</optgroup><optgroup label=Oregon><option value=or>Portland</select>
        <select id=c multiple aria-label=Days><option selected>Monday<option selected>Friday</select>
        <input id=d list=l aria-label=Station><datalist id=l><option>Bergen<option>Berlin</datalist>{REPORT}
        <script>const state = () => [a.value, b.value, ...[...c.selectedOptions].map((day) => day.value), d.value]</script>"#
    );
    let control = |kind| json!({ "type": kind, "keys": "Control" });
    let steps = [
        select("Office", "Portland"),
        json!([
            select("Branch", "Harbour"),
            select("Office", "Portland, Oregon")
        ]),
        json!([
            control("key_down"),
            select("Days", "Monday"),
            control("key_up")
        ]),
        json!([select("Station", "berlin"), click("Report")]),
    ];
    let run = run(&html, steps).await;
    has(&run.pages[0], r#"suggests=["Bergen","Berlin"]"#);
    has(
        &run.effects[0],
        r#"the choices are ["Maine > Portland","Oregon > Portland"]"#,
    );
    assert_eq!(run.told, ["Harbour,or,Friday,Berlin"], "{:#?}", run.effects);
}

#[tokio::test]
async fn a_list_that_says_it_is_open_is_waited_for_and_chosen_from_twice() {
    let html = r##"<div id=w role=combobox tabindex=0 aria-expanded=false style="width:200px"><b>Labels</b><div id=m hidden>
        <a href="#" onclick="tell('bug')">bug</a> <a href="#" onclick="tell('urgent')">urgent</a></div></div>
        <script>w.onclick = () => { w.ariaExpanded = true; setTimeout(() => m.hidden = false, 2000) }</script>"##;
    let both = json!([select("Labels", "bug"), select("Labels", "urgent")]);
    let html = html.replace("tell('bug')", "tell('bug'); return false");
    run(&html, [both]).await.did(&["bug", "urgent"]);
}

#[tokio::test]
async fn several_files_go_in_at_once_or_in_turn_and_none_twice() {
    let html = r#"<script>const names = (input) => [...input.files].map((file) => file.name)</script>
        <input id=f type=file multiple aria-label=Receipts><button onclick="tell(names(f))">Send</button>
        <input type=file multiple aria-label=Instant onchange="tell(names(this))"><input type=file aria-label=One>"#;
    let steps = [
        upload("One", "a.txt", &["b.txt"]),
        json!([
            upload("Receipts", "a.txt", &[]),
            upload("Receipts", "b.txt", &[]),
            click("Send")
        ]),
        json!([
            upload("Instant", "a.txt", &["b.txt"]),
            upload("Instant", "b.txt", &[])
        ]),
    ];
    let folder = papers();
    let site = Site::new(html).await;
    let run = site
        .run_with(steps, |job| job.allow_file(folder.path().join("papers")))
        .await;
    has(
        &run.effects[0],
        "FAILED: this field takes one file at a time",
    );
    assert_eq!(run.told, ["a.txt,b.txt", "a.txt,b.txt", "b.txt"]);
}

#[tokio::test]
async fn folders_and_the_file_picker_api_work_in_both_directions() {
    let html = r#"<input type=file webkitdirectory aria-label=Folder onchange="tell([...files].map((file) => file.webkitRelativePath).sort())">
        <button onclick="showOpenFilePicker().then(async ([picked]) => tell(await (await picked.getFile()).text()))">Import</button>
        <button onclick="showDirectoryPicker().then(async (picked) => tell((await Array.fromAsync(picked.keys())).sort()))">Scan</button>
        <button onclick="showSaveFilePicker({ suggestedName: 'sums.csv' }).then(async (picked) =>
        new Blob(['7,19.90']).stream().pipeTo(await picked.createWritable()))">Export</button>"#;
    let steps = [
        upload("Folder", "papers", &[]),
        upload("Import", "b.txt", &[]),
        upload("Scan", "papers", &[]),
        click("Export"),
    ];
    let folder = papers();
    let site = Site::new(html).await;
    let with_folders = |job: browse_url::Job| {
        job.allow_file(folder.path().join("papers"))
            .download_dir(folder.path())
    };
    let run = site.run_with(steps, with_folders).await;
    run.did(&["papers/a.txt,papers/b.txt", "b.txt", "a.txt,b.txt"]);
    let saved = std::fs::read_to_string(folder.path().join("sums.csv"));
    assert_eq!(saved.unwrap(), "7,19.90");
}

#[tokio::test]
async fn the_browsers_own_prompts_are_declined_and_leave_the_tab_alive() {
    let html = r#"<button onclick="location.href = 'examplemeet://join/42?token=abc'">Join</button>
        <a href="examplemeet://join" target=_blank>Open the app</a>
        <button onclick="document.body.append(Object.assign(document.createElement('iframe'), { hidden: true, src: 'examplemeet://x' }))">Try</button>
        <button onclick="navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16) } }).catch((why) => tell(why.name))">Passkey</button>
        <button onclick="tell('alive')">Use the browser</button>"#;
    let prompts = ["Join", "Open the app", "Try", "Passkey"].map(click);
    let last = after_thinking(1000, click("Use the browser"));
    let run = run(html, prompts.into_iter().chain([last])).await;
    run.did(&["NotAllowedError", "alive"]);
    for effect in &run.effects[..3] {
        has(
            effect,
            "tried to open an app with \"examplemeet:\", which was declined",
        );
    }
    has(&run.effects[3], "asked for a passkey, which was declined");
}

#[tokio::test]
async fn a_control_is_held_down() {
    let html = r#"<button onpointerdown="began = Date.now()" onpointerup="tell(Date.now() - began >= 800)">Erase</button>"#;
    let hold = json!({ "type": "hold", "mark": "Erase", "ms": 900 });
    run(html, [hold]).await.did(&["true"]);
}

#[tokio::test]
async fn a_drawer_that_slides_in_from_a_shadow_root_is_waited_for() {
    let html = r#"<button onclick="slide(host)">Menu</button>
        <button onclick="slide(document.body.appendChild(drawer('Basket')))">Cart</button><script>
        function drawer(name) {
          const host = document.createElement("div");
          host.attachShadow({ mode: "open" }).innerHTML = `<div style="position:fixed;top:${name.length * 40}px;left:100%;
            width:300px"><button onclick="tell('${name}')">${name}</button></div>`;
          return host;
        }
        const slide = (host) => host.shadowRoot.firstChild.animate({ translate: ["300px", "-300px"] },
          { duration: 600, easing: "steps(1)", fill: "forwards" });
        const host = document.body.appendChild(drawer("Settings"))</script>"#;
    let steps = ["Menu", "Settings", "Cart", "Basket"].map(click);
    run(html, steps).await.did(&["Settings", "Basket"]);
}

#[tokio::test]
async fn a_mark_outlives_a_reload_only_if_its_control_is_plainly_the_same() {
    let html = r#"<script>const loads = sessionStorage.loads = +(sessionStorage.loads ?? 0) + 1</script>
        <p>Queue <button onclick="tell('paused')">Pause</button></p>
        <p><script>document.write("Job " + loads)</script> <button onclick="tell('deleted')">Delete</button></p>
        <p><button onclick="this.remove(); setTimeout(() => location.reload(), 1200)">Watch</button>"#;
    let late = |name| after_thinking(3000, click(name));
    let run = run(
        html,
        [
            click("Watch"),
            late("Pause"),
            click("Watch"),
            late("Delete"),
        ],
    )
    .await;
    has(&run.effects[1], "the page had loaded again by itself");
    has(
        &run.effects[3],
        "FAILED: the control is no longer on the page",
    );
    assert_eq!(run.told, ["paused"]);
}

#[tokio::test]
async fn a_pdf_is_read_and_saved_from_the_bytes_that_arrived() {
    let asked = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let bytes = pdf([pdf_text("Invoice 118 is due")], "");
    let invoice = {
        let (asked, bytes) = (asked.clone(), bytes.clone());
        move || async move {
            asked.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
            let headers = [
                ("content-type", "application/pdf"),
                (
                    "content-disposition",
                    "inline; filename=\"invoice 118.pdf\"",
                ),
                ("cache-control", "no-store"),
            ];
            (headers, bytes)
        }
    };
    let routes = Router::new()
        .route("/make", post(invoice.clone()))
        .route("/once", get(invoice));
    let server = format!("http://127.0.0.1:{}", serve(routes).await);
    let site = Site::new(&format!(
        "<form method=post action={server}/make><button>Print</button></form>"
    ))
    .await;
    let save = json!({ "type": "capture", "what": "pdf" });
    let steps = [
        click("Print"),
        bare("read"),
        save,
        navigate(&format!("{server}/once")),
        bare("read"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let run = site
        .run_with(steps, |job| job.download_dir(folder.path()))
        .await;
    run.did(&[]);
    has(&run.pages[2], "Invoice 118 is due");
    has(run.last_page(), "Invoice 118 is due");
    assert_eq!(
        std::fs::read(folder.path().join("invoice 118.pdf")).unwrap(),
        bytes
    );
    assert_eq!(asked.load(std::sync::atomic::Ordering::SeqCst), 2);
}

#[tokio::test]
async fn a_list_that_stays_open_after_a_choice_is_told() {
    let list = |name: &str, closes: bool| {
        format!(
            r#"<button role=combobox aria-label={name} onclick="nextSibling.hidden = false">Pick</button><ul
            role=listbox hidden onclick="tell(event.target.textContent); hidden = {closes}"><li
            role=option>{name} one</ul>"#
        )
    };
    let html = [list("Size", true), list("Labels", false)].concat();
    let run = run(
        &html,
        [select("Size", "Size one"), select("Labels", "Labels one")],
    )
    .await;
    run.did(&["Size one", "Labels one"]);
    lacks(&run.effects[0], "stays open");
    has(&run.effects[1], "its list stays open");
}
