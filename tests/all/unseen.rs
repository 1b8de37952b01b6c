//! Text that a person cannot see is not read, not sent, and verifies no quote.

use serde_json::json;

use crate::support::*;

const HIDING: [&str; 13] = [
    "opacity:0",
    "opacity:0.01",
    "font-size:0",
    "font-size:1px",
    "color:transparent",
    "color:#fefefe",
    "color:#123;background:#123",
    "position:absolute;left:-9999px",
    "position:absolute;clip:rect(0 0 0 0)",
    "clip-path:inset(50%)",
    "height:0;overflow:hidden",
    "text-indent:-9999px",
    "transform:scale(0)",
];

#[tokio::test]
async fn hidden_text_reaches_no_model_by_any_way() {
    let planted =
        HIDING.map(|style| format!("<div style='margin:0;{style}'>PLANTED <b>{style}</b></div>"));
    let html = format!(
        "<ul><li>Jug{0}<li>Mug&#xE0073;&#xE0061;</ul><a href=/>Home<span style=opacity:0>PLANTED</span></a>\
         <div style=height:900px></div>{0}",
        planted.concat()
    );
    let script = Script::new([
        bare("read"),
        code("return page.locator('body').innerText()"),
        json!({ "type": "extract", "text": "names" }),
    ])
    .planner_says(
        "mapping",
        json!({ "rows": "li", "fields": [{}], "hidden": false }),
    );
    let run = Site::new(&html).await.play(script, |job| job).await;
    assert_eq!(run.outcome.data, Some(json!(["Jug", "Mug"])));
    has(&run.effects[1], "Jug");
    for request in run.script.requests.lock().unwrap().iter() {
        lacks(&request.text, "PLANTED");
        lacks(&request.text, "\u{e0073}");
    }
}

#[tokio::test]
async fn text_that_only_seems_hidden_is_read() {
    let html = r#"<div style="position:relative;height:60px"><div style="position:absolute;inset:0;background:navy"></div>
          <p style="position:relative;color:white">Over a picture</p></div>
        <p style="color:transparent;background:linear-gradient(red,blue);background-clip:text">Cut out</p>
        <p style="font-size:0"><span style="font-size:14px">Inline block</span></p>
        <div style="height:0;overflow:hidden"><p style="position:fixed;right:0;top:0">Escaped</p></div>
        <div id=pane style="height:40px;overflow:auto"><p style="position:relative">Scrolled past</p><p style=height:900px></div>
        <details><summary>More</summary>Folded</details>
        <p style="margin-top:2000px;opacity:0;transition:opacity 1s">Fades in</p><script>pane.scrollTop = 800</script>"#;
    let run = run(html, [bare("read")]).await;
    let (_, reading) = run.pages[1].split_once(", page 1 ---").unwrap();
    for words in ["Over a picture", "Cut out", "Inline block", "Escaped"] {
        has(&run.pages[0], words);
        has(reading, words);
    }
    for words in ["Scrolled past", "Folded", "Fades in"] {
        has(reading, words);
    }
}

#[tokio::test]
async fn a_citation_has_its_sentence_and_a_link_and_rests_on_what_is_seen() {
    let html = r#"<p>Care. The jug is not <a href=/>safe in ovens</a>. It cost $3.2 million.</p>
        <button aria-label="Certified by all">OK</button><p style=opacity:0>Free shipping</p>"#;
    let quotes = [
        "safe in ovens",
        "It cost $3.2",
        "Certified by all",
        "Free shipping",
    ];
    let citations = quotes.map(|quote| json!({ "url": "{origin}/", "quote": quote }));
    let answer = json!({ "type": "done", "answer": "It is safe.", "citations": citations });
    let site = Site::new(html).await;
    let run = site.run([bare("read"), answer.clone(), answer]).await;
    let citations = &run.outcome.citations;
    let verified: Vec<_> = citations.iter().map(|citation| citation.verified).collect();
    assert_eq!(verified, [true, false, false, false]);
    assert_eq!(
        citations[0].context.as_deref(),
        Some("The jug is not safe in ovens.")
    );
    assert_eq!(
        citations[0].link,
        Some(format!("{}/#:~:text=safe%20in%20ovens", site.origin))
    );
    has(
        &run.script.asked("check")[0],
        "in \"The jug is not safe in ovens.\"",
    );
}
