//! Logins that last: profiles, cookie files and user-data folders.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use browse_url::BrowserOptions;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

/// Tells what the server and the page's first script see of the login.
const ACCOUNT: &str = r#"<script>const who = new XMLHttpRequest();
    who.open("GET", "/cookies", false); who.send(); tell(who.responseText + "|" + localStorage.token)</script>
    <button onclick="localStorage.token = 't1'; fetch('/set?sid=one; HttpOnly')">Sign in</button>
    <button onclick="localStorage.token = 't2'; fetch('/set?sid=two; HttpOnly')">Switch</button>
    <button onclick="localStorage.clear(); fetch('/set?sid=; Max-Age=0')">Sign out</button>
    <button onclick="localStorage.token = 'left'; location = '{other}/'">Leave</button>
    <button onclick="fetch('/set?n=' + (localStorage.n = Math.random()))">Churn</button>"#;

fn in_file(folder: &tempfile::TempDir, mut options: BrowserOptions) -> BrowserOptions {
    options.cookies = Some(folder.path().join("state.json"));
    options
}

/// Starts the binary on the site with these flags and steps.
async fn start(
    machine: &Machine,
    site: &Site,
    flags: &str,
    steps: impl IntoIterator<Item = Value>,
) -> tokio::process::Child {
    machine.start(&format!(
        "--task Go --start-url {} {flags} {}",
        site.origin,
        model_flags(&Script::new(steps)).await
    ))
}

/// What the site first sees of a run with these flags and steps.
async fn seen(
    machine: &Machine,
    site: &Site,
    flags: &str,
    steps: impl IntoIterator<Item = Value>,
) -> String {
    site.told();
    Ended::of(start(machine, site, flags, steps).await)
        .await
        .was(0, "");
    site.told().remove(0)
}

#[tokio::test]
async fn a_login_lasts_until_its_logout_and_stays_with_its_origin() {
    let site = Site::new(ACCOUNT).await;
    let folder = tempfile::tempdir().unwrap();
    let run = async |steps: Vec<Value>| {
        site.run_with(steps, |job| job.browser(in_file(&folder, browser())))
            .await
            .told
    };
    assert_eq!(run(vec![click("Sign in")]).await, ["|undefined"]);
    assert_eq!(
        run(vec![click("Leave")]).await,
        ["sid=one|t1", "|undefined"]
    );
    assert_eq!(
        run(vec![click("Sign out"), bare("reload")]).await,
        ["sid=one|left", "|undefined"]
    );
    assert_eq!(run(vec![]).await, ["|undefined"]);
    lacks(&site.requests(), "browse-url-blank");
}

#[tokio::test]
async fn indexed_db_lasts_and_what_cannot_is_named() {
    let html = r#"<button onclick="keep()">Keep</button><button onclick="show()">Show</button><script>
        const open = () => new Promise((done) => Object.assign(indexedDB.open("auth", 3), {
          onsuccess: ({ target }) => done(target.result),
          onupgradeneeded: ({ target }) =>
            target.result.createObjectStore("users").createIndex("by", "name")
        }));
        const store = async () =>
          (await open()).transaction("users", "readwrite").objectStore("users");
        const keep = async () => {
          const users = await store();
          users.put({ name: "Ada", since: new Date(5), list: [1n, null] }, 7);
          users.put(new Blob(["x"]), 8)
        };
        const show = async () => (await store()).index("by").get("Ada").onsuccess =
          ({ target: { result } }) => tell([result.since.getTime(), typeof result.list[0]])</script>"#;
    let site = Site::new(html).await;
    let folder = tempfile::tempdir().unwrap();
    let pause = json!({ "type": "wait", "ms": 1000 });
    let kept = site
        .run_with(
            [click("Keep"), pause.clone(), navigate("{other}/")],
            |job| job.browser(in_file(&folder, browser())),
        )
        .await;
    has(
        &kept.notices,
        "without Blob values in auth/users; --user-data-dir",
    );
    site.run_with([click("Show"), pause], |job| {
        job.browser(in_file(&folder, browser()))
    })
    .await
    .did(&["5,bigint"]);
}

