//! A page's words as text, in the order in which they are drawn, with each table as Markdown.

use std::collections::HashMap;

use lazy_regex::regex_is_match;

use super::layout::{Line, Rules, Word, part_at_rules};
use super::regions::{self, Region};
use crate::media::document::table::DocumentTable;

/// Between the parts of one table may stand a running head or foot, a page's number and "continued".
const MOST_MARGIN_LINES: usize = 3;
/// Below this share of its height, a page may have had no room for another row.
const FOOT_OF_PAGE: f64 = 0.8;

/// A table, which may be a part of one that runs over several pages.
pub(super) struct TablePart {
    pub table: DocumentTable,
    pub begins_page: bool,
    pub ends_page: bool,
}

pub(super) fn text_and_tables(
    words: Vec<Word>,
    rules: Rules,
    page_height: f64,
) -> (String, Vec<TablePart>) {
    let rules = rules.joined();
    let words = &part_at_rules(words, &rules);
    let regions = regions::find(words, &rules);
    let mut region_of = HashMap::new();
    for (index, region) in regions.iter().enumerate() {
        let inside = region.lines.iter().flat_map(|line| &line.words);
        region_of.extend(inside.map(|word| (std::ptr::from_ref(*word), index)));
    }
    let tables: Vec<_> = regions
        .iter()
        .map(|region| DocumentTable::of(region.slots()))
        .collect();

    let mut text = String::new();
    let mut unwritten: Vec<_> = tables.iter().map(Some).collect();
    let mut outside = Vec::new();
    for word in words {
        let Some(index) = region_of.get(&std::ptr::from_ref(word)) else {
            if !text.ends_with("\n\n") {
                text += word.gap_before;
            }
            text += &word.text;
            outside.push(word);
            continue;
        };
        if let Some(table) = unwritten[*index].take() {
            text = format!("{}\n\n{}\n\n", text.trim_end(), table.markdown());
        }
    }
    let outside = Line::all_of(outside);
    let parts = regions
        .iter()
        .zip(tables)
        .map(|(region, table)| place(table, region, &outside, page_height));
    (text.trim().into(), parts.collect())
}

fn is_caption(line: &Line<'_>) -> bool {
    let text = line.whole().text();
    regex_is_match!(
        r"(?i)^(tab(le|elle|la|leau|ela)?\.?|exhibit|表) ?[\dA-Z]",
        &text
    ) && !regex_is_match!(r"(?i)contin|fortsetzung|suite", &text)
}

/// `outside` are the page's lines that are in no table.
fn place(
    mut table: DocumentTable,
    region: &Region<'_>,
    outside: &[Line<'_>],
    page_height: f64,
) -> TablePart {
    let top = region.lines[0].baseline();
    let (above, below) = outside.split_at(outside.partition_point(|line| line.baseline() < top));
    let beside = [above.last(), below.first()].into_iter().flatten();
    let caption = beside
        .clone()
        .find(|line| is_caption(line))
        .or(above.last());
    if let Some(caption) = caption.filter(|_| table.caption.is_empty()) {
        table.caption = caption.whole().text();
    }
    // Footnotes are set smaller.
    let is_text = |line: &&Line<'_>| line.size() > region.lines[0].size() * 0.9;
    let is_margin = |lines: &[Line<'_>]| {
        lines.iter().filter(is_text).count() <= MOST_MARGIN_LINES && !lines.iter().any(is_caption)
    };
    let bottom = region.lines.last().map_or(top, Line::baseline);
    table.may_go_on = is_margin(below) && bottom > page_height * FOOT_OF_PAGE;
    TablePart {
        table,
        begins_page: is_margin(above),
        ends_page: is_margin(below),
    }
}

/// One table for the parts of each, given page by page.
pub(super) fn join_parts(pages: Vec<Vec<TablePart>>) -> Vec<DocumentTable> {
    let mut tables: Vec<DocumentTable> = Vec::new();
    let mut may_go_on = false;
    let last_page = pages.len();
    for (number, parts) in (1..).zip(pages) {
        let mut follows = std::mem::take(&mut may_go_on);
        for TablePart {
            mut table,
            begins_page,
            ends_page,
        } in parts
        {
            table.may_go_on &= number < last_page;
            let is_continued = |last: &&mut DocumentTable| match table.has_headings {
                true => last.columns == table.columns,
                false => last.columns.len() == table.columns.len(),
            };
            let is_first = std::mem::take(&mut follows) && begins_page;
            match tables.last_mut().filter(is_continued).filter(|_| is_first) {
                Some(last) => {
                    last.rows.append(&mut table.rows);
                    last.may_go_on = table.may_go_on;
                }
                None => tables.push(DocumentTable {
                    place: format!("PDF page {number}"),
                    ..table
                }),
            }
            may_go_on = ends_page;
        }
    }
    tables
}
