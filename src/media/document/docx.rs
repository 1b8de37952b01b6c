//! The body of a Word document as Markdown, as it reads with its tracked changes accepted.

use docx_rs::{
    DocumentChild, InsertChild, MoveToChild, Paragraph, ParagraphChild, Run, RunChild,
    StructuredDataTag, StructuredDataTagChild, Table, TableCell, TableCellContent, TableChild,
    TableRowChild,
};
use lazy_regex::regex_captures;
use serde_json::json;

use super::error::DocumentError;
use super::table::{DocumentTable, Slot};
use crate::types::text::{cut, one_line};

/// Word has no wider table.
const MOST_COLUMNS: u64 = 63;
const LONGEST_CAPTION: usize = 200;

#[derive(Default)]
struct Body {
    blocks: Vec<String>,
    tables: Vec<DocumentTable>,
}

pub(super) fn read(bytes: &[u8]) -> Result<(String, Vec<DocumentTable>), DocumentError> {
    let docx = docx_rs::read_docx(bytes).map_err(DocumentError::broken)?;
    let mut body = Body::default();
    for child in &docx.document.children {
        match child {
            DocumentChild::Paragraph(paragraph) => body.add_paragraph(paragraph),
            DocumentChild::Table(table) => body.add_table(table),
            DocumentChild::StructuredDataTag(tag) => body.add_content_control(tag),
            _ => {}
        }
    }
    Ok((body.blocks.join("\n\n"), body.tables))
}

impl Body {
    fn add_paragraph(&mut self, paragraph: &Paragraph) {
        let text = text_of(&paragraph.children);
        let style = paragraph
            .property
            .style
            .as_ref()
            .map_or("", |style| &style.val);
        let marker = match regex_captures!(r"(?i)^heading ?([1-6])$", style) {
            Some((_, level)) => "#".repeat(level.parse().unwrap_or(1)) + " ",
            None if paragraph.property.numbering_property.is_some() => "- ".into(),
            None => String::new(),
        };
        if !text.trim().is_empty() {
            self.blocks.push(marker + text.trim());
        }
    }

    fn add_content_control(&mut self, tag: &StructuredDataTag) {
        for child in &tag.children {
            match child {
                StructuredDataTagChild::Run(run) => self.blocks.push(run_text(run)),
                StructuredDataTagChild::Paragraph(paragraph) => self.add_paragraph(paragraph),
                StructuredDataTagChild::Table(table) => self.add_table(table),
                StructuredDataTagChild::StructuredDataTag(tag) => self.add_content_control(tag),
                _ => {}
            }
        }
    }

    fn add_table(&mut self, table: &Table) {
        let mut rows: Vec<Vec<Slot>> = Vec::new();
        for TableChild::TableRow(row) in &table.rows {
            let skipped = json!(row.property)["gridBefore"]
                .as_u64()
                .unwrap_or_default();
            let mut slots = vec![Slot::Empty; skipped.min(MOST_COLUMNS) as usize];
            for TableRowChild::TableCell(cell) in &row.cells {
                // The crate gives a cell's properties only by serializing them.
                let property = json!(cell.property);
                let above = rows.last().and_then(|row| row.get(slots.len()));
                slots.push(match above {
                    Some(above) if property["verticalMerge"] == "continue" => above.clone(),
                    _ => Slot::of(&cell_text(cell)),
                });
                let span = property["gridSpan"].as_u64().unwrap_or(1).min(MOST_COLUMNS);
                slots.extend((1..span).map(|_| Slot::Spanned));
            }
            rows.push(slots);
        }
        let mut table = DocumentTable::of(rows);
        let markdown = table.markdown();
        if let Some(before) = self.blocks.last().filter(|_| table.caption.is_empty()) {
            table.caption = cut(before, LONGEST_CAPTION).into();
        }
        self.blocks.push(markdown);
        self.tables.push(table);
    }
}

fn cell_text(cell: &TableCell) -> String {
    let mut body = Body::default();
    for child in &cell.children {
        match child {
            TableCellContent::Paragraph(paragraph) => {
                body.blocks.push(text_of(&paragraph.children))
            }
            TableCellContent::Table(table) => body.add_table(table),
            TableCellContent::StructuredDataTag(tag) => body.add_content_control(tag),
            TableCellContent::TableOfContents(_) => {}
        }
    }
    one_line(&body.blocks.join(" "))
}

fn text_of(children: &[ParagraphChild]) -> String {
    let mut text = String::new();
    for child in children {
        match child {
            ParagraphChild::Run(run) => text += &run_text(run),
            ParagraphChild::Hyperlink(link) => text += &text_of(&link.children),
            ParagraphChild::Insert(insert) => {
                text.extend(insert.children.iter().map(|child| match child {
                    InsertChild::Run(run) => run_text(run),
                    _ => String::new(),
                }))
            }
            ParagraphChild::MoveTo(moved) => {
                text.extend(moved.children.iter().map(|child| match child {
                    MoveToChild::Run(run) => run_text(run),
                    _ => String::new(),
                }))
            }
            ParagraphChild::StructuredDataTag(tag) => {
                let mut body = Body::default();
                body.add_content_control(tag);
                text += &body.blocks.concat();
            }
            _ => {}
        }
    }
    text
}

/// Hidden text is left out, and struck and raised text is marked as a page's is.
fn run_text(run: &Run) -> String {
    let property = &run.run_property;
    if property.vanish.is_some() {
        return String::new();
    }
    let pieces = run.children.iter().map(|child| match child {
        // The crate keeps a text as it would write it into XML.
        RunChild::Text(text) => html_escape::decode_html_entities(&text.text),
        RunChild::Tab(_) | RunChild::PTab(_) => " ".into(),
        RunChild::Break(_) | RunChild::CarriageReturn(_) => "\n".into(),
        _ => "".into(),
    });
    let text: String = pieces.collect();
    let is_raised = json!(property.vert_align) == "superscript";
    if property.strike.as_ref().is_some_and(|strike| strike.val) && !text.trim().is_empty() {
        format!("~~{text}~~")
    } else if is_raised && text.starts_with(|c: char| c.is_ascii_digit()) {
        format!("^{text}")
    } else {
        text
    }
}
