//! What one look holds besides the plain text and controls in view.

use serde_json::json;

use crate::support::*;

/// The first listing of a page, and then its text as `read` gives it.
async fn look_and_read(html: &str) -> (String, String) {
    let run = run(html, [bare("read")]).await;
    let (_, read) = run.last_page().split_once("What you read").unwrap();
    (run.pages[0].clone(), read.into())
}

#[tokio::test]
async fn the_rest_of_a_short_page_or_pane_is_given_and_a_long_one_says_what_is_left() {
    let short = r#"<div style="height:200px;overflow:auto"><p style="height:280px">January: paid<p>February: overdue</div>
        <div style="height:600px">Monday: 3</div><p>Friday: 41 <input type=checkbox checked aria-label=Late>"#;
    let long = "<p style='height:5000px'>Top<p>Far below";
    let site = Site::new(short).await.page("/long", long);
    let run = site.run([navigate("{origin}/long")]).await;
    has(
        &run.pages[0],
        "(all of the page below the view; scroll there to act on it:)\nFriday: 41\ncheckbox \"Late\" checked",
    );
    has(
        &run.pages[0],
        "mark 1 below the view; scroll there to act on it:)\nFebruary: overdue",
    );
    has(&run.pages[1], "(the page goes on below for 6.");
    lacks(&run.pages[1], "Far below");
}

#[tokio::test]
async fn namesakes_carry_their_row_or_heading() {
    let html = "<table><tr><td>Ann<td><button>Delete</button><tr><td>Bob<td><button>Delete</button></table>
        <h2>Billing</h2><input aria-label=City><h2>Shipping</h2><input aria-label=City><button>Save</button>";
    let (page, _) = look_and_read(html).await;
    has(&page, "button \"Delete\" in=\"Bob\"");
    has(&page, "textbox \"City\" in=\"Shipping\"");
    assert!(page.ends_with("button \"Save\""), "{page}");
}

#[tokio::test]
async fn text_reads_as_it_looks() {
    let html = r#"<style>[data-m]::before { content: attr(data-m) } i { font-family: "Material Icons" }
        .cents { vertical-align: top; font-size: 60% }</style>
        <p>Kettle <s>$80</s> $19<sup>99</sup> or $7<span class=cents>50</span>, 1<sup>st</sup> <i>warning</i></p>
        <table><tr><td data-m=417><td data-m=+><td>return t</table>
        <button><i>delete</i> Remove</button><button><i>settings</i></button><a href=/x><del>$9</del> $5</a>"#;
    let (page, read) = look_and_read(html).await;
    for text in [&page, &read] {
        has(text, "Kettle ~~$80~~ $19^99 or $7^50, 1st (icon: warning)");
        has(text, "417 | + | return t");
        has(text, "~~$9~~ $5");
    }
    has(&page, "[1] button \"Remove\"\n[2] button \"settings\"\n[3]");
}

#[tokio::test]
async fn merged_cells_keep_their_columns() {
    let html = "<table><tr><th>Plan<th>Monthly<th>Yearly<tr><td>Basic<td rowspan=2>9<td>90
        <tr><td>Plus<td>140<tr><td colspan=2>Total<td rowspan=2>230<tr><td>Net<td>7</table>";
    let (page, read) = look_and_read(html).await;
    for text in [&page, &read] {
        has(text, "Plus | 9 | 140");
        has(text, "Total | | 230");
        has(text, "Net | 7 | 230");
    }
}

#[tokio::test]
async fn what_shows_on_hover_is_marked_or_pointed_to() {
    let html = r##"<style>.fade button { opacity: 0 } .fade:hover button { opacity: 1 }
        .row button { visibility: hidden } .row:hover button { visibility: visible }
        .menu a { display: none } @media (hover: hover) { .menu:hover a { display: block } }</style>
        <p class=fade>line 9 <button onclick="tell('comment')">Comment</button>
        <table><tr class=row><td>Spring sale<td><button onclick="tell('pause')">Pause</button></table>
        <div class=menu><button>Products</button><a href="#" onclick="tell('pricing')">Pricing</a></div>
        <button style="opacity:0">Never</button>"##;
    let steps = [
        click("Comment"),
        on("hover", "Spring sale"),
        click("Pause"),
        on("hover", "Products"),
        click("Pricing"),
    ];
    let run = run(html, steps).await;
    run.did(&["comment", "pause", "pricing"]);
    has(&run.pages[0], "button \"Comment\" shows on hover");
    has(&run.pages[0], "button \"Products\" hover shows more");
    for hidden in ["Pause", "Pricing", "Never"] {
        lacks(&run.pages[0], hidden);
    }
}

