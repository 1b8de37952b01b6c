//! Tables in PDFs, office files and archives, and data that is written as a workbook.

use std::io::{Cursor, Write};

use calamine::{Data, Reader, Xlsx};
use docx_rs::{Docx, Paragraph, Table, TableCell, TableRow, VMergeType};
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use serde_json::{Value, json};

use crate::support::*;

/// Debian's package has the same book as a PDF and as HTML.
const REFERENCE: &str = "/usr/share/debian-reference";

fn read(file: &str) -> Value {
    json!({ "type": "read", "file": file })
}

fn by_columns(rows: &str, columns: &[&str]) -> Value {
    let field = |column: &&str| {
        let is_number = ["size", "Q1", "Q2"].contains(column);
        json!({ "name": column, "column": column, "as": if is_number { "number" } else { "string" } })
    };
    json!({ "type": "extract", "rows": rows, "fields": columns.iter().map(field).collect::<Vec<_>>() })
}

/// Only the letters and the digits, since print breaks lines and changes quotation marks.
fn letters_of(data: Option<Value>) -> String {
    let json = data.unwrap().to_string().replace("\\\"", "");
    json.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"\"{}".contains(c),
        "",
    )
}

#[tokio::test]
async fn tables_of_the_debian_reference_are_the_same_in_its_pdf_as_in_its_html() {
    let packages = ["package", "popcon", "size", "description"];
    let tables: [(&str, &[&str]); 3] = [
        ("List of interesting text-mode program packages", &packages),
        (
            "List of usage of key directories",
            &["directory", "usage of the directory"],
        ),
        (
            "List of shell programs",
            &["package", "popcon", "size", "POSIX shell", "description"],
        ),
    ];
    let file =
        |name| std::fs::read(format!("{REFERENCE}/{name}")).expect("install debian-reference-en");
    let site = Site::new("")
        .await
        .file("/book.html", "text/html", file("ch01.en.html"))
        .file(
            "/book.pdf",
            "application/pdf",
            file("debian-reference.en.pdf"),
        );
    let machine = Machine::new();
    let session = async |words: &str| machine.run(&format!("session {words}")).await;
    let extract = async |mapping: Value| {
        let reply = session(&format!("act '{mapping}' --json")).await.json();
        Some(reply["data"].clone())
            .filter(|data| !data.is_null())
            .unwrap_or_else(|| panic!("{reply}"))
    };
    session(&format!("open {}/book.html", site.origin)).await;
    let mut wanted = Vec::new();
    for (caption, columns) in tables {
        let mut mapping = by_columns(&format!("table[summary=\"{caption}\"] tr"), columns);
        mapping["follow"] = false.into();
        wanted.push(letters_of(Some(extract(mapping).await)));
    }
    session(&format!("open {}/book.pdf", site.origin)).await;
    for ((caption, columns), wanted) in tables.into_iter().zip(wanted) {
        let offered = extract(json!({ "type": "extract", "text": caption })).await;
        let line = offered
            .as_str()
            .unwrap()
            .lines()
            .find(|line| line.contains(caption) && line.contains("Table 1."));
        let name = line.unwrap().split('"').nth(1).unwrap();
        assert_eq!(
            letters_of(Some(extract(by_columns(name, columns)).await)),
            wanted
        );
    }
    session("close").await;
}

#[tokio::test]
async fn an_unruled_pdf_table_keeps_its_empty_cells_over_two_pages_and_hides_no_text() {
    // Column by column, as some programs draw.
    let page = |top: usize, rows: &[[&str; 3]]| {
        let cells = (0..3).flat_map(|column| {
            rows.iter().enumerate().map(move |(at, row)| {
                let (x, y) = (50 + column * 150, top - at * 18);
                format!("BT /F 12 Tf {x} {y} Td ({}) Tj ET\n", row[column])
            })
        });
        cells.collect::<String>()
    };
    let heading = ["Region", "Q1", "Q2"];
    let unseen = "q 1 g BT /F 12 Tf 50 500 Td (PLANTED) Tj ET Q q BT /F 12 Tf 3 Tr 50 400 Td (PLANTED) Tj ET Q \
        q BT /F 0.5 Tf 50 300 Td (PLANTED) Tj ET BT /F 12 Tf -900 300 Td (PLANTED) Tj ET Q\n";
    let pages = [
        unseen.to_owned()
            + page(
                100,
                &[heading, ["North", "10", ""], ["Far South", "", "\\(7\\)"]],
            )
            .as_str(),
        page(750, &[heading, ["East", "5", "20"], ["Total", "15", "13"]]),
    ];
    let site = Site::new("")
        .await
        .file("/a.pdf", "application/pdf", pdf(pages, ""));
    let steps = [
        navigate("{origin}/a.pdf"),
        read(""),
        by_columns("table 1", &heading),
    ];
    let run = site.run(steps).await;
    has(&run.pages[2], "| North | 10 |  |\n| Far South |  | (7) |");
    lacks(&run.pages[2], "PLANTED");
    let row = |region, q1: Value, q2: Value| json!({ "Region": region, "Q1": q1, "Q2": q2 });
    let rows = [
        row("North", 10.into(), Value::Null),
        row("Far South", Value::Null, (-7).into()),
        row("East", 5.into(), 20.into()),
    ];
    assert_eq!(run.outcome.data, Some(json!(rows)));
    assert_eq!(
        run.outcome.extractions[0].totals,
        [row("Total", 15.into(), 13.into())]
    );
}

