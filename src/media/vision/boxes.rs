//! From the network's output to boxes: decoding, and non-maximum suppression (NMS).

const MOST_CANDIDATES: usize = 5_000;
const MOST_BOXES: usize = 200;
/// A box goes if a more confident one shares this much of the smaller of the two. Controls do not
/// overlap, so IoU would keep too many.
const MOST_OVERLAP: f32 = 0.3;
/// The fields of a box before its scores.
const COORDINATES: usize = 4;
/// An export with NMS built in gives a short list of corners, each with a score and a class.
const NMS_FIELDS: usize = 6;
const MOST_NMS_BOXES: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Corners {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Corners {
    fn new([left, top, right, bottom]: [f32; 4]) -> Self {
        Self {
            left,
            top,
            right,
            bottom,
        }
    }

    fn from_centre([x, y, width, height]: [f32; 4]) -> Self {
        Self {
            left: x - width / 2.0,
            top: y - height / 2.0,
            right: x + width / 2.0,
            bottom: y + height / 2.0,
        }
    }

    fn area(self) -> f32 {
        (self.right - self.left).max(0.0) * (self.bottom - self.top).max(0.0)
    }

    fn overlaps_too_much(self, other: Self) -> bool {
        let intersection = Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        };
        intersection.area() > MOST_OVERLAP * self.area().min(other.area())
    }
}

pub(super) struct Detection {
    score: f32,
    corners: Corners,
}

/// YOLO's output tensor. The longer side counts the boxes, and the shorter their fields.
pub(super) struct Output<'a> {
    rows: usize,
    columns: usize,
    values: &'a [f32],
}

impl<'a> Output<'a> {
    /// None if the shape is none of YOLO's.
    pub(super) fn new(shape: &[i64], values: &'a [f32]) -> Option<Self> {
        let &[1, rows, columns] = shape else {
            return None;
        };
        let output = Self {
            rows: rows as usize,
            columns: columns as usize,
            values,
        };
        (output.fields() > COORDINATES).then_some(output)
    }

    /// The boxes that score enough.
    pub(super) fn detections(&self, threshold: f32) -> Vec<Detection> {
        let mut detections = Vec::new();
        for index in 0..self.rows.max(self.columns) {
            let score = self.score(index);
            if score >= threshold {
                let corners = self.corners(index);
                detections.push(Detection { score, corners });
            }
        }
        detections
    }

    fn fields(&self) -> usize {
        self.rows.min(self.columns)
    }

    fn has_nms(&self) -> bool {
        self.columns == NMS_FIELDS && self.rows <= MOST_NMS_BOXES
    }

    fn value(&self, index: usize, field: usize) -> f32 {
        if self.rows < self.columns {
            self.values[field * self.columns + index]
        } else {
            self.values[index * self.columns + field]
        }
    }

    fn score(&self, index: usize) -> f32 {
        if self.has_nms() {
            return self.value(index, COORDINATES);
        }
        let class_scores = (COORDINATES..self.fields()).map(|field| self.value(index, field));
        class_scores.fold(0.0, f32::max)
    }

    fn corners(&self, index: usize) -> Corners {
        let coordinates = std::array::from_fn(|field| self.value(index, field));
        if self.has_nms() {
            Corners::new(coordinates)
        } else {
            Corners::from_centre(coordinates)
        }
    }
}

/// One box for each control, the most confident first.
pub(super) fn non_max_suppression(mut detections: Vec<Detection>) -> Vec<Corners> {
    detections.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Corners> = Vec::new();
    for Detection { corners, .. } in detections.into_iter().take(MOST_CANDIDATES) {
        if kept.len() == MOST_BOXES {
            break;
        }
        if !kept.iter().any(|better| better.overlaps_too_much(corners)) {
            kept.push(corners);
        }
    }
    kept
}
