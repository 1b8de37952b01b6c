//! `read`, `capture` and `ask_video`.

use browse_url::{Evidence, Job};
use serde_json::{Value, json};

use crate::support::*;

fn query(words: &str) -> Value {
    json!({ "type": "read", "query": words })
}

#[tokio::test]
async fn the_whole_page_is_read_with_frames_roots_links_and_tables() {
    let html = r#"<h1>Report</h1><p style="margin-bottom:3000px">See <a
        href="/a(b)">the annex</a> now.</p><p hidden>Unseen</p>
        <table><tr><th>Town<th>Size<tr><td>Oslo<td><tr><td>A|B<td>7</table><ol><li>One<ul><li>Inner</ul></ol><pre>if x:
    go()</pre><input type=password value=hunter2><iframe src="{other}/frame"></iframe><div id=host></div>
        <script>host.attachShadow({ mode: "open" }).innerHTML = "<p>In a root</p>"</script>"#;
    let site = Site::new(html).await.page("/frame", "<p>In a frame");
    let run = site.run([bare("read")]).await;
    let page = run.last_page();
    has(
        page,
        &format!("# Report\n\nSee [the annex]({}/a%28b%29) now.", site.origin),
    );
    let table = "| Town | Size |\n| --- | --- |\n| Oslo |  |\n| A\\|B | 7 |".replace("|  |", "| |");
    has(page, &table);
    has(page, "1. One\n  - Inner\n\n```\nif x:\n    go()\n```");
    has(page, "In a frame\n\nIn a root");
    lacks(page, "Unseen");
    lacks(page, "hunter2");
}

#[tokio::test]
async fn a_query_finds_a_deep_passage_which_outlasts_the_history_and_can_be_cited() {
    let filler: String = (0..900)
        .map(|n| format!("<p>Paragraph {n} is about harbours and their tolls."))
        .collect();
    let html = format!(
        "<button onclick='this.textContent += 1'>Go</button>{filler}<p>The lighthouse was <a \
         href=/x>painted</a> in 1931.{filler}"
    );
    let done = json!({
        "type": "done",
        "answer": "1931",
        "citations": [{ "url": "{origin}", "quote": "lighthouse was painted in 1931." }],
    });
    let steps = [
        json!({ "type": "read", "page": 2 }),
        json!({ "type": "read", "page": 99 }),
        query("painting of lighthouses"),
    ];
    let run = run(
        &html,
        steps.into_iter().chain(vec![click("Go"); 26]).chain([done]),
    )
    .await;
    has(&run.effects[0], "read page 2 of 8; page=3 goes on");
    assert!(run.pages[1].len() < 14_500);
    has(&run.effects[1], "FAILED: there is no page 99");
    let last = run.script.asked("step").pop().unwrap();
    lacks(&last, "passages in");
    has(last.split("</notes>").next().unwrap(), "in 1931");
    assert_eq!(run.outcome.citations[0].evidence, Evidence::Text);
    assert_eq!(run.outcome.unsupported_figures.len(), 0);
}

#[tokio::test]
async fn a_pdf_is_read_in_a_tab_behind_a_login_and_embedded_from_another_site() {
    let pages = (1..=2000).map(|n| {
        if n == 1717 {
            pdf_text("The vault code is 8841.")
        } else {
            pdf_text(&format!("Filler {n}"))
        }
    });
    let long = pdf(pages, "");
    let site =
        Site::new("<a href=/private/a.pdf>Paper</a><script>document.cookie = 'in=1'</script>")
            .await;
    let site = site
        .page(
            "/embeds",
            "<h1>Annex</h1><embed src='{other}/b' type=application/pdf>",
        )
        .file("/private/a.pdf", "application/pdf", long);
    let site = site.file(
        "/b",
        "application/pdf",
        pdf([pdf_text("Embedded words")], ""),
    );
    let run = site
        .run([
            click("Paper"),
            query("vault code"),
            json!({ "type": "read", "page": 2000 }),
            navigate("/embeds"),
            bare("read"),
        ])
        .await;
    run.did(&[]);
    has(&run.pages[1], "(a PDF: use read)");
    has(
        &run.pages[2],
        "/private/a.pdf, PDF page 1717 ---\nThe vault code is 8841.",
    );
    has(&run.pages[3], "Filler 2000");
    has(&run.pages[5], "(PDF page 1) ---\nEmbedded words");
}

