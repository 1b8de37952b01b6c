//! Choosing where each label goes: touching its own box, on empty background where there is any.
//!
//! Labels are placed one by one, each at the cheapest position that covers no earlier one.

use image::RgbImage;

use super::area::Area;

// Costs, against 1 for each inked pixel that a label hides outside its box.
const COST_PER_OWN_INKED_PIXEL: i32 = 40;
/// For a label that lies wholly on another box; a part costs its share.
const COST_ON_ANOTHER_BOX: i32 = 180;
const COST_BESIDE_ANOTHER_BOX: i32 = 10;
const COST_PER_PIXEL_AWAY: i32 = 12;

/// Gaps to try between a label and its box. A label that stands apart is tied to it by a line.
const GAPS: [i32; 7] = [0, 6, 14, 28, 56, 112, 224];
/// A label this close to another box is beside it.
const BESIDE_DISTANCE: i32 = 2;
/// A box takes a label inside only if it is wider by more than this.
const ROOM_BESIDE_INNER_LABEL: i32 = 20;
/// How far a label at a box's corner reaches along its side.
const CORNER_OVERLAP: i32 = 3;
const BORDER_WIDTH: i32 = 3;
/// Neighbouring pixels whose green differs by more lie on an edge.
const EDGE_CONTRAST: u8 = 36;

/// A place for each label. `sizes` has their widths and heights, in the order of their boxes.
pub(super) fn place_labels(picture: &RgbImage, boxes: &[Area], sizes: &[(i32, i32)]) -> Vec<Area> {
    let mut layout = Layout {
        picture,
        bounds: Area::new(0, 0, picture.width() as i32, picture.height() as i32),
        boxes,
        labels: Vec::with_capacity(boxes.len()),
    };
    for (index, &(width, height)) in (0..boxes.len()).zip(sizes) {
        let label = layout.cheapest_position(index, width, height);
        layout.labels.push(label);
    }
    layout.labels
}

struct Layout<'a> {
    picture: &'a RgbImage,
    bounds: Area,
    boxes: &'a [Area],
    /// Those that have been placed.
    labels: Vec<Area>,
}

impl Layout<'_> {
    fn cheapest_position(&self, index: usize, width: i32, height: i32) -> Area {
        let own = self.boxes[index];
        // If no position is free, the label goes on its box's corner.
        let x = own.x.min(self.bounds.width - width).max(0);
        let y = own.y.min(self.bounds.height - height).max(0);
        let mut best = Area::new(x, y, width, height);
        let mut best_cost = i32::MAX;
        for gap in GAPS {
            let gap_cost = gap * COST_PER_PIXEL_AWAY;
            if gap_cost >= best_cost {
                break;
            }
            let neighbours = self.neighbours(index, gap + width + CORNER_OVERLAP);
            for (rank, label) in (0..).zip(positions(own, width, height, gap)) {
                let base_cost = gap_cost + rank;
                if base_cost >= best_cost || !self.is_free(label) {
                    continue;
                }
                let confusion: i32 = neighbours
                    .iter()
                    .map(|other| confusion_cost(label, own, *other))
                    .sum();
                let cost = base_cost + self.hiding_cost(label, own) + confusion;
                if cost < best_cost {
                    best = label;
                    best_cost = cost;
                }
            }
        }
        best
    }

    /// The other boxes within `distance` that a label could be taken to belong to.
    fn neighbours(&self, index: usize, distance: i32) -> Vec<Area> {
        let own = self.boxes[index];
        let reach = own.grown(distance);
        // A pane or a card that holds nine tenths of this control is no rival for its label.
        let surrounds = |other: Area| other.overlap(own) * 10 >= own.pixels() * 9;
        let mut neighbours = Vec::new();
        for (other_index, &other) in self.boxes.iter().enumerate() {
            if other_index != index && other.intersects(reach) && !surrounds(other) {
                neighbours.push(other);
            }
        }
        neighbours
    }

    /// Whether it is inside the picture, and touches no other label.
    fn is_free(&self, label: Area) -> bool {
        let touches = |other: &Area| other.intersects(label.grown(1));
        self.bounds.overlap(label) >= label.pixels() && !self.labels.iter().any(touches)
    }

    fn hiding_cost(&self, label: Area, own: Area) -> i32 {
        if label.intersects(own) {
            // The box's own border and corners are not its text.
            COST_PER_OWN_INKED_PIXEL * inked_pixels(self.picture, within_border(label, own))
        } else {
            inked_pixels(self.picture, label)
        }
    }
}

