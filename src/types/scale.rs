//! Between the pixels of the viewport and the units in which a model points.
//!
//! All that is stored or done is in pixels. Only what a model reads and writes is in its units.

use std::borrow::Cow;

use lazy_regex::{Captures, regex};

/// The side of the grid on which some families of models are trained to point.
pub(crate) const GRID_SIDE: u32 = 1000;

/// How many of a model's units one pixel is, along each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    x: f64,
    y: f64,
}

impl Scale {
    pub(crate) const PIXELS: Self = Self { x: 1.0, y: 1.0 };

    /// For a model to which a `viewport` has the size `seen`.
    pub(crate) fn between(viewport: (u32, u32), seen: (u32, u32)) -> Self {
        if viewport.0 == 0 || viewport.1 == 0 {
            return Self::PIXELS;
        }
        Self {
            x: f64::from(seen.0) / f64::from(viewport.0),
            y: f64::from(seen.1) / f64::from(viewport.1),
        }
    }

    /// A point or a size in the model's units.
    pub(crate) fn to_model(self, x: impl Into<f64>, y: impl Into<f64>) -> (f64, f64) {
        ((x.into() * self.x).round(), (y.into() * self.y).round())
    }

    pub(crate) fn to_pixels(self, x: f64, y: f64) -> (f64, f64) {
        if self == Self::PIXELS {
            return (x, y);
        }
        ((x / self.x).round(), (y / self.y).round())
    }

    /// Our words on an action or its effect, with their points in the model's units. What they quote
    /// is a page's, and stays.
    pub(crate) fn reword(self, words: &str) -> Cow<'_, str> {
        if self == Self::PIXELS {
            return words.into();
        }
        let quotes_and_points = regex!(
            r#"(?x) "(?:[^"\\]|\\.)*"
            | (\ at=|\ x=|\ to_x=) (\d+) (,|\ y=|\ to_y=) (\d+)
            | (the\ area\ from\ ) (\d+) (,) (\d+) (\ to\ ) (\d+) (,) (\d+)"#
        );
        quotes_and_points.replace_all(words, |found: &Captures<'_>| {
            let groups = found.iter().skip(1).flatten();
            let parts: Vec<_> = groups.map(|group| group.as_str()).collect();
            if parts.is_empty() {
                return found[0].to_owned();
            }
            let points = parts.as_chunks().0.iter();
            points.map(|point| self.reword_point(*point)).collect()
        })
    }

    fn reword_point(self, [before, x, between, y]: [&str; 4]) -> String {
        let number = |digits: &str| digits.parse::<f64>().unwrap_or_default();
        let (x, y) = self.to_model(number(x), number(y));
        format!("{before}{x}{between}{y}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_points_are_reworded_and_a_page_s_words_are_not() {
        let grid = Scale::between((2000, 500), (GRID_SIDE, GRID_SIDE));
        assert_eq!(
            grid.reword(
                r#"drag button "go at=8,8" at=20,10 to_x=40 to_y=30: the area from 2,2 to 8,9"#
            ),
            r#"drag button "go at=8,8" at=10,20 to_x=20 to_y=60: the area from 1,4 to 4,18"#
        );
    }
}
