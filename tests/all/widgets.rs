//! Real widget libraries from npm. Each test asserts on the library's own state, which the Report
//! button tells.

use serde_json::{Value, json};

use crate::support::*;

/// Runs the steps on a page with `body` and these npm `files`, then clicks Report, which tells the
/// value of the JavaScript expression `state`.
async fn drive(
    files: &str,
    body: &str,
    state: &str,
    steps: impl IntoIterator<Item = Value>,
) -> Run {
    let tag = |file: &str| {
        if file.ends_with(".css") {
            format!("<link rel=stylesheet href=/npm/{file}>")
        } else {
            format!("<script src=/npm/{file}></script>")
        }
    };
    let head: String = files.split_whitespace().map(tag).collect();
    let button =
        "<button id=report style='position:fixed;right:0;bottom:0;z-index:99999'>Report</button>";
    let html =
        format!("{head}<body>{button}{body}<script>report.onclick = () => tell({state})</script>");
    run(&html, steps.into_iter().chain([click("Report")])).await
}

fn drag(from: &str, to: &str) -> Value {
    json!({ "type": "drag", "mark": from, "to": to })
}

const LANDS: &str = "<label for=s>Land</label><select id=s style='width:300px'>\
    <option>Chad<option>Nigeria<option>Niger<option>Peru</select>";
const REACT: &str = "react/umd/react.production.min.js react-dom/umd/react-dom.production.min.js";

#[tokio::test]
async fn tom_select() {
    let files = "tom-select/dist/css/tom-select.css tom-select/dist/js/tom-select.complete.js";
    let body = format!("{LANDS}<script>w = new TomSelect(s)</script>");
    drive(files, &body, "w.getValue()", [select("Land", "Niger")])
        .await
        .did(&["Niger"]);
}

#[tokio::test]
async fn choices() {
    let files =
        "choices.js/public/assets/styles/choices.css choices.js/public/assets/scripts/choices.js";
    let body = format!("{LANDS}<script>w = new Choices(s)</script>");
    drive(files, &body, "w.getValue(true)", [select("Land", "Peru")])
        .await
        .did(&["Peru"]);
}

#[tokio::test]
async fn select2() {
    let files = "jquery/dist/jquery.js select2/dist/css/select2.css select2/dist/js/select2.js";
    let run = drive(
        files,
        &format!("{LANDS}<script>$(s).select2()</script>"),
        "$(s).select2('data')[0].text",
        [select("Land", "Peru")],
    )
    .await;
    run.did(&["Peru"]);
    assert_eq!(
        run.pages[0].matches("] combobox").count(),
        1,
        "{}",
        run.pages[0]
    );
}

#[tokio::test]
async fn ant_design_with_its_virtual_list_and_date_picker() {
    let body = r#"<div id=r></div><script>state = {};
        const h = React.createElement, keep = (name) => (value) => state[name] = value;
        const options = Array.from({ length: 300 }, (_, n) => ({ value: `Room ${n}` }));
        ReactDOM.createRoot(r).render([
          h(antd.Select,
            { "aria-label": "Room", options, style: { width: 200 }, onChange: keep("room") }),
          h(antd.Select, {
            "aria-label": "Spare", showSearch: true, options, style: { width: 200 },
            onChange: keep("spare")
          }),
          h(antd.DatePicker, { placeholder: "Day", onChange: (_, text) => state.day = text }),
          h(antd.Switch, { "aria-label": "Lunch", onChange: keep("lunch") }),
          h(antd.Checkbox, { onChange: ({ target }) => state.desk = target.checked }, "Desk")
        ])</script>"#;
    let steps = [
        select("Room", "Room 120"),
        select("Spare", "Room 299"),
        fill("Day", "2027-03-04"),
        press("Enter"),
        on("check", "Lunch"),
        on("check", "Desk"),
    ];
    let run = drive(
        &format!("{REACT} dayjs/dayjs.min.js antd/dist/antd.min.js"),
        body,
        "Object.values(state)",
        steps,
    )
    .await;
    run.did(&["Room 120,Room 299,2027-03-04,true,true"]);
}