/// For the risk that the label is taken for that of the `other` box.
fn confusion_cost(label: Area, own: Area, other: Area) -> i32 {
    let covered = other.overlap(label);
    if covered > 0 {
        COST_BESIDE_ANOTHER_BOX + COST_ON_ANOTHER_BOX * covered / label.pixels()
    } else if other.intersects(label.grown(BESIDE_DISTANCE)) && !label.intersects(own) {
        COST_BESIDE_ANOTHER_BOX
    } else {
        0
    }
}

/// Where a label could go, in order of preference.
fn positions(own: Area, width: i32, height: i32, gap: i32) -> Vec<Area> {
    let before = own.x - width - gap;
    let after = own.right() + gap;
    let above = own.y - height - gap;
    let below = own.bottom() + gap;
    let centred = own.x + (own.width - width) / 2;
    let flush_right = own.right() - width;
    let flush_bottom = own.bottom() - height;
    let level = if own.height < 2 * height {
        own.y + (own.height - height) / 2
    } else {
        own.y
    };
    let mut top_lefts = Vec::new();
    // Inside its box, a label cannot be taken for a neighbour's. In a checkbox, it would hide that
    // the box is empty.
    if gap == 0 && own.width > width + ROOM_BESIDE_INNER_LABEL && own.height >= height {
        top_lefts.extend([
            (own.x, own.y),
            (flush_right, own.y),
            (flush_right, flush_bottom),
            (own.x, flush_bottom),
        ]);
    }
    top_lefts.extend([
        (before, level),
        (own.x, above),
        (after, level),
        (flush_right, above),
        (own.x, below),
        (flush_right, below),
        (centred, above),
        (centred, below),
        (before, above + CORNER_OVERLAP),
        (after, above + CORNER_OVERLAP),
        (before, below - CORNER_OVERLAP),
        (after, below - CORNER_OVERLAP),
    ]);
    let label_at = |(x, y)| Area::new(x, y, width, height);
    top_lefts.into_iter().map(label_at).collect()
}

/// The part of the label that lies inside the box's border.
fn within_border(label: Area, own: Area) -> Area {
    let inner = own.grown(-BORDER_WIDTH);
    let x = label.x.max(inner.x).min(label.right());
    let y = label.y.max(inner.y);
    let width = label.right().min(inner.right()) - x;
    let height = label.bottom().min(inner.bottom()) - y;
    Area::new(x, y, width.max(0), height.max(0))
}

/// How many pixels of the area lie on an edge, which is what text and icons are made of.
fn inked_pixels(picture: &RgbImage, area: Area) -> i32 {
    let stride = picture.width() as usize * 3;
    let rows = picture.as_raw().chunks_exact(stride);
    let mut count = 0;
    for row in rows.skip(area.y as usize).take(area.height as usize) {
        let pixels = &row[area.x as usize * 3..area.right() as usize * 3];
        let greens = || pixels.iter().skip(1).step_by(3);
        count += greens()
            .zip(greens().skip(1))
            .filter(|(a, b)| a.abs_diff(**b) > EDGE_CONTRAST)
            .count();
    }
    count as i32
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    /// Boxes full of text-like stripes, in rows as tight as those of a list of links.
    fn crowded_page(seed: u64) -> (RgbImage, Vec<Area>) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut picture = RgbImage::from_pixel(1280, 720, Rgb([255; 3]));
        let mut boxes = Vec::new();
        let mut x = 0;
        let mut y = 0;
        while boxes.len() < 200 {
            let width = random.i32(12..140);
            if x + width > 1280 {
                x = 0;
                y += random.i32(17..26);
            }
            boxes.push(Area::new(x, y, width, 17));
            for column in (x..x + width).step_by(3) {
                for row in y + 2..y + 15 {
                    picture.put_pixel(column as u32, row as u32, Rgb([0; 3]));
                }
            }
            x += width + random.i32(4..40);
        }
        (picture, boxes)
    }

    #[test]
    fn a_label_larger_than_the_picture_goes_on_its_corner() {
        let picture = RgbImage::new(8, 8);
        let labels = place_labels(&picture, &[Area::new(2, 2, 4, 4)], &[(25, 13)]);
        assert_eq!((labels[0].x, labels[0].y), (0, 0));
    }

    #[test]
    fn labels_cover_neither_each_other_nor_their_own_text() {
        for seed in 0..20 {
            let (picture, boxes) = crowded_page(seed);
            let labels = place_labels(&picture, &boxes, &[(25, 13); 200]);
            for (n, label) in labels.iter().enumerate() {
                let hides_text = label.intersects(boxes[n]);
                assert!(!hides_text, "seed {seed}: label {n} hides its own text");
                let hides_label = labels[..n].iter().any(|other| other.intersects(*label));
                assert!(!hides_label, "seed {seed}: label {n} hides another");
                assert!(label.x >= 0 && label.right() <= 1280);
                assert!(label.y >= 0 && label.bottom() <= 720);
            }
        }
    }
}
