//! Recordings: replaying them on pages that have changed, with other values, and mending them.

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::support::*;

const SHOP: &str = include_str!("../changing_shop.html");
const CHOSEN: [&str; 6] = [
    "add Steel kettle",
    "Shipping City=Oslo",
    "pick Green",
    "star",
    "share",
    "save",
];

async fn recorded_shop() -> Machine {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let steps = [
        click("Add#2"),
        fill("City#2", "Oslo"),
        click("Pick#2"),
        click("\"#2"),
        click("Share"),
        click("Save"),
    ];
    machine
        .task(&site, steps, "--export json --export-file shop.json")
        .await
        .was(0, "wrote");
    assert_eq!(site.told(), CHOSEN);
    machine
}

/// What was acted on when the recording was replayed on a changed page.
async fn replayed(machine: &Machine, query: String, patience: u32) -> (Ended, Vec<String>) {
    let site = Site::new(SHOP).await;
    let words = format!(
        "replay shop.json --var 'start_url={}/?{query}' --patience {patience} --no-record --json",
        site.origin
    );
    let ended = machine.run(&words).await;
    (ended, site.told())
}

#[tokio::test]
async fn of_100_changed_pages_at_least_95_replay_and_none_acts_on_a_wrong_control() {
    let machine = recorded_shop().await;
    let results: Vec<_> = stream::iter(1..=100)
        .map(|seed| replayed(&machine, format!("seed={seed}"), 6))
        .buffered(3)
        .collect()
        .await;
    let mut stopped = Vec::new();
    for (seed, (ended, told)) in (1..).zip(results) {
        assert_eq!(told, CHOSEN[..told.len()], "seed {seed}");
        assert!(
            ended.code != Some(0) || told.len() == CHOSEN.len(),
            "seed {seed}: {}",
            ended.stderr
        );
        if ended.code != Some(0) {
            stopped.push(format!("seed {seed}: {}", ended.json()["error"]["message"]));
        }
    }
    println!("{} of 100 replayed {stopped:#?}", 100 - stopped.len());
    assert!(stopped.len() <= 5);
}

#[tokio::test]
async fn a_removed_control_is_never_found_and_the_replay_stops_with_a_picture() {
    let machine = &recorded_shop().await;
    let cases = stream::iter(0..18).map(|case: usize| async move {
        let removed = CHOSEN[case % 6].replace("=Oslo", "");
        let query = format!("seed={}&without={removed}", 200 + case);
        let (ended, told) = replayed(machine, query, 5).await;
        assert_eq!(told, CHOSEN[..case % 6], "{}", ended.stderr);
        let outcome = ended.was(1, "was not done").json();
        let picture = outcome["downloads"][0].as_str().unwrap();
        assert_eq!(image::open(picture).unwrap().width(), 1280);
    });
    cases.buffered(3).count().await;
}

const SEARCH: &str = r#"<label>Town <input id=town></label> <label>Key <input id=key
    type=password></label> <button id=go>Search</button><ul id=list></ul><p id=note></p>
    <script>go.onclick = async () => {
      tell(town.value + key.value);
      const [words, count] = (await (await fetch("/stock")).text()).split(":");
      note.textContent = `${words} ${town.value}`;
      list.innerHTML = `<li>${count}`.repeat(2)
    }</script>"#;

fn search() -> Vec<Value> {
    let rows = json!({
        "type": "extract",
        "rows": "li",
        "fields": [{ "name": "count", "as": "number" }],
        "follow": false,
    });
    let holds = json!({ "type": "expect", "what": "value", "text": "Oslo", "mark": "Town" });
    vec![
        json!({ "type": "click", "mark": 99 }),
        fill("Town", "Oslo"),
        fill("Key", "${KEY}"),
        click("Search"),
        expect("text", "Found in Oslo"),
        holds,
        rows,
        done("Old news."),
    ]
}