#[tokio::test]
async fn material_ui() {
    let body = r#"<div id=r style="margin:40px"></div><script>state = {};
        const h = React.createElement, M = MaterialUI;
        function Form() {
          const [name, setName] = React.useState("Old"); state.name = name;
          return [
            h(M.TextField,
              { label: "Name", value: name, onChange: ({ target }) => setName(target.value) }),
            h(M.TextField, {
              label: "Size", select: true, defaultValue: "S",
              onChange: ({ target }) => state.size = target.value
            }, ["S", "M", "L"].map((value) => h(M.MenuItem, { value }, value))),
            h(M.Autocomplete, {
              options: ["Lima", "Oslo"],
              onChange: (_, city) => state.city = city,
              renderInput: (given) => h(M.TextField, { ...given, label: "City" })
            }),
            h(M.FormControlLabel,
              { label: "Gift", control: h(M.Switch, { onChange: (_, on) => state.gift = on }) })
          ];
        }
        ReactDOM.createRoot(r).render(h(Form))</script>"#;
    let steps = [
        fill("Name", "Ada"),
        select("Size", "L"),
        select("City", "Oslo"),
        on("check", "Gift"),
    ];
    drive(
        &format!("{REACT} @mui/material/umd/material-ui.production.min.js"),
        body,
        "Object.values(state)",
        steps,
    )
    .await
    .did(&["Ada,L,Oslo,true"]);
}

#[tokio::test]
async fn flatpickr() {
    let body = "<input id=d aria-label=Day>\
        <script>w = flatpickr(d, { defaultDate: '2027-03-04' })</script>";
    let steps = [click("Day"), select("Month", "May"), click("May 17, 2027")];
    drive(
        "flatpickr/dist/flatpickr.css flatpickr/dist/flatpickr.js",
        body,
        "w.selectedDates[0].toDateString()",
        steps,
    )
    .await
    .did(&["Mon May 17 2027"]);
}

#[tokio::test]
async fn quill() {
    let body = "<div id=e><p>Old <b>draft</b></p></div>\
        <script>w = new Quill(e, { theme: 'snow' }); w.root.ariaLabel = 'Letter'</script>";
    let steps = [
        fill("Letter", "Dear Åsa,\nhello"),
        press("Control+a"),
        click("bold"),
    ];
    let run = drive(
        "quill/dist/quill.snow.css quill/dist/quill.js",
        body,
        "w.getText() + w.getFormat(0, 4).bold",
        steps,
    )
    .await;
    run.did(&["Dear Åsa,\nhello\ntrue"]);
}

#[tokio::test]
async fn code_editors_that_type_through_a_hidden_field() {
    let files =
        "codemirror/lib/codemirror.css codemirror/lib/codemirror.js ace-builds/src-min/ace.js";
    let body = r#"<div id=a></div><div id=b style="height:150px">old</div><script>
        c = CodeMirror(a, { value: "old\ncode", screenReaderLabel: "Query" }); e = ace.edit(b);
        e.textInput.getElement().ariaLabel = "Script"</script>"#;
    let run = drive(
        files,
        body,
        "c.getValue() + '|' + e.getValue()",
        [
            fill("Query", "f(1)\n  g()"),
            fill("Script", "if (a) {\n  b\n}"),
        ],
    )
    .await;
    run.did(&["f(1)\n  g()|if (a) {\n  b\n}"]);
}

#[tokio::test]
async fn clusterize() {
    let body = r#"<div id=s class=clusterize-scroll><ul id=c class=clusterize-content></ul></div><script>
        w = new Clusterize({
          scrollId: "s",
          contentId: "c",
          rows: Array.from({ length: 5000 }, (_, n) => `<li><button>Row ${n}</button></li>`)
        });
        c.onclick = ({ target }) => picked = target.textContent</script>"#;
    let steps = [
        json!({ "type": "scroll", "direction": "bottom", "mark": "Row 0" }),
        click("Row 4999"),
    ];
    let run = drive(
        "clusterize.js/clusterize.css clusterize.js/clusterize.js",
        body,
        "picked + ' ' + (w.getScrollProgress() > 95)",
        steps,
    )
    .await;
    run.did(&["Row 4999 true"]);
}

