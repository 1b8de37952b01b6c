//! Starting without an address, and the files that people bring.

use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_run_starts_at_an_address_in_its_task_or_else_searches() {
    let results = "<script>if (location.search.includes('kettle')) document.write('<a href=/shop>Kettles</a>')</script>";
    let site = Site::new("")
        .await
        .page("/search", results)
        .page("/shop", "In stock");
    let machine = Machine::new().with("KEY", "hunter22");
    let engine = format!("--search-engine {}/search?q=%s", site.origin);
    let script = Script::new([
        navigate(&format!("{}/search?q=kettle", site.origin)),
        click("Kettles"),
    ]);
    let model = model_flags(&script).await;
    let outcome = machine
        .run(&format!("--task 'Find a kettle' {engine} {model} --json"))
        .await
        .json();
    assert_eq!(outcome["final_url"], format!("{}/shop", site.origin));
    let first_request = script.sent.lock().unwrap()[0].0.clone();
    has(
        &first_request,
        &format!(
            "To search the web, navigate to {}/search?q=WORDS",
            site.origin
        ),
    );
    has(&first_request, &format!("URL: {}/search?q=\n", site.origin));

    let named = format!(
        "--task 'Is it in stock ({}/shop)?' {model} --json --secret KEY",
        site.origin
    );
    assert_eq!(
        machine.run(&named).await.json()["final_url"],
        outcome["final_url"]
    );
    // The search engine's host would get the secret.
    machine
        .run(&format!("--task Find {engine} {model} --secret KEY"))
        .await
        .was(2, "NAME@HOST");
    machine
        .run(&format!("--task Find --search-engine a.test {model}"))
        .await
        .was(2, "with %s");
}

#[tokio::test]
async fn a_local_pdf_is_a_start_by_its_relative_path() {
    let machine = Machine::new();
    machine.write("Q1 #2.pdf", pdf([pdf_text("Revenue rose")], ""));
    let script = Script::new([bare("read")]);
    let model = model_flags(&script).await;
    machine
        .run(&format!("--task Read --start-url 'Q1 #2.pdf' {model}"))
        .await
        .was(0, "");
    has(&script.sent.lock().unwrap()[2].0, "Revenue rose");
    machine
        .run(&format!("--task Read --start-url q2.pdf {model}"))
        .await
        .was(2, "there is no file q2.pdf");
}

#[tokio::test]
async fn a_dollar_in_a_dotenv_value_stays_unless_it_names_a_variable() {
    let site = Site::new("<input type=password aria-label=Key oninput='tell(value)'>").await;
    let machine = Machine::new().with("OTHER_KEY", "from-outside");
    let forms = [
        ("hunter$two9", "hunter$two9"),
        ("\"pa$$word$HOME\"", "pa$$word$HOME"),
        ("$2b$10$abcdef", "$2b$10$abcdef"),
        ("open${brace", "open${brace"),
        ("escaped\\$sign", "escaped$sign"),
        ("'single${HOME}'", "single${HOME}"),
        ("$OTHER_KEY", "from-outside"),
        ("kim:${OTHER_KEY}", "kim:from-outside"),
    ];
    let lines = forms
        .iter()
        .enumerate()
        .map(|(n, (written, _))| format!("K{n}={written}\n"));
    machine.write(".env", lines.collect::<String>());
    let flags: String = (0..forms.len())
        .map(|n| format!("--secret K{n} "))
        .collect();
    let steps = (0..forms.len()).map(|n| fill("Key", &format!("${{K{n}}}")));
    machine
        .task(&site, [steps.collect()], &flags)
        .await
        .was(0, "");
    let told = site.told();
    for (_, value) in forms {
        assert!(
            told.iter().any(|typed| typed == value),
            "{value} is not in {told:?}"
        );
    }
}

#[tokio::test]
async fn a_batch_file_gives_the_same_tasks_in_any_form() {
    let machine = Machine::new();
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "Towns").unwrap();
    sheet
        .write_column(2, 0, ["Town", "Oslo", "Total", "Lima", "Total"])
        .unwrap();
    sheet.write(2, 1, "People").unwrap();
    sheet.write_column(3, 1, [7, 2, 90, 99]).unwrap();
    let array = r#"[{"town": "Oslo", "people": 7}, {"town": "Total", "people": 2},
        {"town": "Lima", "people": 90}]"#;
    let titled =
        "Towns, by size\nExported:;2025-03-04\n\nTown;People\nOslo;7\nTotal;2\nLima;90\nTotal;99\n";
    for (name, bytes) in [
        ("a.xlsx", book.save_to_buffer().unwrap()),
        ("a.json", array.into()),
        ("a.csv", titled.into()),
    ] {
        machine.write(name, bytes);
        let words = format!(
            "batch {name} --dry-run --task '{{{{town}}}} {{{{people}}}}' --start-url 127.0.0.1"
        );
        let ended = machine.run(&words).await;
        let lines = ended.was(0, "").stdout.lines();
        let tasks: Vec<_> = lines
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["task"].take())
            .collect();
        assert_eq!(tasks, ["Oslo 7", "Total 2", "Lima 90"], "{name}");
    }
}

#[tokio::test]
async fn a_batch_s_csv_has_a_column_for_each_field() {
    let site = Site::new("<h1>=Jug</h1><b>4.5</b><i>sold</i>").await;
    let fields = json!([
        { "name": "name", "selector": "h1" },
        { "name": "price.amount", "selector": "b", "as": "number" },
        { "name": "status", "selector": "i" },
    ]);
    let script = Script::new([json!({ "type": "extract", "rows": "body", "fields": fields })]);
    let machine = Machine::new();
    machine.write("tasks.csv", format!("task\nLook at {}\n", site.origin));
    let command = format!(
        "batch tasks.csv --output out.csv {}",
        model_flags(&script).await
    );
    // The second time, the results come from the store.
    for _ in 0..2 {
        machine.run(&command).await.was(0, "");
        let results = machine.read("out.csv");
        has(&results, "row,id,status,answer,data,error,");
        has(&results, ",run_id,name,price.amount,data.status\n");
        assert!(results.ends_with(",'=Jug,4.5,sold\n"), "{results}");
    }
}
