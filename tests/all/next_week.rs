//! Replays on a site that has lived on: what was meant is done, or the replay stops.

use serde_json::{Value, json};

use crate::support::*;

/// Does the task, and returns its recording, which is also `chore.json`.
async fn record(
    machine: &Machine,
    site: &Site,
    task: &str,
    script: &std::sync::Arc<Script>,
    flags: &str,
) -> Value {
    let model = model_flags(script).await;
    let words = format!(
        "--task \"{task}\" --start-url {} {model} {} --export json --export-file chore.json {flags}",
        site.origin,
        browser_flags()
    );
    machine.run(&words).await.was(0, "wrote");
    site.told();
    serde_json::from_str(&machine.read("chore.json")).unwrap()
}

async fn replay(machine: &Machine, flags: &str) -> Ended {
    machine
        .run(&format!(
            "replay chore.json --patience 2 --json {} {flags}",
            browser_flags()
        ))
        .await
}

fn issues(count: u32, age: &str, numbers: &[u32]) -> String {
    let row = |number| {
        format!(
            "<li>#{number} <i>{age}</i> <button onclick=\"tell('close {number}');this.before('Closed')\">Close</button>"
        )
    };
    let rows: String = numbers.iter().map(row).collect();
    format!(
        "<button onclick='list.hidden=false'>Issues <b>{count}</b></button><ul id=list hidden>{rows}</ul>"
    )
}

#[tokio::test]
async fn counts_and_ages_may_change_and_the_item_is_a_variable() {
    let (machine, site) = (
        Machine::new(),
        Site::new(&issues(2, "now", &[22, 23])).await,
    );
    let script = Script::new([click("Issues"), click("Close#2")]);
    record(&machine, &site, "Close issue 23", &script, "").await;
    has(
        &machine.run("runs show last").await.stdout,
        "Variable issue: \"23\"",
    );

    let site = site.page("/", &issues(3, "7 days ago", &[123, 23, 22]));
    replay(&machine, "").await.was(0, "done");
    replay(&machine, "--var issue=22").await.was(0, "done");
    assert_eq!(site.told(), ["close 23", "close 22"]);
    replay(&machine, "--var issue=24")
        .await
        .was(1, "was not done");
    assert!(site.told().is_empty());

    machine.write("rows.csv", "issue\n123\n");
    machine
        .run("batch rows.csv --recording chore.json")
        .await
        .was(0, "done");
    assert_eq!(site.told(), ["close 123"]);
}

#[tokio::test]
async fn a_drop_target_with_a_count_follows_its_variable() {
    let column = |name: &str| {
        format!(
            "<div role=button style='padding:30px' onmouseup=\"tell('{name}')\"><b>0</b> {name}</div>"
        )
    };
    let board = format!("<button>Card</button>{}{}", column("Doing"), column("Done"));
    let (machine, site) = (Machine::new(), Site::new(&board).await);
    let script = Script::new([json!({ "type": "drag", "mark": "Card", "to": "0 Doing" })]);
    record(
        &machine,
        &site,
        "Move it to the column 'Doing'",
        &script,
        "",
    )
    .await;
    replay(&machine, "--var column=Done").await.was(0, "done");
    assert_eq!(site.told(), ["Done"]);
}

#[tokio::test]
async fn a_toggle_gets_the_state_that_was_wanted() {
    let settings = |checked: &str, watch: &str| {
        format!(
            "<label><input type=checkbox {checked} onchange=tell(checked)>Mail</label>\
             <button onclick=\"tell(textContent);textContent='Unwatch'\">{watch}</button>"
        )
    };
    let (machine, site) = (Machine::new(), Site::new(&settings("", "Watch")).await);
    record(
        &machine,
        &site,
        "Switch on",
        &Script::new([click("Mail"), click("Watch")]),
        "",
    )
    .await;
    replay(&machine, "").await.was(0, "done");
    assert_eq!(site.told(), ["true", "Watch"]);
    let site = site.page("/", &settings("checked", "Unwatch"));
    replay(&machine, "").await.was(0, "so already");
    assert!(site.told().is_empty());
}