#[tokio::test]
async fn sortable_by_pointer() {
    let body = r#"<style>li { height: 40px; width: 200px }</style><ul id=l><li data-id=a>Ant<li
        data-id=b>Bee<li data-id=c>Cat</ul>
        <script>w = Sortable.create(l, { animation: 150, forceFallback: true })</script>"#;
    drive(
        "sortablejs/Sortable.js",
        body,
        "w.toArray()",
        [drag("Ant", "Cat")],
    )
    .await
    .did(&["b,c,a"]);
}

#[tokio::test]
async fn sortable_natively() {
    let body = r#"<style>div div { height: 40px; width: 200px }</style><div id=l><div
        data-id=a>Ant</div><div data-id=b>Bee</div><div data-id=c>Cat</div></div>
        <script>w = Sortable.create(l, { animation: 150 })</script>"#;
    drive(
        "sortablejs/Sortable.js",
        body,
        "w.toArray()",
        [drag("Cat", "Ant#2")],
    )
    .await
    .did(&["c,a,b"]);
}

#[tokio::test]
async fn jquery_ui_drag_and_drop() {
    let body = r#"<p id=a style="width:80px">Parcel</p><p id=b
        style="margin:200px;height:90px;border:solid">Van</p>
        <script>$(a).draggable();
        $(b).droppable({ drop: (_, { draggable }) => dropped = draggable.text() })</script>"#;
    drive(
        "jquery/dist/jquery.js jquery-ui/dist/jquery-ui.js",
        body,
        "dropped",
        [drag("Parcel", "Van")],
    )
    .await
    .did(&["Parcel"]);
}

#[tokio::test]
async fn bootstrap_modal() {
    let body = r##"<button data-bs-toggle=modal data-bs-target="#m">Open</button><div id=m
        class="modal fade" tabindex=-1><div class=modal-dialog>
        <div class=modal-content><input id=n aria-label=Name><button
        data-bs-dismiss=modal>Close</button></div></div></div>
        <script>m.addEventListener("hidden.bs.modal", () => kept = n.value)</script>"##;
    let run = drive(
        "bootstrap/dist/css/bootstrap.css bootstrap/dist/js/bootstrap.bundle.js",
        body,
        "kept",
        [click("Open"), fill("Name", "Ada"), click("Close")],
    )
    .await;
    run.did(&["Ada"]);
    assert_eq!(mark_in(&run.pages[1], "Open"), None);
}

#[tokio::test]
async fn masks() {
    let body = r#"<input id=a aria-label=Phone value=2025550000><input id=b aria-label=Card><script>
        w = IMask(a, { mask: "+1 (000) 000-0000", lazy: false });
        Inputmask("9999 9999 9999").mask(b)</script>"#;
    let steps = [
        fill("Phone", "5550109999"),
        fill("Card", "4242 4242 1111"),
        fill("Card", "123456789012"),
    ];
    let run = drive(
        "imask/dist/imask.js inputmask/dist/inputmask.js",
        body,
        "w.unmaskedValue + ' ' + b.inputmask.unmaskedvalue()",
        steps,
    )
    .await;
    run.did(&["5550109999 123456789012"]);
}

#[tokio::test]
async fn leaflet() {
    let body = r#"<div id=m style="height:500px"></div><script>
        w = L.map(m, { inertia: false }).setView([0, 0], 5);
        pin = L.marker([1, 1], { icon: L.divIcon({ html: "Depot" }) })
          .addTo(w).bindPopup("Open daily")</script>"#;
    let pan = json!({ "type": "drag", "x": 900, "y": 300, "to_x": 700, "to_y": 300 });
    let run = drive(
        "leaflet/dist/leaflet.css leaflet/dist/leaflet.js",
        body,
        "[w.getZoom(), w.getCenter().lng > 3, pin.isPopupOpen()]",
        [click("Zoom in"), pan, click("Depot#2")],
    )
    .await;
    run.did(&["6,true,true"]);
}
