//! Each action, on pages that make it hard, and what it reports.

use serde_json::{Value, json};

use crate::support::*;

fn scroll(direction: &str) -> Value {
    json!({ "type": "scroll", "direction": direction })
}

fn dialog(accept: bool, text: Option<&str>) -> Value {
    json!({ "type": "dialog", "accept": accept, "text": text })
}

#[tokio::test]
async fn the_pointer_actions_send_trusted_events() {
    let html = r#"<button ondblclick="tell('double ' + event.isTrusted)"
        oncontextmenu="tell('right'); return false">File</button>
        <p onmouseenter="this.append(' is rich')">Tooltip</p><canvas
        onclick="tell(event.clientX + ',' + event.clientY); getContext('2d').fillRect(0, 0, 50, 50)"></canvas>"#;
    let at = |x, y| json!({ "type": "click_at", "x": x, "y": y });
    let run = run(
        html,
        [
            on("double_click", "File"),
            on("right_click", "File"),
            on("hover", "Tooltip"),
            at(200, 150),
            at(5000, 1),
        ],
    )
    .await;
    assert_eq!(run.told, ["double true", "right", "200,150"]);
    has(&run.effects[2], "Tooltip is rich");
    has(&run.effects[3], "the picture changed in the area from ");
    has(&run.effects[4], "FAILED: (5000, 1) is outside the view");
}

#[tokio::test]
async fn a_partly_covered_control_is_hit_where_it_is_free() {
    let html = r#"<button style="width:400px;height:60px" onclick="tell('wide')">Wide</button>
        <div style="position:absolute;left:90px;top:0;width:400px;height:90px;background:gray"
        onclick="tell('cover')"></div>"#;
    run(html, [click("Wide")]).await.did(&["wide"]);
}

#[tokio::test]
async fn a_control_that_is_covered_meanwhile_is_not_clicked() {
    let html = r#"<button onclick="tell('saved')">Save</button><div id=w hidden
        style="position:fixed;inset:0" onclick="tell('wall')">We use cookies</div>
        <button onclick="this.remove(); setTimeout(() => w.hidden = false, 1500)">Start</button>"#;
    let run = run(html, [click("Start"), after_thinking(2500, click("Save"))]).await;
    has(
        &run.effects[1],
        "FAILED: the control is covered by a <div> \"We use cookies\"",
    );
    assert_eq!(run.told, [""; 0]);
}

#[tokio::test]
async fn a_cover_that_the_pointer_itself_raises_gets_no_click() {
    let html = r#"<button onmouseenter="ad.hidden = false" onclick="tell('saved')">Save</button>
        <div id=ad hidden style="position:fixed;inset:0" onclick="tell('ad')">Advert</div>"#;
    let run = run(html, [click("Save")]).await;
    has(&run.effects[0], "FAILED");
    assert_eq!(run.told, [""; 0]);
}

#[tokio::test]
async fn a_control_that_never_stands_still_is_hit() {
    let html = r#"<style>@keyframes bob { to { translate: 0 12px } }</style>
        <button style="animation:bob .4s infinite alternate;height:80px"
        onclick="tell('hit')">Claim</button>"#;
    run(html, [click("Claim")]).await.did(&["hit"]);
}

#[tokio::test]
async fn a_redrawn_row_is_found_again_and_never_mistaken_for_its_neighbour() {
    let html = r#"<table id=t></table><button
        onclick="this.remove(); setTimeout(draw, 1500, ['New', 'Ann', 'Bob'])">Shuffle</button>
        <button onclick="this.remove(); setTimeout(draw, 1500, ['New', 'Bob'])">Drop</button><script>
        const draw = (names) => t.innerHTML = names
          .map((name) => `<tr><td>${name}<td><button onclick="tell('${name}')">Delete</button>`)
          .join("");
        draw(["Ann", "Bob"])</script>"#;
    let run = run(
        html,
        [
            click("Shuffle"),
            after_thinking(2500, click("Delete#2")),
            click("Drop"),
            after_thinking(2500, click("Delete#2")),
        ],
    )
    .await;
    assert_eq!(run.told, ["Bob"], "{:?}", run.effects);
    has(&run.effects[3], "FAILED");
}

