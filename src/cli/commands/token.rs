//! The bearer token of a server.

use browse_url::{Error, internal};

const SHORTEST_TOKEN: usize = 16;

pub struct Token {
    pub value: String,
    /// A token that the user gave is not printed.
    pub shown: String,
}

impl Token {
    /// The user's from this variable, or else a new one.
    pub fn load(variable: &str) -> Result<Self, Error> {
        match internal::setting(variable)? {
            Some(value) if value.len() < SHORTEST_TOKEN => Err(Error::Input(format!(
                "{variable} must have at least {SHORTEST_TOKEN} characters"
            ))),
            Some(value) => Ok(Self {
                value,
                shown: format!("in {variable}"),
            }),
            None => {
                let value = uuid::Uuid::new_v4().simple().to_string();
                Ok(Self {
                    shown: value.clone(),
                    value,
                })
            }
        }
    }
}
