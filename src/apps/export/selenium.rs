//! Selenium in Python. It has no locators by role, so the template brings helpers.

use super::helper::Helper;
use super::literals::{key_names, literal, path_pattern, text_pattern};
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
            statements.push(answer_dialog(answer, context));
        }
        if effect.tab > 0 && !matches!(command, Command::SwitchTab(_)) {
            statements.push(switch_to(effect.tab as u64, context));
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
    let typed = |text| context.typed_text(text);
    let chain = |calls: &str| action_chain(calls, context);
    let tag = context.target_tag();
    let statement = match command {
        Command::Click(Click::Single) => format!("page.click({})", target()?),
        Command::Click(Click::Double) => chain(&format!(".double_click({})", target()?)),
        Command::Click(Click::Right) => chain(&format!(".context_click({})", target()?)),
        Command::ClickAt(point) => move_pressed_pointer(&[point], context),
        Command::Hover => chain(&format!(".move_to_element({})", target()?)),
        Command::Check => set_checked(&target()?, true, context),
        Command::Uncheck => set_checked(&target()?, false, context),
        Command::Fill(text) => {
            context.require(Helper::Fill);
            format!("fill({}, {})", target()?, typed(text))
        }
        Command::Type(text) => chain(&format!(".send_keys({})", typed(text))),
        Command::Press(chord) => {
            let down = keys_down(chord, context)?;
            let up = keys_up(chord, context)?;
            chain(&format!("{down}{up}"))
        }
        Command::KeyDown(chord) => chain(&keys_down(chord, context)?),
        Command::KeyUp(chord) => chain(&keys_up(chord, context)?),
        Command::SelectOption(option) if tag == "select" => {
            context.require(Helper::Select);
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
        Command::SwitchTab(tab) => switch_to(tab, context),
        Command::CloseTab(tab) => {
            context.require(Helper::CloseTab);
            format!("page.close({tab})")
        }
        Command::Screenshot { full_page: false } => match target() {
            Ok(element) => format!(r#"{element}.screenshot("capture.png")"#),
            Err(_) => r#"driver.save_screenshot("capture.png")"#.into(),
        },
        Command::Assert(assertion) => assert(assertion, context)?,
        Command::Screenshot { full_page: true }
        | Command::Pdf
        | Command::Edit { .. }
        | Command::Extract(_)
        | Command::RunCode(_)
        | Command::NoEquivalent => {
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

fn set_checked(element: &str, wanted: bool, context: &Context) -> String {
    context.require(Helper::Checked);
    let wanted = Language::Python.boolean(wanted);
    format!("set_checked({element}, {wanted})")
}

fn switch_to(tab: u64, context: &Context) -> String {
    context.require(Helper::SwitchTab);
    format!("page.switch_to({tab})")
}

fn action_chain(calls: &str, context: &Context) -> String {
    context.require(Helper::ActionChains);
    format!("ActionChains(driver){calls}.perform()")
}

fn keys_down(chord: &str, context: &Context) -> Result<String, Reason> {
    let call = |key: &String| format!(".key_down({})", key_constant(key, context));
    Ok(key_names(chord)?.iter().map(call).collect())
}

fn keys_up(chord: &str, context: &Context) -> Result<String, Reason> {
    let call = |key: &String| format!(".key_up({})", key_constant(key, context));
    Ok(key_names(chord)?.iter().rev().map(call).collect())
}

fn key_constant(key: &str, context: &Context) -> String {
    if key.chars().count() == 1 {
        return literal(key);
    }
    context.require(Helper::Keys);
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
fn move_pressed_pointer(points: &[Point], context: &Context) -> String {
    context.require(Helper::Pointer);
    let tuple = |(x, y): &Point| format!("({x:.0}, {y:.0})");
    let points: Vec<_> = points.iter().map(tuple).collect();
    format!("page.pointer({})", points.join(", "))
}

fn drag(drag: Drag, context: &Context) -> Result<String, Reason> {
    match drag {
        Drag::ToElement => {
            let from = locate(context.target()?)?;
            let to = locate(context.drop_target()?)?;
            context.require(Helper::Drag);
            Ok(format!("page.drag({from}, {to})"))
        }
        Drag::ToPoint {
            from: Some(from),
            via,
            to,
        } => {
            let points = [&[from], via, &[to]].concat();
            Ok(move_pressed_pointer(&points, context))
        }
        Drag::ToPoint { from: None, .. } | Drag::Other => Err(NO_SUCH_ACTION),
    }
}

fn scroll(direction: Direction, context: &Context) -> Result<String, Reason> {
    let (across, down) = scroll_distance(direction);
    let call = match &context.step.target {
        Some(target) => {
            context.require(Helper::ScrollOrigin);
            let origin = format!("ScrollOrigin.from_element({})", locate(target)?);
            format!(".scroll_from_origin({origin}, *({across}, {down}))")
        }
        None => format!(".scroll_by_amount({across}, {down})"),
    };
    Ok(action_chain(&call, context))
}

fn answer_dialog(answer: DialogAnswer, context: &Context) -> String {
    context.require(Helper::AnswerDialog);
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
            context.require(Helper::ValueOf);
            let condition = format!("value_of({}) == {}", target()?, literal(value));
            wait_until(&condition, value)
        }
        Assertion::State { state, word } => {
            let condition = is_in_state(&target()?, state, context);
            wait_until(&condition, word)
        }
    })
}

fn wait_until(condition: &str, expected: &str) -> String {
    let message = literal(&format!("the control is not {expected:?}"));
    format!("page.until(lambda: {condition}, {message})")
}

fn is_in_state(element: &str, state: ElementState, context: &Context) -> String {
    match state {
        ElementState::Checked => is_checked(element, context),
        ElementState::Unchecked => format!("not {}", is_checked(element, context)),
        ElementState::Enabled => format!("{element}.is_enabled()"),
        ElementState::Disabled => format!("not {element}.is_enabled()"),
        ElementState::Aria { name, value } => {
            let attribute = literal(&format!("aria-{name}"));
            format!(r#"{element}.get_attribute({attribute}) == "{value}""#)
        }
    }
}

fn is_checked(element: &str, context: &Context) -> String {
    context.require(Helper::Checked);
    format!("is_checked({element})")
}
