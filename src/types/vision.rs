//! The setting of `--vision`.

use std::str::FromStr;

use super::error::{Error, Result};

/// When the detector looks for controls in the screenshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Vision {
    /// Where the DOM is blind, as in a canvas, and everywhere after a stall.
    #[default]
    Auto,
    /// In the whole viewport, at every look.
    Always,
    /// Never.
    Off,
}

impl FromStr for Vision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            "off" => Ok(Self::Off),
            _ => Err(Error::Input("choose auto, always or off".into())),
        }
    }
}
