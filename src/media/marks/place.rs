//! Chooses where each number goes: touching its own box, on empty background where there is any.

use image::RgbImage;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Area {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Area {
    pub(super) fn right(self) -> i32 {
        self.x + self.width
    }

    pub(super) fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub(super) fn grown(self, by: i32) -> Self {
        Self {
            x: self.x - by,
            y: self.y - by,
            width: self.width + 2 * by,
            height: self.height + 2 * by,
        }
    }

    /// The number of pixels in both.
    pub(super) fn shared(self, other: Self) -> i32 {
        let across = self.right().min(other.right()) - self.x.max(other.x);
        let down = self.bottom().min(other.bottom()) - self.y.max(other.y);
        across.max(0) * down.max(0)
    }

    fn size(self) -> i32 {
        self.width * self.height
    }
}

/// Costs, against 1 for each inked pixel that a number hides.
const OWN_INK: i32 = 40;
const ON_ANOTHER_BOX: i32 = 90;
const BESIDE_ANOTHER_BOX: i32 = 10;
const EACH_PIXEL_AWAY: i32 = 12;
/// Gaps to try between a number and its box. A number that stands apart is tied to it by a line.
const GAPS: [i32; 7] = [0, 6, 14, 28, 56, 112, 224];

/// How many pixels of the area lie on an edge, which is what text and icons are made of.
fn ink(picture: &RgbImage, area: Area) -> i32 {
    let stride = picture.width() as usize * 3;
    let rows = picture
        .as_raw()
        .chunks_exact(stride)
        .skip(area.y as usize)
        .take(area.height as usize);
    let edges = rows.map(|row| {
        let pixels = &row[area.x as usize * 3..area.right() as usize * 3];
        let greens = || pixels.iter().skip(1).step_by(3);
        greens()
            .zip(greens().skip(1))
            .filter(|(a, b)| a.abs_diff(**b) > 36)
            .count()
    });
    edges.sum::<usize>() as i32
}

/// Places to try, in order of preference.
fn spots(own: Area, width: i32, height: i32, gap: i32) -> Vec<Area> {
    let before = own.x - width - gap;
    let after = own.right() + gap;
    let above = own.y - height - gap;
    let below = own.bottom() + gap;
    let flush_right = own.right() - width;
    let flush_bottom = own.bottom() - height;
    let level = if own.height < 2 * height {
        own.y + (own.height - height) / 2
    } else {
        own.y
    };
    let mut corners = vec![
        (before, level),
        (own.x, above),
        (after, level),
        (flush_right, above),
        (own.x, below),
        (flush_right, below),
    ];
    if gap == 0 && own.width > width + 20 && own.height >= height {
        // Inside its box, a number cannot be taken for a neighbour's. In one to tick, it would hide that it is empty.
        corners.splice(
            0..0,
            [
                (own.x, own.y),
                (flush_right, own.y),
                (flush_right, flush_bottom),
                (own.x, flush_bottom),
            ],
        );
    }
    let middle = own.x + (own.width - width) / 2;
    corners.extend([
        (middle, above),
        (middle, below),
        (before, above + 3),
        (after, above + 3),
        (before, below - 3),
        (after, below - 3),
    ]);
    corners
        .into_iter()
        .map(|(x, y)| Area {
            x,
            y,
            width,
            height,
        })
        .collect()
}

/// A place for each box's number, which is `sizes[n]` large.
pub(super) fn place_numbers(picture: &RgbImage, boxes: &[Area], sizes: &[(i32, i32)]) -> Vec<Area> {
    let whole = Area {
        x: 0,
        y: 0,
        width: picture.width() as i32,
        height: picture.height() as i32,
    };
    let mut placed: Vec<Area> = Vec::with_capacity(boxes.len());
    for (index, (&own, &(width, height))) in boxes.iter().zip(sizes).enumerate() {
        let mut best = (
            i32::MAX,
            Area {
                x: own.x.clamp(0, whole.width - width),
                y: own.y.clamp(0, whole.height - height),
                width,
                height,
            },
        );
        for gap in GAPS {
            if best.0 <= gap * EACH_PIXEL_AWAY {
                break;
            }
            let reach = own.grown(gap + width + 3);
            // A pane or a card around this control is no rival for its number.
            let others = boxes.iter().enumerate().filter(|(n, other)| {
                *n != index && other.shared(reach) > 0 && other.shared(own) * 10 < own.size() * 9
            });
            let others: Vec<Area> = others.map(|(_, other)| *other).collect();
            for (rank, spot) in (0..).zip(spots(own, width, height, gap)) {
                let floor = gap * EACH_PIXEL_AWAY + rank;
                if floor >= best.0
                    || whole.shared(spot) < spot.size()
                    || placed.iter().any(|number| number.shared(spot.grown(1)) > 0)
                {
                    continue;
                }
                let rivals = others.iter().map(|other| match other.shared(spot) {
                    0 => {
                        BESIDE_ANOTHER_BOX
                            * i32::from(other.shared(spot.grown(2)) > 0 && own.shared(spot) == 0)
                    }
                    shared => BESIDE_ANOTHER_BOX + 2 * ON_ANOTHER_BOX * shared / spot.size(),
                });
                // Inside, the box's own border and corners are not its text.
                let hidden = if own.shared(spot) > 0 {
                    OWN_INK * ink(picture, inner_part(spot, own))
                } else {
                    ink(picture, spot)
                };
                let cost = floor + hidden + rivals.sum::<i32>();
                if cost < best.0 {
                    best = (cost, spot);
                }
            }
        }
        placed.push(best.1);
    }
    placed
}

fn inner_part(spot: Area, own: Area) -> Area {
    let inner = own.grown(-3);
    let x = spot.x.max(inner.x).min(spot.right());
    let y = spot.y.max(inner.y);
    Area {
        x,
        y,
        width: (spot.right().min(inner.right()) - x).max(0),
        height: (spot.bottom().min(inner.bottom()) - y).max(0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Boxes full of text-like stripes, in rows as tight as those of a list of links.
    #[test]
    fn numbers_cover_neither_each_other_nor_their_own_text() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut picture = RgbImage::from_pixel(1280, 720, image::Rgb([255; 3]));
            let mut boxes = Vec::new();
            let mut x = 0;
            let mut y = 0;
            while boxes.len() < 200 {
                let width = random.i32(12..140);
                if x + width > 1280 {
                    x = 0;
                    y = y + random.i32(17..26);
                }
                boxes.push(Area {
                    x,
                    y,
                    width,
                    height: 17,
                });
                for (across, down) in (x..x + width)
                    .step_by(3)
                    .flat_map(|across| (y + 2..y + 15).map(move |down| (across, down)))
                {
                    picture.put_pixel(across as u32, down as u32, image::Rgb([0; 3]));
                }
                x += width + random.i32(4..40);
            }
            let numbers = place_numbers(&picture, &boxes, &[(25, 13); 200]);
            for (n, number) in numbers.iter().enumerate() {
                assert_eq!(
                    number.shared(boxes[n]),
                    0,
                    "seed {seed}: number {n} hides its own text"
                );
                assert!(
                    numbers[..n].iter().all(|other| other.shared(*number) == 0),
                    "seed {seed}: number {n} hides another"
                );
                assert!(
                    number.x >= 0
                        && number.y >= 0
                        && number.right() <= 1280
                        && number.bottom() <= 720
                );
            }
        }
    }
}
