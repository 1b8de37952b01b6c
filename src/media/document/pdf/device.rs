//! Taking down what a page draws: the words that a person sees, and the lines that may rule a table.
//!
//! Places are in points from the top left corner of the page as it is shown.

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};
use hayro::kurbo::{Affine, BezPath, PathSeg, Point, Rect, Shape, Vec2};
use tokio_util::sync::CancellationToken;

use super::layout::{Rules, Word};

/// A filled shape that is thinner than this is a line.
const THICKEST_RULE: f64 = 3.0;
const SMALLEST_LEGIBLE_SIZE: f64 = 1.5;
/// A colour whose channels are all above this is the paper's.
const LEAST_WHITE: u8 = 248;
const MOST_PAINTED_AREAS: usize = 5000;
/// A scan takes at least this share of its page.
const SCAN_SHARE: f64 = 0.5;

#[derive(Default)]
pub(super) struct PageDevice {
    pub page: Rect,
    /// In the order in which they are drawn.
    pub words: Vec<Word>,
    pub rules: Rules,
    /// Glyphs that stand for no known character.
    pub unknown: usize,
    /// It has a picture, or shapes that may be letters.
    pub drawn: bool,
    pub cancel: CancellationToken,
    last: Option<LastGlyph>,
    /// Where white text shows.
    painted: Vec<Rect>,
    /// Words that draw nothing, as those that were recognised in a scan.
    undrawn_words: Vec<usize>,
    has_scan: bool,
}

#[derive(Clone, Copy)]
struct LastGlyph {
    began: Point,
    ended: Point,
    size: f64,
    is_space: bool,
}

fn is_white(paint: &Paint<'_>) -> bool {
    let Paint::Color(colour) = paint else {
        return false;
    };
    let [red, green, blue, _] = colour.to_rgba().to_rgba8();
    red.min(green).min(blue) >= LEAST_WHITE
}

fn is_see_through(paint: &Paint<'_>) -> bool {
    matches!(paint, Paint::Color(colour) if colour.to_rgba().to_rgba8()[3] < 8)
}

/// TeX sets an accent first, and its letter in the same place.
fn ends_in_accent(text: &str) -> bool {
    text.ends_with(['´', '`', '¨', 'ˆ', '˜', 'ˇ', '¸', '˚', '¯'])
}

impl PageDevice {
    pub(super) fn new(page: Rect, cancel: CancellationToken) -> Self {
        Self {
            page,
            cancel,
            ..Self::default()
        }
    }

    /// For when the page is drawn. Words that draw nothing count only over a scan.
    pub(super) fn drop_undrawn_words(&mut self) {
        if !self.has_scan {
            for index in &self.undrawn_words {
                self.words[*index].text.clear();
            }
        }
        self.words.retain(|word| !word.text.is_empty());
    }

    /// The interpreter takes no answer from a device, so unwinding is the only way out of a page.
    /// Unlike a panic, it prints nothing.
    fn stop_if_cancelled(&self) {
        if cfg!(panic = "unwind") && self.cancel.is_cancelled() {
            std::panic::resume_unwind(Box::new(()));
        }
    }

    fn paint(&mut self, area: Rect) {
        if self.painted.len() == MOST_PAINTED_AREAS {
            self.painted = vec![self.page];
        }
        self.painted.push(area);
    }