#[tokio::test]
async fn a_login_moves_between_chromium_and_firefox() {
    let site = Site::new(ACCOUNT).await;
    let folder = tempfile::tempdir().unwrap();
    let run = async |name, steps: Vec<Value>| {
        site.run_with(steps, |job| {
            job.browser(in_file(&folder, browser_named(name)))
        })
        .await
        .told
    };
    run("cdp", vec![click("Sign in")]).await;
    assert_eq!(run("firefox", vec![click("Switch")]).await, ["sid=one|t1"]);
    assert_eq!(run("cdp", vec![]).await, ["sid=two|t2"]);
}

#[tokio::test]
async fn a_partitioned_cookie_keeps_its_partition() {
    let site = Site::new(r#"<iframe src="{other}/f"></iframe>"#).await;
    let site = site.page(
        "/f",
        r#"<script>tell(document.cookie);
        document.cookie = "chip=1; Secure; SameSite=None; Partitioned"</script>"#,
    );
    let machine = Machine::new();
    assert_eq!(seen(&machine, &site, "--profile p", []).await, "");
    assert_eq!(seen(&machine, &site, "--profile p", []).await, "chip=1");
    has(
        &machine.read("home/profiles/p.json"),
        r#""partitionKey": "http://127.0.0.1""#,
    );
}

#[tokio::test]
async fn an_older_run_never_undoes_a_newer_login() {
    let site = Site::new(ACCOUNT).await;
    let machine = Machine::new();
    seen(&machine, &site, "--profile work", [click("Sign in")]).await;
    let older = start(
        &machine,
        &site,
        "--profile work",
        [
            json!({ "type": "wait", "text": "Go on", "ms": 60_000 }),
            click("Sign out"),
            click("Churn"),
        ],
    );
    let site = site.clone().page(
        "/",
        &format!(
            "{ACCOUNT}<script>setInterval(async () => (await fetch('/go')).ok && \
            document.body.append('Go on'), 200)</script>"
        ),
    );
    let older = older.await;
    eventually("the older run has loaded the profile", || {
        site.told() == ["sid=one|t1"]
    })
    .await;
    seen(&machine, &site, "--profile work", [click("Switch")]).await;
    let site = site.page("/go", "");
    Ended::of(older).await.was(0, "");
    let last = seen(&machine, &site, "--profile work", []).await;
    assert!(
        last.contains("sid=two") && last.contains("n=0.") && last.ends_with("|t2"),
        "{last}"
    );
}

#[tokio::test]
async fn runs_that_are_killed_at_random_leave_the_login_whole() {
    let site = Site::new(ACCOUNT).await;
    let machine = Machine::new();
    let mut random = fastrand::Rng::with_seed(7);
    seen(&machine, &site, "--profile work", [click("Sign in")]).await;
    let profile = || machine.read("home/profiles/work.json");
    for round in 0..50 {
        site.told();
        let before = profile();
        let child = start(
            &machine,
            &site,
            "--profile work --max-steps 500",
            vec![click("Churn"); 500],
        )
        .await;
        // Most are killed among their saves, and some while they start.
        if round % 5 > 0 {
            let mut told = Vec::new();
            eventually("the page loads", || {
                told = site.told();
                !told.is_empty()
            })
            .await;
            assert!(
                told[0].contains("sid=one") && told[0].ends_with("|t1"),
                "round {round}: {told:?}"
            );
        }
        // On a slow machine, the pause alone would end before the first save.
        if round % 5 > 1 {
            eventually("it has saved", || profile() != before).await;
        }
        tokio::time::sleep(Duration::from_millis(random.u64(..900))).await;
        signal(child.id().unwrap() as i32, Signal::KILL);
        Ended::of(child).await;
        eventually("the browser ends", || machine.processes().is_empty()).await;
    }
    let last = seen(&machine, &site, "--profile work", []).await;
    assert!(
        last.contains("sid=one") && last.contains("n=0.") && last.ends_with("|t1"),
        "{last}"
    );
}

#[tokio::test]
async fn a_user_data_folder_survives_a_kill_and_is_not_shared() {
    let site = Site::new(ACCOUNT).await;
    let machine = Machine::new();
    let steps = [
        click("Sign in"),
        bare("reload"),
        after_thinking(600_000, bare("reload")),
    ];
    let first = start(&machine, &site, "--user-data-dir data", steps).await;
    eventually("it has signed in", || {
        site.told().contains(&"sid=one|t1".into())
    })
    .await;
    Ended::of(start(&machine, &site, "--user-data-dir data", []).await)
        .await
        .was(2, "data is open in a browser");
    signal(first.id().unwrap() as i32, Signal::KILL);
    eventually("the browser ends", || machine.processes().is_empty()).await;
    assert_eq!(
        seen(&machine, &site, "--user-data-dir data", [click("Switch")]).await,
        "sid=one|t1"
    );
    assert_eq!(
        seen(&machine, &site, "--user-data-dir data", []).await,
        "sid=two|t2"
    );
}

#[tokio::test]
async fn the_users_own_chromium_neither_gives_nor_gets_a_cookie() {
    let site = Site::new(ACCOUNT).await.page(
        "/theirs",
        "<script>document.cookie = 'theirs=1'; \
            setInterval(() => document.title = document.cookie, 50)</script>",
    );
    let chromium = Daemon::chromium(&format!("{}/theirs", site.origin)).await;
    let machine = Machine::new();
    let flags = format!(
        "--profile work --allow-domain 127.0.0.1 --cdp-url 127.0.0.1:{}",
        chromium.port
    );
    let first = seen(&machine, &site, &flags, [click("Sign in")]).await;
    assert_eq!(first, "|undefined");
    let second = seen(&machine, &site, &flags, []).await;
    assert_eq!(second, "sid=one|t1");
    let no_profile = format!("--cdp-url 127.0.0.1:{}", chromium.port);
    let theirs = seen(&machine, &site, &no_profile, []).await;
    assert_eq!(theirs, "theirs=1|undefined");
}

#[tokio::test]
async fn profiles_are_private_managed_and_encrypted_on_request() {
    let mut machine = Machine::new().with("BROWSE_URL_KEY", "correct horse");
    machine.write(
        "in.txt",
        "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tcanary\n\
        127.0.0.1\tFALSE\t/\tFALSE\t5\told\t1\nbroken\n",
    );
    let imported = machine.run("profile import work in.txt").await;
    assert_eq!(
        imported.was(0, "").stdout,
        "cookies: 1 imported, 1 expired, 1 rejected\n"
    );
    let file = machine.path("home/profiles/work.json");
    let stored = std::fs::read_to_string(&file).unwrap();
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    lacks(&stored, "canary");
    assert_eq!(mode(&file), 0o600);
    assert_eq!(mode(file.parent().unwrap()), 0o700);
    assert_eq!(
        seen(&machine, &Site::new(ACCOUNT).await, "--profile work", []).await,
        "sid=canary|undefined"
    );
    assert_eq!(
        machine.run("profile list").await.stdout,
        "work\t1 cookies\t127.0.0.1\n"
    );
    machine.run("profile export work out.json").await.was(0, "");
    has(&machine.read("out.json"), "canary");
    machine.write("empty.json", "");
    machine
        .run("profile import work empty.json")
        .await
        .was(2, "holds no usable cookie");
    machine
        .run("profile export work in.txt")
        .await
        .was(2, "exists");

    machine.env.insert("BROWSE_URL_KEY", "wrong".into());
    machine
        .run("observe about:blank --profile work")
        .await
        .was(2, "is not its key");
    machine.env.remove("BROWSE_URL_KEY");
    machine
        .run("profile import work in.txt")
        .await
        .was(2, "set BROWSE_URL_KEY");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), stored);
    machine.write(
        "home/profiles/later.json",
        r#"{"version": 2, "cookies": []}"#,
    );
    machine
        .run("profile import later in.txt")
        .await
        .was(2, "newer browse-url");
    for name in ["../up", "/etc/x", "''", ".hidden"] {
        machine
            .run(&format!("profile import {name} in.txt"))
            .await
            .was(2, "cannot name a profile");
    }
    machine.run("profile delete work").await.was(0, "");
    machine
        .run("profile delete work")
        .await
        .was(2, "there is no profile work");
}

