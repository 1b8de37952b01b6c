//! A point means the same to us and to the model, whatever its family.

use serde_json::json;

use crate::support::*;

/// The canvas's centre is at 960,540.
const BOARD: &str = r#"<canvas width=384 height=216 style="position:fixed; left:768px; top:432px; background:#ccd"
    onmousedown="tell(event.clientX + ',' + event.clientY)" onmouseup="tell(event.clientX + ',' + event.clientY)"></canvas>"#;

#[tokio::test]
async fn each_family_reads_and_writes_points_in_its_own_units() {
    for (model, flags, picture, (x, y), (to_x, to_y)) in [
        ("gemini-3.8-flash", "", (1920, 1080), (500, 500), (550, 500)),
        (
            "my-alias",
            "--points grid",
            (1920, 1080),
            (500, 500),
            (550, 500),
        ),
        (
            "qwen3-vl:8b",
            "--points pixels",
            (1920, 1080),
            (960, 540),
            (1056, 540),
        ),
        ("claude-haiku-4-5", "", (1456, 819), (728, 410), (801, 410)),
    ] {
        let site = Site::new(BOARD).await;
        let script = Script::new([
            json!({ "type": "click_at", "x": x, "y": y }),
            json!({ "type": "drag", "x": x, "y": y, "to_x": to_x, "to_y": to_y }),
        ]);
        let model_flags = model_flags(&script).await.replace("scripted", model);
        let words = format!(
            "--task Go --start-url {} --viewport 1920x1080 --vision off",
            site.origin
        );
        Machine::new()
            .run(&format!("{words} {model_flags} {flags}"))
            .await
            .was(0, "");

        // Half a unit of a shrunk picture is most of a pixel.
        let told: Vec<_> = site
            .told()
            .iter()
            .map(|point| point.replace(",541", ",540"))
            .collect();
        assert_eq!(
            told,
            ["960,540", "960,540", "960,540", "1056,540"],
            "{model}"
        );
        let (text, jpeg) = script.sent.lock().unwrap().remove(2);
        let image = image::load_from_memory(&jpeg).unwrap();
        assert_eq!((image.width(), image.height()), picture, "{model}");
        has(&text, &format!(" at={x},{y} "));
        has(&text, &format!("click_at x={x} y={y} "));
    }
}
