//! Set-of-Marks pictures: a box and a numbered label for each control, drawn onto the screenshot.

mod area;
mod canvas;
mod draw;
mod place;
mod sheet;

pub(crate) use canvas::{Canvas, PictureError};
