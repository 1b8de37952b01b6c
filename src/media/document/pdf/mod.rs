//! The text, the tables and the pictures of a PDF's pages.

mod cells;
mod device;
mod layout;
mod page_text;
mod regions;

use std::sync::Arc;

use hayro::hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, TransformExt, interpret_page,
};
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::kurbo::Rect;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use tokio_util::sync::CancellationToken;

use self::device::PageDevice;
use super::error::DocumentError;
use super::table::DocumentTable;
use super::worker::read_apart;
use crate::media::marks::Canvas;

const MOST_PAGES: usize = 5_000;
const LONGER_SIDE: f32 = 1568.0;
/// A page with a picture and fewer characters than this is a scan.
const FEW_CHARACTERS: usize = 40;

pub(super) struct PageText {
    pub text: String,
    pub scanned: bool,
}

/// Readers take a file for a PDF whose header lies anywhere in its first kilobyte.
pub(super) fn is_pdf(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1024)];
    start.windows(5).any(|window| window == b"%PDF-")
}

fn open(bytes: Arc<Vec<u8>>) -> Result<Pdf, DocumentError> {
    Pdf::new(bytes).map_err(|why| match why {
        LoadPdfError::Decryption(_) => DocumentError::EncryptedPdf,
        _ => DocumentError::BrokenPdf,
    })
}

pub(super) fn read(
    bytes: Arc<Vec<u8>>,
    cancel: &CancellationToken,
) -> Result<(Vec<PageText>, Vec<DocumentTable>), DocumentError> {
    let pdf = open(bytes)?;
    let pages = pdf.pages();
    if !(1..=MOST_PAGES).contains(&pages.len()) {
        return Err(DocumentError::PageCount {
            pages: pages.len(),
            most: MOST_PAGES,
        });
    }
    let cache = InterpreterCache::new();
    let mut texts = Vec::new();
    let mut table_parts = Vec::new();
    for page in pages.iter().take_while(|_| !cancel.is_cancelled()) {
        let (width, height) = page.render_dimensions();
        let area = Rect::new(0.0, 0.0, width.into(), height.into());
        let upright = page.initial_transform(true).to_kurbo();
        let mut context = Context::new(
            upright,
            area,
            &cache,
            pdf.xref(),
            InterpreterSettings::default(),
        );
        let mut device = PageDevice::new(area, cancel.clone());
        interpret_page(page, &mut context, &mut device);
        device.drop_undrawn_words();

        let known: usize = device
            .words
            .iter()
            .map(|word| word.text.chars().count())
            .sum();
        let (text, tables) = page_text::text_and_tables(device.words, device.rules, area.height());
        texts.push(PageText {
            text,
            scanned: (device.drawn && known < FEW_CHARACTERS) || device.unknown > known,
        });
        table_parts.push(tables);
    }
    Ok((texts, page_text::join_parts(table_parts)))
}

pub(super) async fn picture(bytes: Arc<Vec<u8>>, index: usize) -> Result<Vec<u8>, DocumentError> {
    read_apart(move |_| {
        let pdf = open(bytes)?;
        // The renderer has no hook at which it could be stopped.
        let page = pdf.pages().get(index).ok_or(DocumentError::BrokenPdf)?;
        let (width, height) = page.render_dimensions();
        let scale = LONGER_SIDE / width.max(height);
        let size = PixmapSettings {
            x_scale: scale,
            y_scale: scale,
            bg_color: WHITE,
        };
        let pixels = hayro::render(
            page,
            &RenderCache::new(),
            &InterpreterSettings::default(),
            &RenderSettings::default(),
            &size,
        );
        let rgb = pixels
            .data_as_u8_slice()
            .chunks_exact(4)
            .flat_map(|pixel| [pixel[0], pixel[1], pixel[2]])
            .collect();
        let canvas = Canvas(
            image::RgbImage::from_raw(pixels.width().into(), pixels.height().into(), rgb)
                .ok_or(DocumentError::BrokenPdf)?,
        );
        canvas.jpeg().map_err(DocumentError::Picture)
    })
    .await
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::media::document::worker::LONGEST;

    /// Its one page has forms that each draw the next ten times, which takes years.
    fn endless_pdf() -> Arc<Vec<u8>> {
        let calls = "/X Do ".repeat(10);
        let draws = |next: usize| format!("/Resources << /XObject << /X {next} 0 R >> >>");
        let stream = |more: &str, content: &str| {
            let length = content.len();
            format!("<< {more} /Length {length} >>\nstream\n{content}\nendstream")
        };
        let mut objects = vec![
            "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
            "<< /Type /Pages /Count 1 /Kids [3 0 R] /MediaBox [0 0 9 9] >>".into(),
            format!(
                "<< /Type /Page /Parent 2 0 R {} /Contents 4 0 R >>",
                draws(5)
            ),
            stream("", &calls),
        ];
        let form = "/Subtype /Form /BBox [0 0 9 9]";
        objects.extend((6..22).map(|next| stream(&format!("{form} {}", draws(next)), &calls)));
        objects.push(stream(form, "q Q"));
        let mut file = "%PDF-1.4\n".to_owned();
        for (number, object) in (1..).zip(objects) {
            file += &format!("{number} 0 obj\n{object}\nendobj\n");
        }
        Arc::new((file + "trailer\n<< /Root 1 0 R >>\n%%EOF\n").into())
    }

    #[tokio::test]
    async fn a_page_is_given_up_when_no_one_waits_for_it() {
        let bytes = endless_pdf();
        let given = bytes.clone();
        let reading = read_apart(move |cancel| read(given, cancel));
        let reading = tokio::time::timeout(Duration::from_millis(300), reading);
        assert!(reading.await.is_err());
        // The thread holds the file for as long as it works.
        let stopped = async {
            while Arc::strong_count(&bytes) > 1 {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(LONGEST, stopped).await.unwrap();
    }
}