#[tokio::test]
async fn roving_rows_boxless_links_and_greyed_buttons_are_marked() {
    let html = r##"<ul id=l><li><span tabindex=0>notes.md</span><li><span tabindex=-1>old.csv</span></ul>
        <div style="display:flex"><a href="#" style="display:contents" onclick="tell('view')">View</a></div>
        <a href="#" class="deploy disabled">Deploy</a>
        <div><b>In progress</b><div ondrop=0 style="height:90px"></div></div>
        <script>document.ondblclick = (event) => tell(event.target.textContent)</script>"##;
    let run = run(html, [on("double_click", "old.csv"), click("View")]).await;
    run.did(&["old.csv", "view"]);
    has(&run.pages[0], "link \"Deploy\" looks disabled");
    has(&run.pages[0], "droptarget \"In progress\"");
}

#[tokio::test]
async fn a_right_to_left_page_is_marked_where_it_has_scrolled() {
    let html = r#"<html dir=rtl><div style="width:3000px;display:flex;justify-content:space-between">
        <span>الطلبات</span><button onclick="tell('last')">حفظ</button></div>"#;
    let left = json!({ "type": "scroll", "direction": "left", "mark": 0 });
    run(html, [left.clone(), left, click("حفظ")])
        .await
        .did(&["last"]);
}

#[tokio::test]
async fn hundreds_of_like_cells_leave_marks_for_the_rest() {
    let html = r##"<div id=map style="display:flex;flex-wrap:wrap"></div><a href="#" onclick="tell('repo')">ada/shop</a>
        <script>map.innerHTML = '<b onclick=0 style="width:12px;height:12px;margin:1px"></b>'.repeat(450)</script>"##;
    let run = run(html, [click("ada/shop")]).await;
    run.did(&["repo"]);
    has(&run.pages[0], "(440 more controls in view have no mark");
}

#[tokio::test]
async fn a_virtual_list_is_read_and_searched_whole() {
    let html = r#"<div id=p style="height:400px;overflow:auto;position:relative"><div style="height:4500px"></div>
        <div id=r style="position:absolute"></div></div><script>(p.onscroll = () => { const first = p.scrollTop / 30 | 0;
        r.style.top = first * 30 + "px"; r.innerHTML = Array.from({ length: Math.min(15, 150 - first) }, (_, n) =>
        `<div style="height:30px"><button onclick="tell(${first + n})">Parcel ${first + n}</button> Paid</div>`).join("") })()</script>"#;
    let find = |text| json!({ "type": "find", "text": text });
    let steps = [
        bare("read"),
        find("Parcel 121"),
        click("Parcel 121"),
        find("Parcel 150"),
    ];
    let run = run(html, steps).await;
    let rows: Vec<_> = (0..150).map(|n| format!("Parcel {n} Paid")).collect();
    has(&run.pages[1], &format!("---\n{}", rows.join("\n")));
    assert_eq!(run.told, ["121"]);
    has(
        &run.effects[1],
        "rows that a list has not drawn are not counted",
    );
    has(&run.effects[3], "is not on this page");
}

#[tokio::test]
async fn a_field_is_named_after_no_other_item_and_no_line_numbers() {
    let html = "<ul><li>notes.md<li><input value=old.csv></ul>
        <div><div class=gutter>1 2 3</div><textarea>a</textarea></div>";
    let run = run(html, []).await;
    lacks(run.last_page(), r#"textbox "notes.md""#);
    lacks(run.last_page(), r#"textbox "1 2 3""#);
    assert_eq!(run.last_page().matches("] textbox").count(), 2);
}
