//! `run_code` on pages: its locators, its failures and its limits. These run on every backend.

use serde_json::json;

use crate::support::*;

const CLAIMS: &str = r#"<table id=t></table><script>t.innerHTML = Array.from({ length: 60 }, (_, n) =>
    `<tr><td>Claim ${n}<td>${n % 20 == 7 ? "Pending" : "Paid"}<td><button
    onclick="tell(${n}); this.closest('tr').cells[1].textContent = 'Paid'">Approve</button>`).join("")</script>"#;

/// What the one piece of code returned.
async fn output_on(html: &str, source: &str) -> String {
    let run = run(html, [code(source)]).await;
    let effect = run.effects.last().unwrap();
    let output = effect
        .strip_prefix("output: ")
        .unwrap_or_else(|| panic!("{effect}"));
    output.split_once("; it did").unwrap().0.into()
}

#[tokio::test]
async fn a_loop_acts_on_the_rows_that_match_in_view_or_not() {
    let source = r#"const pending = page.getByRole("row").filter({ hasText: "Pending" });
        while (await pending.count()) await pending.first().getByRole("button").click();"#;
    let run = run(CLAIMS, [code(source)]).await;
    run.did(&["7", "27", "47"]);
    has(
        &run.effects[3],
        "it did 3 actions; 3 may have changed something",
    );
    assert_eq!(run.pages.len(), 2);
}

#[tokio::test]
async fn finders_choose_as_playwright_s_do() {
    let html = r#"<h2>Orders</h2><h3>Old orders</h3><p>Total <b>12</b></p><p hidden>Total 0</p>
        <label>Town <input value=Oslo></label><input placeholder=Search data-testid=q disabled>
        <input type=checkbox aria-label=Gift checked><button hidden>Save</button>
        <button>Save</button><button>Save all</button>
        <ul><li>One <a href=/1>Open</a><li>Two<li>Three <a href=/3>Open</a></ul>"#;
    let source = r#"return [
        await page.getByRole("heading", { name: "orders" }).count(),
        await page.getByRole("heading", { level: 3 }).innerText(),
        await page.getByRole("button", { name: "Save", exact: true }).count(),
        await page.getByRole("button", { name: /^save/i }).count(),
        await page.getByText("Total 12").locator("b").innerText(),
        await page.getByText("Total 0").isVisible(),
        await page.getByLabel("town").inputValue(),
        await page.getByPlaceholder("Search").isEnabled(),
        await page.getByTestId("q").getAttribute("name") ?? "none",
        await page.getByLabel("Gift").isChecked(),
        await page.getByRole("listitem").filter({ has: page.getByRole("link") }).last().innerText(),
        await page.locator("li:has-text('One') a").getAttribute("href"),
        await page.locator("//li[2]").textContent(),
        (await page.locator("li").all()).length,
    ].join("|")"#;
    assert_eq!(
        output_on(html, source).await,
        "2|Old orders|1|2|12|false|Oslo|false|none|true|Three Open|/1|Two|3"
    );
}

#[tokio::test]
async fn an_option_is_chosen_by_its_value_or_index_and_a_heading_by_its_place() {
    let html = r#"<select><option value=0>1<option value=1>2<option value=2>3</select>
        <table><tr><th>Town<th>People<tr><th>Oslo<td>700,000</table>"#;
    let source = r#"const list = page.locator("select"), values = [];
        for (const wanted of [{ value: "2" }, { index: 1 }, { label: "1" }]) {
          await list.selectOption(wanted);
          values.push(await list.inputValue());
        }
        return [values, await page.getByRole("columnheader").allInnerTexts(),
          await page.getByRole("rowheader").innerText()].join("|")"#;
    assert_eq!(output_on(html, source).await, "2,1,0|Town,People|Oslo");
}

#[tokio::test]
async fn the_options_given_to_a_list_of_several_replace_those_that_were_chosen() {
    let html = "<select multiple><option selected>Red<option selected>Green
        <option value=b>Blue<option>Black</select>";
    let source = r#"const list = page.locator("select"), seen = [];
        for (const wanted of [["Green", "b"], "Black", []]) {
          await list.selectOption(wanted);
          const chosen = await list.locator("option:checked").allTextContents();
          seen.push(chosen.map((label) => label.trim()));
        }
        return seen.join("|") + "|end""#;
    assert_eq!(output_on(html, source).await, "Green,Blue|Black||end");
}

#[tokio::test]
async fn what_would_go_wrong_without_a_word_is_an_error() {
    let cases = [
        (
            r#"await Promise.all(["/?a", "/?b"].map((url) => page.goto(url)))"#,
            "there is one page",
        ),
        (
            r#"await page.getByText("Go").click({ trial: true })"#,
            "there is no click with",
        ),
        (
            r#"await page.mouse.click(20, 20, { button: "right" })"#,
            "use a locator",
        ),
        (
            r#"new URL(page.url()).search = "?page=2""#,
            "cannot be changed",
        ),
    ];
    for (source, cause) in cases {
        let run = run("<button onclick=tell(1)>Go</button>", [code(source)]).await;
        has(run.effects.last().unwrap(), cause);
        assert!(run.told.is_empty(), "{source} clicked");
    }
}

#[tokio::test]
async fn locators_wait_and_see_into_frames_and_open_roots() {
    let site = Site::new(
        r#"<div id=host></div><iframe src="{other}/inner"></iframe><script>setTimeout(() =>
        host.attachShadow({ mode: "open" }).innerHTML = '<button onclick="tell(1)">Late</button>', 1500)</script>"#,
    )
    .await
    .page("/inner", "<label>Name <input onchange=tell(value)></label><select aria-label=Size
        onchange=tell(value)><option>S<option value=l>Large</select>");
    let source = r#"await page.getByRole("button", { name: "Late" }).click();
        await page.getByLabel("Name").fill("Ada");
        await page.getByLabel("Name").press("Tab");
        await page.frameLocator("iframe").getByLabel("Size").selectOption("Large");"#;
    site.run([code(source)]).await.did(&["1", "Ada", "l"]);
}