#[tokio::test]
async fn profiles_of_format_1_open() {
    let machine = Machine::new().with("BROWSE_URL_KEY", "correct horse");
    machine.write(
        "home/profiles/plain.json",
        include_str!("../stored/profile-1.json"),
    );
    machine.write(
        "home/profiles/sealed.json",
        include_str!("../stored/profile-1-encrypted.json"),
    );
    assert_eq!(
        machine.run("profile list").await.stdout,
        "plain\t2 cookies\texample.com\nsealed\t2 cookies\texample.com\n"
    );
}

#[tokio::test]
async fn a_cookie_file_keeps_its_format_and_one_that_is_broken_is_left_alone() {
    let site = Site::new(ACCOUNT).await;
    let machine = Machine::new();
    machine.write(
        "jar.txt",
        "# mine\r\n127.0.0.1\tFALSE\t/\tFALSE\t0\t__Host-bad\tcanary\r\n",
    );
    let ended =
        Ended::of(start(&machine, &site, "--cookies jar.txt", [click("Sign in")]).await).await;
    ended.was(0, "cookies: 0 loaded, 0 expired, 1 rejected");
    ended.was(0, "cannot hold all of this login");
    lacks(&ended.stderr, "canary");
    let expected = "# mine\r\n127.0.0.1\tFALSE\t/\tFALSE\t0\t__Host-bad\tcanary\r\n\
        #HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tone\r\n";
    assert_eq!(machine.read("jar.txt"), expected);
    machine.write("cut.json", "[{\"name\":");
    machine
        .run("observe about:blank --cookies cut.json")
        .await
        .was(2, "cut off at line 1, column 9");
    assert_eq!(machine.read("cut.json"), "[{\"name\":");
}