#[tokio::test]
async fn a_banner_may_be_gone_or_new_and_a_detour_is_left_out() {
    let banner = |words: &str, button: &str| {
        format!(
            "<div role=dialog style='position:fixed;inset:0;background:#eee'>{words} <button onclick=parentNode.remove()>{button}</button></div>"
        )
    };
    let page = "<a href=/help>Help</a> <button onclick=\"tell('order');this.after('Ordered')\">Order</button>";
    let site = Site::new(page).await.page("/help", "Nothing here");
    let machine = Machine::new();
    let detour = Script::new([click("Help"), bare("back"), click("Order")]);
    let recording = record(&machine, &site, "Buy", &detour, "").await;
    assert_eq!(recording["steps"].as_array().unwrap().len(), 1);

    let site = site.page(
        "/",
        &format!("{page}{}", banner("We use cookies", "Accept cookies")),
    );
    record(
        &machine,
        &site,
        "Buy",
        &Script::new([click("Accept"), click("Order")]),
        "",
    )
    .await;
    for now in [String::new(), banner("Get our newsletter", "No thanks")] {
        let site = site.clone().page("/", &format!("{page}{now}"));
        replay(&machine, "").await.was(0, "done");
        assert_eq!(site.told(), ["order"]);
    }
    // A question that is no mere obstacle is not answered.
    let site = site.page(
        "/",
        &format!("{page}{}", banner("Delete your account?", "Yes")),
    );
    replay(&machine, "").await.was(1, "step 2");
    assert!(site.told().is_empty());
}

const GATED: &str = r#"<form id=gate hidden onsubmit="tell('in');document.cookie='in=1;max-age=999'">
    <label>User <input></label><label>Password <input type=password></label><button>Sign in</button></form>
    <button id=work hidden onclick="tell('pay');this.after('Paid')">Pay</button>
    <script>(document.cookie.includes('in=1') ? work : gate).hidden = false</script>"#;

#[tokio::test]
async fn a_sign_in_is_done_when_it_is_needed_whichever_way_it_was_recorded() {
    let (machine, site) = (
        Machine::new().with("WORD", "open-sesame"),
        Site::new(GATED).await,
    );
    let flags = "--profile ada --secret WORD";
    let signing_in = [
        fill("User", "ada"),
        fill("Password", "${WORD}"),
        click("Sign in"),
        click("Pay"),
    ];
    record(&machine, &site, "Settle", &Script::new(signing_in), flags).await;
    replay(&machine, flags).await.was(0, "done");
    assert_eq!(site.told(), ["pay"]);

    record(
        &machine,
        &site,
        "Settle",
        &Script::new([click("Pay")]),
        flags,
    )
    .await;
    machine.run("profile delete ada").await.was(0, "");
    replay(&machine, "--profile ada")
        .await
        .was(1, "needs --secret WORD");
    replay(&machine, flags).await.was(0, "done");
    assert_eq!(site.told(), ["in", "pay"]);
}

#[tokio::test]
async fn columns_go_by_their_headings_and_the_schema_is_kept() {
    let table = |head: &str, row: &str| {
        format!("<table><thead><tr>{head}<tbody><tr>{row}<tr>{row}</table>")
    };
    let site = Site::new(&table("<th>Stock<th>Price", "<td>3<td>40")).await;
    let machine = Machine::new();
    let extract = json!({ "type": "extract", "rows": "tbody tr", "fields": [{ "name": "price", "selector": "td:nth-child(2)" }] });
    let schema = r#"--schema '{"type":"array","items":{"type":"object","properties":{"price":{"type":"number"}}}}'"#;
    record(&machine, &site, "Copy", &Script::new([extract]), schema).await;

    let site = site.page("/", &table("<th>Price<th>Stock", "<td>41<td>2"));
    assert_eq!(
        replay(&machine, "").await.json()["data"][0],
        json!({ "price": 41 })
    );
    site.page("/", &table("<th>Stock<th>Weight", "<td>2<td>900"));
    lacks(&replay(&machine, "").await.was(1, "Price").stdout, "900");
}

#[tokio::test]
async fn a_point_moves_with_the_text_that_it_lay_on() {
    let board = |top: u32| {
        format!(
            "<div style='position:absolute;top:{top}px;left:20px' onmousedown=\"tell('hit')\">Third line</div>"
        )
    };
    let (machine, site) = (Machine::new(), Site::new(&board(100)).await);
    record(
        &machine,
        &site,
        "Hit",
        &Script::new([json!({ "type": "click_at", "x": 40, "y": 108 })]),
        "",
    )
    .await;
    let site = site.page("/", &board(300));
    replay(&machine, "").await.was(0, "done");
    assert_eq!(site.told(), ["hit"]);
}