    /// What separates a glyph from the last, as their places imply. None if it is drawn over the
    /// last: filled and stroked, or overprinted for bold.
    fn gap_before(&self, start: Point, em: Vec2, has_width: bool) -> Option<&'static str> {
        let Some(last) = self.last else {
            return Some("");
        };
        let in_ems = |gap: Vec2| (gap.dot(em) / em.hypot2(), gap.cross(em).abs() / em.hypot2());
        let (from_start, down) = in_ems(start - last.began);
        let (along, _) = in_ems(start - last.ended);
        let after_accent = self
            .words
            .last()
            .is_some_and(|word| ends_in_accent(&word.text));
        if from_start.abs() + down < 0.05 && along < -0.1 && !after_accent {
            return None;
        }
        // A small raised glyph is still on its line.
        let down = down * (em.hypot() / last.size).min(1.0);
        let least_space = if has_width { 0.12 } else { 0.4 };
        Some(match (down, along) {
            (1.9.., _) => "\n\n",
            (0.6.., _) => "\n",
            (_, 1.5..) => "  ",
            // It is neither raised nor lowered, so it is of the next cell.
            (0.2.., _) if (em.hypot() - last.size).abs() < last.size * 0.05 => " ",
            _ if along > least_space || along < -1.5 || last.is_space => " ",
            _ => "",
        })
    }

    /// `place` takes the glyph's space, in which an em is 1000 units, to the page's.
    fn write(&mut self, glyph: &Glyph, place: Affine, is_drawn: bool) {
        let advance = match glyph {
            Glyph::Outline(outline) => outline.advance_width(),
            Glyph::Type3(_) => None,
        };
        let start = place * Point::ZERO;
        let em = place * Point::new(1000.0, 0.0) - start;
        let size = em.hypot();
        // The glyph space of a Type 3 font has no known scale.
        let is_tiny = size < SMALLEST_LEGIBLE_SIZE && advance.is_some();
        if is_tiny || !self.page.inflate(size, size).contains(start) {
            return;
        }
        let Some(gap) = self.gap_before(start, em, advance.is_some()) else {
            return;
        };
        let text = match glyph.as_unicode() {
            Some(BfString::Char(character)) => character.into(),
            Some(BfString::String(characters)) => characters,
            None => {
                self.unknown += 1;
                String::new()
            }
        };
        let end = place * Point::new(advance.unwrap_or(500.0).into(), 0.0);
        let is_space = !text.is_empty() && text.trim().is_empty();
        // The next word's gap is measured from the last one.
        if let Some(last) = self.last.as_mut().filter(|_| is_space) {
            last.is_space = true;
            return;
        }
        let is_raised = self
            .last
            .is_some_and(|last| size < last.size * 0.85 && start.y < last.ended.y - size * 0.25);
        self.last = Some(LastGlyph {
            began: start,
            ended: end,
            size,
            is_space,
        });
        match self.words.last_mut().filter(|_| gap.is_empty()) {
            Some(word) => {
                if is_raised && text.starts_with(|c: char| c.is_ascii_digit()) {
                    word.text.push('^');
                }
                word.glyphs.push((word.text.len(), start.x));
                word.text.push_str(&text);
                word.right = word.right.max(end.x);
            }
            None => {
                self.undrawn_words
                    .extend((!is_drawn).then_some(self.words.len()));
                self.words.push(Word {
                    text: text.trim().into(),
                    gap_before: gap,
                    left: start.x,
                    right: end.x,
                    baseline: start.y,
                    size,
                    glyphs: Vec::new(),
                    is_upright: em.x > 0.0 && em.y.abs() < em.x * 0.05,
                });
            }
        }
    }

    fn add_rules(&mut self, path: &BezPath, mode: &DrawMode) {
        if matches!(mode, DrawMode::Stroke(_) | DrawMode::FillAndStroke(..)) {
            for segment in path.segments() {
                if let PathSeg::Line(line) = segment {
                    self.rules.add(line.bounding_box(), THICKEST_RULE);
                }
            }
            return;
        }
        // One path may hold all the thin rectangles of a table.
        let starts_anew = |_: &_, next: &_| !matches!(next, hayro::kurbo::PathEl::MoveTo(_));
        for shape in path.elements().chunk_by(starts_anew) {
            self.rules.add(shape.bounding_box(), THICKEST_RULE);
        }
    }
}

impl<'a> Device<'a> for PageDevice {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        self.stop_if_cancelled();
        let is_drawn = !matches!(mode, DrawMode::Invisible) && !is_see_through(&props.paint);
        let is_white = is_drawn && is_white(&props.paint);
        for glyph in run.glyphs() {
            let place = props.transform * glyph.transform();
            let middle = place * Point::new(250.0, 250.0);
            if !is_white || self.painted.iter().any(|area| area.contains(middle)) {
                self.write(glyph, place, is_drawn);
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.stop_if_cancelled();
        self.drawn = true;
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let area = props.transform.transform_rect_bbox(pixels);
        self.has_scan |= area.area() > self.page.area() * SCAN_SHARE;
        self.paint(area);
    }

    /// Text that was turned into outlines is a picture too.
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.stop_if_cancelled();
        self.drawn |= path.elements().len() > 12;
        if is_white(&props.paint) || is_see_through(&props.paint) {
            return;
        }
        let path = props.transform * path;
        self.add_rules(&path, mode);
        if !matches!(mode, DrawMode::Stroke(_)) {
            self.paint(path.bounding_box());
        }
    }

    /// Each form begins with one, so forms that only draw each other are stopped here.
    fn push_clip_path(&mut self, _: &ClipPath) {
        self.stop_if_cancelled();
    }

    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
