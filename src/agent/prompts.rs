//! The prompts: files that are compiled in, any of which a folder of the user's may replace.
//!
//! Their file names and variables are therefore released. A value is never read as a template.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::{Environment, UndefinedBehavior};

use crate::sys::os::read_text;
use crate::types::error::{Error, Result};

macro_rules! prompt_files {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../prompts/", $name, ".md")))),*]
    };
}

const BUILT_IN: &[(&str, &str)] = prompt_files!(
    "web_agent",
    "step",
    "planner",
    "plan",
    "revision",
    "checker",
    "check",
    "mapper",
    "mapping",
    "viewer",
    "video",
    "heal",
    "broken_reply",
    "plain_words"
);

/// The values of a prompt's variables.
#[derive(Default)]
pub(crate) struct Variables(BTreeMap<&'static str, String>);

impl Variables {
    pub(crate) fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.0.insert(name, value.into());
        self
    }

    /// An empty value is false in a prompt.
    pub(crate) fn with_flag(self, name: &'static str, is_set: bool) -> Self {
        self.with(name, if is_set { "yes" } else { "" })
    }
}

pub(crate) struct Prompts(Environment<'static>);

impl Prompts {
    pub(crate) fn load(folder: Option<&Path>) -> Result<Self> {
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        for (name, text) in BUILT_IN {
            templates
                .add_template(name, text.trim_end())
                .map_err(|why| unusable(name, why))?;
        }
        let mut prompts = Self(templates);
        if let Some(folder) = folder {
            prompts.replace_from(folder)?;
        }
        Ok(prompts)
    }

    fn replace_from(&mut self, folder: &Path) -> Result<()> {
        let mut replaced_any = false;
        for (name, _) in BUILT_IN {
            let file = folder.join(format!("{name}.md"));
            if file.exists() {
                self.replace(name, &file)?;
                replaced_any = true;
            }
        }
        if replaced_any {
            return Ok(());
        }
        let names: Vec<_> = BUILT_IN
            .iter()
            .map(|(name, _)| format!("{name}.md"))
            .collect();
        Err(Error::Input(format!(
            "{} holds no prompt: it should have one of {}",
            folder.display(),
            names.join(", ")
        )))
    }

    fn variables(&self, name: &str) -> Vec<String> {
        let mut names: Vec<_> = self
            .0
            .get_template(name)
            .iter()
            .flat_map(|template| template.undeclared_variables(false))
            .collect();
        names.sort();
        names
    }

    fn replace(&mut self, name: &'static str, file: &Path) -> Result<()> {
        let text = read_text(file)?.replace("\r\n", "\n").trim_end().to_owned();
        let known = self.variables(name);
        if text.is_empty() {
            return Err(Error::Input(format!(
                "{} is empty: write the prompt, or remove the file",
                file.display()
            )));
        }
        self.0
            .add_template_owned(name, text)
            .map_err(|why| unusable(name, why))?;
        match self
            .variables(name)
            .into_iter()
            .find(|variable| !known.contains(variable))
        {
            Some(unknown) => Err(Error::Input(format!(
                "{} uses {{{{{unknown}}}}}, which it is not given; it has {known:?}",
                file.display()
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn render(&self, name: &str, variables: &Variables) -> Result<String> {
        self.0
            .get_template(name)
            .and_then(|template| template.render(minijinja::value::Serde(&variables.0)))
            .map_err(|why| unusable(name, why))
    }
}

fn unusable(name: &str, why: minijinja::Error) -> Error {
    Error::Input(format!("the prompt {name}.md cannot be used: {why}"))
}
