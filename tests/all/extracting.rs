//! `extract`, schemas and `--output`.

use browse_url::{Job, Status, schemars};
use serde_json::{Value, json};

use crate::support::*;

fn wanted() -> Value {
    json!({ "type": "extract", "text": "all rows" })
}

fn texts(rows: &str, selector: &str) -> Value {
    json!({ "type": "extract", "rows": rows, "fields": [{ "selector": selector }] })
}

/// Rows 7 to 11 of every 20 are equal, so that runs of equal rows lie across every kind of
/// boundary.
const NAME: &str = "const name = (n) => n % 20 >= 7 && n % 20 < 12 ? 'Same' : 'Item ' + n;";

fn names(count: usize) -> Value {
    (0..count)
        .map(|n| {
            if (7..12).contains(&(n % 20)) {
                "Same".into()
            } else {
                format!("Item {n}")
            }
        })
        .collect()
}

#[derive(serde::Deserialize, schemars::JsonSchema, PartialEq, Debug)]
struct Product {
    name: String,
    price: Option<f64>,
    link: String,
}

#[tokio::test]
async fn a_thousand_rows_over_fifty_pages_come_out_exact_in_five_calls() {
    let html = r#"<html lang=de><nav><a href=/>Home</a> <a href=/>Shop</a></nav><main><ul
        id=list></ul><p id=pager></p></main><script>
        const page = Number(location.search.slice(1));
        for (let n = page * 20; n < page * 20 + 20; n++) list.innerHTML += `<li class=item><a class=title href="/p/${n}">Item ${n}</a>
          ${n % 7 ? `<span class=price>1.${100 + n % 900},50 €</span>` : ""} <a href=/more>Show more</a>`;
        pager.innerHTML = page < 49 ? `<a href="?${page + 1}">Weiter ›</a>` : "<span>Weiter ›</span>"</script>"#;
    let fields = json!([
        { "name": "name", "selector": "a.title" },
        { "name": "price", "selector": "span.price", "as": "number" },
        { "name": "link", "selector": "a.title", "take": "link" },
    ]);
    let script = Script::new([wanted()]).planner_says(
        "mapping",
        json!({ "rows": "main > ul#list > li.item", "fields": fields }),
    );
    let site = Site::new(html).await;
    let run = site.play(script, Job::schema_of::<Vec<Product>>).await;
    run.did(&[]);
    let offered = &run.script.asked("mapping")[0];
    has(
        offered,
        "<page>\nrows \"main > ul#list > li.item\": 20 rows here\n  \
         \"a.title\": text [\"Item 0\",\"Item 1\"], href [\"/p/0\"",
    );
    has(offered, "\"span.price\" (in 17 of 20 sampled rows)");
    let product = |n| Product {
        name: format!("Item {n}"),
        price: (n % 7 > 0).then(|| f64::from(1100 + n % 900) + 0.5),
        link: format!("{}/p/{n}", site.origin),
    };
    assert_eq!(
        run.outcome.data_as::<Vec<Product>>().unwrap(),
        (0..1000).map(product).collect::<Vec<_>>()
    );
    assert!(run.outcome.extractions[0].complete);
    let requests = run.script.requests.lock().unwrap();
    assert_eq!(requests.len(), 5);
    for request in requests.iter() {
        lacks(&request.text, "Item 500");
    }
}

#[tokio::test]
async fn a_virtual_list_comes_out_exact_from_wherever_it_was_scrolled_to() {
    let recycled = r#"<div id=pane style="height:300px;overflow:auto"><div id=all
        style="height:30000px;position:relative"></div></div><script>NAME
        const pool = Array.from({ length: 14 }, () => all.appendChild(
          Object.assign(document.createElement("p"), { style: "position:absolute;margin:0" })));
        (pane.onscroll = () => {
          const first = Math.min(986, Math.floor(pane.scrollTop / 30));
          for (let n = first; n < first + 14; n++)
            Object.assign(pool[n % 14], { textContent: name(n) }).style.top = n * 30 + "px"
        })();
        pane.scrollTop = 9000</script>"#;
    let library = r#"<link rel=stylesheet href=/npm/clusterize.js/clusterize.css><script
        src=/npm/clusterize.js/clusterize.min.js></script>
        <div id=pane class=clusterize-scroll><div id=all></div></div><script>NAME
        new Clusterize({
          rows: Array.from({ length: 1000 }, (_, n) => `<p style=margin:0>${name(n)}</p>`),
          scrollId: "pane",
          contentId: "all"
        })</script>"#;
    for html in [recycled, library] {
        let script = Script::new([wanted()])
            .planner_says("mapping", json!({ "rows": "#all > p", "fields": [{}] }));
        let run = Site::new(&html.replace("NAME", NAME))
            .await
            .play(script, |job| job)
            .await;
        assert_eq!(run.outcome.data, Some(names(1000)), "{:?}", run.effects);
        assert!(run.outcome.extractions[0].complete);
        assert_eq!(run.script.requests.lock().unwrap().len(), 5);
    }
}