#[tokio::test]
async fn a_replay_takes_other_values_gives_fresh_data_and_checks_effects_and_assertions() {
    let site = Site::new(SEARCH)
        .await
        .file("/stock", "text/plain", "Found in:5");
    let machine = Machine::new().with("KEY", "-s3cret");
    let ended = machine.task(&site, search(), "--secret KEY --json").await;
    let recorded = ended.was(0, "done").json();
    let id = recorded["run_id"].as_str().unwrap();
    let site = site.file("/stock", "text/plain", "Found in:7");
    let fresh = machine
        .run(&format!("replay {id} --var town=Lima --json"))
        .await
        .was(0, "0 tokens")
        .json();
    assert_eq!(fresh["data"], json!([{ "count": 7 }, { "count": 7 }]));
    assert_eq!(fresh["answer"], Value::Null);
    assert_eq!(fresh["steps"], 6);
    assert_eq!(site.told(), ["Oslo-s3cret", "Lima-s3cret"]);

    machine
        .run(&format!("runs export {id} --to json --output r.json"))
        .await
        .was(0, "");
    lacks(&machine.read("r.json"), "s3cret");
    machine
        .run("replay r.json")
        .await
        .was(2, "pass --secret KEY");
    machine
        .run("replay r.json --secret KEY --var city=Lima")
        .await
        .was(2, "it has town, start_url");
    let negated = machine
        .read("r.json")
        .replace("\"what\": \"text\"", "\"what\": \"no_text\"");
    machine.write("false.json", negated);
    machine
        .run("replay false.json --secret KEY --junit j.xml")
        .await
        .was(1, "check_failed: step 4");
    has(
        &machine.read("j.xml"),
        "<failure message=\"&quot;Found in Oslo&quot; is on the page",
    );
    let failing = SEARCH.replace(
        "note.textContent =",
        "note.textContent = 'Try later'; return;",
    );
    let _ = site.clone().page("/", &failing);
    machine
        .run("replay r.json --secret KEY --patience 1")
        .await
        .was(1, "\"Found in Oslo\", is false");

    for (from, to, why) in [
        ("\"version\": 2", "\"version\": 3", "newer"),
        ("\"fill\"", "\"fil\"", "step 1 is wrong"),
        (
            "\"click\"",
            "\"ask_video\", \"text\": \"?\"",
            "needs a model",
        ),
    ] {
        machine.write("bad.json", machine.read("r.json").replacen(from, to, 1));
        machine
            .run("replay bad.json --secret KEY")
            .await
            .was(2, why);
    }
}

#[tokio::test]
async fn a_false_assertion_ends_the_agents_run_and_a_malformed_one_does_not() {
    let state = |text| json!({ "type": "expect", "what": "state", "text": text, "mark": "Agree" });
    let run = run(
        "<label><input type=checkbox checked>Agree</label>",
        [
            state("purple"),
            state("checked"),
            expect("url", "127.0.0.1"),
            state("disabled"),
        ],
    )
    .await;
    assert_eq!(run.outcome.status, browse_url::Status::CheckFailed);
    assert_eq!(run.effects.len(), 4);
    has(
        &run.outcome.error.unwrap().message,
        "it is checked, enabled",
    );
}

#[tokio::test]
async fn healing_mends_the_broken_step_beside_the_old_recording() {
    let page = |verb| {
        format!(
            "<label>Town <input id=town></label><button onclick='tell(town.value)'>{verb}</button>\
             <button onclick=tell(1)>Leave</button>"
        )
    };
    let site = Site::new(&page("Search")).await;
    let machine = Machine::new();
    let steps = [fill("Town", "Oslo"), click("Search"), click("Leave")];
    machine
        .task(&site, steps, "--export json --export-file r.json")
        .await
        .was(0, "");
    let old = machine.read("r.json");
    let site = site.page("/", &page("Look up"));
    let healer = Script::new([click("Look up")]);
    machine
        .run(&format!(
            "replay r.json --heal --patience 1 --var town=Lima {}",
            model_flags(&healer).await
        ))
        .await
        .was(0, "r.healed.json");
    has(
        &healer.sent.lock().unwrap()[0].0,
        "click button \"Search\", was not done",
    );
    machine.run("replay r.healed.json").await.was(0, "0 tokens");
    assert_eq!(site.told(), ["Oslo", "1", "Lima", "1", "Oslo", "1"]);
    assert_eq!(machine.read("r.json"), old);
}

#[tokio::test]
async fn drawn_controls_are_found_by_their_pictures_and_not_when_their_labels_differ() {
    let form = include_str!("../canvas_form.html");
    let site = Site::new(form).await;
    let machine = Machine::new();
    let steps = [fill("@320,188", "Oslo"), click("@220,381")];
    machine
        .task(&site, steps, "--export json --export-file r.json")
        .await
        .was(0, "");
    let site = site.page(
        "/",
        &format!("{form}<style>canvas {{ translate: 203px 61px }}</style>"),
    );
    machine.run("replay r.json").await.was(0, "");
    assert_eq!(site.told(), [",Oslo,false,false"; 2]);
    let _ = site.clone().page("/", &form.replace("City", "Password"));
    machine
        .run("replay r.json --patience 1")
        .await
        .was(1, "in the picture 0 times");
}

#[tokio::test]
async fn a_recording_of_format_1_is_replayed() {
    let site = Site::new(SHOP).await;
    Machine::new()
        .run(&format!(
            "replay {}/tests/stored/recording-1.json --var start_url={}",
            env!("CARGO_MANIFEST_DIR"),
            site.origin
        ))
        .await
        .was(0, "done");
    assert_eq!(site.told(), CHOSEN);
}

/// Records the steps on the first page. On that page they replay, and on the second they stop for
/// this reason.
async fn stops(pages: [String; 2], steps: Vec<Value>, why: &str) -> Vec<String> {
    let site = Site::new(&pages[0]).await.page("/step2", "Two").page(
        "/frame",
        "<button onclick=tell(location.search)>Go</button>",
    );
    let machine = Machine::new();
    machine
        .task(&site, steps, "--export json --export-file r.json")
        .await
        .was(0, "");
    let told = site.told();
    machine.run("replay r.json --patience 2").await.was(0, "");
    assert_eq!(site.told(), told);
    let site = site.page("/", &pages[1]);
    machine.run("replay r.json --patience 1").await.was(1, why);
    site.told()
}

