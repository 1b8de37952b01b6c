//! Defaults, completions, the manual, the sandbox and the examples.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn defaults_come_from_a_file_and_flags_overrule_them() {
    let site = Site::new(
        "<button>Go</button><script>document.write(innerWidth, ' ', navigator.language)</script>",
    )
    .await;
    let machine = Machine::new();
    let flags = model_flags(&Script::deciding(|_| click("Go"))).await;
    let server = flags.rsplit(' ').next().unwrap();
    let limits = "viewport = '640x480'\nlocale = 'de-DE'\nmax_steps = 1\n\
        allow-domain = ['127.0.0.1']\nprofile = 'usual'\nheaded = false";
    machine.write(
        "home/config.toml",
        format!("model = 'openai/scripted'\nbase-url = '{server}'\n{limits}"),
    );
    let by_default = machine.run(&format!("observe {}", site.origin)).await;
    has(&by_default.was(0, "").stdout, "640 de-DE");
    let overruled = machine
        .run(&format!(
            "observe {} --viewport 800x600 --user-data-dir data",
            site.origin
        ))
        .await;
    has(&overruled.was(0, "").stdout, "800 de-DE");
    let session = machine.run(&format!("session open {}", site.origin)).await;
    has(&session.was(0, "").stdout, "640 de-DE");
    machine.run("session close").await.was(0, "");
    machine
        .run(&format!("--task Go --start-url {}", site.other))
        .await
        .was(2, "not an allowed site");
    machine
        .run(&format!(
            "--task Go --start-url {} --max-steps 2",
            site.origin
        ))
        .await
        .was(1, "all 2 steps");
    // A run's own flags count before the file.
    machine.run("runs resume last").await.was(1, "all 4 steps");
    // The key of another model must not go to the file's server.
    machine
        .run(&format!(
            "--task Go --start-url {} --model anthropic/claude",
            site.origin
        ))
        .await
        .was(2, "set ANTHROPIC_API_KEY");
    machine
        .run("demo --max-steps 1")
        .await
        .was(1, "are recorded");
}

#[tokio::test]
async fn a_bad_default_is_named_and_blocks_only_what_needs_it() {
    let machine = Machine::new();
    for (text, said) in [
        (
            "viewport = '640x480'\nproxy = http://ada:s3cret@a.test",
            "line 2 is not TOML",
        ),
        ("modle = 'x'", "\"modle\" is no option"),
        ("output = 'a.csv'", "\"output\" is no option"),
        ("headed = 'yes'", "must be true or false"),
        ("max-steps = 0", "\"max-steps\" has an invalid value"),
        ("profile = ['a', 'b']", "must be a text"),
    ] {
        machine.write("home/config.toml", text);
        let ended = machine.run("observe about:blank").await;
        lacks(&ended.was(2, said).stderr, "s3cret");
        machine.run("runs list").await.was(0, "");
    }
    machine
        .with("BROWSE_URL_CONFIG", "absent.toml")
        .run("observe about:blank")
        .await
        .was(2, "absent.toml");
}

#[tokio::test]
async fn a_shell_completes_commands_and_flags() {
    let machine = Machine::new();
    let completions = machine.run("completions bash").await;
    machine.write("completion", &completions.was(0, "").stdout);
    machine.write(
        "try",
        r#"source completion; function=$(complete -p browse-url | sed 's/.*-F //; s/ .*//')
        ask() { COMP_WORDS=(browse-url "$@"); COMP_CWORD=$#; $function browse-url "${!#}" ""; echo $COMPREPLY; }
        ask --sta; ask runs res; ask session local-storage cle"#,
    );
    let completed = tool(&machine.path(""), "bash try", &[]).await;
    assert_eq!(completed, "--start-url\nresume\nclear\n");
    let manual = machine.run("manual").await;
    has(&manual.was(0, "").stdout, r"\-\-start\-url");
    machine.run("manual --out man").await.was(0, "");
    let page = machine.read("man/browse-url-batch.1");
    has(&page, r"\-\-jobs");
    lacks(&page, r"\-\-watch");
}

#[tokio::test]
async fn a_system_that_allows_no_sandbox_is_told_of() {
    let machine = Machine::new();
    // Root always passes the flag, so the first start fails whatever it is given.
    machine.write(
        "browser",
        "#!/bin/sh\n[ \"$1\" != --version ] || exec chromium --version\n[ -e tried ] || { : > tried; \
        echo '[FATAL] No usable sandbox!'; seq 9; exit 1; }\necho \"$@\" > tried\n\
        exec chromium \"$@\"",
    );
    std::fs::set_permissions(machine.path("browser"), PermissionsExt::from_mode(0o755)).unwrap();
    machine
        .run("observe about:blank --browser-path ./browser")
        .await
        .was(0, "WITHOUT");
    has(&machine.read("tried"), "--no-sandbox");
}

#[tokio::test]
async fn every_example_runs() {
    let shop =
        "<ul><li><b>Kettle</b> <i>24.50</i><li><b>Pot</b> <i>9</i><li><b>Cup</b> <i>3</i></ul>";
    let site = Site::new(shop)
        .await
        .page("/film", "<video src=/a.webm controls></video>")
        .file("/a.webm", "video/webm", video());
    let fields = json!([
        { "name": "name", "selector": "b" },
        { "name": "price", "selector": "i", "as": "number" },
    ]);
    let stock =
        json!({ "type": "custom", "name": "our_stock", "input": { "article": "Steel kettle" } });
    for (example, words, step, printed) in [
        ("events", "Look {origin}", bare("reload"), "1: reload"),
        (
            "logged_in",
            "{origin}",
            done("Three pages."),
            "Three pages. (1 steps)",
        ),
        ("own_action", "{origin}", stock, "done: Finished."),
        (
            "research",
            "{origin}",
            json!({
                "type": "done",
                "answer": "Pots",
                "citations": [{ "url": site.origin, "quote": "Pot 9" }],
            }),
            "\nverified",
        ),
        (
            "typed_extraction",
            "{origin}",
            json!({ "type": "extract", "rows": "li", "fields": fields }),
            "Kettle: Some(24.5)",
        ),
        ("video", "{origin}/film", done(""), "Bars.\n(from 12 frames"),
    ] {
        let script = Script::new([step]).planner_says("video", json!({ "answer": "Bars." }));
        let flags = model_flags(&script).await;
        let machine = Machine::new()
            .with("OPENAI_BASE_URL", flags.rsplit(' ').next().unwrap())
            .with("OPENAI_API_KEY", "none")
            .with("WIKI_PASSWORD", "c0ffee");
        let program = std::path::Path::new(env!("CARGO_BIN_EXE_browse-url"))
            .with_file_name("examples")
            .join(example);
        let child = machine
            .program(&program, &site.expand(words))
            .spawn()
            .expect("run `cargo build --examples`");
        has(&Ended::of(child).await.was(0, "").stdout, printed);
    }
}

#[tokio::test]
async fn the_skill_teaches_only_commands_and_flags_that_there_are() {
    let machine = Machine::new();
    let skill = machine.run("skill").await.stdout;
    assert!(skill.starts_with("---\nname: browse-url\n"));
    let rows = skill.lines().filter(|line| line.starts_with("| `"));
    let usages: Vec<&str> = rows
        .flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2))
        .collect();
    assert!(usages.len() > 20);
    for usage in usages {
        let words = if usage.starts_with("--") {
            format!("open URL {usage}")
        } else {
            usage.into()
        };
        machine
            .run(&format!("session {words} --help"))
            .await
            .was(0, "");
    }
}