#[tokio::test]
async fn state_files_pass_to_and_from_playwright() {
    let database = r#"<script>Object.assign(indexedDB.open("app"), {
        onupgradeneeded: ({ target }) =>
          target.result.createObjectStore("s").put({ at: new Date(Number(location.port)) }, "k"),
        onsuccess: ({ target }) =>
          target.result.transaction("s", "readwrite").objectStore("s").openCursor().onsuccess =
            ({ target: { result } }) => {
              result.update({ at: new Date(+result.value.at + 1) });
              document.body.append(`Visit ${result.value.at - location.port}`)
            }
        })</script>"#;
    let site = Site::new(&format!("{ACCOUNT}{database}")).await;
    let machine = Machine::new();
    let playwright = async |visit: &str| {
        let mut node = tokio::process::Command::new("node");
        let chromium = browse_url::internal::find_browser(&Default::default())
            .unwrap()
            .1;
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/playwright.mjs"))
            .arg(chromium)
            .arg(machine.path("state.json"))
            .args([&site.origin, visit]);
        assert!(node.status().await.unwrap().success());
    };
    playwright("Visit 0").await;
    let steps = [
        json!({ "type": "wait", "text": "Visit 1" }),
        click("Switch"),
    ];
    assert_eq!(
        seen(&machine, &site, "--cookies state.json", steps).await,
        "sid=one|t1"
    );
    playwright("Visit 2").await;
    assert_eq!(site.told(), ["sid=two|t2"]);
}

