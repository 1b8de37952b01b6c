//! Selenium in Python. It has no locators by role, so the template brings helpers.

use super::literals::{key_names, literal, path_pattern, text_pattern, typed_text};
use super::script::{Context, Language, Writer};
use super::step::{
    Assertion, Click, Command, DialogAnswer, Drag, ElementState, Point, Reason, scroll_distance,
};
use super::strategy::{Strategy, shadow_hosts};
use crate::types::action::Direction;
use crate::types::locator::Locator;

const NO_SUCH_ACTION: Reason = "Selenium has no such action";

pub(super) struct Selenium;

impl Writer for Selenium {
    fn language(&self) -> Language {
        Language::Python
    }

    fn template(&self) -> &'static str {
        include_str!("templates/selenium.py.txt")
    }

    fn statements(&self, command: Command, context: &Context) -> Result<Vec<String>, Reason> {
        let effect = &context.step.effect;
        let mut statements = perform(command, context)?;
        if let Some(answer) = context.answer {
            statements.push(answer_dialog(answer));
        }
        if effect.tab > 0 && !matches!(command, Command::SwitchTab(_)) {
            statements.push(format!("page.switch_to({})", effect.tab));
        }
        if !effect.path.is_empty() {
            statements.push(format!("page.expect_url({})", path_pattern(&effect.path)));
        }
        if let Some(text) = effect.steady_text() {
            statements.push(assert(Assertion::Text(text), context)?);
        }
        Ok(statements)
    }
}

