//! Names for the passwords that were typed without being declared as secrets.
//!
//! A recording holds the name, and its replay asks for a secret of that name.

use crate::page::effect::ControlName;

const FIRST_NAME: &str = "PASSWORD";

/// What tells one password from another.
#[derive(PartialEq)]
pub(super) enum PasswordIdentity {
    Text(String),
    /// For one that arrives key by key.
    Field(Option<ControlName>),
}

#[derive(Default)]
pub(super) struct PasswordNames(Vec<PasswordIdentity>);

impl PasswordNames {
    /// `PASSWORD` for the first, then `PASSWORD_2` and so on.
    pub(super) fn name(&mut self, password: PasswordIdentity) -> String {
        let known = self.0.iter().position(|known| *known == password);
        let place = known.unwrap_or(self.0.len());
        if known.is_none() {
            self.0.push(password);
        }
        match place {
            0 => FIRST_NAME.into(),
            later => format!("{FIRST_NAME}_{}", later + 1),
        }
    }
}
