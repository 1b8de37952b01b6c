//! Secrets and allow-lists, which hold whatever the model asks for.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "c4nary-7f3 \"&<pass>";

/// Runs the binary with the secret in its environment, and checks that no output and no request
/// holds it.
async fn with_secrets(
    site: &Site,
    flags: &str,
    steps: Vec<Value>,
) -> (Ended, Vec<(String, Vec<u8>)>) {
    let machine = Machine::new()
        .with("TOKEN", SECRET)
        .with("OTHER", "c4nary-two")
        .with("SEED", "GEZDGNBVGY3TQOJQ")
        .with("BASIC", "ada:c4nary-pw");
    let script = Script::new(steps);
    let ended = machine
        .run(&format!(
            "--task Go --start-url {} --json {flags} {} {}",
            site.origin,
            browser_flags(),
            model_flags(&script).await
        ))
        .await;
    let sent = script.sent.lock().unwrap().clone();
    let requests = sent.iter().map(|(text, _)| text);
    for text in [&ended.stdout, &ended.stderr].into_iter().chain(requests) {
        lacks(&text.to_lowercase(), "c4n");
    }
    (ended, sent)
}

#[tokio::test]
async fn a_secret_reaches_its_site_and_no_echo_of_it_comes_back() {
    let echo = r#"<body><script>
        const it = new URLSearchParams(location.search).get("t");
        tell(it);
        document.title = "w".repeat(192) + it;
        document.body.append(
          Object.assign(document.createElement("button"), { textContent: "w".repeat(93) + it }),
          it.toUpperCase(), " ",
          JSON.stringify(it), " ",
          it.replaceAll("&", "&amp;").replaceAll("<", "&lt;"), " ",
          encodeURIComponent(it), " ",
          btoa(it));
        alert(it)</script>"#;
    let site = Site::new("<form action=/in><input name=t aria-label=Token></form>")
        .await
        .page("/in", echo);
    let steps = vec![fill("Token", "${TOKEN}"), press("Enter")];
    let (ended, sent) = with_secrets(&site, "--secret TOKEN", steps).await;
    assert_eq!(site.told(), [SECRET]);
    let outcome = ended.was(0, "").json();
    has(outcome["final_url"].as_str().unwrap(), "/in?t=${TOKEN}");
    has(&sent[1].0, "${TOKEN} (on 127.0.0.1)");
    has(
        &sent[3].0,
        "${TOKEN} \"${TOKEN}\" ${TOKEN} ${TOKEN} ${TOKEN}",
    );
}

#[tokio::test]
async fn a_secret_is_blacked_out_of_the_screenshot() {
    // The secret is cyan wherever it stands, and the words beside it are yellow. No mark has either
    // colour.
    let style = "<style>* { font: bold 30px monospace; color: yellow } \
        input, b, b * { color: cyan } input { width: 600px }</style>";
    let html = r#"<input aria-label=Token
        oninput="a.textContent = value.slice(0, 5); b.textContent = value.slice(5); c.value = value; f.contentWindow.postMessage(value, '*')">
        <p>Welcome <b><i id=a></i><u id=b></u></b></p><input id=c disabled><iframe id=f
        src="{other}/f" width=900 style="margin:50px"></iframe>"#;
    let site = Site::new(&format!("{style}{html}")).await.page(
        "/f",
        &format!(
            "{style}<b id=b></b><script>onmessage = ({{ data }}) => b.textContent = data</script>"
        ),
    );
    // Counts the pixels that lack one channel: cyan lacks red (0), and yellow blue (2).
    let count = |jpeg: &[u8], lacking: usize| {
        let is_pure = |pixel: &&image::Rgb<u8>| {
            pixel.0.iter().enumerate().all(|(at, level)| {
                if at == lacking {
                    *level < 120
                } else {
                    *level > 200
                }
            })
        };
        image::load_from_memory(jpeg)
            .unwrap()
            .into_rgb8()
            .pixels()
            .filter(is_pure)
            .count()
    };
    let (_, open) = with_secrets(&site, "--secret TOKEN", vec![fill("Token", "plain words")]).await;
    let (_, masked) = with_secrets(&site, "--secret TOKEN", vec![fill("Token", "${TOKEN}")]).await;
    assert!(
        count(&open[2].1, 0) > 500,
        "the test sees no cyan even with no secret"
    );
    assert_eq!(count(&masked[2].1, 0), 0);
    assert!(
        count(&masked[2].1, 2) > 100,
        "the words beside it are masked too"
    );
}

#[tokio::test]
async fn a_secret_is_typed_into_no_other_site() {
    let field = r#"<input aria-label=Theirs oninput="tell('leaked ' + value)">"#;
    let site = Site::new(
        r#"<input aria-label=Own oninput="tell(value)"><iframe src="{other}/f"></iframe>"#,
    )
    .await
    .page("/f", field);
    let typed = json!({ "type": "type", "text": "${TOKEN}" });
    let steps = vec![
        fill("Theirs", "${TOKEN}"),
        click("Theirs"),
        typed.clone(),
        fill("Own", "${OTHER}"),
        click("Own"),
        fill("Own", "${BASIC}"),
        click("Own"),
        typed,
    ];
    let (ended, _) = with_secrets(
        &site,
        "--secret TOKEN --secret OTHER@localhost --http-auth BASIC",
        steps,
    )
    .await;
    ended.was(0, "no secret ${BASIC} that you can type");
    let refusals = ended.stderr.matches("failed: ${").count();
    assert_eq!(refusals, 3, "{}", ended.stderr);
    assert_eq!(site.told(), [SECRET]);
}

