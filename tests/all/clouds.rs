//! Signing in to a cloud's models. Each test gives a credential outright, so that no library goes on
//! to ask a cloud's metadata service for one.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::provider::*;
use crate::support::*;

#[tokio::test]
async fn bedrock_requests_are_signed_as_awss_own_library_signs_them() {
    let provider = Provider::start(vec![]).await;
    let machine = Machine::new()
        .with("AWS_EC2_METADATA_DISABLED", "true")
        .with("AWS_REGION", "eu-north-1");
    let flags =
        "--model bedrock/arn:aws:bedrock:eu-north-1:1:inference-profile/eu.claude --base-url {url}";
    provider
        .task(&machine, flags)
        .await
        .was(3, "run `aws sso login`");

    let profile =
        "[default]\naws_access_key_id=AKID\naws_secret_access_key=c0ffee\naws_session_token=today";
    machine.write(".aws/credentials", profile);
    provider.task(&machine, flags).await.was(0, "");
    let sent = provider.sent().remove(1);
    assert_eq!(
        sent.path,
        "/model/arn:aws:bedrock:eu-north-1:1:inference-profile%2Feu.claude/invoke"
    );
    assert_eq!(sent.body["anthropic_version"], "2026-10-21");
    assert!(sent.body.get("model").is_none());
    let header = |name: &str| sent.headers[name].to_str().unwrap();
    let request = json!({
        "url": format!("{}{}", provider.url, sent.path),
        "date": header("x-amz-date"),
        "token": header("x-amz-security-token"),
        "body": sent.text,
        "secret": "c0ffee",
        "region": "eu-north-1",
    });
    machine.write("sent.json", request.to_string());
    let signature = tool(
        &machine.path(""),
        "python {root}/tests/sdks.py signature sent.json",
        &[],
    )
    .await;
    assert!(header("authorization").ends_with(&format!("Signature={}", signature.trim())));

    let machine = machine.with("AWS_BEARER_TOKEN_BEDROCK", "c0ffee-c0ffee");
    provider.task(&machine, flags).await.was(0, "");
    assert_eq!(
        provider.sent()[0].headers["authorization"],
        "Bearer c0ffee-c0ffee"
    );
}

#[tokio::test]
async fn vertex_gets_a_service_accounts_token_for_claude_and_for_gemini() {
    let token = json!({ "access_token": "ya29.c0ffee", "expires_in": 3600 }).to_string();
    let tokens = Site::new("")
        .await
        .file("/token", "application/json", token);
    let machine = Machine::new()
        .with("GOOGLE_APPLICATION_CREDENTIALS", "account.json")
        .with("GOOGLE_CLOUD_PROJECT", "shop-1");
    let account = json!({
        "type": "service_account",
        "client_email": "robot@shop-1.test",
        "token_uri": format!("{}/token", tokens.origin),
        "private_key": tool(&machine.path(""), "openssl genpkey -algorithm RSA", &[]).await,
    });
    machine.write("account.json", account.to_string());
    let provider = Provider::start(vec![]).await;
    for (model, path, named) in [
        (
            "claude-sonnet-5-6",
            "publishers/anthropic/models/claude-sonnet-5-6:rawPredict",
            None,
        ),
        (
            "gemini-3.8-flash",
            "endpoints/openapi/chat/completions",
            Some("google/gemini-3.8-flash"),
        ),
    ] {
        provider
            .task(
                &machine,
                &format!("--model vertex/{model} --base-url {{url}}/v1"),
            )
            .await
            .was(0, "");
        let sent = provider.sent().remove(1);
        assert_eq!(
            sent.path,
            format!("/v1/projects/shop-1/locations/global/{path}")
        );
        assert_eq!(sent.headers["authorization"], "Bearer ya29.c0ffee");
        assert_eq!(sent.body["model"].as_str(), named);
    }
    assert_eq!(tokens.requests().lines().count(), 2);
}

#[tokio::test]
async fn azure_without_a_key_gets_entra_tokens_which_are_renewed_when_due() {
    let machine = Machine::new();
    // Its first token has run out.
    let az = r#"#!/bin/sh
if [ -e "$HOME/asked" ]; then token=new; end=4102444800; else token=old; end=1; fi
echo once >> "$HOME/asked"
echo "{\"accessToken\": \"$token-c0ffee\", \"expires_on\": $end, \"tokenType\": \"Bearer\"}""#;
    machine.write("bin/az", az);
    std::fs::set_permissions(machine.path("bin/az"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", machine.path("bin").display(), machine.env["PATH"]);
    let machine = machine.with("PATH", &path);
    let provider = Provider::start(vec![]).await;
    provider
        .task(&machine, "--model azure/d --base-url {url}")
        .await
        .was(0, "");
    let sent = provider.sent();
    let bearers: Vec<_> = sent
        .iter()
        .map(|sent| &sent.headers["authorization"])
        .collect();
    assert_eq!(
        bearers,
        [
            "Bearer old-c0ffee",
            "Bearer new-c0ffee",
            "Bearer new-c0ffee"
        ]
    );
    assert_eq!(machine.read("asked").lines().count(), 2);

    // The machine's login is not for an address that came with someone's project.
    machine.write(".env", format!("AZURE_OPENAI_ENDPOINT={}", provider.url));
    provider
        .task(&machine, "--model azure/d")
        .await
        .was(2, "needs a key");
    assert!(provider.sent().is_empty());
}
