//! From what a run did to what it meant: without its detours and failed tries, with the state that a
//! toggle was to have, and with the steps that only clear the way or sign in marked as such.
//!
//! A step is left out only where its circumstances show that it changed nothing on the site.

use lazy_regex::regex_is_match;
use serde_json::{Value, json};

use crate::types::action::ActionKind;
use crate::types::circumstances::Circumstances;

/// A sign-in has a name and a password, and perhaps a company or a code.
const MOST_SIGN_IN_FIELDS: usize = 4;

/// A step as the journal has it.
#[derive(Clone)]
pub(super) struct Done {
    pub step: Value,
    /// None if a crash left it in doubt, or an earlier version stored it.
    pub circumstances: Option<Circumstances>,
}

impl Done {
    fn kind(&self) -> Option<ActionKind> {
        serde_json::from_value(self.step["action"]["type"].clone()).ok()
    }

    fn is(&self, kinds: &[ActionKind]) -> bool {
        self.kind().is_some_and(|kind| kinds.contains(&kind))
    }

    fn name(&self) -> &str {
        self.step["target"]["name"].as_str().unwrap_or_default()
    }

    fn has(&self, test: impl Fn(&Circumstances) -> bool) -> bool {
        self.circumstances.as_ref().is_some_and(test)
    }

    fn is_harmless(&self) -> bool {
        let effect = &self.step["effect"];
        let has_side_effect = ["download", "tab", "dialog"]
            .iter()
            .any(|part| !effect[part].is_null());
        self.has(|known| !known.wrote && known.sent.is_empty()) && !has_side_effect
    }

    /// It goes to another page, or looks around on one.
    fn only_moves(&self) -> bool {
        use ActionKind::{Back, Click, Find, Forward, Navigate, Scroll};
        let follows_link = self.is(&[Click])
            && self.step["target"]["role"] == "link"
            && self.has(|known| known.from != known.to);
        self.is_harmless() && (follows_link || self.is(&[Navigate, Back, Forward, Scroll, Find]))
    }

    fn has_same_target(&self, other: &Self) -> bool {
        let key = |done: &Self| {
            ["role", "name", "row", "nth", "id", "field"]
                .map(|part| done.step["target"][part].clone())
        };
        let page = |done: &Self| done.circumstances.as_ref().map(|known| known.from.clone());
        !self.step["target"].is_null() && key(self) == key(other) && page(self) == page(other)
    }
}

pub(super) fn distil(mut steps: Vec<Done>) -> Vec<Value> {
    steps.retain(|done| !done.is(&[ActionKind::Read, ActionKind::Zoom]));
    let mut at = 0;
    while at < steps.len() {
        match needless_from(&steps[at..], &steps[..at]) {
            0 => at += 1,
            count => {
                steps.drain(at..at + count);
                // What is left may close another detour.
                at = 0;
            }
        }
    }
    mark_sign_ins(&mut steps);
    steps.into_iter().map(with_meaning).collect()
}

/// How many of the first steps led nowhere.
fn needless_from(steps: &[Done], earlier: &[Done]) -> usize {
    use ActionKind::{Back, Click, Fill, Forward, Press};
    let (first, later) = (&steps[0], &steps[1..]);
    let mut until_a_write = later
        .iter()
        .take_while(|done| done.is(&[Fill]) && done.is_harmless());
    let is_overwritten = first.is(&[Fill])
        && first.is_harmless()
        && until_a_write.any(|done| done.has_same_target(first));
    let was_refused = first
        .has(|known| !known.refused.is_empty() && known.sent.is_empty() && known.from == known.to);
    let is_tried_again =
        |done: &Done| done.has_same_target(first) && done.has(|known| !known.sent.is_empty());
    if is_overwritten || (first.is(&[Click]) && was_refused && later.iter().any(is_tried_again)) {
        return 1;
    }

    let cancels = |done: &Done| {
        let by_name = done.is(&[Click])
            && regex_is_match!(r"(?i)^(cancel|abbrechen|annuler|cancelar)$", done.name());
        done.is_harmless()
            && (by_name || (done.is(&[Press]) && done.step["action"]["keys"] == "Escape"))
    };
    let undoes = |done: &Done| {
        done.has_same_target(first) && done.has(|known| known.sets.is_some()) && done.is_harmless()
    };
    let is_taken_back = |next: &Done| {
        (first.has(|known| known.opened_dialog) && cancels(next))
            || (first.has(|known| known.sets.is_some()) && undoes(next))
    };
    if first.is(&[Click]) && first.is_harmless() && later.first().is_some_and(is_taken_back) {
        return 2;
    }

    // Leaving a page may have been the way to drop what was typed on it, and a later `back` needs its
    // history.
    let moves = steps.iter().take_while(|done| done.only_moves()).count();
    let keeps_history = steps[moves..].iter().any(|done| done.is(&[Back, Forward]));
    let is_fresh = earlier
        .last()
        .is_none_or(|done| done.has(|known| known.from != known.to));
    let start = first.circumstances.as_ref().map(|known| &known.from);
    let returns =
        |at: &usize| steps[*at].has(|known| Some(&known.to) == start && known.from != known.to);
    let round_trip = (1..moves).rfind(returns).map(|last| last + 1);
    round_trip
        .filter(|_| is_fresh && !keeps_history)
        .unwrap_or(0)
}

