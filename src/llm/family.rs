//! What follows from a model's name, whoever serves it: how it sees pictures, and how it caches.

use lazy_regex::{regex_captures, regex_is_match};

use crate::types::scale::{GRID_SIDE, Scale};

/// The largest picture that a provider passes on without scaling it down, which it does silently.
#[derive(Clone, Copy, Debug, PartialEq)]
struct PictureLimit {
    longest_side: u32,
    /// The side of the square that counts as one patch.
    patch_side: u32,
    most_patches: u32,
}

const CLAUDE: PictureLimit = PictureLimit {
    longest_side: 2576,
    patch_side: 28,
    most_patches: 4784,
};
/// Before Opus 4.7.
const OLDER_CLAUDE: PictureLimit = PictureLimit {
    longest_side: 1568,
    patch_side: 28,
    most_patches: 1568,
};
/// At the detail `high`.
const GPT: PictureLimit = PictureLimit {
    longest_side: 2048,
    patch_side: 32,
    most_patches: 2500,
};

impl PictureLimit {
    fn takes(self, (width, height): (u32, u32)) -> bool {
        let patches = width.div_ceil(self.patch_side) * height.div_ceil(self.patch_side);
        width.max(height) <= self.longest_side && patches <= self.most_patches
    }

    /// The largest size of the same shape that it takes.
    fn fit(self, (width, height): (u32, u32)) -> (u32, u32) {
        let longest = width.max(height);
        let with_longest = |side: u32| {
            let scaled = |length: u32| (length * side / longest).max(1);
            (scaled(width), scaled(height))
        };
        let mut sizes = (1..=longest).rev().map(with_longest);
        sizes
            .find(|size| self.takes(*size))
            .unwrap_or((width, height))
    }
}

/// How a model sees a picture, and points at it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sight {
    /// It points on a grid over the picture, whatever the picture's size.
    pub uses_grid: bool,
    limit: Option<PictureLimit>,
}

impl Sight {
    /// A model of no known family gets each picture as it is, and points in its pixels.
    pub(crate) fn of(model: &str) -> Self {
        let limit = match claude_version(model) {
            Some(version) if version >= (4, 7) => Some(CLAUDE),
            Some(_) => Some(OLDER_CLAUDE),
            None => gpt_version(model).map(|_| GPT),
        };
        Self {
            uses_grid: regex_is_match!(r"(?i)gemini|qwen-?[3-9]", model),
            limit,
        }
    }

    /// The size at which a picture is sent.
    pub(crate) fn picture_size(self, size: (u32, u32)) -> (u32, u32) {
        self.limit.map_or(size, |limit| limit.fit(size))
    }

    pub(crate) fn scale(self, viewport: (u32, u32)) -> Scale {
        let seen = if self.uses_grid {
            (GRID_SIDE, GRID_SIDE)
        } else {
            self.picture_size(viewport)
        };
        Scale::between(viewport, seen)
    }
}

/// From GPT-5.6 on, the automatic breakpoint lies after the page, which changes at each step.
pub(super) fn takes_cache_breakpoints(model: &str) -> bool {
    gpt_version(model).is_some_and(|version| version >= (5, 6))
}

/// From names such as `claude-opus-4-7`, `anthropic/claude-sonnet-4.6` and `claude-3-haiku-20240307`.
fn claude_version(model: &str) -> Option<(u32, u32)> {
    let (_, major, minor) = regex_captures!(r"(?i)claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)\b)?", model)?;
    version(major, minor)
}

fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let (_, major, minor) = regex_captures!(r"(?i)\bgpt-(\d)(?:\.(\d+))?", model)?;
    version(major, minor)
}

fn version(major: &str, minor: &str) -> Option<(u32, u32)> {
    Some((major.parse().ok()?, minor.parse().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_is_shrunk_only_where_its_provider_would_shrink_it() {
        for (model, size, sent) in [
            ("claude-haiku-4-5", (1280, 720), (1280, 720)),
            ("claude-haiku-4-5", (1920, 1080), (1456, 819)),
            ("claude-sonnet-4-20250514", (1920, 1080), (1456, 819)),
            ("us.anthropic.claude-opus-4-7", (1920, 1080), (1920, 1080)),
            ("anthropic/claude-sonnet-5.6", (3840, 2160), (2576, 1449)),
            ("gpt-6.2-sol", (2560, 1440), (2048, 1152)),
            ("my-model", (4096, 4096), (4096, 4096)),
        ] {
            assert_eq!(Sight::of(model).picture_size(size), sent, "{model}");
        }
    }

    #[test]
    fn only_the_families_that_were_trained_on_a_grid_get_one() {
        for model in ["google/gemini-3.8-flash", "qwen3-vl:8b", "Qwen3VL-4B.gguf"] {
            assert!(Sight::of(model).uses_grid, "{model}");
        }
        for model in ["qwen2.5vl:7b", "claude-sonnet-5-6", "gpt-6.2-sol"] {
            assert!(!Sight::of(model).uses_grid, "{model}");
        }
    }
}
