//! Exported scripts, run for real, and reports, opened in a browser.

use serde_json::{Value, json};

use crate::support::*;

const PLAYWRIGHT_CONFIG: &str =
    "export default { use: { launchOptions: { executablePath: process.env.BROWSER_PATH } } }";

const FORM: &str = r#"<title>Order</title><label>Name <input id=who></label> <label>Key <input
    id=key type=password></label>
    <label for=list>Size</label> <select
    id=list><option>Small<option>Large kettle</select> <label><input type=checkbox id=gift> Gift</label>
    <input type=file aria-label=Note onchange=tell(files[0].name)> <span style=cursor:pointer
    data-testid=more onclick="tell('more')">More</span>
    <table><tr><td>Tea<td><button onclick="tell('tea')">Remove</button><tr><td>Jam<td><button
    onclick="confirm('Sure?') && tell('jam')">Remove</button></table>
    <iframe src={other}/frame></iframe> <div id=host></div> <a href=/terms target=_blank>Terms</a>
    <button onclick="tell([who.value, key.value, list.value, gift.checked]); location = '/done/' + 17">Send "it" */ ${x} `\ '''</button>
    <script>host.attachShadow({ mode: "open" }).innerHTML = `<button onclick="tell('shadow')">Inner</button>`;
    who.onkeydown = (event) => { if (event.key === "Enter") tell("enter") }</script>"#;

/// Records a run that fills in the whole form. Also returns what the site was told.
async fn order() -> (Site, Machine, Vec<String>) {
    let site = Site::new(FORM).await.page(
        "/frame",
        "<button onclick=\"tell('frame'); textContent = 'Rated'\">Rate</button>",
    );
    let site = site
        .page(
            "/terms",
            "<button onclick=\"tell('agreed')\">Agree</button>",
        )
        .page("/done/17", "<p>Thank you for your order");
    let machine = Machine::new().with("KEY", "s3cret-key");
    machine.write("note.txt", "Hello");
    let holds =
        |what, text, mark| json!({ "type": "expect", "what": what, "text": text, "mark": mark });
    let steps = [
        json!([
            fill("Name", "Ada \"L\" \\ é"),
            press("return"),
            fill("Key", "${KEY}"),
            select("Size", "large"),
            on("check", "Gift"),
            click("More")
        ]),
        json!([
            { "type": "upload", "mark": "Note", "path": "note.txt" },
            holds("state", "checked", "Gift"),
            holds("value", "Large kettle", "Size"),
            click("Remove#2"),
        ]),
        json!({ "type": "dialog", "accept": true }),
        json!([
            click("Rate"),
            expect("text", "rated"),
            click("Inner"),
            click("Terms")
        ]),
        json!([click("Agree"), { "type": "switch_tab", "tab": 1 }]),
        click("Send"),
        json!([
            expect("text", "thank you"),
            expect("no_text", "Error"),
            expect("url", "/done/")
        ]),
    ];
    machine
        .task(&site, steps, "--secret KEY --allow-file note.txt")
        .await
        .was(0, "done");
    let told = site.told();
    assert_eq!(
        told,
        [
            "enter",
            "more",
            "note.txt",
            "jam",
            "frame",
            "shadow",
            "agreed",
            "Ada \"L\" \\ é,s3cret-key,Large kettle,true"
        ]
    );
    std::os::unix::fs::symlink(
        concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules"),
        machine.path("node_modules"),
    )
    .unwrap();
    (site, machine, told)
}

/// Exports the last run and returns the script, which must hold no secret and no sleep.
async fn export(machine: &Machine, framework: &str, file: &str) -> String {
    machine
        .run(&format!(
            "runs export last --to {framework} --output {file}"
        ))
        .await
        .was(0, "");
    lacks(&machine.read(file), "s3cret");
    lacks(&machine.read(file), "sleep");
    machine.read(file)
}

/// Runs an exported script in either language, and returns what it printed.
pub async fn run_playwright(machine: &Machine, file: &str) -> String {
    let chromium = which::which("chromium").unwrap();
    let modules = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules");
    machine.write("playwright.config.mjs", PLAYWRIGHT_CONFIG);
    let command = match file.ends_with(".py") {
        true => format!("python {file}"),
        false => format!("{{root}}/node_modules/@playwright/test/cli.js test {file}"),
    };
    tool(
        &machine.path(""),
        &command,
        &[
            ("BROWSER_PATH", chromium.to_str().unwrap()),
            ("NODE_PATH", modules),
        ],
    )
    .await
}

#[tokio::test]
async fn exported_scripts_and_a_replay_reach_the_same_state_on_the_server() {
    let (site, machine, told) = order().await;
    let chromium = which::which("chromium").unwrap();
    let driver = which::which("chromedriver").unwrap();
    let env = [
        ("KEY", "s3cret-key"),
        ("BROWSER_PATH", chromium.to_str().unwrap()),
        ("DRIVER_PATH", driver.to_str().unwrap()),
        ("BROWSER_ARGS", "--no-sandbox"),
    ];
    machine.write("playwright.config.mjs", PLAYWRIGHT_CONFIG);
    let script = export(&machine, "playwright", "order.spec.ts").await;
    has(
        &script,
        r#"page.locator("tr", { hasText: "Jam" }).getByRole("button", { name: "Remove", exact: true }).click()"#,
    );
    export(&machine, "playwright-python", "test_p.py").await;
    export(&machine, "selenium", "test_s.py").await;
    let cypress = export(&machine, "cypress", "order.cy.ts").await;
    has(&cypress, "Cypress works in one tab only");
    has(&cypress, "cy.env([\"");
    lacks(&cypress, "Cypress.env(");
    for command in [
        "{root}/node_modules/@playwright/test/cli.js test order.spec.ts",
        "python test_p.py",
        "pytest -q test_s.py",
    ] {
        tool(&machine.path(""), command, &env).await;
        assert_eq!(site.told(), told, "{command}");
    }
    tool(
        &machine.path(""),
        "tsc --noEmit --strict --skipLibCheck --target es2022 --module preserve order.cy.ts",
        &[],
    )
    .await;
    machine.run("replay last").await.was(0, "done");
    assert_eq!(site.told(), told);

    // Their assertions can fail.
    let _ = site.clone().page("/done/17", "<p>Thank you. Error");
    for file in ["test_p.py", "test_s.py"] {
        let must_fail = format!("sh -c 'python {file} 2>&1; test $? = 1'");
        let printed = tool(&machine.path(""), &must_fail, &env).await;
        has(&printed, "\"Error\"");
    }
}

#[tokio::test]
async fn a_task_that_asks_in_words_gets_its_script_and_its_pdf_report() {
    let site =
        Site::new("<ul><li>Tea<li>Jam</ul><button onclick=\"textContent = 'Went'\">Go</button>")
            .await;
    let machine = Machine::new();
    let steps = [
        click("Go"),
        json!({ "type": "extract", "rows": "li", "fields": [{ "name": "name" }] }),
    ];
    let script = Script::new(steps).planner_says(
        "plan",
        json!({ "subgoals": ["Go"], "script": "selenium", "report": "pdf" }),
    );
    let ended = machine
        .run(&format!(
            "--task 'Go, as a test' --start-url {} {} --json",
            site.origin,
            model_flags(&script).await
        ))
        .await;
    let outcome = ended.was(0, "wrote").json();
    let id = outcome["run_id"].as_str().unwrap();
    has(
        &machine.read(&format!("test_{}.py", id.replace('-', "_"))),
        "raise NotImplementedError(\"Step 2 cannot be done by this script",
    );
    let text = tool(&machine.path(""), &format!("pdftotext {id}.pdf -"), &[]).await;
    for part in [
        "Go, as a test",
        "Finished.",
        "Jam",
        "click button \"Go\"",
        "by_role",
    ] {
        has(&text, part);
    }
}

#[tokio::test]
async fn a_report_shows_page_text_as_text_and_needs_no_other_file() {
    let attack = "<img src=/x onerror=tell(1)></pre></title><script>tell(2)</script>";
    let escaped = attack.replace('<', "&lt;");
    let site = Site::new(&format!(
        "<ul><li>{escaped}<li>b</ul><button>{escaped}</button>"
    ))
    .await;
    let machine = Machine::new();
    let answer = json!({
        "type": "done",
        "answer": attack,
        "citations": [
            { "url": site.origin, "quote": attack },
            { "url": "javascript:tell(3)", "quote": "b" },
        ],
    });
    let steps: [Value; 5] = [
        click("<img"),
        json!({ "type": "replan", "reason": attack }),
        json!({ "type": "extract", "rows": "li", "fields": [{ "name": attack }] }),
        answer.clone(),
        answer,
    ];
    machine
        .task(&site, steps, "--report r.html")
        .await
        .was(0, "wrote r.html");
    // Without its own policy, a script that had got in would run.
    let check = "<script>onload = () => tell([document.scripts.length, \
        [...document.images].filter((image) => image.naturalWidth === 1280).length, \
        document.images.length, document.querySelectorAll('[href^=java]').length])</script>";
    let report = machine
        .read("r.html")
        .replace("Content-Security-Policy", "x");
    let viewer = Site::new(&(report + check)).await;
    let run = viewer
        .run([press("Tab"), click("Timeline"), bare("read")])
        .await;
    run.did(&["2,6,6,0"]);
    for part in [attack, "not verified", "Data 2 rows"] {
        has(&run.pages[0], part);
    }
    has(&run.effects[0], "the focus is now on link");
    has(run.last_page(), "New plan");
    lacks(&viewer.requests(), "/x ");
}

#[tokio::test]
async fn an_exported_drag_to_a_heading_passes_through_its_column() {
    // As on a real board, the card stays in the last list that the pointer was in.
    let site = Site::new(
        r#"<style>body { display: flex; user-select: none } section { width: 300px }
        h2 { height: 200px; margin: 0 } div { height: 200px }</style>
        <body onmouseup="tell(column)">
        <section><h2>Open</h2><div onmousemove="column = 'open'"><button>Card</button></div></section>
        <section><h2 role=button>Doing</h2><div onmousemove="column = 'doing'"></div></section>"#,
    )
    .await;
    let machine = Machine::new();
    let drag = json!({ "type": "drag", "mark": "Card", "to": "Doing" });
    machine.task(&site, [drag], "").await.was(0, "done");
    assert_eq!(site.told(), ["doing"]);

    for (framework, file) in [
        ("playwright", "drag.spec.ts"),
        ("playwright-python", "test_p.py"),
    ] {
        export(&machine, framework, file).await;
        run_playwright(&machine, file).await;
        assert_eq!(site.told(), ["doing"], "{framework}");
    }
    export(&machine, "selenium", "test_s.py").await;
    let chromium = which::which("chromium").unwrap();
    let driver = which::which("chromedriver").unwrap();
    let env = [
        ("BROWSER_PATH", chromium.to_str().unwrap()),
        ("DRIVER_PATH", driver.to_str().unwrap()),
        ("BROWSER_ARGS", "--no-sandbox"),
    ];
    tool(&machine.path(""), "python test_s.py", &env).await;
    assert_eq!(site.told(), ["doing"]);
}
