//! Parsers for the values of flags.

use std::time::Duration;

pub fn viewport(text: &str) -> Result<(u32, u32), &'static str> {
    let parse = || {
        let (width, height) = text.split_once(['x', 'X'])?;
        Some((width.parse().ok()?, height.parse().ok()?))
    };
    parse().ok_or("write it like 1280x720")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(time)) if !time.is_zero() => Ok(time),
        _ => Err("give a number of seconds above 0"),
    }
}

pub fn position(text: &str) -> Result<(f64, f64), &'static str> {
    let parse = || {
        let (x, y) = text.split_once(',')?;
        Some((x.trim().parse().ok()?, y.trim().parse().ok()?))
    };
    parse().ok_or("write two numbers, such as 40,120")
}

pub fn dollars(typed: &str) -> Result<f64, &'static str> {
    let amount = typed.trim().trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|dollars| dollars.is_finite() && *dollars > 0.0)
        .ok_or("write an amount above 0, like 0.50")
}