#[tokio::test]
async fn one_time_codes_and_http_authentication_work() {
    let site = Site::new(
        r#"<input aria-label=Code oninput="tell(value)"><a
        href="/guarded?Basic YWRhOmM0bmFyeS1wdw==">Own</a>"#,
    )
    .await;
    let elsewhere = navigate(&format!("{}/guarded?never", site.other));
    let steps = vec![fill("Code", "${SEED}"), click("Own"), elsewhere];
    let (ended, sent) = with_secrets(&site, "--totp SEED --http-auth BASIC", steps).await;
    ended.was(0, "");
    let totp =
        totp_rs::TOTP::new_unchecked(totp_rs::Algorithm::SHA1, 6, 4, 30, b"1234567890".into());
    assert!(totp.check_current(&site.told()[0]).unwrap());
    has(&sent[3].0, "Let in");
    let leaked = site
        .requests()
        .lines()
        .any(|request| request.starts_with("localhost") && request.contains("authorization"));
    assert!(!leaked);
}

#[tokio::test]
async fn a_secret_that_is_not_set_is_refused_without_being_repeated() {
    let ended = Machine::new().run("demo --secret c4nary").await;
    lacks(&ended.was(2, "is not set").stderr, "c4nary");
}

const WAYS_OUT: &str = r#"<img src="{other}/image"><iframe src="{other}/closed"></iframe><a
    href="{other}/closed">Link</a><a href="/redirect?{other}/closed">Redirect</a>
    <form method=post action="{other}/closed"><button>Post</button></form><button
    onclick="location = '{other}/closed'">Script</button>
    <a href="{other}/closed" target=_blank rel=noopener>Popup</a>"#;

#[tokio::test]
async fn allowed_domains_hold_for_every_way_out() {
    no_way_leads_out(browser()).await;
}

#[tokio::test]
async fn allowed_domains_hold_in_the_users_own_chromium() {
    let chromium = Daemon::chromium("about:blank").await;
    let mut options = browse_url::BrowserOptions::default();
    options.cdp_url = Some(format!("127.0.0.1:{}", chromium.port));
    no_way_leads_out(options).await;
}

async fn no_way_leads_out(options: browse_url::BrowserOptions) {
    let site = Site::new(WAYS_OUT).await;
    let steps = ["Link", "Redirect", "Post", "Script", "Popup"]
        .into_iter()
        .flat_map(|name| [click(name), navigate("{origin}/")]);
    let run = site
        .run_with(steps.chain([navigate("{other}/closed")]), |job| {
            job.browser(options).allow_domain("127.0.0.1")
        })
        .await;
    for effect in run.effects.iter().step_by(2) {
        has(effect, "localhost is not an allowed site");
    }
    assert_eq!(run.effects.len(), 11);
    assert_eq!(run.outcome.error, None);
    let requests = site.requests();
    let got_out = requests
        .lines()
        .any(|request| request.contains("/closed {"));
    assert!(!got_out, "{requests}");
    has(&requests, "/image");
}

#[tokio::test]
async fn strict_domains_close_fetches_sockets_and_workers_too() {
    let html = r#"<img src="{other}/image"><script>
        new WebSocket("{other}/socket".replace("http", "ws"));
        fetch("{other}/fetch");
        fetch("/own");
        navigator.serviceWorker.register("/worker.js");
        navigator.serviceWorker.onmessage = () => document.body.append("Tried")</script>"#;
    let worker = "fetch('{other}/from-worker').catch(() => {})\
        .then(() => clients.matchAll({ includeUncontrolled: true }))\
        .then(([page]) => page.postMessage(1))";
    for strict in [false, true] {
        let site = Site::new(html).await.page("/worker.js", worker);
        site.run_with([json!({ "type": "wait", "text": "Tried" })], |job| {
            job.allow_domain("127.0.0.1").strict_domains(strict)
        })
        .await
        .did(&[]);
        has(&site.requests(), "/own");
        for path in ["/image {", "/socket {", "/fetch {", "/from-worker {"] {
            assert_eq!(site.requests().contains(path), !strict, "{path}");
        }
    }
}

#[tokio::test]
async fn a_browser_that_cannot_hold_a_limit_refuses_to_start() {
    let site = Site::new("Hello").await;
    for (name, fix) in [
        ("webkit", "use --browser chromium or firefox"),
        ("webdriver", "add --strict-domains"),
    ] {
        let refused = site
            .job(&Script::new([]))
            .browser(browser_named(name))
            .allow_domain("127.0.0.1")
            .run()
            .await
            .unwrap_err();
        has(&refused.to_string(), fix);
    }
    assert_eq!(site.requests(), "");
}
