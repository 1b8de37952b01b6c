//! The prompts: files that are compiled in, any of which a folder of the user's may replace.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::{Environment, UndefinedBehavior};

use crate::types::error::{Error, Result};

macro_rules! prompt_files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../prompts/", $name, ".md")))),*] };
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

pub(crate) struct Prompts(Environment<'static>);

impl Prompts {
    pub(crate) fn load(folder: Option<&Path>) -> Result<Self> {
        let mut prompts = Self(Environment::new());
        prompts.0.set_undefined_behavior(UndefinedBehavior::Strict);
        for (name, text) in BUILT_IN {
            prompts
                .0
                .add_template(name, text.trim_end())
                .map_err(|why| unusable(name, why))?;
        }
        let Some(folder) = folder else {
            return Ok(prompts);
        };
        let files = BUILT_IN
            .iter()
            .map(|(name, _)| (*name, folder.join(format!("{name}.md"))));
        let files: Vec<_> = files.filter(|(_, file)| file.exists()).collect();
        if files.is_empty() {
            let names = BUILT_IN
                .iter()
                .map(|(name, _)| format!("{name}.md"))
                .collect::<Vec<_>>()
                .join(", ");
            return Err(Error::Input(format!(
                "{} holds no prompt: it should have one of {names}",
                folder.display()
            )));
        }
        files
            .iter()
            .try_for_each(|(name, file)| prompts.replace(name, file))
            .map(|()| prompts)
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
        let text = crate::sys::os::read_text(file)?
            .replace("\r\n", "\n")
            .trim_end()
            .to_owned();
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

    /// A `{{name}}` in one of the values stays text.
    pub(crate) fn render(&self, name: &str, values: &[(&str, &str)]) -> Result<String> {
        let values: BTreeMap<_, _> = values.iter().copied().collect();
        self.0
            .get_template(name)
            .and_then(|template| template.render(minijinja::value::Serde(values)))
            .map_err(|why| unusable(name, why))
    }
}

fn unusable(name: &str, why: minijinja::Error) -> Error {
    Error::Input(format!("the prompt {name}.md cannot be used: {why}"))
}
