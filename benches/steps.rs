//! Where a step's time goes, and what the process holds after 500 of them.
//!
//! `cargo bench -- WORD` runs the parts with that word.

#[allow(dead_code, unused_imports)]
#[path = "../tests/all/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use browse_url::{Event, Job};
use support::*;

const PRESSES: usize = 15;
const BUTTON: &str = r#"<button style="position:fixed;top:4px;left:560px;width:160px;height:40px"
    onclick="fetch('/after?0').then(() => textContent = 'Advance ' + ++n)">Advance 0</button><script>let n = 0</script>"#;

/// A page like a reference manual, in sections of 50 elements.
fn manual(elements: usize) -> String {
    let entry = |n| {
        format!(
            "<li><p>Entry <a href=#{n}>\
             <code>name_{n}()</code></a> returns <em>a value</em> and <b>changes</b> nothing.</p>"
        )
    };
    let sections = (0..elements / 50).map(|n| {
        format!(
            "<section><h2>Part {n}</h2><ul>{}</ul></section>",
            (n * 8..n * 8 + 8).map(entry).collect::<String>()
        )
    });
    format!("{BUTTON}<main>{}</main>", sections.collect::<String>())
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

/// Prints the median of each phase and of the whole step, which it returns.
async fn phases(label: &str, html: &str, adjust: impl FnOnce(Job) -> Job) -> f64 {
    let site = Site::new(html).await;
    let mut job = adjust(site.job(&Script::new(vec![click("Advance"); PRESSES])));
    let mut events = job.events();
    let mut acting = Vec::new();
    let mut waiting = Vec::new();
    let mut looking = Vec::new();
    let mut drawings = Vec::new();
    let mut decided = Vec::new();
    let listen = async {
        while let Some(event) = events.recv().await {
            match event {
                Event::Acted {
                    phases, ok, effect, ..
                } => {
                    assert!(ok && effect.contains("Advance"), "{effect}");
                    acting.push(phases.act);
                    waiting.push(phases.wait);
                    looking.push(phases.look);
                }
                Event::Decided { drawing, .. } => {
                    drawings.push(drawing);
                    decided.push(Instant::now());
                }
                _ => {}
            }
        }
    };
    let (outcome, ()) = tokio::join!(job.run(), listen);
    assert_eq!(outcome.unwrap().error, None);
    let step = median_ms(decided.windows(2).map(|pair| pair[1] - pair[0]).collect());
    let act = median_ms(acting);
    let wait = median_ms(waiting);
    let look = median_ms(looking);
    let draw = median_ms(drawings);
    println!(
        "{label:<22} act {act:6.1}  wait {wait:6.1}  look {look:6.1}  draw {draw:5.1}  step \
         {step:6.1} ms"
    );
    step
}

/// Counts a click step's serial round trips by how much longer it takes when each of them takes 100
/// ms more.
async fn round_trips() {
    let chromium = Daemon::chromium("about:blank").await;
    let mut steps = Vec::new();
    for delay in [0, 100] {
        let mut options = browse_url::BrowserOptions::default();
        let network = Network::before(chromium.port, Duration::from_millis(delay)).await;
        options.cdp_url = Some(format!("http://127.0.0.1:{}", network.port));
        let label = format!("--cdp-url, +{delay} ms");
        steps.push(phases(&label, &manual(17_000), |job| job.browser(options)).await);
    }
    println!(
        "serial round trips in a click step: {:.1}",
        (steps[1] - steps[0]) / 100.0
    );
}

async fn memory() {
    let site = Site::new(&manual(17_000).replace("++n)", "++n, tell(n))")).await;
    let script = Script::new(vec![click("Advance"); 501]);
    let machine = Machine::new();
    let child = machine.start(&format!(
        "--task Press --start-url {} --max-steps 510 {}",
        site.origin,
        model_flags(&script).await
    ));
    let status = format!("/proc/{}/status", child.id().unwrap());
    let sample = async {
        let mut presses = 0;
        for step in [10, 100, 200, 300, 400, 500] {
            eventually("the presses arrive", || {
                presses += site.told().len();
                presses >= step
            })
            .await;
            let status = std::fs::read_to_string(&status).unwrap();
            let field = status.split("VmHWM:").nth(1).unwrap();
            let peak: f64 = field.split_whitespace().next().unwrap().parse().unwrap();
            println!("memory after {step:3} steps: peak {:.1} MB", peak / 1024.0);
        }
    };
    let (ended, ()) = tokio::join!(Ended::of(child), sample);
    ended.was(0, "done");
}

/// Decoding, letterboxing, the network and suppression. Each picture differs, so that none is
/// skipped.
async fn detector() {
    let folder = tempfile::tempdir().unwrap();
    let steps = (0..=PRESSES)
        .map(|_| serde_json::json!([{ "type": "scroll", "direction": "down" }, bare("capture")]));
    let captures = Site::new(&manual(17_000))
        .await
        .run_with(steps, |job| job.download_dir(folder.path()))
        .await
        .outcome
        .downloads;
    let as_jpeg = |file| {
        let mut jpeg = std::io::Cursor::new(Vec::new());
        image::open(file)
            .unwrap()
            .write_to(&mut jpeg, image::ImageFormat::Jpeg)
            .unwrap();
        jpeg.into_inner()
    };
    let pictures: Vec<_> = captures.iter().map(as_jpeg).collect();
    let mut ends = Vec::new();
    browse_url::internal::detect(&pictures, |boxes| ends.push((Instant::now(), boxes)))
        .await
        .unwrap();
    let time = median_ms(ends.windows(2).map(|pair| pair[1].0 - pair[0].0).collect());
    println!(
        "detector: {time:.1} ms for a 1280x720 screenshot with {} boxes",
        ends[PRESSES].1
    );
}

/// One action on documents of growing size, whose time should grow no faster.
async fn growth() {
    let time_of = async |site: Site, action| {
        let mut job = site.job(&Script::new([action]));
        let mut events = job.events();
        let mut time = Duration::ZERO;
        assert_eq!(job.run().await.unwrap().error, None);
        while let Some(event) = events.recv().await {
            if let Event::Acted {
                phases, ok, effect, ..
            } = event
            {
                assert!(ok, "{effect}");
                time = phases.act + phases.wait;
            }
        }
        time.as_millis()
    };
    for share in [1, 2, 4] {
        let pages = 500 * share;
        let rows = 25_000 * share;
        let file = pdf(
            (0..pages).map(|page| pdf_text(&format!("Page {page} tells of kettles"))),
            "",
        );
        let site = Site::new("<embed src=/a.pdf width=600 height=400>")
            .await
            .file("/a.pdf", "application/pdf", file);
        let query = serde_json::json!({ "type": "read", "query": "page 499" });
        let read = time_of(site, query).await;
        let table: String = (0..rows)
            .map(|row| format!("<tr><td>{row}<td>Item {row}"))
            .collect();
        let extract = serde_json::json!({
            "type": "extract",
            "rows": "tr",
            "fields": [{ "name": "n", "selector": "td", "as": "number" }],
        });
        let copied = time_of(Site::new(&format!("<table>{table}</table>")).await, extract).await;
        println!(
            "a query in {pages:4} PDF pages: {read:5} ms    {rows:6} rows extracted: {copied:5} ms"
        );
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let wanted = |part: &str| {
        std::env::args()
            .skip(1)
            .find(|word| !word.starts_with('-'))
            .is_none_or(|word| part.contains(&word))
    };
    for elements in [300, 17_000, 49_000, 500_000] {
        let label = format!("{elements} elements");
        if wanted(&label) {
            phases(&label, &manual(elements), |job| job).await;
        }
    }
    for name in ["cdp", "webdriver", "firefox", "webkit"] {
        if wanted(&format!("browsers {name}")) {
            phases(name, &manual(17_000), |job| {
                job.browser(browser_named(name))
            })
            .await;
        }
    }
    if wanted("round trips") {
        round_trips().await;
    }
    if wanted("detector") {
        detector().await;
    }
    if wanted("growth") {
        growth().await;
    }
    if wanted("memory") {
        memory().await;
    }
}
