//! What makes two actions the same one, whatever numbers their marks had.
//!
//! Keys are stored with a run, so that an action which a crash left in doubt is known again.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::json::UNDESCRIBED;
use super::{Action, ActionKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ActionKey {
    #[serde(rename = "type")]
    pub kind: ActionKind,
    arguments: Map<String, Value>,
    /// For each of its marks; None for one that was not in the listing.
    targets: Vec<Option<TargetKey>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TargetKey {
    pub role: String,
    pub name: String,
    /// Only for a control with no name.
    pub centre: Option<(i32, i32)>,
}

impl Action {
    pub(crate) fn key(&self, key_of: impl Fn(u64) -> Option<TargetKey>) -> ActionKey {
        let mut arguments = self.to_json().as_object().cloned().unwrap_or_default();
        arguments.retain(|name, _| {
            !["type", "mark", "to"].contains(&name.as_str())
                && !UNDESCRIBED.contains(&name.as_str())
        });
        ActionKey {
            kind: self.kind(),
            arguments,
            targets: self.marks().map(key_of).collect(),
        }
    }
}

impl ActionKey {
    /// Equality, but for positions: a control with no name can be elsewhere once its page has
    /// loaded again.
    pub(crate) fn may_be(&self, other: &Self) -> bool {
        self.without_positions() == other.without_positions()
    }

    fn without_positions(&self) -> Self {
        let mut key = self.clone();
        for target in key.targets.iter_mut().flatten() {
            target.centre = None;
        }
        key
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::action::Number;

    fn click(mark: u64, name: &str, centre: Option<(i32, i32)>) -> ActionKey {
        let target = TargetKey {
            role: "button".into(),
            name: name.into(),
            centre,
        };
        Action::Click { mark: Number(mark) }.key(|_| Some(target.clone()))
    }

    #[test]
    fn a_key_holds_the_control_and_not_its_number() {
        assert_eq!(click(1, "Pay", None), click(7, "Pay", None));
        assert!(!click(1, "Pay at=once", None).may_be(&click(1, "Pay at=leisure", None)));

        let moved = click(1, "", Some((5, 90)));
        assert!(click(1, "", Some((5, 5))).may_be(&moved));
        assert_ne!(click(1, "", Some((5, 5))), moved);
    }
}