#[tokio::test]
async fn the_first_failure_stops_it_and_is_told_with_its_line() {
    let html = "<button onclick=tell(1)>One</button><button disabled>Two</button>
        <button onclick=tell(3)>Same</button><button onclick=tell(4)>Same</button>";
    let steps = [
        r#"console.log("began");
           await page.getByText("One").click();
           try { await page.getByText("Two").click() } catch {}
           await page.getByText("One").click()"#,
        r#"await page.getByText("Same").click()"#,
        r#"await page.getByText("Absent").click({ timeout: 50 })"#,
        "await page.evaluate(() => 1)",
        "const a = 1;\nconst b = ;",
    ];
    let run = run(html, steps.map(code)).await;
    assert_eq!(run.told, ["1"]);
    let stops: Vec<_> = run
        .effects
        .iter()
        .filter(|effect| effect.contains("stopped"))
        .collect();
    for told in [
        "line 3",
        "disabled",
        "output: began",
        "1 may have changed something",
    ] {
        has(stops[0], told);
    }
    has(stops[1], "2 elements");
    has(stops[2], r#"getByText("Absent")"#);
    has(stops[3], "page has no evaluate");
    has(stops[3], "getByRole");
    has(stops[4], "line 2");
}

#[tokio::test]
async fn code_answers_the_dialogs_that_it_listens_for() {
    let html = r#"<button onclick="tell(confirm('Delete it?'))">Delete</button>"#;
    let source = r#"page.once("dialog", (dialog) => dialog.dismiss());
        await page.getByRole("button").click();
        page.on("dialog", (dialog) => dialog.accept());
        await page.getByRole("button").click();"#;
    run(html, [code(source)]).await.did(&["false", "true"]);
}

#[tokio::test]
async fn responses_are_the_json_that_the_page_got_less_its_tokens() {
    let site = Site::new(r#"<button onclick="fetch('/api').then((got) => got.json()).then(() => textContent = 'Here')">Load</button>"#)
        .await
        .file("/api", "application/json", r#"{"orders":[3,4],"access_token":"k-99"}"#);
    let source = r#"await page.getByText("Load").click(); return page.responses("/api")[0].json"#;
    let run = site.run([code(source)]).await;
    has(&run.effects[1], r#""orders":[3,4]"#);
    lacks(&run.effects[1], "k-99");
    assert_eq!(site.requests().matches("/api ").count(), 1);
}

#[tokio::test]
async fn code_types_a_secret_and_learns_nothing_of_it() {
    let site = Site::new(
        r#"<input aria-label=Token oninput="echo.textContent = echo.title = 'is ' + value"
        onchange=tell(value)><button>Next</button><p id=echo></p>"#,
    )
    .await;
    let source = r##"await page.getByLabel("Token").fill("${TOKEN}");
        await page.getByRole("button").click();
        const echo = page.locator("#echo");
        const field = await page.getByLabel("Token").inputValue().catch(() => "refused");
        const read = [field, await echo.innerText(),
            await echo.textContent(), await echo.getAttribute("title")];
        const guesses = [page.getByText("is plu"), page.getByText(/is p/), page.getByTitle("plum"),
            echo.filter({ hasText: "7731" }), page.locator("[title^='is p']"),
            page.locator("//p[contains(., 'plu')]")];
        let hits = 0;
        for (const guess of guesses) hits += await guess.count().catch(() => 0);
        return `hits=${hits} ` + [...read.join()].reverse().join("");"##;
    let request = site
        .run_with_secret(("TOKEN", "plum-7731-kite"), [code(source)])
        .await;
    assert_eq!(site.told(), ["plum-7731-kite"]);
    has(&request, "hits=0 }NEKOT{$");
    has(&request, "desufer");
    lacks(&request, "1377");
}

#[tokio::test]
async fn the_allow_list_holds_and_there_is_no_other_power() {
    let site = Site::new("Start").await;
    let steps = [
        code(r#"await page.goto("{other}/forbidden")"#),
        code(r#"await page.goto("file:///etc/hostname")"#),
        code(r#"return [typeof fetch, typeof require, typeof process, typeof host].join()"#),
        code(r#"await import("os")"#),
    ];
    let run = site
        .run_with(steps, |job| job.allow_domain("127.0.0.1"))
        .await;
    lacks(&site.requests(), "/forbidden");
    assert_eq!(
        run.effects
            .iter()
            .filter(|effect| effect.starts_with("FAILED: stopped"))
            .count(),
        3
    );
    has(
        &run.effects.join("\n"),
        "undefined,undefined,undefined,undefined",
    );
}

#[tokio::test]
async fn a_reply_goes_on_past_a_change_of_page_with_named_targets_alone() {
    let site = Site::new("<a href=/form>New</a>").await.page(
        "/form",
        "<label>Name <input id=who></label><button onclick=tell(who.value)>Save</button>",
    );
    // The script turns names into numbers, so this reply is given as it is written.
    let reply = json!({ "notes": "", "actions": [
        { "type": "click", "mark": 1 },
        { "type": "fill", "mark": "textbox Name", "text": "Ada" },
        { "type": "click", "mark": "button Save" },
        { "type": "click", "mark": 1 },
    ] });
    let run = site.run([reply.to_string().into()]).await;
    run.did(&["Ada"]);
    assert_eq!((run.effects.len(), run.pages.len()), (3, 2));
}