#[tokio::test]
async fn load_more_endless_scrolling_and_pages_in_place_are_followed() {
    let start = format!(
        "<div><ul id=list></ul><button id=more></button></div><script>{NAME} let n = 0; \
         const ten = () => Array.from({{ length: 10 }}, \
         () => `<li style=height:90px>${{name(n++)}}`).join('');"
    );
    for rest in [
        "more.textContent = 'Load more'; \
         (more.onclick = () => setTimeout(() => { list.innerHTML += ten(); \
         more.hidden = n >= 50 }, n && 900))()",
        "more.ariaLabel = 'Next page'; (more.onclick = async () => { await fetch('/after?30'); \
         list.innerHTML = ten(); more.disabled = n >= 50 })()",
        "new IntersectionObserver(async ([{ isIntersecting }]) => { if (isIntersecting && n < 50) \
         { await fetch('/after?80'); list.insertAdjacentHTML('beforeend', \
         ten()) } }).observe(more)",
    ] {
        let site = Site::new("<iframe src={other}/list width=600 height=500></iframe>")
            .await
            .page("/list", &format!("{start}{rest}</script>"));
        let run = site.run([texts("#list > li", "")]).await;
        assert_eq!(
            run.outcome.data,
            Some(names(50)),
            "{rest}\n{:?}",
            run.effects
        );
        assert!(
            run.outcome.extractions[0].complete,
            "{rest}\n{:?}",
            run.effects
        );
    }
}

/// The page loads only when its sentinel comes into view anew, so the browser must see it leave.
#[tokio::test]
async fn an_endless_list_that_answers_between_two_frames_is_followed() {
    let html = format!(
        "<ul id=list></ul><p id=more>More</p><script>{NAME} let n = 0;
        new IntersectionObserver(async ([{{ isIntersecting }}]) => {{
          if (!isIntersecting || n >= 200) return;
          await fetch('/after?' + (50 + n % 17));
          const rows = Array.from({{ length: 10 }}, () => `<li style=height:90px>${{name(n++)}}`);
          list.insertAdjacentHTML('beforeend', rows.join(''));
        }}).observe(more)</script>"
    );
    let site = Site::new("<iframe src={other}/list width=600 height=500></iframe>")
        .await
        .page("/list", &html);
    let run = site.run([texts("#list > li", "")]).await;
    has(&run.effects[0], "copied 200 rows, and the end was reached");
}

#[tokio::test]
async fn an_end_that_was_not_reached_is_said() {
    let site = Site::new("<ul><li>A<li>B<li>C</ul><a href=/gone>Next</a>").await;
    let mut two = texts("li", "");
    two["limit"] = 2.into();
    let run = site.run([two, texts("li", ""), texts("li[", "")]).await;
    has(
        &run.effects[0],
        "copied 2 rows, and the end was NOT reached; it stopped at the limit of 2 rows",
    );
    has(
        &run.effects[1],
        "copied 3 rows, and the end was NOT reached; the next page failed (HTTP status 404)",
    );
    has(&run.effects[2], "FAILED: \"li[\" is not a CSS selector");
    assert_eq!(run.outcome.data, Some(json!(["A", "B", "C"])));
    assert!(!run.outcome.extractions[0].complete);
}

#[tokio::test]
async fn a_table_of_100_000_rows_is_copied_and_searched() {
    let html = "<table id=t style=table-layout:fixed></table><script>t.innerHTML = \
        Array.from({ length: 1e5 }, (_, n) => `<tr><td>r${n}x`).join('')</script>";
    let steps = [
        texts("tr", "td"),
        json!({ "type": "read", "query": "r87654x" }),
    ];
    // A busy machine takes minutes to lay it out.
    let patient = |job: browse_url::Job| job.timeout(std::time::Duration::from_mins(10));
    let run = Site::new(html).await.run_with(steps, patient).await;
    run.did(&[]);
    has(run.last_page(), "| r87654x |");
    assert!(run.outcome.extractions[0].complete);
    let expected: Value = (0..100_000).map(|n| format!("r{n}x")).collect();
    // `assert_eq!` would print all the rows.
    assert!(run.outcome.data.unwrap() == expected);
}

