//! Every action that a model, a person or a recording can ask for, and what is true of each.
//!
//! An action is declared here and nowhere else: a variant of [`Action`], and its arm in
//! [`ActionKind::spec`]. A reply's schema follows from the spec, and tests hold the prompt, the
//! MCP tool and `docs/actions.md` to it. The JSON form is released: add to it, never rename in it.

mod arguments;
#[cfg(test)]
mod documented;
mod json;
mod key;
mod spec;

use arguments::nullable_list;
pub(crate) use arguments::{CaptureArea, Claim, Direction, Number, Quote, lenient_text};
pub(crate) use json::ActionParseError;
pub(crate) use key::{ActionKey, TargetKey};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use spec::{ActionSpec, Detail, Field, FieldType, Offered, Performer};
use strum::{EnumDiscriminants, EnumIter, IntoStaticStr};

use crate::types::data::Mapping;
use crate::types::scale::Scale;

/// An action with its arguments. The order of the variants is their order in a reply's schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, EnumDiscriminants)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum_discriminants(
    name(ActionKind),
    derive(Hash, Serialize, Deserialize, EnumIter, IntoStaticStr),
    serde(rename_all = "snake_case"),
    strum(serialize_all = "snake_case")
)]
pub(crate) enum Action {
    Click {
        mark: Number,
    },
    DoubleClick {
        mark: Number,
    },
    RightClick {
        mark: Number,
    },
    Hover {
        mark: Number,
    },
    Check {
        mark: Number,
    },
    Uncheck {
        mark: Number,
    },
    ClickAt {
        x: f64,
        y: f64,
    },
    HoverAt {
        x: f64,
        y: f64,
    },
    Hold {
        mark: Number,
        ms: Option<Number>,
    },
    Fill {
        mark: Number,
        #[serde(deserialize_with = "lenient_text")]
        text: String,
    },
    Edit {
        mark: Number,
        #[serde(deserialize_with = "lenient_text")]
        old: String,
        #[serde(deserialize_with = "lenient_text")]
        new: String,
    },
    Type {
        #[serde(deserialize_with = "lenient_text")]
        text: String,
    },
    Press {
        #[serde(alias = "key")]
        keys: String,
    },
    KeyDown {
        #[serde(alias = "key")]
        keys: String,
    },
    KeyUp {
        #[serde(alias = "key")]
        keys: String,
    },
    Select {
        mark: Number,
        #[serde(deserialize_with = "lenient_text")]
        option: String,
    },
    Upload {
        mark: Number,
        path: String,
        /// Further files for the same field.
        #[serde(
            default,
            deserialize_with = "nullable_list",
            skip_serializing_if = "Vec::is_empty"
        )]
        more: Vec<String>,
    },
    Drag {
        mark: Option<Number>,
        to: Option<Number>,
        x: Option<f64>,
        y: Option<f64>,
        to_x: Option<f64>,
        to_y: Option<f64>,
        #[serde(
            default,
            deserialize_with = "nullable_list",
            skip_serializing_if = "Vec::is_empty"
        )]
        via: Vec<(f64, f64)>,
    },
    Scroll {
        direction: Direction,
        mark: Option<Number>,
    },
    Find {
        #[serde(deserialize_with = "lenient_text")]
        text: String,
    },
    Navigate {
        url: String,
    },
    Back,
    Forward,
    Reload,
    SwitchTab {
        tab: Number,
    },
    CloseTab {
        tab: Number,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    Wait {
        ms: Option<Number>,
        text: Option<String>,
    },
    Read {
        page: Option<Number>,
        query: Option<String>,
        file: Option<String>,
    },
    Extract(Box<Mapping>),
    Zoom {
        x: f64,
        y: f64,
        to_x: f64,
        to_y: f64,
    },
    Capture {
        #[serde(default)]
        what: CaptureArea,
        mark: Option<Number>,
    },
    AskVideo {
        #[serde(alias = "question")]
        text: String,
    },
    Expect {
        #[serde(default)]
        what: Claim,
        #[serde(deserialize_with = "lenient_text")]
        text: String,
        mark: Option<Number>,
    },
    RunCode {
        code: String,
    },
    Custom {
        name: String,
        #[serde(default)]
        input: Value,
    },
    AskUser {
        #[serde(alias = "question")]
        text: String,
    },
    Replan {
        #[serde(default)]
        reason: String,
    },
    GiveUp {
        #[serde(default)]
        reason: String,
        needs_login: Option<bool>,
    },
    Done {
        #[serde(deserialize_with = "lenient_text")]
        answer: String,
        citations: Option<Vec<Quote>>,
        data: Option<Value>,
    },
}