fn speaks_of_signing_in(text: &str) -> bool {
    regex_is_match!(
        r"(?i)(sign|log)[ _-]?(in|on)\b|anmeld|connexion|connecter|iniciar sesi",
        text
    )
}

/// Marks the steps from the link that leads to a sign-in form, up to the one that sends it.
fn mark_sign_ins(steps: &mut [Done]) {
    use ActionKind::{Check, Click, Fill, Press, Type};
    for password in 0..steps.len() {
        if !steps[password].has(|known| known.typed_password)
            || steps[password].step["sign_in"] == true
        {
            continue;
        }
        let leads_on = |done: &Done| {
            let goes_on = speaks_of_signing_in(done.name())
                || regex_is_match!(r"(?i)^(next|continue|weiter)$", done.name());
            done.is(&[Fill, Type, Check])
                || (done.is(&[Click]) && (goes_on || done.step["target"]["role"] == "textbox"))
        };
        let first = password
            - steps[..password]
                .iter()
                .rev()
                .take_while(|done| leads_on(done))
                .count();
        let sends = |done: &Done| {
            done.is(&[Click, Press]) && done.has(|known| known.wrote || known.from != known.to)
        };
        let next_sending = |from: usize| Some(from + steps[from..].iter().position(sends)?);
        let Some(mut last) = next_sending(password) else {
            continue;
        };
        if steps
            .get(last + 1)
            .is_some_and(|done| done.step["one_time"] == true)
        {
            last = next_sending(last + 1).unwrap_or(last);
        }
        // A form that sets a password is the work itself.
        let form = &steps[first..=last];
        let is_named_so = form.iter().any(|done| {
            speaks_of_signing_in(done.name()) || done.has(|known| speaks_of_signing_in(&known.from))
        });
        let is_small =
            form.iter().filter(|done| done.is(&[Fill, Type])).count() <= MOST_SIGN_IN_FIELDS;
        let asks_once = form
            .iter()
            .filter(|done| done.has(|known| known.typed_password) && done.step["one_time"] != true)
            .count()
            == 1;
        if is_named_so && is_small && asks_once && last + 1 < steps.len() {
            for done in &mut steps[first..=last] {
                done.step["sign_in"] = true.into();
            }
        }
    }
}

fn with_meaning(done: Done) -> Value {
    use ActionKind::{Click, Find, Hover, Scroll};
    let only_clears_way = done.is(&[Scroll, Find, Hover])
        || (done.is(&[Click]) && done.step["target"]["dismisses"] == true);
    let Done {
        mut step,
        circumstances,
    } = done;
    let Some(known) = circumstances else {
        return step;
    };
    let is_sign_in_field = step["sign_in"] == true && step["action"]["type"] == "fill";
    let mut set = |name: &str, value: Value| {
        if !value.is_null() {
            step[name] = value;
        }
    };
    set("optional", json!(only_clears_way.then_some(true)));
    set("sets", json!(known.sets));
    set("at", json!(known.at));
    set("to_at", json!(known.to_at));
    set("page", json!(is_sign_in_field.then_some(&known.from)));
    if let Some(target) = step.get_mut("target").and_then(Value::as_object_mut) {
        target.shift_remove("dismisses");
    }
    if !known.sent.is_empty() {
        step["effect"]["sends"] = json!(known.sent);
    }
    if known.landed == Some(true) {
        step["effect"]["lands"] = true.into();
    }
    if let Some(extracted) = known.extraction {
        if !extracted.fields.is_empty() {
            step["action"]["fields"] = json!(extracted.fields);
        }
        step["effect"]["rows"] = json!({
            "complete": extracted.complete,
            "turned_pages": extracted.turned_pages,
            "empty": extracted.unmatched,
        });
    }
    step
}
