//! Set-of-Marks pictures: a box and a number for each control, drawn onto the screenshot.

mod draw;
mod place;
mod sheet;

pub(crate) use draw::{Canvas, PictureError};
