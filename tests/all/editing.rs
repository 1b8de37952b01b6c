//! `edit`, `find` and `read` in fields and in real editors from npm, judged by each editor's own text.

use serde_json::{Value, json};

use crate::support::*;

/// 1,500 lines, of which the tests change one that is far out of view.
const CONFIG: &str = r#"<script>const config = Array.from({ length: 500 },
    (_, n) => `[service_${n}]\n  mode = ("standby")\n`).join("\n")</script>
    <button style="position:fixed;right:0;bottom:0" onclick="tell(text() ===
    config.replace('_387]\n  mode = (\x22standby', '_387]\n  mode = (\x22active'))">Report</button>"#;

fn edit(name: &str, old: &str, new: &str) -> Value {
    json!({ "type": "edit", "mark": name, "old": old, "new": new })
}

/// The editor is named `Config`, and `text()` gives what it holds.
async fn changes_one_line_of(editor: &str) -> Run {
    let steps = [
        // Monaco draws itself long after its page has loaded.
        json!({ "type": "wait", "text": "service_1]", "ms": 30_000 }),
        json!({ "type": "read", "query": "service_499" }),
        edit("Config", "standby", "active"),
        edit("Config", "[service_500]", ""),
        edit(
            "Config",
            "_387]\n  mode = (\"standby",
            "_387]\n  mode = (\"active",
        ),
        click("Report"),
        json!({ "type": "find", "text": "service_250]" }),
    ];
    let mut run = run(&format!("{CONFIG}{editor}"), steps).await;
    run.effects.remove(0);
    run.pages.remove(0);
    has(&run.pages[1], "[service_499]");
    has(
        &run.effects[1],
        "FAILED: that passage is in its text 500 times",
    );
    has(&run.effects[2], "FAILED: that passage is not in its text");
    has(&run.effects[3], r#"[service_387]\n  mode = (\"active\")"#);
    assert_eq!(run.told, ["true"], "{:#?}", run.effects);
    lacks(&run.effects[5], "FAILED");
    run
}

#[tokio::test]
async fn a_text_area() {
    let editor = "<textarea id=t aria-label=Config rows=9></textarea>
        <script>t.value = config; text = () => t.value</script>";
    changes_one_line_of(editor).await;
}

#[tokio::test]
async fn code_mirror_5() {
    let editor = r#"<link rel=stylesheet href=/npm/codemirror/lib/codemirror.css><div id=e></div>
        <script src=/npm/codemirror/lib/codemirror.js></script><script>
        const editor = CodeMirror(e, { value: config, screenReaderLabel: "Config" }); text = () => editor.getValue()</script>"#;
    changes_one_line_of(editor).await;
}

#[tokio::test]
async fn code_mirror_6() {
    let mut imports = json!({
        "style-mod": "/npm/style-mod/src/style-mod.js",
        "w3c-keyname": "/npm/w3c-keyname/index.js",
        "crelt": "/npm/crelt/index.js",
        "@marijn/find-cluster-break": "/npm/@marijn/find-cluster-break/src/index.js",
    });
    let packages = "@codemirror/state @codemirror/view @codemirror/commands @codemirror/language \
        @codemirror/streamparser @lezer/common @lezer/highlight";
    for package in packages.split_whitespace() {
        imports[package] = format!("/npm/{package}/dist/index.js").into();
    }
    let editor = r#"<style>.cm-editor { height: 300px }</style><div id=e></div><script type=module>
        import { EditorView, keymap } from "@codemirror/view"; import { defaultKeymap } from "@codemirror/commands";
        const extensions = [keymap.of(defaultKeymap), EditorView.contentAttributes.of({ "aria-label": "Config" })];
        const editor = new EditorView({ doc: config, parent: e, extensions }); window.text = () => editor.state.doc.toString()</script>"#;
    let map = json!({ "imports": imports });
    changes_one_line_of(&format!("<script type=importmap>{map}</script>{editor}")).await;
}

#[tokio::test]
async fn monaco() {
    let editor = r#"<div id=e style="height:400px"></div><script src=/npm/monaco-editor/min/vs/loader.js></script><script>
        require.config({ paths: { vs: "/npm/monaco-editor/min/vs" } }); require(["vs/editor/editor.main"], () => {
        const editor = monaco.editor.create(e, { value: config, ariaLabel: "Config" }); text = () => editor.getValue() })</script>"#;
    let run = changes_one_line_of(editor).await;
    has(&run.effects[5], "it is in line 751 of an editor");
    lacks(&run.pages[0], "source: vision");
}

#[tokio::test]
async fn ace() {
    let editor = r#"<div id=e style="height:300px"></div><script src=/npm/ace-builds/src-min/ace.js></script><script>
        const editor = ace.edit(e, { value: config }); text = () => editor.getValue();
        editor.setOption("textInputAriaLabel", "Config"); editor.textInput.setAriaLabel()</script>"#;
    changes_one_line_of(editor).await;
}

#[tokio::test]
async fn rich_text_is_listed_with_its_formatting_and_keeps_it() {
    let html = r#"<link rel=stylesheet href=/npm/quill/dist/quill.core.css><script src=/npm/quill/dist/quill.js></script>
        <div id=e><h2>News</h2><p>We ship on Monday. Write to <b>support</b> or <a href="/faq">look</a>.</p><ul><li>One</ul></div>
        <button onclick="tell(editor.root.children[1].innerHTML.split(' or ')[0])">Report</button>
        <script>const editor = new Quill(e); editor.root.ariaLabel = "Body"</script>"#;
    let steps = [
        edit(
            "Body",
            "Monday. Write to support",
            "Tuesday. Write to support",
        ),
        edit("Body", "We ship", "Ship"),
        click("Report"),
    ];
    let run = run(html, steps).await;
    run.did(&["Ship on Tuesday. Write to <strong>support</strong>"]);
    has(
        &run.pages[0],
        r"## News\nWe ship on Monday. Write to **support** or [look](/faq).\n",
    );
}

#[tokio::test]
async fn a_blank_line_is_one_line_and_a_password_is_not_edited() {
    let html = r#"<div contenteditable aria-label=Cell><div>a = 1</div><div><br></div><div>b = 2</div></div>
        <input type=password aria-label=Key value=hunter2>"#;
    let run = run(html, [edit("Key", "hunter", "x")]).await;
    has(&run.pages[0], r#"value="a = 1\n\nb = 2""#);
    has(&run.effects[0], "FAILED: this field holds a password");
}
