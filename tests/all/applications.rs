//! The habits of script-built applications: views that are written anew, and controls with no markup.

use crate::support::*;

#[tokio::test]
async fn a_field_that_is_rendered_anew_at_each_key_gets_all_its_text() {
    let page = r#"<div id=view></div><button onclick="tell(values)">Apply</button><script>const values = ["1", "1"];
        const render = () => view.innerHTML = ["Height", "Spacing"].map((name, at) =>
          `<div><div>${name}</div><div><input data-at=${at} value="${values[at]}"> px</div></div>`).join("");
        view.oninput = ({ target }) => { values[target.dataset.at] = target.value || 0; render() }; render()</script>"#;
    let fill_mark =
        |mark: u32, text: &str| serde_json::json!({ "type": "fill", "mark": mark, "text": text });
    let run = run(
        page,
        [fill_mark(1, "22"), fill_mark(2, "0.02"), click("Apply")],
    )
    .await;
    run.did(&["22,0.02"]);
    has(&run.effects[1], "it now reads \"0.02\"");
}

#[tokio::test]
async fn a_switch_that_is_rendered_anew_is_read_back() {
    let page = r#"<div id=view></div><script>const on = { Social: true, Forums: true, Locked: true };
        const render = () => view.innerHTML = Object.keys(on).map((name) => `<div><div><b>${name}</b><p>A tab</div><label><input
          type=checkbox data-name=${name} ${on[name] ? "checked" : ""}></label></div>`).join("");
        view.onchange = ({ target }) => { on[target.dataset.name] = target.dataset.name == "Locked" || target.checked; render() }; render()</script>"#;
    let uncheck = |mark: u32| serde_json::json!({ "type": "uncheck", "mark": mark });
    let run = run(page, [uncheck(2), uncheck(3)]).await;
    has(&run.effects[0], "it is now unchecked");
    has(&run.effects[1], "is still checked");
}

#[tokio::test]
async fn text_is_neither_lost_in_a_cut_name_nor_joined_across_a_margin() {
    let page = r#"<div style=cursor:pointer><table><tr><td>Collaboration in real time<td>68%<td>81%
        <tr><td>Tokens for the design of each and every component<td>12%<td>41%
        <tr><td>Layout that is automatic<td>45%<td>58%<tr><td>Assistant<td>8%<td>81%</table></div>
        <p><span>Epic 1</span><span style=margin-left:8px>13 months ago</span><p><b>Un</b><i>broken</i>"#;
    let run = run(page, []).await;
    for line in [
        "\nLayout that is automatic | 45% | 58%\n",
        "\nAssistant | 8% | 81%\n",
        "Epic 1 13 months",
        "Unbroken",
    ] {
        has(run.last_page(), line);
    }
    lacks(run.last_page(), "\nCollaboration");
}

#[tokio::test]
async fn a_scripts_link_in_a_row_with_a_pointer_has_a_mark() {
    let page = r#"<table><tr style=cursor:pointer><td><a data-id=29>QU-29</a><td>Alpha Logistics International<td>Accepted</table>
        <script>document.onclick = ({ target }) => target.dataset.id && tell(target.dataset.id)</script>"#;
    run(page, [click("QU-29#2")]).await.did(&["29"]);
}

#[tokio::test]
async fn code_reads_markup_without_secrets_or_values() {
    let site = Site::new(
        "<main><p class=row data-key=hunter2-c0ffee>Key <b>hunter2</b>-c0ffee<input aria-label=Word type=password value=other-pw><script>let inside</script></main>",
    )
    .await;
    let step = code("return await page.locator('main').innerHTML()");
    let request = site
        .run_with_secret(("KEY", "hunter2-c0ffee"), [step])
        .await;
    has(&request, "<p class=\"row\">Key <b>");
    for part in ["hunter2", "c0ffee", "other-pw", "inside"] {
        lacks(&request, part);
    }
}

#[tokio::test]
async fn a_dialog_that_is_rendered_anew_has_not_opened() {
    let page = r#"<div id=view></div><script>const render = (state) => view.innerHTML = `<div role=dialog><h2>Note</h2>
        <p>${state}<p><button onclick="render('Signed')">Sign</button></div>`; render("Draft")</script>"#;
    let run = run(page, [click("Sign")]).await;
    has(&run.effects[0], "Signed");
    lacks(&run.effects[0], "opened");
}

#[tokio::test]
async fn drawn_boxes_and_bare_icons_say_what_they_are_and_the_history_names_the_row() {
    let page = r#"<label style=cursor:pointer><b class="custom-checkbox checked"></b>Grad school</label>
        <label style=cursor:pointer><b class=custom-checkbox></b>Job</label>
        <button class=btn-icon data-action=edit-sig><svg width=9 height=9></svg></button>
        <p>Atorvastatin <button>Deny</button><p>Lisinopril <button>Deny</button>"#;
    let run = run(page, [click("Deny#2")]).await;
    for part in ["\"Grad school\" looks checked", "\"Job\"\n", "edit-sig"] {
        has(run.last_page(), part);
    }
    has(
        &run.script.asked("check")[0],
        "click button \"Deny\" in=\"Lisinopril\" ->",
    );
}

#[tokio::test]
async fn a_checkbox_that_ends_its_row_is_not_named_after_the_next() {
    let page = "<div><label>Has attachment</label> <input type=checkbox></div><div>Actions</div>\
        <div>Before <input type=checkbox> After</div>";
    let run = run(page, []).await;
    has(run.last_page(), "[1] checkbox \"Has attachment\"");
    has(run.last_page(), "[2] checkbox \"After\"");
}
