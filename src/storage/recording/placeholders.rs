//! `${NAME}` in stored text, where it stands for a secret or for a password that was typed.

const FIRST_PASSWORD: &str = "PASSWORD";
/// A higher number is some page's text, and none that a run has counted to.
const MOST_PASSWORDS: usize = 1000;

pub(crate) fn placeholder(name: &str) -> String {
    format!("${{{name}}}")
}

/// The names in capitals. Code and templates have the others.
pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split("${").skip(1);
    let names = parts.filter_map(|rest| Some(rest.split_once('}')?.0));
    names.filter(|name| {
        name.starts_with(char::is_uppercase)
            && name
                .chars()
                .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    })
}

/// `PASSWORD` for 1, then `PASSWORD_2` and so on.
pub(crate) fn password_name(number: usize) -> String {
    match number {
        1 => FIRST_PASSWORD.into(),
        _ => format!("{FIRST_PASSWORD}_{number}"),
    }
}

/// None for a name that no password of a run gets.
pub(crate) fn password_number(name: &str) -> Option<usize> {
    let number = match name.strip_prefix(FIRST_PASSWORD)? {
        "" => 1,
        suffix => suffix.strip_prefix('_')?.parse().ok()?,
    };
    let is_ours = (1..=MOST_PASSWORDS).contains(&number) && password_name(number) == name;
    is_ours.then_some(number)
}
