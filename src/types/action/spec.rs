//! The vocabulary in which [`ActionKind::spec`](super::ActionKind::spec) describes an action.
//!
//! The defaults are the careful ones: an action is taken to change the site, and to be unsafe to
//! repeat, until its spec says otherwise.

/// What is true of every action of one kind.
#[derive(Clone, Debug)]
pub(crate) struct ActionSpec {
    /// What a model is asked for. Kinds with equal fields share an entry of the reply's schema.
    pub fields: Vec<Field>,
    pub performer: Performer,
    pub offered: Offered,
    /// It changes nothing on the site, so it needs no approval and is never in doubt after a
    /// crash.
    pub only_looks: bool,
    /// A batch may begin a row again that was cut short after it. `fill` is such an action, though
    /// it does more than look.
    pub safe_to_repeat: bool,
    /// It reads nothing back, so only a change of the page shows that it worked.
    pub judged_by_page: bool,
    /// `run_code` may do it. What gives data to a model, or saves a file, is not for code.
    pub for_code: bool,
    pub detail: Detail,
}

/// Who carries an action out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Performer {
    Page,
    /// It needs a model, or a handler of the user's.
    Agent,
    /// No one: it tells the agent loop how to go on.
    Verdict,
}

/// In which runs the web agent is told of an action. That never changes from step to step, so that
/// a provider can cache the instructions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Offered {
    Always,
    WithScreenshots,
    WithCustomActions,
}

/// How much of the difference between the snapshots around an action is worth reporting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detail {
    /// The action's own report says it all, unless the tab came to another page.
    PageOnly,
    /// The lines of the listing that came or went.
    Lines,
    /// `Pixels` if the target is a canvas or a bare shape, and else `Lines`.
    LinesOrPixelsOfTarget,
    /// Also the screenshot, on a page that draws without elements.
    LinesAndPixels,
    /// Also the screenshot, on any page: the action may have moved a picture, such as a map.
    Pixels,
}

/// One argument of an action, as a model is asked for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Field {
    pub name: &'static str,
    pub value: FieldType,
    pub nullable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FieldType {
    Integer,
    /// A mark's number, or its role and name.
    MarkOrName,
    Text,
    Texts,
    Boolean,
    Choice(&'static [&'static str]),
    /// A list of `[x, y]`.
    Points,
    /// A list of quotes, each with its address.
    Citations,
    /// JSON as text. It is asked for only in a run with a schema.
    Data,
    /// The name of one of the user's own actions.
    CustomName,
}

impl Field {
    pub(super) const fn new(name: &'static str, value: FieldType) -> Self {
        Self {
            name,
            value,
            nullable: false,
        }
    }

    pub(super) const fn nullable(self) -> Self {
        Self {
            nullable: true,
            ..self
        }
    }
}

impl ActionSpec {
    pub(super) fn on_page(fields: &[Field]) -> Self {
        Self {
            fields: fields.to_vec(),
            performer: Performer::Page,
            offered: Offered::Always,
            only_looks: false,
            safe_to_repeat: false,
            judged_by_page: false,
            for_code: true,
            detail: Detail::Lines,
        }
    }

    pub(super) fn by_agent(fields: &[Field]) -> Self {
        Self {
            performer: Performer::Agent,
            for_code: false,
            ..Self::on_page(fields)
        }
    }

    pub(super) fn verdict(fields: &[Field]) -> Self {
        Self {
            performer: Performer::Verdict,
            for_code: false,
            ..Self::on_page(fields)
        }
    }

    pub(super) fn offered(self, offered: Offered) -> Self {
        Self { offered, ..self }
    }

    pub(super) fn only_looks(self) -> Self {
        Self {
            only_looks: true,
            ..self
        }
    }

    pub(super) fn safe_to_repeat(self) -> Self {
        Self {
            safe_to_repeat: true,
            ..self
        }
    }

    pub(super) fn judged_by_page(self) -> Self {
        Self {
            judged_by_page: true,
            ..self
        }
    }

    pub(super) fn not_for_code(self) -> Self {
        Self {
            for_code: false,
            ..self
        }
    }

    pub(super) fn detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }
}
