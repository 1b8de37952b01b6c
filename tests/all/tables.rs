//! Tables as grids, values that are right or null, and extractions that add up.

use browse_url::{Job, Status};
use serde_json::{Value, json};

use crate::support::*;

fn extract(rows: &str, fields: Value) -> Value {
    json!({ "type": "extract", "rows": rows, "fields": fields })
}

fn number_in(column: &str) -> Value {
    json!({ "name": column, "column": column, "as": "number" })
}

#[tokio::test]
async fn a_number_is_read_as_it_looks_or_is_null_with_the_reason() {
    let html = r##"<html lang=en><style>.minus::before { content: "−" }</style><ul>
        <li>$19<sup>99</sup><li>$5<small>25</small><li><s>$30</s> $20<li>1,240<sup><a href="#n">2</a></sup>
        <li><span class=minus>4</span><li>(733)<li>$7<span style="font-size:0">000</span>
        <li><span style="opacity:0;position:absolute">$8.50</span>$8<span style="opacity:0">.</span><sup>50</sup>
        <li>1,240<sup>2</sup></ul>"##;
    let fields =
        json!([{ "name": "n", "as": "number" }, { "name": "stars", "selector": ".stars" }]);
    let run = run(html, [extract("li", fields)]).await;
    let data = run.outcome.data.unwrap();
    let numbers: Vec<_> = data
        .as_array()
        .unwrap()
        .iter()
        .map(|row| &row["n"])
        .collect();
    assert_eq!(
        json!(numbers),
        json!([19.99, 5.25, 20, 1240, -4, -733, 7, 8.5, null])
    );
    let problems = run.outcome.extractions[0].problems.join("\n");
    for told in [&run.effects[0], &problems] {
        has(told, "row 9, n: \"1,240^2\" has a raised figure");
        has(told, "the field \"stars\" matches nothing");
    }
}

#[tokio::test]
async fn a_schema_s_types_and_formats_are_held() {
    let html = "<ul lang=de><li><b>3. März 2025</b> <i>kim@a.test</i> <u>1.200 €</u>\
        <li><b>04.03.2025</b> <i>ask us</i> <u>5 $</u></ul>";
    let schema = json!({ "type": "array", "items": { "type": "object", "properties": {
        "day": { "anyOf": [{ "type": "string", "format": "date" }, { "type": "null" }] },
        "mail": { "type": ["string", "null"], "format": "email" },
        "fee": { "type": "number" },
    } } });
    let fields = [("day", "b"), ("mail", "i"), ("fee", "u")];
    let fields = fields.map(|(name, selector)| json!({ "name": name, "selector": selector }));
    let site = Site::new(html).await;
    let run = site
        .run_with([extract("li", json!(fields))], |job| {
            job.schema(schema.clone())
        })
        .await;
    let rows = json!([
        { "day": "2025-03-03", "mail": "kim@a.test", "fee": 1200 },
        { "day": "2025-03-04", "mail": null, "fee": 5 },
    ]);
    assert_eq!(run.outcome.data, Some(rows));
    has(
        &run.effects[0],
        "\"ask us\" is not in the schema's format email",
    );
    has(
        &run.effects[0],
        "different units, which they have lost: \"$, €\"",
    );

    let written = json!({ "type": "done", "answer": "One.", "data": "[{\"day\": \"3 March\"}]" });
    let run = site
        .run_with(vec![written; 3], |job| job.schema(schema))
        .await;
    assert_eq!(run.outcome.status, Status::CheckFailed);
}

const STATES: &str = r#"<html lang=en><table><thead>
    <tr><th rowspan=2>Region<th rowspan=2>State<th colspan=2>Total area<th colspan=2>Land<sup>[1]</sup>
    <tr><th>mi<th>km<th>mi<th>km ▲</thead><tbody>
    <tr><td colspan=6>Mainland
    <tr><th rowspan=2>West<td>Alpha<td>100<td>259<td>90<td>233
    <tr><td>Beta<td colspan=2>n/a<td>150<td>388
    <tr><th>Subtotal<td><td>100<td>259<td>240<td>621
    <tr><th>Total<td>Gamma<td>7<td>18<td>5<td>13
    <tr><th>East<td>Delta<td>300<td>777<td>280<td>725
    </tbody><tfoot><tr><th>All<td><td>407<td>1,054<td>525<td>1,359</table>"#;

#[tokio::test]
async fn columns_are_named_through_merged_cells_and_totals_are_set_apart() {
    let mapping = |column: &str| {
        let region = json!({ "name": "region", "column": "region" });
        let land = json!({ "name": "land", "column": column, "as": "number" });
        json!({ "rows": "tr", "fields": [region, land] })
    };
    let script = Script::new([json!({ "type": "extract", "text": "land area" })])
        .planner_says("mapping", mapping("km"))
        .planner_says("mapping", mapping("Land / km"));
    let run = Site::new(STATES).await.play(script, |job| job).await;
    let asked = run.script.asked("mapping");
    has(&asked[0], "column \"Total area / km\"");
    has(
        &asked[0],
        "column \"Land / mi\" (in 5 of 6 sampled rows): text [\"90\",\"150\"]",
    );
    has(
        &asked[1],
        "the table has no column \"km\", only [\"Region\",\"State\",",
    );
    let row = |region, land| json!({ "region": region, "land": land });
    let rows = [
        row("West", 233),
        row("West", 388),
        row("Total", 13),
        row("East", 725),
    ];
    assert_eq!(run.outcome.data, Some(json!(rows)));
    let extraction = &run.outcome.extractions[0];
    assert_eq!(extraction.totals, [row("Subtotal", 621), row("All", 1359)]);
    assert_eq!(
        extraction.problems,
        ["row 3 is named like a total, and may be no data"]
    );
}

