//! Named sessions: a browser that stays open between commands.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const FORM: &str = r#"<label>Name <input id=who></label><button id=more
    onclick="this.before(Object.assign(document.createElement('button'), { textContent: 'Delete', onclick: () => tell('delete') }))">More</button>
    <button onclick="tell(who.value); console.log('sent', 1); localStorage.kept = 'yes'">Send</button><a
    href=/two>Two</a><ul><li>Tea<li>Jam</ul>"#;

/// Ends the sessions of a test that fails.
struct Sessions(Machine);

impl Drop for Sessions {
    fn drop(&mut self) {
        self.0
            .command("session kill-all")
            .as_std_mut()
            .output()
            .unwrap();
    }
}

impl Sessions {
    async fn json(&self, words: &str) -> Value {
        self.0
            .run(&format!("session {words} --json"))
            .await
            .was(0, "")
            .json()
    }

    async fn open(site: &Site, machine: Machine) -> (Self, String) {
        let sessions = Self(machine);
        let opened = sessions
            .json(&format!("open {} {}", site.origin, browser_flags()))
            .await;
        (sessions, opened["listing"].as_str().unwrap().into())
    }

    async fn ends(&self) {
        eventually("the browsers end", || self.0.processes().is_empty()).await;
    }
}

#[tokio::test]
async fn a_session_runs_code_and_gives_its_rows() {
    let site = Site::new(FORM).await;
    let (sessions, _) = Sessions::open(&site, Machine::new()).await;
    let source = r##"await page.locator("#who").fill("Ada");
        emit({ who: await page.locator("#who").inputValue() }); return 6 * 7"##;
    let ran = sessions.json(&format!("run-code '{source}'")).await;
    has(ran["effect"].as_str().unwrap(), "output: 42");
    has(&ran["data"].to_string(), r#"{"who":"Ada"}"#);
    let failed = sessions.0.run("session run-code 'page.nothing()'").await;
    failed.was(1, "page has no nothing");
}

#[tokio::test]
async fn ctrl_c_stops_a_session_s_code_and_leaves_its_browser() {
    let site = Site::new("<button onclick=tell(1)>Go</button>").await;
    let (sessions, _) = Sessions::open(&site, Machine::new()).await;
    let source = r#"for (;;) await page.getByText("Go").click()"#;
    let client = sessions.0.start(&format!("session run-code '{source}'"));
    eventually("the loop runs", || !site.told().is_empty()).await;
    signal(client.id().unwrap() as i32, rustix::process::Signal::INT);
    Ended::of(client).await;
    // Commands take turns, so this one is answered only once the code has ended.
    sessions.json("listing").await;
    has(&sessions.0.run("runs show last").await.stdout, "cancelled");
}

#[tokio::test]
async fn a_form_is_worked_by_marks_and_selectors_and_an_outdated_mark_is_refused() {
    let site = Site::new(FORM).await.page(
        "/two",
        &"<button onclick=tell('wrong')>Other</button>".repeat(6),
    );
    let (sessions, first) = Sessions::open(&site, Machine::new()).await;
    let send = mark_in(&first, "Send").unwrap();
    let filled = sessions.json("fill '#who' -Ada").await;
    has(filled["effect"].as_str().unwrap(), "it now reads \"-Ada\"");
    sessions.json("click '//button[.=\"More\"]'").await;
    // Another button now stands before it.
    sessions.json(&format!("click {send}")).await;
    sessions
        .0
        .run("session click button")
        .await
        .was(1, "matches 3 elements");
    let console = sessions.json("console").await;
    assert_eq!(console["data"], json!(["log: sent 1"]));
    let evaluated = sessions.json("eval '({ name: who.value })'").await;
    assert_eq!(evaluated["data"], json!({ "name": "-Ada" }));
    sessions
        .0
        .run("session eval 'missing()'")
        .await
        .was(1, "missing");
    let extracted = sessions
        .json(r#"extract '{"rows": "li", "fields": [{"name": "n"}], "follow": false}'"#)
        .await;
    assert_eq!(extracted["data"][1]["n"], "Jam");
    let read = sessions.json("read").await;
    has(read["data"].as_str().unwrap(), "- Tea");
    sessions.json("resize 800x600").await;
    for (command, width) in [("--marked", 800..=800), ("'#who'", 50..=400)] {
        let screenshot = sessions.json(&format!("screenshot {command}")).await;
        let file = screenshot["file"].as_str().unwrap();
        assert!(width.contains(&image::open(file).unwrap().width()));
    }
    sessions.json("pdf").await;
    let printed = std::fs::read(sessions.0.path("page.pdf")).unwrap();
    assert!(printed.starts_with(b"%PDF"));

    sessions.json("click a").await;
    let outdated = sessions.0.run(&format!("session click {send}")).await;
    outdated.was(1, "not in the latest listing");
    has(&outdated.stdout, "button \"Other\"");
    assert_eq!(site.told(), ["-Ada"]);
    sessions.json("close").await;
    sessions.ends().await;
    sessions.0.run("replay last").await.was(0, "done");
    assert_eq!(site.told(), ["-Ada"]);
    sessions.json("delete-data").await;
    lacks(&sessions.0.run("runs list").await.stdout, "session");
}

#[tokio::test]
async fn each_listing_has_the_controls_that_are_only_drawn() {
    let site = Site::new(include_str!("../canvas_form.html")).await;
    let (sessions, opened) = Sessions::open(&site, Machine::new()).await;
    let field = mark_in(&opened, "@320,128").unwrap();
    let filled = sessions.json(&format!("fill {field} Ada")).await;
    let pressed = sessions.json("press Shift").await;
    has(filled["listing"].as_str().unwrap(), "source: vision");
    let button = mark_in(pressed["listing"].as_str().unwrap(), "@220,381").unwrap();
    sessions.json(&format!("click {button}")).await;
    has(&site.told()[0], "Ada,");
}

#[tokio::test]
async fn storage_is_each_sessions_own_and_travels_in_a_file() {
    let site = Site::new(FORM).await;
    let (sessions, _) = Sessions::open(&site, Machine::new()).await;
    for area in ["cookies", "local-storage", "session-storage"] {
        for command in ["set a 1", "set b 2", "delete b"] {
            sessions.json(&format!("{area} {command}")).await;
        }
        assert_eq!(sessions.json(&format!("{area} get a")).await["data"], "1");
        sessions
            .0
            .run(&format!("session {area} get b"))
            .await
            .was(1, "there is no");
    }
    sessions.json("save-state state.json").await;
    sessions
        .json(&format!(
            "-s other open {} {}",
            site.origin,
            browser_flags()
        ))
        .await;
    let cookies = sessions.json("-s other cookies list").await;
    assert_eq!(cookies["data"], json!([]));
    sessions.json("-s other load-state state.json").await;
    let loaded = sessions
        .json("-s other eval '[document.cookie, localStorage.a]'")
        .await;
    assert_eq!(loaded["data"], json!(["a=1", "1"]));
    for area in ["cookies", "local-storage"] {
        sessions.json(&format!("{area} clear")).await;
    }
    let cleared = sessions
        .json("eval '[document.cookie, localStorage.length]'")
        .await;
    assert_eq!(cleared["data"], json!(["", 0]));
    sessions
        .0
        .run(&format!("session open {} --viewport 300x300", site.origin))
        .await
        .was(2, "other options");
    assert_eq!(sessions.json("list").await.as_array().unwrap().len(), 2);
    sessions.json("close-all").await;
    assert_eq!(sessions.json("list").await, json!([]));
    let closed = sessions.0.run("session listing --json").await;
    assert_eq!(closed.was(2, "open an address first").json()["ok"], false);
}

#[tokio::test]
async fn a_session_outlasts_a_dead_browser_a_killed_process_another_build_and_idleness() {
    let site = Site::new(FORM).await;
    let machine = Machine::new();
    // Its socket's path is longer than an address can be.
    let home = machine.path(&"long".repeat(30));
    let (mut sessions, first) = Sessions::open(
        &site,
        machine.with("BROWSE_URL_HOME", home.to_str().unwrap()),
    )
    .await;
    sessions.json("cookies set in 1").await;
    let status = sessions.json("status").await;
    let folder = home.join("sessions").join(status["name"].as_str().unwrap());
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&folder), 0o700);
    assert_eq!(mode(&folder.join("socket")), 0o600);
    for fault in ["browser", "process", "build", "idle"] {
        let process = sessions.json("status").await["pid"].clone();
        match fault {
            "browser" => {
                for (id, words) in sessions.0.processes() {
                    if words.contains("pipe") && !words.contains("--type") {
                        signal(id, Signal::KILL);
                    }
                }
            }
            "process" => {
                sessions.json("kill-all").await;
            }
            "build" => {
                std::fs::write(folder.join("owner"), format!("{process} 0.0.1")).unwrap();
                sessions.0.env.insert("BROWSE_URL_IDLE_SECONDS", "5".into());
            }
            _ => {}
        }
        if fault != "build" {
            sessions.ends().await;
        }
        let send = mark_in(&first, "Send").unwrap();
        let clicked = sessions.0.run(&format!("session click {send}")).await;
        clicked.was(1, "nothing was done");
        let cookie = sessions.json("cookies get in").await;
        assert_eq!(cookie["data"], "1", "{fault}");
        let same_process = sessions.json("status").await["pid"] == process;
        assert_eq!(same_process, fault == "browser");
    }
    assert_eq!(site.told(), [""; 0]);
}
