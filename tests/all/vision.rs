//! The detector: where it runs, what its marks can do, and the user's own.

use browse_url::{MarkSource, Vision, observe};
use serde_json::{Value, json};

use crate::support::*;

const FORM: &str = include_str!("../canvas_form.html");

fn at(kind: &str, x: i32, y: i32) -> Value {
    on(kind, &format!("@{x},{y}"))
}

#[tokio::test]
async fn a_form_that_is_only_drawn_is_completed_by_vision_marks() {
    let fields = json!([
        fill("@320,128", "Ada Lovelace"),
        fill("@320,188", "Oslo"),
        at("click", 170, 245)
    ]);
    let slide = json!({ "type": "drag", "mark": "@200,310", "to_x": 395, "to_y": 310 });
    let steps = [fields, slide, at("hover", 220, 381), at("click", 220, 381)];
    let run = run(FORM, steps).await;
    run.did(&["Ada Lovelace,Oslo,true,true"]);
    has(&run.pages[0], "source: vision");
    for effect in &run.effects {
        has(effect, "the picture changed in the area");
    }
}

#[tokio::test]
async fn a_drawn_control_that_has_gone_is_not_clicked() {
    let steps = [json!([at("click", 220, 381), at("click", 220, 381)])];
    let run = run(FORM, steps).await;
    assert_eq!(run.told.len(), 1);
    has(&run.effects[1], "FAILED: the picture has changed there");
}

/// It looks like a button, and the DOM says nothing of that.
const PAINTED: &str = r#"<body style="font:16px sans-serif;margin:60px"><p><button
    style="padding:10px 24px">Real</button></p><br>
    <span style="background:#16c;color:#fff;padding:11px 26px;border-radius:5px">Continue</span>"#;

#[tokio::test]
async fn auto_looks_only_where_the_dom_is_blind_until_a_stall_and_never_repeats_a_dom_mark() {
    let site = Site::new(PAINTED).await.page("/form", FORM);
    for (path, vision, drawn) in [
        ("/", Vision::Auto, 0..=0),
        ("/", Vision::Always, 1..=1),
        ("/form", Vision::Off, 0..=0),
        ("/form", Vision::Auto, 5..=7),
    ] {
        let mut options = browser();
        options.vision = vision;
        let seen = observe(&format!("{}{path}", site.origin), &options)
            .await
            .unwrap();
        let vision_marks = seen
            .marks
            .iter()
            .filter(|mark| mark.source == MarkSource::Vision)
            .count();
        assert!(drawn.contains(&vision_marks), "{vision:?}\n{}", seen.text);
    }
    let run = site.run(vec![click("Real"); 3]).await;
    lacks(&run.pages[2], "source: vision");
    has(&run.pages[3], "[2] control \"\" at=");
}

#[tokio::test]
async fn without_the_runtime_auto_warns_once_and_always_is_an_error() {
    let site = Site::new(FORM).await;
    let mut machine = Machine::new();
    machine.env.remove("ORT_DYLIB_PATH");
    let model = model_flags(&Script::new([press("a"), press("b")])).await;
    let ended = machine
        .run(&format!("--task Go --start-url {} {model}", site.origin))
        .await;
    ended.was(0, "");
    let warnings = ended.stderr.matches("ONNX Runtime is not installed");
    assert_eq!(warnings.count(), 1);
    machine
        .run(&format!("observe {} --vision always", site.origin))
        .await
        .was(2, "run `browse-url setup`");
    machine.write("lib.so", "no library");
    machine
        .with("ORT_DYLIB_PATH", "./lib.so")
        .run(&format!("observe {} --vision always", site.origin))
        .await
        .was(2, "not a usable ONNX Runtime");
}

#[tokio::test]
async fn each_layout_gives_the_boxes_that_python_gives_and_another_file_is_refused() {
    let site = Site::new(FORM).await;
    let machine = Machine::new();
    tool(
        &machine.path(""),
        "python {root}/tests/yolo_shapes.py {root}/models/detector.onnx",
        &[],
    )
    .await;
    let plain = site
        .run_with([bare("capture")], |job| job.download_dir(machine.path("")))
        .await
        .outcome
        .downloads
        .remove(0);
    for file in [
        "square.onnx",
        "rows.onnx",
        concat!(env!("CARGO_MANIFEST_DIR"), "/models/detector.onnx"),
    ] {
        let evaluate = format!(
            "python {{root}}/models/training/evaluate.py {file} {plain:?} --threshold 0.25"
        );
        let reference = tool(&machine.path(""), &evaluate, &[]).await;
        let reference: Vec<[f64; 4]> = serde_json::from_str(&reference).unwrap();
        let seen = machine
            .run(&format!(
                "observe {} --vision always --detector {file} --json",
                site.origin
            ))
            .await
            .json();
        let drawn = seen["marks"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|mark| mark["source"] == "vision");
        let ours: Vec<[f64; 4]> = drawn
            .map(|mark| serde_json::from_value(mark["box"].clone()).unwrap())
            .collect();
        let near = |a: &[f64; 4], b: &[f64; 4]| a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 2.0);
        let same = ours.len() == reference.len()
            && ours
                .iter()
                .all(|found| reference.iter().any(|other| near(found, other)));
        assert!(same && ours.len() >= 3, "{file}\n{ours:?}\n{reference:?}");
    }
    machine.write("notes.onnx", "Not a model.");
    for (file, why) in [
        ("classifier.onnx", "its output has the shape"),
        ("notes.onnx", "cannot be used as a YOLOv8"),
        ("none.onnx", "none.onnx"),
    ] {
        machine
            .run(&format!("observe {} --detector {file}", site.origin))
            .await
            .was(2, why);
    }
}

#[tokio::test]
async fn the_documents_own_text_on_a_canvas_gets_no_vision_mark() {
    let html = format!(
        "<canvas width=900 height=400 style=position:absolute;z-index:-1></canvas>{PAINTED}\
         <script>document.querySelector('canvas').getContext('2d').fillRect(890, 390, 9, 9)\
         </script>"
    );
    let site = Site::new(&html).await;
    for (vision, drawn) in [(Vision::Always, 1), (Vision::Auto, 0)] {
        let mut options = browser();
        options.vision = vision;
        let seen = observe(&site.origin, &options).await.unwrap();
        let on_the_text = |mark: &&browse_url::Mark| {
            mark.source == MarkSource::Vision
                && (mark.bounds[1] + mark.bounds[3] / 2).abs_diff(142) < 12
        };
        assert_eq!(
            seen.marks.iter().filter(on_the_text).count(),
            drawn,
            "{vision:?}\n{}",
            seen.text
        );
    }
}
