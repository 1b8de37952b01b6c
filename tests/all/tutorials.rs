//! The commands of `docs/tutorials.md`, as they are written, with a scripted model.

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::*;

#[tokio::test]
async fn the_tutorials_run_as_written() {
    let machine = Machine::new();
    let mut shop = machine.start("demo-shop --port 0");
    let mut log = BufReader::new(shop.stderr.take().unwrap()).lines();
    let first_line = log.next_line().await.unwrap().unwrap();
    let host = first_line.split('/').nth(2).unwrap();

    let quote = json!({ "url": format!("http://{host}/returns"), "quote": "only within 14 days" });
    let script = Script::new([
        click("Help"),
        click("Returns"),
        json!({ "type": "done", "answer": "14 days.", "citations": [quote] }),
        json!({
            "type": "extract",
            "rows": "#catalogue tbody tr",
            "fields": [{ "name": "name", "column": "Product" }, { "name": "price", "column": "Price", "as": "number" }],
            "details": { "link": "a", "fields": [{ "name": "article_number", "column": "Article number" }] },
        }),
        done("Six."),
        json!([
            fill("User", "ada"),
            fill("Password", "${SHOP_PASSWORD}"),
            click("Sign in")
        ]),
        json!([
            select("Product", "Enamel cup"),
            fill("Boxes", "3"),
            click("Book delivery")
        ]),
    ]);
    let flags = model_flags(&script).await;
    let machine = machine
        .with("OPENAI_BASE_URL", flags.rsplit(' ').next().unwrap())
        .with("OPENAI_API_KEY", "none");

    let tutorials = include_str!("../../docs/tutorials.md");
    let blocks = tutorials.split("```sh\n").skip(1);
    let commands: String = blocks
        .map(|block| block.split("```").next().unwrap())
        .collect();
    let commands = commands.replace("127.0.0.1:8738", host).replace(
        "browse-url ",
        concat!(env!("CARGO_BIN_EXE_browse-url"), " "),
    );
    machine.write("tutorials.sh", commands);
    let ended = Ended::of(
        machine
            .program("sh".as_ref(), "-e tutorials.sh")
            .spawn()
            .unwrap(),
    )
    .await;
    has(&ended.was(0, "").stdout, "boxes");

    has(&machine.read("answer.html"), "only within 14 days");
    let products = machine.read("products.csv").replace("\r\n", "\n");
    has(
        &products,
        tutorials
            .split("```\n")
            .find(|block| block.starts_with("name,"))
            .unwrap()
            .trim_end_matches("…\n"),
    );
    assert_eq!(products.lines().count(), 7);
    let account = machine
        .run(&format!("observe {host}/account --profile shop"))
        .await
        .stdout;
    has(&account, "Enamel cup, boxes: 3\nSteel kettle, boxes: 5");
}