fn workbook() -> Vec<u8> {
    let mut book = Workbook::new();
    let plain = Format::new();
    let sheet = book.add_worksheet().set_name("Sales").unwrap();
    sheet.write(0, 1, "Sales report").unwrap();
    sheet.merge_range(2, 1, 3, 1, "Day", &plain).unwrap();
    sheet.merge_range(2, 2, 2, 3, "North", &plain).unwrap();
    sheet.write_row(3, 2, ["Q1", "Q2"]).unwrap();
    let day = ExcelDateTime::from_ymd(2025, 3, 4).unwrap();
    sheet
        .write_with_format(4, 1, day, &Format::new().set_num_format("d/m/yy"))
        .unwrap();
    sheet.write(4, 2, 1.234).unwrap();
    sheet
        .write(
            4,
            3,
            Formula::new("=0.1+0.2").set_result("0.30000000000000004"),
        )
        .unwrap();
    book.add_worksheet()
        .set_hidden(true)
        .write(0, 0, "PLANTED")
        .unwrap();
    book.save_to_buffer().unwrap()
}

fn contract() -> Vec<u8> {
    let text = |words| docx_rs::Run::new().add_text(words);
    let cell = |words| TableCell::new().add_paragraph(Paragraph::new().add_run(text(words)));
    let rows = [
        vec![cell("Party"), cell("Duty")],
        vec![
            cell("Smith & Co").vertical_merge(VMergeType::Restart),
            cell("Pay"),
        ],
        vec![
            cell("").vertical_merge(VMergeType::Continue),
            cell("Collect"),
        ],
    ];
    let terms = Paragraph::new()
        .add_run(text("Due in "))
        .add_delete(docx_rs::Delete::new().add_run(docx_rs::Run::new().add_delete_text("30")))
        .add_insert(docx_rs::Insert::new(text("45")))
        .add_run(text("PLANTED").vanish())
        .add_run(text(" days."));
    let mut bytes = Cursor::new(Vec::new());
    let docx = Docx::new()
        .add_paragraph(terms)
        .add_table(Table::new(rows.map(TableRow::new).into()));
    docx.build().pack(&mut bytes).unwrap();
    bytes.into_inner()
}

fn archive(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn workbooks_word_files_and_archives_are_read_and_extracted() {
    let files = [
        ("sales.xlsx", workbook()),
        ("legal/contract.docx", contract()),
        ("stock.csv", "Stock\n\nItem;Left\nJug;3\n".into()),
        ("inner.zip", archive([("a.txt".into(), "a".into())])),
    ];
    let many = (0..1001).map(|n| (format!("{n}.txt"), Vec::new()));
    let binary = "application/octet-stream";
    let site =
        Site::new("<a href=all.zip>All</a> <a href=many.zip>Many</a> <a href=cut.xlsx>Cut</a>")
            .await
            .file(
                "/all.zip",
                binary,
                archive(files.map(|(name, bytes)| (name.into(), bytes))),
            )
            .file("/many.zip", binary, archive(many))
            .file("/cut.xlsx", binary, &workbook()[..900]);
    let fields = json!([
        { "name": "day", "column": "Day", "as": "date" },
        { "name": "q1", "column": "North / Q1", "as": "number" },
    ]);
    let script = Script::new([
        click("All"),
        read("all.zip"),
        json!({ "type": "extract", "text": "sales", "file": "all.zip" }),
        click("Many"),
        read("many.zip"),
        click("Cut"),
        read("cut.xlsx"),
    ])
    .planner_says("mapping", json!({ "rows": "table 1", "fields": fields }));
    let folder = tempfile::tempdir().unwrap();
    let run = site
        .play(script, |job| job.download_dir(folder.path()))
        .await;
    for part in [
        "Sales report\n\n| Day | North / Q1 | North / Q2 |\n| --- | --- | --- |\n| 2025-03-04 | 1.234 | 0.3 |",
        "Due in 45 days.",
        "| Smith & Co | Collect |",
        "is not read: it is an archive within an archive",
    ] {
        has(&run.pages[2], part);
    }
    lacks(&run.pages[2], "PLANTED");
    has(
        &run.script.asked("mapping")[0],
        "column \"Left\": text [\"3\"]",
    );
    assert_eq!(
        run.outcome.data,
        Some(json!([{ "day": "2025-03-04", "q1": 1.234 }]))
    );
    assert_eq!(run.outcome.extractions[0].url, "all.zip/sales.xlsx");
    has(&run.effects[4], "more than 1000 files");
    has(&run.effects[6], "the file is broken");
}

#[tokio::test]
async fn a_workbook_is_written_with_real_numbers_and_dates_and_no_formulas() {
    let html =
        "<p lang=en><b>=1+1</b> <i>$1,200.50</i> <u>May 31, 2013</u> <s>9007199254740993</s>";
    let fields = [
        ("b", "string"),
        ("i", "number"),
        ("u", "date"),
        ("s", "number"),
    ];
    let fields = fields.map(|(tag, kind)| json!({ "name": tag, "selector": tag, "as": kind }));
    let steps = [json!({ "type": "extract", "rows": "p", "fields": fields })];
    let machine = Machine::new();
    machine
        .task(&Site::new(html).await, steps, "--output rows.xlsx")
        .await
        .was(0, "");
    let mut book: Xlsx<_> = calamine::open_workbook(machine.path("rows.xlsx")).unwrap();
    assert!(book.worksheet_formula("Sheet1").unwrap().is_empty());
    let sheet = book.worksheet_range("Sheet1").unwrap();
    let [text, number, Data::DateTime(day), id] = sheet.rows().nth(1).unwrap() else {
        panic!("{sheet:?}");
    };
    assert_eq!(
        [text, number, id],
        [
            &"=1+1".into(),
            &Data::Float(1200.5),
            &"9007199254740993".into()
        ]
    );
    assert_eq!(day.to_ymd_hms_milli(), (2013, 5, 31, 0, 0, 0, 0));
}