#[tokio::test]
async fn the_module_index_of_the_python_manual_comes_out_exact() {
    let path = "/usr/share/doc/python3.11/html/py-modindex.html";
    let source =
        std::fs::read_to_string(path).expect("python3.11-doc is missing: run scripts/test");
    let modules: Vec<_> = source
        .split("<code class=\"xref\">")
        .skip(1)
        .map(|rest| rest.split('<').next().unwrap())
        .collect();
    let mapping = json!({
        "rows": "table.indextable.modindextable > tbody > tr",
        "fields": [{ "selector": "code.xref" }],
        "hidden": true,
    });
    let script = Script::new([wanted()]).planner_says("mapping", mapping);
    let outcome = Job::new("List the modules.", format!("file://{path}"))
        .browser(browser())
        .custom_model(script.clone())
        .run()
        .await
        .unwrap();
    has(
        &script.asked("mapping")[0],
        "<page>\nrows \"table.indextable.modindextable > tbody > tr\"",
    );
    has(&script.asked("mapping")[0], "\"code.xref\"");
    assert!(modules.len() > 300 && outcome.extractions[0].complete);
    assert_eq!(outcome.data, Some(json!(modules)));
}

#[tokio::test]
async fn a_mapping_is_mended_and_data_that_never_fits_is_not_done() {
    let site = Site::new(
        "<table><tr><th>Name<th>Stock<tr><td>Kettle<td>12<tr><td>Mug<td>1,240<tr>\
        <td>Pot<td></table>",
    )
    .await;
    let row = json!({
        "type": "object",
        "required": ["name"],
        "properties": { "name": { "type": "string" }, "stock": { "type": "integer" } },
    });
    let schema = json!({
        "required": ["summary"],
        "properties": {
            "summary": { "type": "string" },
            "items": { "type": "array", "items": row },
        },
    });
    let mapping = |name| {
        let fields = json!([
            { "name": name, "selector": "td" },
            { "name": "stock", "selector": "td:nth-child(2)" },
        ]);
        json!({ "rows": "tr", "into": "items", "fields": fields })
    };
    let script = |done| {
        Script::new([wanted(), done])
            .planner_says("mapping", mapping("title"))
            .planner_says("mapping", mapping("name"))
    };
    let with_summary =
        json!({ "type": "done", "answer": "Here.", "data": "{\"summary\": \"Three\"}" });
    let run = site
        .play(script(with_summary), |job| job.schema(schema.clone()))
        .await;
    has(
        &run.script.asked("mapping")[1],
        "at data/items/0: \"name\" is a required property",
    );
    has(
        &run.outcome.extractions[0].problems[0],
        "row 2, stock: \"1,240\" is ambiguous",
    );
    let expected = json!({
        "summary": "Three",
        "items": [{ "name": "Kettle", "stock": 12 }, { "name": "Mug" }, { "name": "Pot" }],
    });
    assert_eq!(run.outcome.data, Some(expected));
    let without_summary = json!({ "type": "done", "answer": "Here." });
    let never = site
        .play(script(without_summary), |job| job.schema(schema))
        .await
        .outcome;
    assert_eq!(never.status, Status::CheckFailed);
    assert_eq!(never.data, None);
}

#[tokio::test]
async fn output_follows_the_extension_and_bad_input_is_refused_before_a_browser_starts() {
    let site = Site::new("<html lang=en><ul><li><b>=1+1</b><i>-3</i><li><b>a|\"b\"</b></ul>").await;
    let rows = json!({
        "type": "extract",
        "rows": "li",
        "fields": [
            { "name": "@name", "selector": "b" },
            { "name": "n", "selector": "i", "as": "number" },
        ],
    });
    let machine = Machine::new();
    let model = model_flags(&Script::new([rows.clone()])).await;
    let command = |more| format!("--task List --start-url {} {model} {more}", site.origin);
    machine
        .run(&command("--output rows.csv"))
        .await
        .was(0, "copied 2 rows");
    assert_eq!(
        machine.read("rows.csv"),
        "'@name,n\n'=1+1,-3\n\"a|\"\"b\"\"\",\n"
    );
    let outcome = site.run([rows]).await.outcome;
    for (name, content) in [
        ("r.jsonl", "{\"@name\":\"=1+1\",\"n\":-3}\n{"),
        ("r.md", "| --- | --- |\n| =1+1 | -3 |\n| a\\|\"b\" |  |\n"),
        ("r.JSON", "[\n  {"),
    ] {
        outcome.save(machine.path(name)).unwrap();
        has(&machine.read(name), content);
    }
    for (schema, why) in [
        ("{", "is not JSON"),
        (r#"{"type": "list"}"#, "cannot be used"),
        (r#"{"name": "Ada"}"#, "not an example"),
        (r#"{"$ref": "other.json"}"#, "cannot be used"),
    ] {
        machine.write("schema.json", schema);
        machine
            .run(&command("--schema schema.json --browser-path /no/browser"))
            .await
            .was(2, why);
    }
    machine
        .run(&command("--output rows.doc --browser-path /no/browser"))
        .await
        .was(2, "must end in .json");
}
