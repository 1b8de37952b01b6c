//! What a real site and a real machine meet the browser with.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::*;

#[tokio::test]
async fn headless_it_is_a_desktop_browser_with_a_mouse_and_a_screen_that_fits() {
    let page = "<script>tell(matchMedia('(hover: hover) and (pointer: fine)').matches);
        tell(screen.width >= innerWidth && screen.height > innerHeight); tell(navigator.userAgent)</script>";
    let site = Site::new(page).await;
    let words = format!(
        "observe {} --viewport 2000x1200 {}",
        site.origin,
        browser_flags()
    );
    Machine::new().run(&words).await.was(0, "");
    let told = site.told();
    assert_eq!(told[..2], ["true", "true"]);
    has(&site.requests(), &told[2]);
    lacks(&site.requests(), "Headless");
}

#[tokio::test]
async fn chromium_is_kept_from_restarting_itself_and_off_a_small_shared_memory() {
    let machine = Machine::new();
    machine.write("chromium", "#!/bin/sh\necho \"$@\" > \"$HOME/arguments\"");
    std::fs::set_permissions(machine.path("chromium"), PermissionsExt::from_mode(0o755)).unwrap();
    machine
        .run("observe about:blank --browser-path ./chromium")
        .await
        .was(3, "did not start");
    for flag in [
        "--do-not-de-elevate",
        "--edge-skip-compat-layer-relaunch",
        "--disable-dev-shm-usage",
    ] {
        has(&machine.read("arguments"), flag);
    }
}

#[tokio::test]
async fn an_everyday_profile_is_refused_untouched_and_another_programs_is_used() {
    let machine = Machine::new();
    machine
        .run("observe about:blank --user-data-dir theirs")
        .await
        .was(0, "");
    std::fs::remove_file(machine.path("theirs/browse-url.lock")).unwrap();
    let cookies = machine.path("theirs/Default/Cookies");
    let store_cookie = |value: &[u8]| {
        let _ = std::fs::remove_file(&cookies);
        let database = rusqlite::Connection::open(&cookies).unwrap();
        database
            .execute("CREATE TABLE cookies (encrypted_value BLOB)", [])
            .unwrap();
        database
            .execute("INSERT INTO cookies VALUES (?)", [value])
            .unwrap();
    };
    store_cookie(b"v11 under the keyring's key");
    let before = std::fs::read(&cookies).unwrap();
    let refused = machine
        .run("observe about:blank --user-data-dir theirs")
        .await;
    refused.was(2, "browse-url profile import");
    assert_eq!(std::fs::read(&cookies).unwrap(), before);
    assert!(!machine.path("theirs/browse-url.lock").exists());

    store_cookie(b"v10 as Playwright has it");
    machine
        .run("observe about:blank --user-data-dir theirs")
        .await
        .was(0, "");
}

#[tokio::test]
async fn a_folder_that_a_browser_has_open_is_named_as_open_and_left_untouched() {
    let machine = Machine::new();
    let theirs = Daemon::chromium("about:blank").await;
    let folder = theirs.folder.path();
    let observe = format!("observe about:blank --user-data-dir {}", folder.display());
    machine.run(&observe).await.was(2, "is open in a browser");
    // It would pass the folder off as ours at the next run.
    assert!(!folder.join("browse-url.lock").exists());

    std::fs::create_dir(folder.join("Profile 1")).unwrap();
    std::fs::write(folder.join("Profile 1/Cookies"), "half written").unwrap();
    machine.run(&observe).await.was(2, "is open in a browser");
}

#[tokio::test]
async fn an_empty_cookie_database_has_nothing_to_lose_and_an_unreadable_one_may() {
    let machine = Machine::new();
    let observe = "observe about:blank --user-data-dir theirs";
    std::fs::create_dir_all(machine.path("theirs/Default")).unwrap();
    machine.write("theirs/Default/Cookies", "damaged");
    machine.run(observe).await.was(2, "profile import");
    assert_eq!(machine.read("theirs/Default/Cookies"), "damaged");

    machine.write("theirs/Default/Cookies", "");
    machine.run(observe).await.was(0, "");
}

#[tokio::test]
async fn a_captcha_and_a_block_page_are_named_with_the_ways_on() {
    let article = format!(
        "<h1>Are you a robot?</h1><p>{}",
        "Sites ask that often. ".repeat(60)
    );
    let site = Site::new("<div class=cf-turnstile style='height:65px'></div>")
        .await
        .page(
            "/blocked",
            "<title>Just a moment...</title>Enable JavaScript and cookies to continue",
        )
        .page("/article", &article)
        .page(
            "/badge",
            "<iframe src='/recaptcha/api2/anchor?size=invisible'></iframe>",
        );
    let give_up = json!({ "type": "give_up", "reason": "No way in" });
    let steps = ["/article", "/badge", "/blocked", "/"].map(navigate);
    let run = site
        .run(steps.into_iter().chain([give_up.clone(), give_up]))
        .await;
    has(&run.pages[0], "The site shows a CAPTCHA");
    lacks(&run.pages[1..3].concat(), "The site shows");
    has(&run.pages[3], "The site shows a block page");
    has(&run.notices, "a block page");
    let message = run.outcome.error.unwrap().message;
    for part in ["a CAPTCHA", "--headed", "your own browser", "--watch"] {
        has(&message, part);
    }
}

