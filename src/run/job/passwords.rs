//! Getting back the passwords of a resumed run, whose stored task has `${PASSWORD}` for each.
//!
//! None is stored. One from the environment becomes a secret that no model sees, since a variable
//! of that name may have been set for something else. One from the job's own task or from the
//! terminal goes back into the task, where the first part had it.

use std::collections::{BTreeMap, BTreeSet};

use super::Job;
use crate::agent::Resumption;
use crate::policy::{Limits, SecretKind};
use crate::storage::recording::placeholders::{
    names_in, password_name, password_number, placeholder,
};
use crate::storage::runs::Run;
use crate::sys::env::Env;
use crate::types::error::{Error, Result};
use crate::types::journal::{JournalEntry, Placeholders};

/// A job's task and limits, with the passwords of the run that it goes on with.
pub(super) struct Recalled {
    pub task: String,
    pub limits: Limits,
    /// Those that are in the task again, by their names.
    pub passwords: BTreeMap<String, String>,
    /// For each of `PASSWORD`, `PASSWORD_2` and so on that is taken, its password if that is known.
    pub numbered: Vec<Option<String>>,
    /// The names that stand for something in the stored run, and are no secret's in this part.
    pub unfilled: Vec<String>,
}

impl Recalled {
    fn secret_names(&self) -> impl Iterator<Item = &str> {
        let declarations = self.limits.secrets.iter();
        declarations.filter_map(|(_, declaration)| declaration.split('@').next())
    }

    fn declares(&self, name: &str) -> bool {
        self.secret_names().any(|declared| declared == name)
    }

    /// A replay's task is a stored one, in which a name may stand for anything.
    pub(super) fn placeholders(&self, is_users_task: bool) -> Placeholders {
        let task = if is_users_task { &self.task } else { "" };
        let literal = names_in(task).filter(|name| !self.declares(name));
        Placeholders {
            secrets: self.secret_names().map(String::from).collect(),
            literal: literal.map(String::from).collect(),
        }
    }

    /// For the start URL's host, and for those on which the run has typed it.
    fn declare(&mut self, name: &str, run: &Run) {
        let hosts = hosts_of(name, run).into_iter();
        let elsewhere = hosts.map(|host| format!("{name}@{host}"));
        for declaration in std::iter::once(name.to_owned()).chain(elsewhere) {
            self.limits.secrets.push((SecretKind::Text, declaration));
        }
    }
}

impl Job {
    /// Refuses if a password that the user had given cannot be had again.
    pub(super) async fn recall_passwords(
        &self,
        resumption: Option<&mut Resumption>,
    ) -> Result<Recalled> {
        let mut recalled = Recalled {
            task: self.task.trim().into(),
            limits: self.limits.clone(),
            passwords: BTreeMap::new(),
            numbered: Vec::new(),
            unfilled: Vec::new(),
        };
        let Some(resumption) = resumption else {
            return Ok(recalled);
        };
        let run = resumption.run();
        let first = first_placeholders(run);
        let mut masked = resumption.placeholder_names();
        masked.retain(|name| {
            let is_password = password_number(name).is_some() && !first.literal.contains(name);
            is_password || first.secrets.contains(name)
        });

        // A batch has the row's own task.
        let in_own_task = values_in(&run.task, &recalled.task);
        let users_words = format!("{}\n{}", recalled.task, resumption.user_messages());
        let env = Env::load()?;
        for name in &masked {
            let was_secret = first.secrets.contains(name);
            if recalled.declares(name) {
                continue;
            }
            if !was_secret && let Some(password) = in_own_task.get(name) {
                recalled.passwords.insert(name.clone(), password.clone());
            } else if !users_words.contains(&placeholder(name)) {
                // The model made it up or read it somewhere, so the user may not know it.
            } else if password_number(name).is_some() && env.get(name).is_some() {
                recalled.declare(name, run);
            } else if was_secret {
                return Err(missing_secret(name));
            } else {
                let password = self.extras.human.password(name).await;
                let password = password.ok_or_else(|| missing_password(name))?;
                recalled.passwords.insert(name.clone(), password);
            }
        }

        for (name, password) in &recalled.passwords {
            recalled.task = recalled.task.replace(&placeholder(name), password);
            resumption.fill_in(&placeholder(name), password)?;
        }
        let highest = masked.iter().filter_map(|name| password_number(name)).max();
        recalled.numbered = (1..=highest.unwrap_or_default())
            .map(|number| recalled.passwords.get(&password_name(number)).cloned())
            .collect();
        masked.retain(|name| !recalled.declares(name));
        recalled.unfilled = masked.into_iter().collect();
        Ok(recalled)
    }
}

fn missing_password(name: &str) -> Error {
    Error::Input(format!(
        "the run was given a password, which was not stored and is ${{{name}}} in its task: set \
         the variable {name} and pass --secret {name}, or resume at a terminal to be asked for it"
    ))
}

fn missing_secret(name: &str) -> Error {
    Error::Input(format!(
        "the run had the secret {name}: set that variable, and pass --secret {name} or \
         --totp {name} again"
    ))
}

/// Those of the part that stored the task. An older run has none.
fn first_placeholders(run: &Run) -> Placeholders {
    let first = run.events().find_map(|event| match event {
        JournalEntry::Placeholders(placeholders) => Some(placeholders.clone()),
        _ => None,
    });
    first.unwrap_or_default()
}

/// The hosts of the pages on which the password of this name was typed.
fn hosts_of<'a>(name: &str, run: &'a Run) -> BTreeSet<&'a str> {
    let wanted = placeholder(name);
    let mut hosts = BTreeSet::new();
    let mut typing_on = None;
    for event in run.events() {
        match event {
            JournalEntry::Intent(_) => typing_on = None,
            JournalEntry::Typing { host } => typing_on = Some(host.as_str()),
            JournalEntry::Acted(acted) if acted.ok && acted.action["text"] == *wanted => {
                hosts.extend(typing_on);
            }
            _ => {}
        }
    }
    hosts
}

/// What `given` has where `stored` has each `${NAME}`. Empty if they differ in anything else.
fn values_in(stored: &str, given: &str) -> BTreeMap<String, String> {
    let mut values = align(stored, given).unwrap_or_default();
    values.retain(|name, value| *value != placeholder(name));
    values
}

fn align(mut stored: &str, mut given: &str) -> Option<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    while let Some(name) = names_in(stored).next() {
        let (before, after) = stored.split_once(&placeholder(name))?;
        given = given.strip_prefix(before)?;
        let length = match names_in(after).next() {
            Some(next) => given.find(after.split_once(&placeholder(next))?.0)?,
            None => given.strip_suffix(after)?.len(),
        };
        if length == 0 {
            return None;
        }
        let value = given[..length].to_owned();
        values.entry(name.to_owned()).or_insert(value);
        given = &given[length..];
        stored = after;
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use super::values_in;

    #[test]
    fn passwords_are_found_by_their_places() {
        let stored = "Change ${PASSWORD} to ${PASSWORD_2} in ${HOME}.";
        let values = values_in(stored, "Change a b to c.é in ${HOME}.");
        let values: Vec<_> = values.values().collect();
        assert_eq!(values, ["a b", "c.é"]);
        assert!(values_in(stored, stored).is_empty());
        assert!(values_in(stored, "Something else").is_empty());
    }
}