#[tokio::test]
async fn a_replay_is_done_only_if_its_goal_holds() {
    let form = |echo: &str| {
        format!(
            "<label>Name <input id=who></label><button onclick=\"out.textContent={echo}\">Save</button><p id=out>"
        )
    };
    let (machine, site) = (
        Machine::new(),
        Site::new(&form("'Saved '+who.value+' as 7041'")).await,
    );
    let proof =
        ["Saved Ada", "as 7041", "Never shown"].map(|text| json!({ "what": "text", "text": text }));
    let script = Script::new([fill("Name", "Ada"), click("Save")])
        .planner_says("check", json!({ "accept": true, "proof": proof }));
    let recording = record(&machine, &site, "Enter 'Ada'", &script, "").await;
    assert_eq!(
        recording["checks"],
        json!([{ "what": "text", "text": "Saved {{name}}" }])
    );

    replay(&machine, "--var name=Bo").await.was(0, "done");
    site.page("/", &form("'Saved nobody as 7042'"));
    let outcome = replay(&machine, "")
        .await
        .was(1, "the goal is not met")
        .json();
    assert_eq!(outcome["status"], "check_failed");
}

#[tokio::test]
async fn a_recording_of_format_2_is_replayed() {
    let (machine, site) = (
        Machine::new(),
        Site::new(&issues(9, "last week", &[22, 23])).await,
    );
    machine.write("chore.json", include_str!("../stored/recording-2.json"));
    replay(
        &machine,
        &format!("--var start_url={} --var issue=22", site.origin),
    )
    .await
    .was(0, "done");
    assert_eq!(site.told(), ["close 22"]);
}

#[tokio::test]
async fn playwright_scripts_edit_extract_and_run_code() {
    let site = Site::new(
        "<textarea aria-label=Note id=note>Ship on Monday</textarea><button onclick=tell(note.value)>Save</button>\
         <table><thead><tr><th>Part<th>Shelf<tbody><tr><td>Valve<td>B2</table>",
    )
    .await;
    let machine = Machine::new();
    let steps = [
        json!({ "type": "edit", "mark": "Note", "old": "Monday", "new": "Friday" }),
        click("Save"),
        json!({ "type": "extract", "rows": "tbody tr", "fields": [{ "name": "shelf", "column": "Shelf" }] }),
        code("emit({ part: await page.locator('td').first().innerText() })"),
    ];
    record(&machine, &site, "Change", &Script::new(steps), "").await;
    machine
        .run("runs export last --to playwright --output a.spec.ts")
        .await
        .was(0, "");
    machine
        .run("runs export last --to playwright-python --output test_a.py")
        .await
        .was(0, "");
    let printed = crate::exporting::run_playwright(&machine, "a.spec.ts").await;
    has(&printed, r#"[{"shelf":"B2"}]"#);
    has(&printed, r#"{"part":"Valve"}"#);
    assert_eq!(site.told(), ["Ship on Friday"]);

    // Python has no place for the code, which is the last step.
    let script = machine.read("test_a.py");
    has(&script, "its code is JavaScript");
    machine.write(
        "test_a.py",
        script.replace("raise NotImplementedError", "print"),
    );
    has(
        &crate::exporting::run_playwright(&machine, "test_a.py").await,
        r#"[{"shelf": "B2"}]"#,
    );
    assert_eq!(site.told(), ["Ship on Friday"]);
}

#[tokio::test]
async fn an_address_spells_another_value_as_it_spelled_the_recorded_one() {
    let page =
        |name: &str| format!("<button onclick=\"tell('{name}');this.after('Paid')\">Pay</button>");
    let site = Site::new("Bills")
        .await
        .page("/gas-works", &page("gas"))
        .page("/city-water", &page("water"));
    let machine = Machine::new();
    let script = Script::new([navigate(&site.expand("{origin}/gas-works")), click("Pay")]);
    record(&machine, &site, "Settle the bill 'Gas Works'", &script, "").await;
    replay(&machine, "").await.was(0, "done");
    replay(&machine, "--var 'bill=City Water'")
        .await
        .was(0, "done");
    assert_eq!(site.told(), ["gas", "water"]);
}