#[tokio::test]
async fn a_control_whose_row_card_or_frame_is_another_is_not_acted_on() {
    let row = |cells: &str| {
        format!(
            "<tr><td>{}<td><a href=#! onclick=\"tell('{cells}')\">Go</a>",
            cells.replace('|', "<td>")
        )
    };
    let table = |rows: &str| {
        format!(
            "<table>{}</table>",
            rows.split(',').map(row).collect::<String>()
        )
    };
    let cases = [
        (["Alice,Bob", "Alice,Carl"].map(table), "Go#2"),
        (
            ["Pending|Alice,Paid|Bob", "Paid|Alice,Pending|Bob"].map(table),
            "Go",
        ),
        (
            ["1001|Alice,1002|Bob", "1007|Alice,1002|Bob"].map(table),
            "Go",
        ),
        (
            ["Ann|Oslo,Ann|Lima,Bob|Oslo", "Bob|Oslo,Ann|Lima,Bob|Lima"].map(table),
            "Go",
        ),
        (
            ["1001", "2002"].map(|number| {
                format!("<div><h3>Invoice {number}</h3><button onclick=tell(1)>Go</button></div>")
            }),
            "Go",
        ),
        (
            ["<iframe src=/frame?ship></iframe>", ""]
                .map(|more| format!("<iframe src=/frame?bill></iframe>{more}")),
            "Go#2",
        ),
    ];
    for (pages, mark) in cases {
        let told = stops(pages, vec![click(mark)], "was not done").await;
        assert_eq!(told, [""; 0]);
    }
}

#[tokio::test]
async fn an_effect_that_only_resembles_the_recorded_one_stops_the_replay() {
    let page = |script: &str| {
        format!(
            "<button onclick=\"{script}\">Go</button><div id=out></div>\
             <p style=margin-top:2000px>Saved well means saved."
        )
    };
    let says = |words: &str| {
        page(&format!(
            "out.innerHTML = '<p>{}'",
            words.replace('|', "<p>")
        ))
    };
    let cases = [
        (
            ["location = '/step2'", "location = '/step3'"].map(page),
            "the page is /step3",
        ),
        (
            ["Authorised", "Error: card not authorised"].map(says),
            "does not show",
        ),
        ([says("Saved well"), page("")], "does not show"),
        (
            ["Thank you|a|b|c|d", "It failed|e|f|g|h"].map(says),
            "does not show",
        ),
        (
            ["alert('Saved')", "alert('Error')"].map(page),
            "an alert said",
        ),
    ];
    for (pages, why) in cases {
        stops(pages, vec![click("Go")], why).await;
    }
    let asking = ["Remove the draft?", "Remove everything?"]
        .map(|words| page(&format!("confirm('{words}') && tell(1)")));
    let steps = vec![click("Go"), json!({ "type": "dialog", "accept": true })];
    let told = stops(asking, steps, "the dialog asks").await;
    assert_eq!(told, [""; 0]);
}

#[tokio::test]
async fn other_values_change_what_is_typed_and_where_but_not_which_fixed_control_is_used() {
    let page = "<input aria-label=Search id=q><input aria-label=Old type=password id=a>\
        <input aria-label=New type=password id=b>
        <button onclick=\"tell(['archive', q.value, a.value, b.value])\">Archive</button>\
        <button onclick=tell('delete')>Delete</button>";
    let site = Site::new("Home").await.page("/form", page);
    let staging = Site::new("Home").await.page("/form", page);
    let machine = Machine::new();
    let steps = [
        navigate("/form"),
        fill("Search", "Archive"),
        fill("Old", "first-pw"),
        fill("New", "second-pw"),
        click("Archive"),
    ];
    machine.task(&site, steps, "").await.was(0, "");
    let replay = format!(
        "replay last --var search=Delete --var start_url={} --secret PASSWORD --secret PASSWORD_2",
        staging.origin
    );
    machine
        .with("PASSWORD", "one!")
        .with("PASSWORD_2", "two!")
        .run(&replay)
        .await
        .was(0, "");
    assert_eq!(site.told().len(), 1);
    assert_eq!(staging.told(), ["archive,Delete,one!,two!"]);
}

#[tokio::test]
async fn a_target_has_the_last_drawn_heading_before_it_however_far() {
    let filler = "<i></i>".repeat(500);
    let html = format!(
        "<button>Top</button><h2>Old</h2><h2>Tea</h2><h2 hidden>Hidden</h2>\
         <button>Near</button>{filler}<button>Far</button><h2>Later</h2>"
    );
    let site = Site::new(&html).await;
    let machine = Machine::new();
    let steps = [json!([click("Top"), click("Near"), click("Far")])];
    machine.task(&site, steps, "").await.was(0, "done");
    let recording = machine
        .run("runs export last --to json")
        .await
        .was(0, "")
        .json();
    let sections: Vec<_> = recording["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["target"]["section"].as_str())
        .collect();
    assert_eq!(sections, [None, Some("Tea"), Some("Tea")]);
}