#[tokio::test]
async fn a_self_signed_certificate_is_trusted_for_the_named_host_alone() {
    let words = "sh -c 'cd {folder} && openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=router -out server.pem \
        -keyout key.pem && exec openssl s_server -accept 127.0.0.1:{port} -key key.pem -www'";
    let server = Daemon::start(words, "/", "").await;
    let port = server.port;
    eventually("it listens", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    })
    .await;
    let machine = Machine::new();
    let observe = |host: &str, flags: &str| format!("observe https://{host}:{port} {flags}");
    machine
        .run(&observe("localhost", ""))
        .await
        .was(2, "--trust-certificate HOST");
    let trust = "--trust-certificate localhost";
    has(
        &machine
            .run(&observe("localhost", trust))
            .await
            .was(0, "")
            .stdout,
        "s_server",
    );
    machine
        .run(&observe("127.0.0.1", trust))
        .await
        .was(2, "ERR_CERT");

    // A batch's rows are guests in a shared browser.
    machine.write(
        "rows.csv",
        format!("task,start_url\nA,https://localhost:{port}\nB,https://127.0.0.1:{port}\n"),
    );
    let model = model_flags(&Script::new([])).await;
    let batch = machine
        .run(&format!("batch rows.csv -j 1 {trust} {model}"))
        .await;
    has(
        &batch.was(1, "1 of 2 tasks are done").stderr,
        "row 3, failed",
    );
}

#[tokio::test]
async fn observe_takes_the_limits_of_a_run() {
    let site = Site::new("<iframe src={other}/inner></iframe>The code is hunter2-c0ffee").await;
    let words = format!(
        "observe {} --allow-domain 127.0.0.1 --secret CODE",
        site.origin
    );
    let ended = Machine::new()
        .with("CODE", "hunter2-c0ffee")
        .run(&words)
        .await;
    lacks(&ended.was(0, "not an allowed site").stdout, "c0ffee");
    lacks(&site.requests(), "/inner");
}

/// A proxy that takes every tunnel to this port of the loopback. Returns its own port.
async fn proxy_to(port: u16, asked: Arc<Mutex<String>>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let own_port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        let (mut client, _) = listener.accept().await.unwrap();
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.push(client.read_u8().await.unwrap());
        }
        *asked.lock().unwrap() = String::from_utf8(head).unwrap();
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
        let mut server = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
    });
    own_port
}

#[tokio::test]
async fn the_cdp_socket_goes_through_the_proxy_of_the_environment() {
    let chromium = Daemon::chromium("about:blank").await;
    let asked = Arc::<Mutex<String>>::default();
    let proxy = format!(
        "http://me:pw@127.0.0.1:{}",
        proxy_to(chromium.port, asked.clone()).await
    );
    // The name never resolves, and DevTools takes no other Host than the loopback's.
    let words = format!(
        "observe about:blank --cdp-url ws://browser.invalid:9222{} --cdp-header 'Host: localhost'",
        chromium.socket_path().await
    );
    Machine::new()
        .with("HTTP_PROXY", &proxy)
        .run(&words)
        .await
        .was(0, "");
    has(&asked.lock().unwrap(), "CONNECT browser.invalid:9222");
    has(&asked.lock().unwrap(), "Basic bWU6cHc=");
}

#[tokio::test]
async fn a_chrome_without_an_http_api_is_found_by_its_data_folder() {
    let chromium = Daemon::chromium("about:blank").await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let behind = chromium.port;
    tokio::spawn(async move {
        let (mut asks_for_version, _) = listener.accept().await.unwrap();
        assert!(asks_for_version.read(&mut [0; 1024]).await.unwrap() > 0);
        let not_found = b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n";
        asks_for_version.write_all(not_found).await.unwrap();
        let (mut client, _) = listener.accept().await.unwrap();
        let mut server = TcpStream::connect(("127.0.0.1", behind)).await.unwrap();
        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
    });
    let machine = Machine::new();
    let active_port = format!("{port}\n{}", chromium.socket_path().await);
    machine.write(".config/google-chrome/DevToolsActivePort", active_port);
    machine
        .run(&format!(
            "observe about:blank --cdp-url http://127.0.0.1:{port}"
        ))
        .await
        .was(0, "");
}

#[tokio::test]
async fn steel_is_asked_for_more_than_every_plan_allows_only_by_the_user() {
    let asked = Arc::<Mutex<Vec<Value>>>::default();
    let log = asked.clone();
    let refuse = move |body: String| async move {
        let body: Value = serde_json::from_str(&body).unwrap_or_default();
        log.lock().unwrap().extend(body.get("timeout").cloned());
        axum::http::StatusCode::BAD_REQUEST
    };
    let port = serve(axum::Router::new().fallback(refuse)).await;
    let machine = Machine::new().with("STEEL_BASE_URL", &format!("http://127.0.0.1:{port}"));
    machine.write("rows.csv", "task,start_url\nA,about:blank\n");
    let model = model_flags(&Script::new([])).await;
    let task = format!("--task Go --start-url about:blank {model} --timeout");
    for words in [
        format!("batch rows.csv {model}"),
        format!("{task} 900"),
        "login localhost --profile p".into(),
    ] {
        machine
            .run(&format!("{words} --steel"))
            .await
            .was(3, "gave no browser");
        assert_eq!(asked.lock().unwrap().pop().unwrap(), 900_000, "{words}");
    }
    machine
        .run(&format!("{task} 3000 --steel"))
        .await
        .was(3, "15 minutes, 1 hour or 24 hours");
}

#[tokio::test]
async fn after_setup_the_widely_used_scripts_have_fonts() {
    lacks(&Machine::new().run("doctor").await.stdout, "fonts");
    let bare = Machine::new();
    bare.write("none.conf", "<fontconfig></fontconfig>");
    let config = bare.path("none.conf").display().to_string();
    has(
        &bare
            .with("FONTCONFIG_FILE", &config)
            .run("doctor")
            .await
            .stdout,
        "cannot show Chinese",
    );
}