const MARK: Field = Field::new("mark", FieldType::Integer);
/// For the commonest actions alone: Anthropic takes at most 16 fields of two types in a schema.
const MARK_OR_NAME: Field = Field::new("mark", FieldType::MarkOrName);
const TEXT: Field = Field::new("text", FieldType::Text);
const KEYS: Field = Field::new("keys", FieldType::Text);
const TAB: Field = Field::new("tab", FieldType::Integer);
const X: Field = Field::new("x", FieldType::Integer);
const Y: Field = Field::new("y", FieldType::Integer);
const TO_X: Field = Field::new("to_x", FieldType::Integer);
const TO_Y: Field = Field::new("to_y", FieldType::Integer);
const REASON: Field = Field::new("reason", FieldType::Text);

const EXTRACT_FIELDS: &[Field] = &[
    TEXT,
    Field::new("file", FieldType::Text),
    Field::new("replace", FieldType::Boolean),
];

const DRAG_FIELDS: &[Field] = &[
    MARK.nullable(),
    Field::new("to", FieldType::Integer).nullable(),
    X.nullable(),
    Y.nullable(),
    TO_X.nullable(),
    TO_Y.nullable(),
    Field::new("via", FieldType::Points),
];

impl ActionKind {
    /// Its `type` in JSON.
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    /// What is true of every action of this kind.
    pub(crate) fn spec(self) -> ActionSpec {
        use FieldType::{Boolean, Choice, Citations, CustomName, Data, Integer, Text, Texts};
        let field = Field::new;
        match self {
            Self::Click | Self::DoubleClick => ActionSpec::on_page(&[MARK_OR_NAME])
                .judged_by_page()
                .detail(Detail::LinesOrPixelsOfTarget),
            Self::RightClick => ActionSpec::on_page(&[MARK_OR_NAME]).judged_by_page(),
            Self::Hover => ActionSpec::on_page(&[MARK_OR_NAME])
                .only_looks()
                .safe_to_repeat()
                .judged_by_page(),
            Self::Check | Self::Uncheck => ActionSpec::on_page(&[MARK_OR_NAME]),
            Self::ClickAt => ActionSpec::on_page(&[X, Y])
                .judged_by_page()
                .detail(Detail::LinesAndPixels),
            Self::HoverAt => ActionSpec::on_page(&[X, Y])
                .only_looks()
                .safe_to_repeat()
                .judged_by_page()
                .detail(Detail::LinesAndPixels),
            Self::Hold => ActionSpec::on_page(&[MARK, field("ms", Integer)])
                .judged_by_page()
                .detail(Detail::LinesOrPixelsOfTarget),
            Self::Fill => ActionSpec::on_page(&[MARK_OR_NAME, TEXT]).safe_to_repeat(),
            Self::Edit => ActionSpec::on_page(&[MARK, field("old", Text), field("new", Text)]),
            Self::Type => ActionSpec::on_page(&[TEXT]).detail(Detail::LinesAndPixels),
            Self::Press => ActionSpec::on_page(&[KEYS])
                .judged_by_page()
                .detail(Detail::LinesAndPixels),
            Self::KeyDown | Self::KeyUp => ActionSpec::on_page(&[KEYS]),
            Self::Select => ActionSpec::on_page(&[MARK_OR_NAME, field("option", Text)]),
            Self::Upload => ActionSpec::on_page(&[MARK, field("path", Text), field("more", Texts)]),
            Self::Drag => ActionSpec::on_page(DRAG_FIELDS)
                .judged_by_page()
                .detail(Detail::Pixels),
            Self::Scroll => ActionSpec::on_page(&[
                field("direction", Choice(Direction::NAMES)),
                MARK.nullable(),
            ])
            .only_looks()
            .safe_to_repeat()
            .detail(Detail::PageOnly),
            Self::Find => ActionSpec::on_page(&[TEXT])
                .only_looks()
                .safe_to_repeat()
                .not_for_code()
                .detail(Detail::PageOnly),
            Self::Navigate => ActionSpec::on_page(&[field("url", Text)]),
            Self::Back | Self::Forward | Self::Reload => ActionSpec::on_page(&[]),
            Self::SwitchTab => ActionSpec::on_page(&[TAB]).only_looks(),
            Self::CloseTab => ActionSpec::on_page(&[TAB]),
            Self::Dialog => ActionSpec::on_page(&[field("accept", Boolean), TEXT.nullable()]),
            Self::Wait => ActionSpec::on_page(&[field("ms", Integer).nullable(), TEXT.nullable()])
                .only_looks()
                .safe_to_repeat(),
            Self::Read => ActionSpec::on_page(&[
                field("query", Text),
                field("page", Integer),
                field("file", Text),
            ])
            .only_looks()
            .safe_to_repeat()
            .not_for_code()
            .detail(Detail::PageOnly),
            Self::Extract => ActionSpec::on_page(EXTRACT_FIELDS)
                .safe_to_repeat()
                .not_for_code()
                .detail(Detail::PageOnly),
            Self::Zoom => ActionSpec::on_page(&[X, Y, TO_X, TO_Y])
                .only_looks()
                .not_for_code()
                .detail(Detail::PageOnly)
                .offered(Offered::WithScreenshots),
            Self::Capture => {
                ActionSpec::on_page(&[field("what", Choice(CaptureArea::NAMES)), MARK.nullable()])
                    .only_looks()
                    .safe_to_repeat()
                    .not_for_code()
                    .detail(Detail::PageOnly)
            }
            Self::AskVideo => ActionSpec::by_agent(&[TEXT]).only_looks().safe_to_repeat(),
            Self::Expect => {
                ActionSpec::on_page(&[field("what", Choice(Claim::NAMES)), TEXT, MARK.nullable()])
                    .only_looks()
                    .safe_to_repeat()
                    .not_for_code()
                    .detail(Detail::PageOnly)
            }
            Self::RunCode => ActionSpec::on_page(&[field("code", Text)]).not_for_code(),
            Self::Custom => {
                ActionSpec::by_agent(&[field("name", CustomName), field("input", Text)])
                    .offered(Offered::WithCustomActions)
            }
            Self::AskUser => ActionSpec::verdict(&[TEXT]),
            Self::Replan => ActionSpec::verdict(&[REASON]),
            Self::GiveUp => ActionSpec::verdict(&[REASON, field("needs_login", Boolean)]),
            Self::Done => ActionSpec::verdict(&[
                field("answer", Text),
                field("citations", Citations),
                field("data", Data),
                field("ahead", Boolean),
            ]),
        }
    }
}

impl Action {
    pub(crate) fn kind(&self) -> ActionKind {
        self.into()
    }

    pub(crate) fn spec(&self) -> ActionSpec {
        self.kind().spec()
    }

    /// For an action whose points are in a model's units.
    pub(crate) fn points_to_pixels(&mut self, scale: Scale) {
        let convert = |x: &mut f64, y: &mut f64| (*x, *y) = scale.to_pixels(*x, *y);
        match self {
            Self::ClickAt { x, y } | Self::HoverAt { x, y } => convert(x, y),
            Self::Zoom { x, y, to_x, to_y } => {
                convert(x, y);
                convert(to_x, to_y);
            }
            Self::Drag {
                x,
                y,
                to_x,
                to_y,
                via,
                ..
            } => {
                let ends = [x.as_mut().zip(y.as_mut()), to_x.as_mut().zip(to_y.as_mut())];
                let between = via.iter_mut().map(|(x, y)| (x, y));
                for (x, y) in ends.into_iter().flatten().chain(between) {
                    convert(x, y);
                }
            }
            _ => {}
        }
    }

    /// Whether it leaves the page alone and ends the reply.
    pub(crate) fn is_verdict(&self) -> bool {
        self.spec().performer == Performer::Verdict
    }
}
