//! The text and the pictures of a PDF's pages.

use std::sync::Arc;

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, interpret_page,
};
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use tokio_util::sync::CancellationToken;

use super::error::DocumentError;
use super::worker::{LONGEST, Unfinished, Workers};
use crate::media::marks::Canvas;

const MOST_PAGES: usize = 5_000;
const LONGER_SIDE: f32 = 1568.0;
/// A page with a picture and fewer characters than this is a scan.
const FEW_CHARACTERS: usize = 40;

static WORKERS: Workers = Workers::new();

pub(super) struct PageText {
    pub text: String,
    pub scanned: bool,
}

/// Readers take a file for a PDF whose header lies anywhere in its first kilobyte.
pub(super) fn is_pdf(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1024)];
    start.windows(5).any(|window| window == b"%PDF-")
}

/// Works on a thread of its own, so that a file that makes the parser panic or spin costs only this
/// call.
async fn with_pdf<T: Send + 'static>(
    bytes: Arc<Vec<u8>>,
    work: impl FnOnce(&Pdf, &CancellationToken) -> Result<T, DocumentError> + Send + 'static,
) -> Result<T, DocumentError> {
    let open = move |cancel: &CancellationToken| match Pdf::new(bytes) {
        Ok(pdf) => work(&pdf, cancel),
        Err(LoadPdfError::Decryption(_)) => Err(DocumentError::EncryptedPdf),
        Err(_) => Err(DocumentError::BrokenPdf),
    };
    match WORKERS.run(open).await? {
        Ok(result) => result,
        Err(Unfinished::Panicked) => Err(DocumentError::BrokenPdf),
        Err(Unfinished::Late) => Err(DocumentError::SlowPdf {
            seconds: LONGEST.as_secs(),
        }),
    }
}

pub(super) async fn texts(bytes: Arc<Vec<u8>>) -> Result<Vec<PageText>, DocumentError> {
    with_pdf(bytes, |pdf, cancel| {
        let pages = pdf.pages();
        let cache = InterpreterCache::new();
        if !(1..=MOST_PAGES).contains(&pages.len()) {
            return Err(DocumentError::PageCount {
                pages: pages.len(),
                most: MOST_PAGES,
            });
        }
        let texts = pages
            .iter()
            .take_while(|_| !cancel.is_cancelled())
            .map(|page| {
                let mut device = TextDevice {
                    cancel: cancel.clone(),
                    ..TextDevice::default()
                };
                let everywhere = Rect::new(-1e5, -1e5, 1e5, 1e5);
                interpret_page(
                    page,
                    &mut Context::new(
                        Affine::IDENTITY,
                        everywhere,
                        &cache,
                        pdf.xref(),
                        InterpreterSettings::default(),
                    ),
                    &mut device,
                );
                let known = device.text.chars().filter(|c| !c.is_whitespace()).count();
                PageText {
                    scanned: (device.drawn && known < FEW_CHARACTERS) || device.unknown > known,
                    text: device.text,
                }
            });
        Ok(texts.collect())
    })
    .await
}

pub(super) async fn picture(bytes: Arc<Vec<u8>>, index: usize) -> Result<Vec<u8>, DocumentError> {
    with_pdf(bytes, move |pdf, _| {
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

/// Writes glyphs down in the order in which they are drawn, with the spaces and line breaks that
/// their places imply.
#[derive(Default)]
struct TextDevice {
    text: String,
    /// Where the last glyph began and ended.
    last: Option<(Point, Point)>,
    /// Glyphs that stand for no known character.
    unknown: usize,
    drawn: bool,
    cancel: CancellationToken,
}

impl TextDevice {
    /// The interpreter takes no answer from a device, so unwinding is the only way out of a page.
    /// Unlike a panic, it prints nothing.
    fn stop_if_cancelled(&self) {
        if cfg!(panic = "unwind") && self.cancel.is_cancelled() {
            std::panic::resume_unwind(Box::new(()));
        }
    }

    /// `place` takes the glyph's space, in which an em is 1000 units, to the page's.
    fn write(&mut self, glyph: &Glyph, place: Affine) {
        let advance = match glyph {
            Glyph::Outline(outline) => outline.advance_width(),
            Glyph::Type3(_) => None,
        };
        let start = place * Point::ZERO;
        let em = place * Point::new(1000.0, 0.0) - place * Point::ZERO;
        let in_ems = |gap: Vec2| (gap.dot(em) / em.hypot2(), gap.cross(em).abs() / em.hypot2());
        let gap = match self
            .last
            .map(|(began, ended)| (in_ems(start - began), in_ems(start - ended)))
        {
            // Filled and stroked, or overprinted for bold.
            Some(((along, down), (width, _)))
                if along.abs() + down < 0.05 && width < -0.1 && !glyph_is_accent(&self.text) =>
            {
                return;
            }
            Some((_, (_, down))) if down > 1.9 => "\n\n",
            Some((_, (_, down))) if down > 0.6 => "\n",
            Some((_, (along, _))) if along > 1.5 => "  ",
            Some((_, (along, _)))
                if (along > if advance.is_some() { 0.12 } else { 0.4 } || along < -1.5)
                    && !self.text.ends_with(' ') =>
            {
                " "
            }
            _ => "",
        };
        self.text.push_str(gap);
        self.last = Some((
            start,
            place * Point::new(advance.unwrap_or(500.0).into(), 0.0),
        ));
        match glyph.as_unicode() {
            Some(BfString::Char(character)) => self.text.push(character),
            Some(BfString::String(characters)) => self.text.push_str(&characters),
            None => self.unknown += 1,
        }
    }
}

/// TeX sets an accent first, and its letter in the same place.
fn glyph_is_accent(text: &str) -> bool {
    text.ends_with(['´', '`', '¨', 'ˆ', '˜', 'ˇ', '¸', '˚', '¯'])
}

impl<'a> Device<'a> for TextDevice {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        self.stop_if_cancelled();
        run.glyphs()
            .iter()
            .for_each(|glyph| self.write(glyph, props.transform * glyph.transform()));
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.stop_if_cancelled();
        self.drawn = true;
    }

    /// Text that was turned into outlines is a picture too.
    fn draw_path(&mut self, path: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.stop_if_cancelled();
        self.drawn |= path.elements().len() > 12;
    }

    /// Each form begins with one, so forms that only draw each other are stopped here.
    fn push_clip_path(&mut self, _: &ClipPath) {
        self.stop_if_cancelled();
    }

    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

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
        let reading = tokio::time::timeout(Duration::from_millis(300), texts(bytes.clone()));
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
