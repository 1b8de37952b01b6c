//! Named sessions: a browser that stays open between commands.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const FORM: &str = r#"<label>Name <input id=who></label><button id=more onclick="this.before(Object.assign(document.createElement('button'), { textContent: 'Delete', onclick: () => tell('delete') }))">More</button>
    <button onclick="tell(who.value); console.log('sent', 1); localStorage.kept = 'yes'">Send</button><a href=/two>Two</a><ul><li>Tea<li>Jam</ul>"#;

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
async fn a_form_is_worked_by_marks_and_selectors_and_an_outdated_mark_is_refused() {
    let site = Site::new(FORM).await.page(
        "/two",
        &"<button onclick=tell('wrong')>Other</button>".repeat(6),
    );
    let (sessions, first) = Sessions::open(&site, Machine::new()).await;
    let send = mark_in(&first, "Send").unwrap();
    has(
        sessions.json("fill '#who' -Ada").await["effect"]
            .as_str()
            .unwrap(),
        "it now reads \"-Ada\"",
    );
    sessions.json("click '//button[.=\"More\"]'").await;
    // Another button now stands before it.
    sessions.json(&format!("click {send}")).await;
    sessions
        .0
        .run("session click button")
        .await
        .was(1, "matches 3 elements");
    assert_eq!(
        sessions.json("console").await["data"],
        json!(["log: sent 1"])
    );
    assert_eq!(
        sessions.json("eval '({ name: who.value })'").await["data"],
        json!({ "name": "-Ada" })
    );
    sessions
        .0
        .run("session eval 'missing()'")
        .await
        .was(1, "missing");
    assert_eq!(
        sessions
            .json(r#"extract '{"rows": "li", "fields": [{"name": "n"}], "follow": false}'"#)
            .await["data"][1]["n"],
        "Jam"
    );
    has(
        sessions.json("read").await["data"].as_str().unwrap(),
        "- Tea",
    );
    sessions.json("resize 800x600").await;
    for (command, width) in [("--marked", 800..=800), ("'#who'", 50..=400)] {
        let file = sessions.json(&format!("screenshot {command}")).await["file"]
            .as_str()
            .unwrap()
            .to_owned();
        assert!(width.contains(&image::open(file).unwrap().width()));
    }
    sessions.json("pdf").await;
    assert!(
        std::fs::read(sessions.0.path("page.pdf"))
            .unwrap()
            .starts_with(b"%PDF")
    );

    sessions.json("click a").await;
    has(
        &sessions
            .0
            .run(&format!("session click {send}"))
            .await
            .was(1, "not in the latest listing")
            .stdout,
        "button \"Other\"",
    );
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
    let filled = sessions
        .json(&format!(
            "fill {} Ada",
            mark_in(&opened, "@320,128").unwrap()
        ))
        .await;
    let pressed = sessions.json("press Shift").await;
    has(filled["listing"].as_str().unwrap(), "source: vision");
    sessions
        .json(&format!(
            "click {}",
            mark_in(pressed["listing"].as_str().unwrap(), "@220,381").unwrap()
        ))
        .await;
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
    assert_eq!(
        sessions.json("-s other cookies list").await["data"],
        json!([])
    );
    sessions.json("-s other load-state state.json").await;
    assert_eq!(
        sessions
            .json("-s other eval '[document.cookie, localStorage.a]'")
            .await["data"],
        json!(["a=1", "1"])
    );
    for area in ["cookies", "local-storage"] {
        sessions.json(&format!("{area} clear")).await;
    }
    assert_eq!(
        sessions
            .json("eval '[document.cookie, localStorage.length]'")
            .await["data"],
        json!(["", 0])
    );
    sessions
        .0
        .run(&format!("session open {} --viewport 300x300", site.origin))
        .await
        .was(2, "other options");
    assert_eq!(sessions.json("list").await.as_array().unwrap().len(), 2);
    sessions.json("close-all").await;
    assert_eq!(sessions.json("list").await, json!([]));
    assert_eq!(
        sessions
            .0
            .run("session listing --json")
            .await
            .was(2, "open an address first")
            .json()["ok"],
        false
    );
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
    assert_eq!(
        [&folder, &folder.join("socket")]
            .map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );
    for fault in ["browser", "process", "build", "idle"] {
        let process = sessions.json("status").await["pid"].clone();
        match fault {
            "browser" => sessions
                .0
                .processes()
                .iter()
                .filter(|(_, words)| words.contains("pipe") && !words.contains("--type"))
                .for_each(|(id, _)| signal(*id, Signal::KILL)),
            "process" => drop(sessions.json("kill-all").await),
            "build" => {
                std::fs::write(folder.join("owner"), format!("{process} 0.0.1")).unwrap();
                sessions.0.env.insert("BROWSE_URL_IDLE_SECONDS", "5".into());
            }
            _ => {}
        }
        if fault != "build" {
            sessions.ends().await;
        }
        sessions
            .0
            .run(&format!(
                "session click {}",
                mark_in(&first, "Send").unwrap()
            ))
            .await
            .was(1, "nothing was done");
        assert_eq!(
            sessions.json("cookies get in").await["data"],
            "1",
            "{fault}"
        );
        assert_eq!(
            sessions.json("status").await["pid"] == process,
            fault == "browser"
        );
    }
    assert_eq!(site.told(), [""; 0]);
}