#[tokio::test]
async fn a_renamed_control_is_refused_once() {
    let html = r#"<button id=b onclick="tell('sent')">Resend 0</button><script>let n = 0;
        setInterval(() => b.textContent = `Resend ${++n}`, 200)</script>"#;
    let run = run(
        html,
        [
            after_thinking(600, click("Resend")),
            after_thinking(600, click("Resend")),
        ],
    )
    .await;
    has(
        &run.effects[0],
        "FAILED: the control changed since you saw it: its name was \"Resend",
    );
    assert_eq!(run.told, ["sent"], "{:?}", run.effects);
}

#[tokio::test]
async fn a_click_arrives_once_though_its_label_is_redrawn_under_the_pointer() {
    let html = r#"<button onmousedown="this.textContent = 'Sending'" onclick="tell('sent')">Send</button>
        <button onmousedown="this.textContent = 'Paying'; this.disabled = true"
        onclick="tell('paid')">Pay</button>
        <button onclick="this.textContent = 'Saved'; tell('saved')">Save</button>"#;
    let run = run(html, [click("Send"), click("Pay"), click("Save")]).await;
    assert_eq!(run.told, ["sent", "saved"], "{:?}", run.effects);
}

#[tokio::test]
async fn refusals_say_what_to_do() {
    let html = r#"<button disabled>Pay</button><input aria-label=Total readonly><a
        href=#>Link</a><input type=date aria-label=Day>
        <input aria-label=Short maxlength=3><input type=checkbox aria-label=Stuck
        onclick="return false"><input type=radio aria-label=One checked>"#;
    let steps = [
        click("Pay"),
        fill("Total", "1"),
        fill("Link", "x"),
        fill("Day", "4 March"),
        fill("Short", "abcdef"),
        on("check", "Stuck"),
        on("uncheck", "One"),
        press("Hyper"),
        bare("back"),
        dialog(true, None),
    ];
    let run = run(html, steps).await;
    let reasons = [
        "disabled",
        "read-only",
        "not a text field",
        "YYYY-MM-DD",
        "reads \"abc\"",
        "still unchecked",
        "check another",
        "not a key",
        "no earlier page",
        "no browser dialog",
    ];
    for (effect, reason) in run.effects.iter().zip(reasons) {
        has(effect, "FAILED");
        has(effect, reason);
    }
    assert_eq!(run.effects.len(), 10);
}

#[tokio::test]
async fn fill_replaces_text_in_any_script_and_presses_no_enter() {
    let html = r#"<form onsubmit="tell('sent'); return false"><input id=a aria-label=Line
        value=old><textarea id=b aria-label=Text>old</textarea>
        <div id=c contenteditable aria-label=Rich><p>old <i>words</i></p></div><input id=d
        type=number aria-label=Count value=9><input id=e type=range aria-label=Level>
        <button type=button
        onclick="[a.value, b.value, c.innerText.trim(), d.value, e.value].forEach(tell)">Show</button></form>"#;
    let line = "Ünï 東京 🎉 <b>'\"\\";
    let text = format!("שלום\n{}end", "long ".repeat(40));
    let steps = [
        fill("Line", &format!("{line}\n")),
        fill("Text", &text),
        fill("Rich", "new words"),
        fill("Count", "-1.5"),
        fill("Level", "70"),
    ];
    let run = run(html, [json!(steps), click("Show"), fill("Line", "")]).await;
    run.did(&[line, &text, "new words", "-1.5", "70"]);
    assert_eq!(run.effects[6], "it now reads \"\"");
}

#[tokio::test]
async fn fill_follows_a_code_across_its_boxes() {
    let html = r#"<p id=p><input aria-label=Digit maxlength=1><input maxlength=1><input
        maxlength=1></p><script>
        p.oninput = ({ target }) => target.nextSibling
          ? target.nextSibling.focus()
          : tell([...p.children].map((box) => box.value).join(""))</script>"#;
    run(html, [fill("Digit", "482")]).await.did(&["482"]);
}

