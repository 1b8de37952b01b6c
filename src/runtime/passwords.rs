//! Names for the passwords that were typed without being declared as secrets.
//!
//! A recording holds the name, and its replay asks for a secret of that name. The run's listeners
//! are told the name in the password's place.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::page::effect::ControlName;
use crate::policy::Secrets;
use crate::sys::lock;
use crate::types::reporter::Reporter;

const FIRST_NAME: &str = "PASSWORD";
/// Replacing a shorter password everywhere would leave little to read.
const SHORTEST_HIDDEN: usize = 4;

/// What tells one password from another.
#[derive(PartialEq)]
pub(super) enum PasswordIdentity {
    Text(String),
    /// For one that arrives key by key.
    Field(Option<ControlName>),
}

#[derive(Default)]
pub(super) struct PasswordNames {
    known: Vec<PasswordIdentity>,
    /// By place in `known`: its text, as far as it has been typed.
    texts: BTreeMap<usize, String>,
    /// What the reporter masks with, once there is a password.
    hidden: Option<Arc<Mutex<Secrets>>>,
}

impl PasswordNames {
    /// Has the reporter mask the password, of which `typed` is all or the next keys. Returns its
    /// name.
    pub(super) fn add(
        &mut self,
        password: PasswordIdentity,
        typed: &str,
        reporter: &Reporter,
    ) -> String {
        let known = self.known.iter().position(|known| *known == password);
        let place = known.unwrap_or(self.known.len());
        let text = self.texts.entry(place).or_default();
        match password {
            PasswordIdentity::Text(_) => *text = typed.into(),
            PasswordIdentity::Field(_) => *text += typed,
        }
        if known.is_none() {
            self.known.push(password);
        }
        self.hide_all(reporter);
        name_at(place)
    }

    fn hide_all(&mut self, reporter: &Reporter) {
        let hidden = self.hidden.get_or_insert_with(|| {
            let hidden = Arc::<Mutex<Secrets>>::default();
            let shared = hidden.clone();
            reporter.mask_with(Box::new(move |text| lock(&shared).redact(text)));
            hidden
        });
        let mut secrets = Secrets::default();
        for (place, text) in &self.texts {
            if text.chars().count() >= SHORTEST_HIDDEN {
                secrets.hide(text, &name_at(*place));
            }
        }
        *lock(hidden) = secrets;
    }
}

/// `PASSWORD` for the first, then `PASSWORD_2` and so on.
fn name_at(place: usize) -> String {
    match place {
        0 => FIRST_NAME.into(),
        later => format!("{FIRST_NAME}_{}", later + 1),
    }
}
