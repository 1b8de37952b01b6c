//! A recording as a test script for another framework.
//!
//! Only `step` knows the actions. It turns each into a tool-neutral `ScriptStep`, and the writers
//! (`playwright`, `cypress`, `selenium`) see nothing else, so a new action needs no change in them.

mod cypress;
mod helper;
mod literals;
mod playwright;
mod script;
mod selenium;
mod step;
mod strategy;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use self::cypress::Cypress;
use self::playwright::Playwright;
use self::script::Language;
use self::selenium::Selenium;
use crate::storage::recording::Recording;
use crate::types::error::{Error, Result};

/// What a recording can be written as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Playwright,
    PlaywrightPython,
    Cypress,
    Selenium,
    Json,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "playwright" => Ok(Self::Playwright),
            "playwright-python" => Ok(Self::PlaywrightPython),
            "cypress" => Ok(Self::Cypress),
            "selenium" => Ok(Self::Selenium),
            "json" => Ok(Self::Json),
            _ => Err(Error::Input(
                "choose playwright, playwright-python, cypress, selenium or json".into(),
            )),
        }
    }
}

impl Format {
    /// The stem and the extension of a run's file, as the framework's runner looks for it.
    pub fn file_name(self, run: &str) -> (String, &'static str) {
        match self {
            Self::Playwright => (run.into(), "spec.ts"),
            Self::Cypress => (run.into(), "cy.ts"),
            Self::PlaywrightPython | Self::Selenium => {
                (format!("test_{}", run.replace('-', "_")), "py")
            }
            Self::Json => (run.into(), "json"),
        }
    }

    pub fn write(self, recording: &Recording) -> Result<String> {
        match self {
            Self::Playwright => script::write(&Playwright(Language::TypeScript), recording),
            Self::PlaywrightPython => script::write(&Playwright(Language::Python), recording),
            Self::Cypress => script::write(&Cypress, recording),
            Self::Selenium => script::write(&Selenium, recording),
            Self::Json => Ok(recording.to_text()),
        }
    }
}