fn perform(command: Command, context: &Context) -> Result<Vec<String>, Reason> {
    let target = || locate(context.target()?);
    let typed = |text| typed_text(text, context.step);
    let tag = context.target_tag();
    let statement = match command {
        Command::Click(Click::Single) => format!("page.click({})", target()?),
        Command::Click(Click::Double) => action_chain(&format!(".double_click({})", target()?)),
        Command::Click(Click::Right) => action_chain(&format!(".context_click({})", target()?)),
        Command::ClickAt(point) => move_pressed_pointer(&[point]),
        Command::Hover => action_chain(&format!(".move_to_element({})", target()?)),
        Command::Check => format!("set_checked({}, True)", target()?),
        Command::Uncheck => format!("set_checked({}, False)", target()?),
        Command::Fill(text) => format!("fill({}, {})", target()?, typed(text)),
        Command::Type(text) => action_chain(&format!(".send_keys({})", typed(text))),
        Command::Press(chord) => action_chain(&[keys_down(chord)?, keys_up(chord)?].concat()),
        Command::KeyDown(chord) => action_chain(&keys_down(chord)?),
        Command::KeyUp(chord) => action_chain(&keys_up(chord)?),
        Command::SelectOption(option) if tag == "select" => {
            let option = literal(option);
            format!("Select({}).select_by_visible_text({option})", target()?)
        }
        Command::SelectOption(option) => return select_in_listbox(context.target()?, option),
        Command::Upload(path) if tag == "input" => {
            let path = literal(path);
            format!("{}.send_keys(os.path.abspath({path}))", target()?)
        }
        Command::Upload(_) => return Err("Selenium cannot answer a file chooser"),
        Command::Drag(path) => drag(path, context)?,
        Command::Scroll(direction) => scroll(direction, context)?,
        Command::Goto(url) => format!("driver.get({})", literal(url)),
        Command::Back => "driver.back()".into(),
        Command::Forward => "driver.forward()".into(),
        Command::Reload => "driver.refresh()".into(),
        Command::SwitchTab(tab) => format!("page.switch_to({tab})"),
        Command::CloseTab(tab) => format!("page.close({tab})"),
        Command::Screenshot { full_page: false } => match target() {
            Ok(element) => format!(r#"{element}.screenshot("capture.png")"#),
            Err(_) => r#"driver.save_screenshot("capture.png")"#.into(),
        },
        Command::Assert(assertion) => assert(assertion, context)?,
        Command::Screenshot { full_page: true } | Command::Pdf | Command::NoEquivalent => {
            return Err(NO_SUCH_ACTION);
        }
    };
    Ok(vec![statement])
}

fn locate(locator: &Locator) -> Result<String, Reason> {
    let name = literal(&locator.attributes.name);
    let hosts = shadow_hosts(locator);
    let (method, mut arguments) = match Strategy::choose(locator)? {
        Strategy::Label => ("by_label", vec![name]),
        Strategy::Css(selector) => ("by_css", vec![literal(&selector)]),
        Strategy::Role { row, nth } => {
            let mut arguments = vec![literal(&locator.role), name];
            if let Some(row) = row {
                let selector = literal(row.selector);
                arguments.push(format!("row=({selector}, {})", literal(row.text)));
            }
            if let Some(nth) = nth
                && hosts.is_empty()
            {
                arguments.push(format!("nth={nth}"));
            }
            ("by_role", arguments)
        }
    };
    arguments.extend(list_argument("frames", &locator.frames));
    arguments.extend(list_argument("hosts", hosts));
    Ok(format!("page.{method}({})", arguments.join(", ")))
}

/// `name=["a", "b"]`. None for an empty list.
fn list_argument(name: &str, items: &[String]) -> Option<String> {
    if items.is_empty() {
        return None;
    }
    let items: Vec<_> = items.iter().map(|item| literal(item)).collect();
    Some(format!("{name}=[{}]", items.join(", ")))
}

fn action_chain(calls: &str) -> String {
    format!("ActionChains(driver){calls}.perform()")
}

fn keys_down(chord: &str) -> Result<String, Reason> {
    let call = |key: &String| format!(".key_down({})", key_constant(key));
    Ok(key_names(chord)?.iter().map(call).collect())
}

fn keys_up(chord: &str) -> Result<String, Reason> {
    let call = |key: &String| format!(".key_up({})", key_constant(key));
    Ok(key_names(chord)?.iter().rev().map(call).collect())
}

fn key_constant(key: &str) -> String {
    if key.chars().count() == 1 {
        return literal(key);
    }
    let name = key.replace("Arrow", "Arrow_").replace("Page", "Page_");
    format!("Keys.{}", name.to_uppercase())
}

/// Opens a list that is no `select`, and clicks the option.
fn select_in_listbox(list: &Locator, option: &str) -> Result<Vec<String>, Reason> {
    let mut arguments = vec![literal("option"), literal(option)];
    arguments.extend(list_argument("frames", &list.frames));
    Ok(vec![
        format!("page.click({})", locate(list)?),
        format!("page.click(page.by_role({}))", arguments.join(", ")),
    ])
}

/// Presses at the first point, and lets go at the last.
fn move_pressed_pointer(points: &[Point]) -> String {
    let tuple = |(x, y): &Point| format!("({x:.0}, {y:.0})");
    let points: Vec<_> = points.iter().map(tuple).collect();
    format!("page.pointer({})", points.join(", "))
}

fn drag(drag: Drag, context: &Context) -> Result<String, Reason> {
    match drag {
        Drag::ToElement => {
            let from = locate(context.target()?)?;
            let to = locate(context.drop_target()?)?;
            Ok(action_chain(&format!(".drag_and_drop({from}, {to})")))
        }
        Drag::ToPoint {
            from: Some(from),
            via,
            to,
        } => Ok(move_pressed_pointer(&[&[from], via, &[to]].concat())),
        Drag::ToPoint { from: None, .. } | Drag::Other => Err(NO_SUCH_ACTION),
    }
}

fn scroll(direction: Direction, context: &Context) -> Result<String, Reason> {
    let (across, down) = scroll_distance(direction);
    let call = match &context.step.target {
        Some(target) => {
            let origin = format!("ScrollOrigin.from_element({})", locate(target)?);
            format!(".scroll_from_origin({origin}, *({across}, {down}))")
        }
        None => format!(".scroll_by_amount({across}, {down})"),
    };
    Ok(action_chain(&call))
}

fn answer_dialog(answer: DialogAnswer) -> String {
    let accept = Language::Python.boolean(answer.accept);
    match answer.text {
        Some(text) => format!("page.answer({accept}, {})", literal(text)),
        None => format!("page.answer({accept})"),
    }
}

fn assert(assertion: Assertion, context: &Context) -> Result<String, Reason> {
    let target = || locate(context.target()?);
    Ok(match assertion {
        Assertion::Text(text) => format!("page.expect_text({})", literal(text)),
        Assertion::NoText(text) => format!("page.expect_text({}, shown=False)", literal(text)),
        Assertion::UrlContains(text) => format!("page.expect_url({})", text_pattern(text)),
        Assertion::Value(value) => {
            let condition = format!("value_of({}) == {}", target()?, literal(value));
            wait_until(&condition, value)
        }
        Assertion::State { state, word } => wait_until(&is_in_state(&target()?, state), word),
    })
}

fn wait_until(condition: &str, expected: &str) -> String {
    let message = literal(&format!("the control is not {expected:?}"));
    format!("page.until(lambda: {condition}, {message})")
}

fn is_in_state(element: &str, state: ElementState) -> String {
    match state {
        ElementState::Checked => format!("is_checked({element})"),
        ElementState::Unchecked => format!("not is_checked({element})"),
        ElementState::Enabled => format!("{element}.is_enabled()"),
        ElementState::Disabled => format!("not {element}.is_enabled()"),
        ElementState::Aria { name, value } => {
            let attribute = literal(&format!("aria-{name}"));
            format!(r#"{element}.get_attribute({attribute}) == "{value}""#)
        }
    }
}