#[tokio::test]
async fn a_cell_s_position_means_its_column() {
    let fields =
        json!([{ "name": "state", "selector": "> td:nth-child(2)" }, number_in("Land / mi")]);
    let run = run(STATES, [extract("tbody > tr", fields)]).await;
    assert_eq!(
        run.outcome.data.unwrap()[1],
        json!({ "state": "Beta", "Land / mi": 150 })
    );
}

#[tokio::test]
async fn extractions_add_up_and_each_row_keeps_its_address() {
    let html = r#"<ul id=a><li>Kettle<li>Toaster</ul><ul id=b><li>Spade<li>Rake</ul>
        <button onclick="b.innerHTML = '<li>Hoe<li>Saw'">Other tools</button>"#;
    let site = Site::new(html).await.page("/more", "<p>Lamp</p>");
    let names = |rows| extract(rows, json!([{ "name": "name" }]));
    let steps = [
        extract("#a li", json!([{ "name": "wrong" }])),
        names("#a li"),
        names("#b li"),
        click("Other tools"),
        names("#b li"),
        names("#a li"),
        navigate(&format!("{}/more", site.other)),
        names("p"),
    ];
    let machine = Machine::new();
    let outcome = machine
        .task(&site, steps, "--json --output rows.csv")
        .await
        .json();
    let lines: Vec<_> = ["Spade", "Rake", "Hoe", "Saw", "Kettle", "Toaster"]
        .map(|name| format!("{name},{}/\n", site.origin))
        .into();
    let wanted = format!(
        "name,source_url\n{}Lamp,{}/more\n",
        lines.concat(),
        site.other
    );
    assert_eq!(machine.read("rows.csv"), wanted);
    assert_eq!(outcome["data"][6], json!({ "name": "Lamp" }));
    assert_eq!(outcome["extractions"][3]["sources"][0]["rows"], 1);

    let mut anew = names("#b li");
    anew["replace"] = true.into();
    let run = site.run([names("#a li"), anew]).await;
    assert_eq!(
        run.outcome.data,
        Some(json!([{ "name": "Spade" }, { "name": "Rake" }]))
    );
}

/// Both draw only the rows and the columns in view. The first column is pinned.
const GRIDS: [&str; 2] = [
    r#"<script src=/npm/ag-grid-community/dist/ag-grid-community.min.js></script><script>
    const leaves = names.map((name, at) => ({ field: "f" + at, headerName: name, pinned: at === 0, width: 150 }));
    agGrid.createGrid(grid, {
      columnDefs: [...leaves.slice(0, 28), { headerName: "Last", children: leaves.slice(28) }],
      rowData: rows,
    })</script>"#,
    r##"<link rel=stylesheet href=/npm/tabulator-tables/dist/css/tabulator.min.css>
    <script src=/npm/tabulator-tables/dist/js/tabulator.min.js></script><script>
    new Tabulator("#grid", {
      height: 650,
      renderHorizontal: "virtual",
      columns: names.map((name, at) => ({ field: "f" + at, title: (at < 28 ? "" : "Last / ") + name, frozen: at === 0, width: 150 })),
      data: rows,
    })</script>"##,
];

/// `GRID_ROWS` sets another size, as for the figure in docs/evaluation.md.
async fn a_grid_comes_out_exact(grid: &str) {
    let count: u64 = std::env::var("GRID_ROWS").map_or(150, |rows| rows.parse().unwrap());
    let html = format!(
        r#"<html lang=en><div id=grid style="height:650px"></div><script>
        const names = Array.from({{ length: 30 }}, (_, at) => "C" + at);
        const rows = Array.from({{ length: {count} }}, (_, row) =>
          Object.fromEntries(names.map((_, at) => ["f" + at, (row + at) % 11 ? row * 100 + at : null])));
        </script>{grid}"#
    );
    let name = |at| format!("{}C{at}", if at < 28 { "" } else { "Last / " });
    let fields: Vec<_> = (0..30).map(|at| number_in(&name(at))).collect();
    let site = Site::new(&html).await;
    let wanted = json!({ "type": "extract", "text": "all" });
    let script = Script::new([wanted])
        .planner_says("mapping", json!({ "rows": "[role=row]", "fields": fields }));
    let patient = |job: Job| job.timeout(std::time::Duration::from_mins(10));
    let run = site.play(script, patient).await;
    let offered = &run.script.asked("mapping")[0];
    let best = offered.split("\nrows ").nth(1).unwrap();
    has(best.lines().next().unwrap(), "[role=row]");
    for at in 0..30 {
        has(best, &format!("column \"{}\"", name(at)));
    }
    let value =
        |row: u64, at: u64| json!((!(row + at).is_multiple_of(11)).then_some(row * 100 + at));
    let row = |row| Value::Object((0..30).map(|at| (name(at), value(row, at))).collect());
    let data = run.outcome.data.expect(&run.effects[0]);
    for (number, copied) in (0..).zip(data.as_array().unwrap()) {
        assert_eq!(*copied, row(number), "{}", run.effects[0]);
    }
    let extraction = &run.outcome.extractions[0];
    assert_eq!(
        (extraction.rows as u64, &extraction.problems[..]),
        (count, &[][..])
    );
}

#[tokio::test]
async fn ag_grid_is_read_whole() {
    a_grid_comes_out_exact(GRIDS[0]).await;
}

#[tokio::test]
async fn tabulator_is_read_whole() {
    a_grid_comes_out_exact(GRIDS[1]).await;
}
