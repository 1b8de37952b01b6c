//! Noting what a recording needs to know of an action besides its effect.

use url::Url;

use crate::page::effect::{Effect, PageChange, Report};
use crate::page::observe::PageSnapshot;
use crate::types::action::Action;
use crate::types::circumstances::{Circumstances, Extracted, Switch};
use crate::types::expected_effect::ExpectedEffect;
use crate::types::notice::Notice;
use crate::types::traffic::{Channel, SentRequest};

/// An action with the snapshots around it. `shown` is the one that its marks are of.
pub(super) struct Done<'a> {
    pub action: &'a Action,
    pub shown: &'a PageSnapshot,
    pub before: &'a PageSnapshot,
    pub after: &'a PageSnapshot,
    pub effect: &'a Effect,
}

/// As `POST /issues/#/comments`, with a `#` for each id.
fn route_of(request: &SentRequest) -> Option<String> {
    let Channel::Http(method) = &request.channel else {
        return None;
    };
    let url = Url::parse(&request.url)
        .ok()
        .filter(|_| request.is_write())?;
    let parts = url.path().split('/').map(|part| {
        if ExpectedEffect::varies(part) {
            "#"
        } else {
            part
        }
    });
    Some(format!("{method} {}", parts.collect::<Vec<_>>().join("/")))
}

impl Done<'_> {
    pub(super) fn circumstances(&self, wrote: bool) -> Circumstances {
        let effect = self.effect;
        let (refused, sent): (Vec<_>, Vec<_>) = effect
            .sent
            .0
            .iter()
            .partition(|request| request.has_failed());
        let routes =
            |requests: Vec<&SentRequest>| requests.into_iter().filter_map(route_of).collect();
        let reports_nothing =
            matches!(effect.outcome, Ok(Report::Nothing)) && effect.notices.is_empty();
        Circumstances {
            from: self.before.url.clone(),
            to: self.after.url.clone(),
            sent: routes(sent),
            refused: routes(refused),
            wrote,
            idle: reports_nothing
                && matches!(effect.change, Some(PageChange::None(_)))
                && effect.selection.is_none(),
            complained: effect.notices.iter().any(Notice::is_urgent),
            opened_dialog: effect.change.as_ref().is_some_and(PageChange::opens_dialog),
            sets: self.switched_to(),
            landed: self.landed(),
            extraction: match &effect.outcome {
                Ok(Report::Extracted(table)) => Some(Extracted {
                    fields: table.named_fields.clone(),
                    complete: table.report.complete,
                    turned_pages: table.turned_pages,
                    unmatched: table.unmatched.clone(),
                }),
                _ => None,
            },
            ..Circumstances::default()
        }
    }

    fn landed(&self) -> Option<bool> {
        let Action::Drag {
            mark: Some(from),
            to: Some(to),
            ..
        } = self.action
        else {
            return None;
        };
        // The same elements, since the page may have scrolled.
        let bounds_now = |number| {
            let (_, target) = self.shown.control(number)?;
            let mut controls = self.after.marks.iter().zip(&self.after.targets);
            controls
                .find(|(_, now)| now.element == target.element)
                .map(|(mark, _)| mark.bounds)
        };
        let ([left, _, width, _], [column_left, _, column_width, _]) =
            (bounds_now(from.0)?, bounds_now(to.0)?);
        Some(left < column_left + column_width && column_left < left + width)
    }

    fn switched_to(&self) -> Option<Switch> {
        let Action::Click { mark } = self.action else {
            return None;
        };
        let (control, target) = self.shown.control(mark.0)?;
        let now = self
            .after
            .targets
            .iter()
            .find(|other| other.element == target.element);
        match now {
            Some(now) => {
                let mut switches = [
                    Switch::Checked,
                    Switch::Unchecked,
                    Switch::Expanded,
                    Switch::Collapsed,
                ]
                .into_iter();
                switches.find(|switch| {
                    now.state.is_switched(*switch) && !target.state.is_switched(*switch)
                })
            }
            // Its menu has closed, or its page has loaded again.
            None if control.role.contains("radio") => None,
            None => target.state.declared_check().map(|was| {
                if was {
                    Switch::Unchecked
                } else {
                    Switch::Checked
                }
            }),
        }
    }
}