#[tokio::test]
async fn login_saves_what_a_person_did_in_its_window() {
    let site = Site::new(ACCOUNT).await.page(
        "/in",
        "<script>localStorage.token = 'by hand'; \
         fetch('/set?sid=hand; HttpOnly').then(() => tell('in'))</script>",
    );
    let machine = Machine::new();
    machine
        .run(&format!("login {} --profile work", site.origin))
        .await
        .was(2, "profile import");
    let (_screen, display) = Daemon::screen().await;
    let machine = machine.with("DISPLAY", &display);
    let window = machine.start(&format!(
        "login {}/in --profile work --browser-arg --remote-debugging-port=0",
        site.origin
    ));
    let profile =
        || std::fs::read_to_string(machine.path("home/profiles/work.json")).unwrap_or_default();
    eventually("the login is saved", || {
        profile().contains("by hand") && profile().contains("sid")
    })
    .await;
    // The window is closed from outside, as its person would.
    let ports = std::fs::read_dir(machine.path("t"))
        .unwrap()
        .find_map(|folder| {
            std::fs::read_to_string(folder.unwrap().path().join("profile/DevToolsActivePort")).ok()
        });
    let port = ports.unwrap().lines().next().unwrap().parse().unwrap();
    let tabs: Vec<Value> = serde_json::from_str(&get(port, "/json").await).unwrap();
    let tab = tabs.iter().find(|tab| tab["type"] == "page").unwrap();
    let id = tab["id"].as_str().unwrap();
    get(port, &format!("/json/close/{id}")).await;
    Ended::of(window).await.was(0, "are saved");
    assert_eq!(
        seen(&machine, &site, "--profile work", []).await,
        "sid=hand|by hand"
    );
}

#[tokio::test]
async fn a_sign_in_wall_ends_with_the_command_to_run() {
    let site = Site::new("Members only").await;
    let wall = json!({ "type": "give_up", "reason": "A wall.", "needs_login": true });
    let script = Script::new([wall]).planner_says(
        "revision",
        json!({ "verdict": "needs_login", "reason": "Only this site has it." }),
    );
    let ended = Machine::new()
        .run(&format!(
            "--task Go --start-url {}/?a=1 --profile club --json {}",
            site.origin,
            model_flags(&script).await
        ))
        .await;
    let command = format!("`browse-url login {}/ --profile club`", site.origin);
    assert_eq!(ended.was(1, &command).json()["status"], "needs_login");
}

#[tokio::test]
async fn a_second_process_edits_a_real_dokuwiki_as_the_user_who_signed_in() {
    let wiki = Daemon::start(
        concat!(
            "sh ",
            env!("CARGO_MANIFEST_DIR"),
            "/tests/dokuwiki.sh {folder} {port}"
        ),
        "/doku.php",
        "dokuwiki",
    )
    .await;
    let machine = Machine::new().with("WIKI_PASSWORD", "c0ffee &tea");
    let run = async |query: &str, flags: &str, steps: Vec<Value>| {
        let flags = format!("{flags} {}", model_flags(&Script::new(steps)).await);
        let words = format!(
            "--task Go --start-url 127.0.0.1:{}/doku.php?{query} --profile wiki \
             --viewport 1280x1100 {flags}",
            wiki.port
        );
        let ended = machine.run(&words).await;
        lacks(&ended.was(0, "").stderr, "failed");
        lacks(&ended.stderr, "c0ffee");
    };
    let sign_in = vec![json!([
        fill("Username", "ada"),
        fill("Password", "${WIKI_PASSWORD}"),
        press("Enter")
    ])];
    run("do=login", "--secret WIKI_PASSWORD", sign_in).await;
    let edit = vec![
        click("Create this page"),
        fill("wikitext", "Written while signed in."),
        click("Save"),
    ];
    run("id=start", "", edit).await;
    let stored =
        |name: &str| std::fs::read_to_string(wiki.folder.path().join("data").join(name)).unwrap();
    assert_eq!(stored("pages/start.txt"), "Written while signed in.");
    has(&stored("meta/start.changes"), "\tada\t");
}