#[tokio::test]
async fn downloads_are_read_a_scan_as_a_picture_and_a_bad_pdf_is_a_message() {
    let locked = format!(
        "/ID [(a) (a)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({0}) /U ({0}) >>",
        "x".repeat(32)
    );
    let files = [
        ("scan.pdf", pdf(["600 0 0 800 0 0 cm /I Do".to_owned()], "")),
        ("locked.pdf", pdf([pdf_text("Secret")], &locked)),
        ("broken.pdf", b"%PDF-1.7\n1 0 obj << /Kids [".to_vec()),
        (
            "prices.csv",
            b"Gr\xf6\xdfe;Preis\nGem\xfcsebr\xfche f\xfcr G\xe4ste;3 \x80\n".to_vec(),
        ),
    ];
    let links: String = files
        .iter()
        .map(|(name, _)| format!("<a download href=/{name}>{name}</a> "))
        .collect();
    let steps: Vec<_> = files
        .iter()
        .flat_map(|(name, _)| [click(name), json!({ "type": "read", "file": name })])
        .collect();
    let site = files
        .into_iter()
        .fold(Site::new(&links).await, |site, (name, bytes)| {
            site.file(&format!("/{name}"), "application/octet-stream", bytes)
        });
    let folder = tempfile::tempdir().unwrap();
    let cited = json!([{ "url": "scan.pdf", "quote": "All red" }]);
    let rest = [
        json!({ "type": "read", "file": "/etc/hostname" }),
        json!({ "type": "done", "answer": "Red", "citations": cited }),
    ];
    let run = site
        .run_with(steps.into_iter().chain(rest), |job| {
            job.download_dir(folder.path())
        })
        .await;
    let scan = run.script.requests.lock().unwrap()[3].image.clone();
    assert_eq!(colour_at(&scan.unwrap(), 0.5, 0.5), "red");
    has(
        &run.effects[3],
        "FAILED: \"locked.pdf\" cannot be read: the PDF is encrypted",
    );
    has(
        &run.effects[5],
        "FAILED: \"broken.pdf\" cannot be read: the PDF is broken",
    );
    has(&run.pages[8], "Gemüsebrühe für Gäste;3 €");
    has(
        &run.effects[8],
        "FAILED: that is none of this run's downloads",
    );
    assert_eq!(run.outcome.citations[0].evidence, Evidence::Pixels);
    assert!(!run.outcome.citations[0].verified);
}

