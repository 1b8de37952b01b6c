//! The text and the pictures of a PDF's pages.

use std::sync::Arc;
use std::time::{Duration, Instant};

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

use super::error::DocumentError;
use crate::media::marks::Canvas;

const MOST_PAGES: usize = 5_000;
const LONGEST: Duration = Duration::from_secs(120);
/// Forms and fonts nest, and are followed by recursion.
const STACK: usize = 256 << 20;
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

/// Works on a thread of its own, so that a file that makes the parser panic or spin costs only this
/// call.
async fn with_pdf<T: Send + 'static>(
    bytes: Arc<Vec<u8>>,
    work: impl FnOnce(&Pdf) -> Result<T, DocumentError> + Send + 'static,
) -> Result<T, DocumentError> {
    let (sender, result) = tokio::sync::oneshot::channel();
    let open = move || match Pdf::new(bytes) {
        Ok(pdf) => work(&pdf),
        Err(LoadPdfError::Decryption(_)) => Err(DocumentError::EncryptedPdf),
        Err(_) => Err(DocumentError::BrokenPdf),
    };
    std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(move || drop(sender.send(open())))?;
    let slow = |_| DocumentError::SlowPdf {
        seconds: LONGEST.as_secs(),
    };
    tokio::time::timeout(LONGEST, result)
        .await
        .map_err(slow)?
        .unwrap_or(Err(DocumentError::BrokenPdf))
}

pub(super) async fn texts(bytes: Arc<Vec<u8>>) -> Result<Vec<PageText>, DocumentError> {
    with_pdf(bytes, |pdf| {
        let pages = pdf.pages();
        let cache = InterpreterCache::new();
        let began = Instant::now();
        if !(1..=MOST_PAGES).contains(&pages.len()) {
            return Err(DocumentError::PageCount {
                pages: pages.len(),
                most: MOST_PAGES,
            });
        }
        let texts = pages
            .iter()
            .take_while(|_| began.elapsed() < LONGEST * 2)
            .map(|page| {
                let mut device = TextDevice::default();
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
    with_pdf(bytes, move |pdf| {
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
}

impl TextDevice {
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
        run.glyphs()
            .iter()
            .for_each(|glyph| self.write(glyph, props.transform * glyph.transform()));
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.drawn = true;
    }

    /// Text that was turned into outlines is a picture too.
    fn draw_path(&mut self, path: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.drawn |= path.elements().len() > 12;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