#[tokio::test]
async fn keys_go_to_the_focus_and_can_be_held() {
    let html = r#"<input aria-label=First onchange="tell(value)"><button
        onclick="tell('shift ' + event.shiftKey)">Next</button>"#;
    let keys = |kind| json!({ "type": kind, "keys": "Shift" });
    let typed = |text| json!({ "type": "type", "text": text });
    let run = run(
        html,
        [
            click("First"),
            typed("no"),
            press("Control+a"),
            typed("Yes!"),
            press("Tab"),
            keys("key_down"),
            click("Next"),
            keys("key_up"),
            click("Next"),
        ],
    )
    .await;
    run.did(&["Yes!", "shift true", "shift false"]);
    has(&run.effects[4], "the focus is now on button \"Next\"");
}

#[tokio::test]
async fn select_prefers_an_exact_match_and_lists_the_choices() {
    let html = r#"<select aria-label=Land
        onchange="tell(value)"><option>Nigeria<option>Niger<option disabled>Oz<option>Peru</select>
        <div onclick="l.hidden = !l.hidden" style="cursor:pointer">Size</div><ul id=l hidden
        onclick="tell(event.target.textContent); hidden = true"><li>Large<li>Small</ul>"#;
    let run = run(
        html,
        [
            select("Land", "niger"),
            select("Land", "Chad"),
            select("Land", "Oz"),
            select("Size", "Tiny"),
            select("Size", "Small"),
        ],
    )
    .await;
    assert_eq!(run.told, ["Niger", "Small"], "{:?}", run.effects);
    has(&run.effects[1], r#"["Nigeria","Niger","Oz","Peru"]"#);
    has(&run.effects[2], "disabled");
    has(&run.effects[3], r#"["Large","Small"]"#);
}

#[tokio::test]
async fn select_finds_options_that_are_drawn_late() {
    let html = r#"<button role=combobox aria-controls=pane onclick="pane.hidden = false">Room</button>
        <div id=pane role=listbox hidden style="height:150px;width:200px;overflow:auto"
        onclick="tell(event.target.textContent); hidden = true"><div id=rows
        style="height:3000px;position:relative"></div></div><script>
        function draw() {
          const first = Math.floor(pane.scrollTop / 30);
          rows.innerHTML = [0, 1, 2, 3, 4, 5].map((n) => first + n).filter((n) => n < 100).map((n) =>
            `<div role=option style="position:absolute;top:${n * 30}px;height:30px">Room ${n}</div>`).join("");
        }
        let pending;
        pane.onscroll = () => { clearTimeout(pending); pending = setTimeout(draw, 200) };
        draw()</script>"#;
    let run = run(html, [select("Room", "Room 32")]).await;
    assert_eq!(run.told, ["Room 32"], "{:?}", run.effects);
}

#[tokio::test]
async fn select_finds_a_list_that_opens_below_the_viewport() {
    let html = r#"<div style="position:absolute;top:calc(100vh - 24px)"><div onclick="l.hidden = false"
        style="cursor:pointer;height:24px">Size</div><ul id=l hidden
        onclick="tell(event.target.textContent); hidden = true"><li>Large<li>Small</ul></div>"#;
    let run = run(html, [select("Size", "Small")]).await;
    assert_eq!(run.told, ["Small"], "{:?}", run.effects);
}

#[tokio::test]
async fn scroll_moves_the_pane_that_is_meant() {
    let html = r#"<div style="height:150px;overflow:auto"><button>In pane</button><p
        style="margin-top:900px">Pane end</div><p style="margin-top:3000px">Page end"#;
    let in_pane = json!({ "type": "scroll", "direction": "bottom", "mark": "In pane" });
    let run = run(
        html,
        [in_pane, scroll("bottom"), scroll("down"), scroll("top")],
    )
    .await;
    has(&run.pages[1], "Pane end");
    has(&run.pages[2], "Page end");
    assert_eq!(run.effects[2], "the page is already at that end");
    lacks(&run.pages[4], "px above");
}

#[tokio::test]
async fn find_goes_through_the_matches_and_into_frames() {
    let gap = r#"<div style="height:2500px"></div>"#;
    let html = format!(
        r#"{gap}Late <b>fee</b> one{gap}late fee two{gap}<iframe src="{{other}}/f"></iframe><p hidden>Buried"#
    );
    let site = Site::new(&html).await;
    let site = site.page("/f", &format!("{gap}Framed words"));
    let find = |text| json!({ "type": "find", "text": text });
    let run = site
        .run(["LATE FEE", "late fee", "framed", "buried"].map(find))
        .await;
    has(&run.pages[1], "Late fee one");
    has(&run.pages[2], "late fee two");
    has(&run.pages[3], "Framed words");
    has(&run.effects[3], "hidden or folded away");
}

#[tokio::test]
async fn history_and_addresses_are_followed_and_reported() {
    let site = Site::new(r#"<title>One</title><a href=/two>Two</a>"#)
        .await
        .page("/two", "<title>Two</title><script>tell('two')</script>");
    let steps = [
        click("Two"),
        bare("back"),
        bare("forward"),
        bare("reload"),
        navigate("/gone"),
        navigate("file:///etc/passwd"),
        navigate("http://127.0.0.1:1/"),
        navigate("{origin}/"),
    ];
    let run = site.run(steps).await;
    has(&run.effects[0], "/two \"Two\"");
    has(&run.effects[1], "/ \"One\"");
    has(&run.effects[2], "/two \"Two\"");
    has(&run.effects[3], "the page loaded again");
    has(&run.effects[4], "/gone");
    has(&run.pages[5], "No such page");
    has(&run.effects[5], "FAILED: file: addresses are closed");
    has(&run.effects[6], "FAILED: the page did not load");
    has(&run.effects[7], "/ \"One\"");
}

#[tokio::test]
async fn new_tabs_become_current_and_give_way_to_their_opener() {
    let site = Site::new(
        r#"<title>Shop</title><a href=/help target=_blank>Help</a><button
            onclick="open('{other}/pay', '', 'width=400')">Pay</button>"#,
    )
    .await;
    let site = site.page("/help", "<title>Help</title>Answers").page(
        "/pay",
        r#"<button onclick="tell('paid'); window.close()">Confirm</button>"#,
    );
    let tab = |kind, number| json!({ "type": kind, "tab": number });
    let run = site
        .run([
            click("Help"),
            tab("switch_tab", 1),
            click("Pay"),
            click("Confirm"),
            tab("close_tab", 2),
            tab("close_tab", 1),
        ])
        .await;
    assert_eq!(run.effects.len(), 6, "{:?}", run.outcome);
    has(&run.pages[1], "Tabs: 1 \"Shop\", 2 \"Help\" (current)");
    has(&run.effects[3], "the tab closed; tab 1 is now current");
    has(&run.effects[5], "FAILED: the only tab");
    assert_eq!(run.told, ["paid"]);
}

#[tokio::test]
async fn a_popup_that_closes_while_it_is_waited_for_gives_way_to_its_opener() {
    let site = Site::new(r#"<button onclick="open('/pay', '', 'width=400')">Pay</button>"#).await;
    let site = site.page(
        "/pay",
        r#"<button onclick="fetch('/after?2500'); setTimeout(() => window.close(), 500)">Confirm</button>"#,
    );
    let run = site.run([click("Pay"), click("Confirm")]).await;
    assert_eq!(run.effects.len(), 2, "{:?}", run.outcome);
    has(&run.effects[1], "the tab closed; tab 1 is now current");
}

#[tokio::test]
async fn all_four_kinds_of_dialog_are_handled() {
    let html = r#"<button onclick="alert('Saved'); tell('after')">Alert</button><button
        onclick="tell(confirm('Sure?'))">Confirm</button>
        <button onclick="tell(prompt('Name?', 'Anon'))">Prompt</button><a
        href=/gone>Leave</a><script>onbeforeunload = (event) => event.preventDefault()</script>"#;
    let run = run(
        html,
        [
            click("Alert"),
            click("Confirm"),
            bare("reload"),
            dialog(false, None),
            click("Prompt"),
            dialog(true, Some("Ada")),
            click("Leave"),
        ],
    )
    .await;
    assert_eq!(run.told, ["after", "false", "Ada"], "{:?}", run.effects);
    has(&run.effects[0], "an alert said \"Saved\"");
    has(&run.effects[2], "FAILED: a dialog is open");
    has(&run.pages[5], "A prompt dialog asks \"Name?\"");
    has(run.last_page(), "No such page");
}

#[tokio::test]
async fn downloads_get_safe_names_replace_nothing_and_can_be_uploaded() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bill.txt"), "mine").unwrap();
    let html = r#"<a href="/file?bill.txt">Bill</a> <a download="../.made.txt"
        href="data:text/plain,made">Made</a>
        <input type=file aria-label=Send onchange="files[0].text().then(tell)">"#;
    let upload = json!({ "type": "upload", "mark": "Send", "path": "bill (2).txt" });
    let run = Site::new(html)
        .await
        .run_with([click("Bill"), click("Made"), upload], |job| {
            job.download_dir(folder.path())
        })
        .await;
    has(&run.effects[0], "downloaded \"bill (2).txt\" (8 bytes)");
    eventually("the upload is read", || run.told == ["the file"]).await;
    let existing = std::fs::read_to_string(folder.path().join("bill.txt")).unwrap();
    assert_eq!(existing, "mine");
    let made = &run.outcome.downloads[1];
    assert_eq!(
        made.parent().unwrap(),
        folder.path().canonicalize().unwrap()
    );
    assert_eq!(std::fs::read_to_string(made).unwrap(), "made");
}

#[tokio::test]
async fn upload_works_through_whatever_opens_the_chooser() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "12345").unwrap();
    let html = r#"<label for=a>Labelled</label><input id=a type=file hidden
        onchange="tell('a' + files[0].size)">
        <button onclick="b.click()">Scripted</button><input id=b type=file hidden
        onchange="tell('b' + files[0].size)"><button>Plain</button>"#;
    let upload =
        |name, path: &std::path::Path| json!({ "type": "upload", "mark": name, "path": path });
    let steps = [
        upload("Labelled", file.path()),
        upload("Scripted", file.path()),
        upload("Plain", file.path()),
        upload("Scripted", "Cargo.toml".as_ref()),
    ];
    let run = Site::new(html)
        .await
        .run_with(steps, |job| job.allow_file(file.path()))
        .await;
    assert_eq!(run.told, ["a5", "b5"], "{:?}", run.effects);
    has(&run.effects[2], "opened no file chooser");
    has(&run.effects[3], "not a file you may upload");
}

#[tokio::test]
async fn drag_works_by_pointer_events() {
    let html = r#"<div style="cursor:grab;width:60px"
        onpointerdown="setPointerCapture(event.pointerId)"
        onpointerup="tell(event.clientX + ',' + event.clientY)">Knob</div>"#;
    let drag = json!({ "type": "drag", "mark": "Knob", "to_x": 500, "to_y": 300 });
    run(html, [drag]).await.did(&["500,300"]);
}

#[tokio::test]
async fn drag_follows_a_curve_with_the_button_held() {
    let html = r#"<body style="height:100vh"
        onpointermove="event.buttons && seen.push(event.clientX + ',' + event.clientY)"
        onpointerup="tell(['300,100', '300,300', '100,300'].map((corner) => seen.includes(corner)).join())"><script>seen = []</script>"#;
    let through =
        |via| json!({ "type": "drag", "x": 100, "y": 100, "to_x": 100, "to_y": 100, "via": via });
    let run = run(
        html,
        [
            through(json!([[300, 100], [300, 300], [100, 300]])),
            through(json!([[9000, 1]])),
            through(json!(vec![[1, 1]; 201])),
        ],
    )
    .await;
    assert_eq!(run.told, ["true,true,true"]);
    has(&run.effects[1], "outside the view");
    has(&run.effects[2], "at most 200 points");
}

#[tokio::test]
async fn drag_works_natively() {
    let html = r#"<p draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'task')"
        style="width:80px">Task</p>
        <p style="margin-top:150px;height:80px" ondragover="return false"
        ondrop="tell(event.dataTransfer.getData('text/plain')); return false">Finished</p>"#;
    let drag = json!({ "type": "drag", "mark": "Task", "to": "Finished" });
    run(html, [drag]).await.did(&["task"]);
}

#[tokio::test]
async fn a_hung_tab_is_replaced() {
    let html = r#"<button onclick="for (;;);">Hang</button><button onclick="tell('alive')">Other</button>"#;
    let run = run(html, [click("Hang"), click("Other")]).await;
    has(
        &run.effects[0],
        "the page stopped answering, so it was opened again",
    );
    assert_eq!(run.told, ["alive"]);
}

#[tokio::test]
async fn a_hung_tab_is_not_given_the_time_of_a_huge_page() {
    let html = r#"<button onclick="this.remove(); setTimeout(() => { for (;;); }, 2000)">Hang</button>
        <button onclick="tell('alive')">Other</button>"#;
    let read = after_thinking(5000, bare("read"));
    let run = run(html, [click("Hang"), read, click("Other")]).await;
    has(&run.effects.concat(), "the page stopped answering");
    assert_eq!(run.told, ["alive"]);
}

#[tokio::test]
async fn the_proxy_the_user_agent_and_the_locale_are_used() {
    let site = Site::new(
        "<script>tell(location.host + ' ' + navigator.userAgent + ' ' + \
        navigator.language)</script>",
    )
    .await;
    let script = Script::new([]);
    let mut options = browser();
    options.proxy = Some(site.origin.clone());
    options.user_agent = Some("Tester/1".into());
    options.locale = Some("de-DE".into());
    browse_url::Job::new("Look.", "http://shop.test/")
        .custom_model(script)
        .browser(options)
        .run()
        .await
        .unwrap();
    assert_eq!(site.told(), ["shop.test Tester/1 de-DE"]);
    has(&site.requests(), "\"accept-language\": \"de");
}

#[tokio::test]
async fn adding_to_a_text_reports_the_caret_and_the_value_once_with_its_spaces() {
    let steps = [
        click("List"),
        press("Control+Home"),
        press("Control+End"),
        json!({ "type": "type", "text": "\n  * Milk" }),
    ];
    let run = run("<textarea aria-label=List>  * Tea</textarea>", steps).await;
    assert_eq!(
        run.effects[1..3],
        [
            "the caret is at the start of the text",
            "the caret is at the end of the text"
        ]
    );
    let typed = &run.effects[3];
    assert_eq!(typed.matches("Milk").count(), 1, "{typed}");
    has(
        &run.script.asked("step")[4],
        r#"it now reads "  * Tea\n  * Milk""#,
    );
}

#[tokio::test]
async fn a_countdown_is_no_effect_of_the_first_action_and_a_new_document_is_no_scroll() {
    let html = "<button>Dead</button><p>Left: <b id=left>900</b></p>\
        <script>setInterval(() => left.textContent--, 250)</script>
        <form method=get action=/ style=margin-top:2000px><button>Again</button></form>";
    let site = Site::new(html).await;
    let run = site.run([after_thinking(1500, click("Dead"))]).await;
    has(&run.effects[0], "nothing changed");
    let again = [
        navigate(&format!("{}/?", site.origin)),
        json!({ "type": "scroll", "direction": "bottom" }),
        click("Again"),
    ];
    let run = site.run(again).await;
    has(&run.effects[2], "the page loaded again");
    lacks(&run.effects[2], "scrolled");
}
