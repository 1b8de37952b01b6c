//! Going on with what an earlier release stored.

use rustix::process::Signal;

use crate::support::*;

/// Run database 1 was first written without the keys of actions, so only their words tell them.
#[tokio::test]
async fn an_action_in_doubt_that_was_stored_without_a_key_is_refused_and_recorded_once() {
    let page = r#"<button onclick="tell('paid'); fetch('/after?2900').then(() => fetch('/after?2900'))">Pay</button>"#;
    let site = Site::new(page).await;
    let machine = Machine::new();
    let script = Script::new([click("Pay"), click("Pay"), click("Pay")]);
    let model = model_flags(&script).await;
    let child = machine.start(&format!("--task Pay --start-url {} {model}", site.origin));
    eventually("it pays", || !site.told().is_empty()).await;
    signal(child.id().unwrap() as i32, Signal::INT);
    Ended::of(child).await.was(130, "to go on");

    let database = rusqlite::Connection::open(machine.path("home/runs.sqlite")).unwrap();
    for without_keys in [
        "UPDATE runs SET state = json_remove(state, '$.in_doubt_key') WHERE state ->> 'in_doubt_key' NOTNULL",
        "UPDATE entries SET body = json_remove(body, '$.key') WHERE body ->> 'key' NOTNULL",
    ] {
        assert_eq!(database.execute(without_keys, []).unwrap(), 1);
    }

    // The first click is refused. The model has then been told, so its second one is done.
    machine.run("runs resume last").await.was(0, "done");
    assert_eq!(site.told(), ["paid"]);
    let export = machine.run("runs export last --to playwright").await;
    assert_eq!(export.stdout.matches("name: \"Pay\"").count(), 1);
}
