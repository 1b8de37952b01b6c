//! The MCP server, with the official clients.

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::*;

const FORM: &str = "<label>Name <input id=who></label>\
    <button onclick=\"tell([who.value, document.cookie]); textContent = 'Sent'\">Send</button>";
const TOKEN: &str = "a-token-of-some-length";
const CLIENTS: [(&str, &str); 3] = [
    ("python {root}/tests/mcp_client.py", "legacy"),
    ("python {root}/tests/mcp_client.py", "auto"),
    ("node {root}/tests/mcp_client.mjs", ""),
];

async fn server() -> String {
    let script = Script::deciding(|request| {
        if request.contains("Think for ever") {
            after_thinking(600_000, done(""))
        } else if request.contains("\"Sent\"") || request.contains("Its task: Send it") {
            done("It is sent.")
        } else {
            click("Send")
        }
    });
    format!(
        "mcp --allow-domain 127.0.0.1 {}",
        model_flags(&script).await
    )
}

async fn use_client(machine: &Machine, site: &Site, (client, mode): (&str, &str), server: &str) {
    let env: Vec<_> = machine
        .env
        .iter()
        .map(|(name, value)| (*name, value.as_str()))
        .chain([("MODE", mode)])
        .collect();
    let command = format!("{client} {} {server}", site.origin);
    tool(&machine.path(""), &command, &env).await;
    assert_eq!(site.told(), ["Ada,in=t0ken", ","], "{client} {mode}");
}

#[tokio::test]
async fn over_stdio_each_client_completes_a_form_and_a_task_and_leaves_no_browser() {
    let site = Site::new(FORM).await;
    let machine = Machine::new();
    for client in CLIENTS {
        let command = format!("{} {}", env!("CARGO_BIN_EXE_browse-url"), server().await);
        use_client(&machine, &site, client, &command).await;
        eventually("the browsers end", || machine.processes().is_empty()).await;
    }
    let last_run = machine.run("runs show last --json").await.json();
    assert_eq!(last_run["status"], "interrupted");
    machine
        .with("KEY", "x")
        .run("mcp --secret KEY")
        .await
        .was(2, "NAME@HOST");
}

#[tokio::test]
async fn over_http_a_client_needs_the_token_and_no_page_of_another_origin_is_served() {
    let site = Site::new(FORM).await;
    let machine = Machine::new()
        .with("BROWSE_URL_MCP_TOKEN", TOKEN)
        .with("BROWSE_URL_IDLE_SECONDS", "6");
    let mut child = machine.start(&format!("{} --http 0", server().await));
    let said = BufReader::new(child.stderr.as_mut().unwrap())
        .lines()
        .next_line()
        .await
        .unwrap()
        .unwrap();
    let url = said.split(' ').nth(1).unwrap();
    lacks(&said, TOKEN);
    let post = || {
        reqwest::Client::builder()
            .no_proxy()
            .build()
            .unwrap()
            .post(url)
            .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }))
    };
    for (request, status) in [
        (post(), 401),
        (post().bearer_auth("another"), 401),
        (
            post().bearer_auth(TOKEN).header("origin", &site.origin),
            403,
        ),
    ] {
        assert_eq!(request.send().await.unwrap().status(), status);
    }
    for client in CLIENTS {
        use_client(&machine, &site, client, &format!("{url} {TOKEN}")).await;
        eventually("the browsers end", || machine.processes().is_empty()).await;
    }
}

#[tokio::test]
async fn a_write_is_approved_by_elicitation_in_both_generations_of_the_protocol() {
    let site = Site::new(FORM).await;
    let server = format!(
        "{} {} --confirm-writes",
        env!("CARGO_BIN_EXE_browse-url"),
        server().await
    );
    let machine = Machine::new();
    for mode in ["legacy", "auto"] {
        let env = machine
            .env
            .iter()
            .map(|(name, value)| (*name, value.as_str()));
        let env: Vec<_> = env.chain([("MODE", mode)]).collect();
        tool(
            &machine.path(""),
            &format!(
                "python {{root}}/tests/mcp_approver.py {} {server}",
                site.origin
            ),
            &env,
        )
        .await;
        assert_eq!(site.told(), ["Ada,", ","], "{mode}");
    }
}