#[tokio::test]
async fn a_capture_is_the_viewport_the_page_a_mark_or_a_pdf() {
    let html = "<body style=margin:0>\
        <button style='width:200px;height:50px;border:0;background:red'>B</button>\
        <div style='height:1950px;background:blue'></div>";
    let capture = |what| json!({ "type": "capture", "what": what });
    let steps = [
        capture("viewport"),
        capture("page"),
        json!({ "type": "capture", "what": "mark", "mark": "B" }),
        capture("pdf"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let run = Site::new(html)
        .await
        .run_with(steps, |job| job.download_dir(folder.path()))
        .await;
    run.did(&[]);
    let files: Vec<_> = run
        .outcome
        .downloads
        .iter()
        .map(|file| std::fs::read(file).unwrap())
        .collect();
    let height = |file: &[u8]| image::load_from_memory(file).unwrap().height();
    assert_eq!(height(&files[0]), 720);
    assert_eq!(height(&files[1]), 2000);
    assert_eq!(height(&files[2]), 50);
    assert_eq!(colour_at(&files[1], 0.5, 0.99), "blue");
    assert_eq!(colour_at(&files[2], 0.1, 0.5), "red");
    assert!(files[3].starts_with(b"%PDF"));
}

#[tokio::test]
async fn a_video_is_sampled_whether_plain_foreign_streamed_or_framed_and_its_place_is_kept() {
    let stream = r#"<video id=v></video><script>const source = new MediaSource();
        v.src = URL.createObjectURL(source);
        source.onsourceopen = async () => {
          const buffer = source.addSourceBuffer('video/webm; codecs="vp8,opus"');
          buffer.onupdateend = () => source.endOfStream();
          buffer.appendBuffer(await (await fetch("/v.webm")).arrayBuffer())
        }</script>"#;
    let plain = r#"<script>document.cookie = "in=1"</script><video id=v
        src="/private/v.webm#t=1"><track src=/c.vtt></video>
        <button onclick="tell([v.currentTime, v.paused, v.muted])">State</button>"#;
    let site = Site::new(plain)
        .await
        .page("/stream", stream)
        .page("/framed", "<iframe src={other}/stream></iframe>");
    let site = site
        .page("/foreign", "<video src={other}/v.webm width=480></video>")
        .page("/none", "Words");
    let site =
        site.file("/private/v.webm", "video/webm", video())
            .file("/v.webm", "video/webm", video());
    let site = site.file(
        "/c.vtt",
        "text/vtt",
        "WEBVTT\n\n00:01.000 --> 00:02.000\nThe <b>tide</b> turns\n",
    );
    let says = json!({ "answer": "Red, then blue." });
    let ask = || json!({ "type": "ask_video", "text": "Which colours?" });
    let steps = [
        ask(),
        click("State"),
        navigate("/framed"),
        ask(),
        navigate("/foreign"),
        ask(),
        navigate("/none"),
        ask(),
    ];
    let script = (0..3).fold(Script::new(steps), |script, _| {
        script.planner_says("video", says.clone())
    });
    let run = site.play(script, |job| job).await;
    assert_eq!(run.told, ["1,true,false"], "{:#?}", run.effects);
    has(
        &run.effects[0],
        "from 12 frames and the captions and the sound: \"Red, then blue.\"",
    );
    has(&run.effects[7], "FAILED: there is no video");
    let asked = run.script.asked("video");
    has(&asked[0], "0:01.0 The tide turns");
    for request in &asked[..2] {
        has(request, "A loud tone.");
    }
    for request in run
        .script
        .requests
        .lock()
        .unwrap()
        .iter()
        .filter(|request| request.schema_name == "video")
    {
        let sheet = request.image.as_ref().unwrap();
        assert_eq!(colour_at(sheet, 0.15, 0.15), "red");
        assert_eq!(colour_at(sheet, 0.85, 0.9), "blue");
    }

    let direct = |path| {
        Job::new("Which?", format!("{}{path}", site.origin))
            .browser(browser())
            .custom_model(Script::new([]).planner_says("video", says.clone()))
    };
    let streamed = direct("/stream").ask_video().await.unwrap();
    assert_eq!(streamed.frame_times.len(), 12);
    let protected = r#"<video id=v></video><script>navigator.requestMediaKeySystemAccess("org.w3.clearkey",
        [{ videoCapabilities: [{ contentType: 'video/webm; codecs="vp8"' }] }])
          .then((access) => access.createMediaKeys())
          .then((keys) => v.setMediaKeys(keys));
        fetch("/after?600")</script>"#;
    let _ = site.clone().page("/protected", protected);
    let refused = direct("/protected").ask_video().await.unwrap_err();
    has(&refused.to_string(), "protected (DRM)");
}

#[tokio::test]
async fn the_sound_goes_to_the_providers_transcription_endpoint() {
    let site =
        Site::new("<video src=/v.webm></video>")
            .await
            .file("/v.webm", "video/webm", video());
    let script = Script::new([json!({ "type": "ask_video", "text": "What is said?" })])
        .planner_says("video", json!({ "answer": "A tone." }));
    let machine = Machine::new().with("BROWSE_URL_TRANSCRIBER", "ear-1");
    machine
        .run(&format!(
            "--task Listen --start-url {} {}",
            site.origin,
            model_flags(&script).await
        ))
        .await
        .was(0, "and the sound");
    let sent = script.sent.lock().unwrap();
    let transcribed = sent
        .iter()
        .any(|(text, _)| text.contains("ear-1 heard a WAVE file"));
    assert!(transcribed);
}
