//! Cypress in TypeScript. It runs inside one tab, with simulated input, so it can do the least.

use super::helper::Helper;
use super::literals::{key_names, literal, path_pattern, text_pattern};
use super::script::{Context, Language, Writer};
use super::step::{Assertion, Click, Command, DialogAnswer, ElementState, Reason, scroll_distance};
use super::strategy::{Row, Strategy, shadow_hosts};
use crate::types::action::Direction;
use crate::types::locator::Locator;

/// From an `iframe` to its body, once that has loaded.
const ENTER_FRAME: &str = concat!(
    r#".its("0.contentDocument.body").should("not.be.empty")"#,
    ".then((body) => cy.wrap<HTMLElement>(body))"
);

pub(super) struct Cypress;

impl Writer for Cypress {
    fn language(&self) -> Language {
        Language::TypeScript
    }

    fn template(&self) -> &'static str {
        include_str!("templates/cypress.ts.txt")
    }

    fn statements(&self, command: Command, context: &Context) -> Result<Vec<String>, Reason> {
        let effect = &context.step.effect;
        if effect.tab > 0 {
            return Err("Cypress works in one tab only");
        }
        let mut chains = Vec::new();
        if let Some(answer) = context.answer {
            chains.push(answer_dialog(answer));
        }
        chains.push(perform(command, context)?);
        if !effect.path.is_empty() {
            chains.push(url_matches(&path_pattern(&effect.path)));
        }
        if let Some(text) = effect.steady_text()
            && let Ok(check) = assert(Assertion::Text(text), context)
        {
            chains.push(check);
        }
        Ok(chains.into_iter().map(|chain| chain + ";").collect())
    }
}

fn perform(command: Command, context: &Context) -> Result<String, Reason> {
    let target = || locate(context.target()?, context);
    let tag = context.target_tag();
    Ok(match command {
        Command::Click(Click::Single) => format!("{}.click()", target()?),
        Command::Click(Click::Double) => format!("{}.dblclick()", target()?),
        Command::Click(Click::Right) => format!("{}.rightclick()", target()?),
        Command::ClickAt((x, y)) => {
            let position = format!("{x} + view.scrollX, {y} + view.scrollY");
            let click = format!(r#"cy.get("html").click({position}, {{ scrollBehavior: false }})"#);
            format!("cy.window().then((view) => {click})")
        }
        Command::Check | Command::Uncheck if tag != "input" => {
            return Err("Cypress can check only an input");
        }
        Command::Check => format!("{}.check()", target()?),
        Command::Uncheck => format!("{}.uncheck()", target()?),
        Command::Fill("") => format!("{}.clear()", target()?),
        Command::Fill(text) => format!("{}.clear().{}", target()?, type_call(text, context)),
        Command::Type(text) => format!("cy.focused().{}", type_call(text, context)),
        Command::Press(chord) => press(chord)?,
        Command::SelectOption(option) if tag == "select" => {
            format!("{}.select({})", target()?, literal(option))
        }
        Command::SelectOption(option) => format!(
            r#"{}.click(); cy.get("[role=option]").filter({}).click()"#,
            target()?,
            named(option, context)
        ),
        Command::Upload(path) if tag == "input" => {
            let path = literal(path);
            format!("{}.selectFile({path}, {{ force: true }})", target()?)
        }
        Command::Scroll(direction) => match &context.step.target {
            Some(target) => format!("{}.scrollIntoView()", locate(target, context)?),
            None => scroll_page(direction),
        },
        Command::Goto(url) => format!("cy.visit({})", literal(url)),
        Command::Back => r#"cy.go("back")"#.into(),
        Command::Forward => r#"cy.go("forward")"#.into(),
        Command::Reload => "cy.reload()".into(),
        Command::Screenshot { .. } | Command::Pdf => {
            format!("{}.screenshot()", target().unwrap_or("cy".into()))
        }
        Command::Assert(assertion) => assert(assertion, context)?,
        Command::Hover | Command::Drag(_) => {
            return Err("Cypress has no real pointer to hover or drag with");
        }
        Command::KeyDown(_)
        | Command::KeyUp(_)
        | Command::Upload(_)
        | Command::SwitchTab(_)
        | Command::CloseTab(_)
        | Command::Edit { .. }
        | Command::Extract(_)
        | Command::RunCode(_)
        | Command::NoEquivalent => return Err("Cypress has no such action"),
    })
}

fn locate(locator: &Locator, context: &Context) -> Result<String, Reason> {
    if locator.foreign {
        return Err("Cypress cannot enter a frame of another origin");
    }
    let query = match Strategy::choose(locator)? {
        Strategy::Css(selector) => format!(".find({})", literal(&selector)),
        Strategy::Label => find_by_name(locator, None, None, context),
        Strategy::Role { row, nth } => find_by_name(locator, row, nth, context),
    };
    Ok(format!("{}{query}", root_of(locator)))
}

/// The body or the shadow root that holds the element.
fn root_of(locator: &Locator) -> String {
    let mut chain = String::from(r#"cy.get("body")"#);
    for frame in &locator.frames {
        chain.push_str(&format!(".find({}){ENTER_FRAME}", literal(frame)));
    }
    for host in shadow_hosts(locator) {
        chain.push_str(&format!(".find({}).shadow()", literal(host)));
    }
    chain
}

/// Cypress knows neither roles nor labels, so the tag and the template's `named` stand in.
fn find_by_name(
    locator: &Locator,
    row: Option<Row>,
    nth: Option<usize>,
    context: &Context,
) -> String {
    let mut chain = match row {
        Some(row) => format!(
            ".contains({}, {})",
            literal(row.selector),
            literal(row.text)
        ),
        None => String::new(),
    };
    let tag = match locator.tag.as_str() {
        "" => literal("*"),
        tag => literal(tag),
    };
    let has_name = named(&locator.attributes.name, context);
    chain.push_str(&format!(".find({tag}).filter({has_name})"));
    if let Some(nth) = nth {
        chain.push_str(&format!(".eq({nth})"));
    }
    chain
}

/// A filter for the controls that have this label or name.
fn named(name: &str, context: &Context) -> String {
    context.require(Helper::Named);
    format!("named({})", literal(name))
}

fn type_call(text: &str, context: &Context) -> String {
    let has_secret = context.step.secrets().next().is_some();
    let no_log = if has_secret { ", log: false" } else { "" };
    let text = context.typed_text(text);
    format!("type({text}, {{ parseSpecialCharSequences: false{no_log} }})")
}

fn press(chord: &str) -> Result<String, Reason> {
    let keys = key_names(chord)?;
    if keys == ["Tab"] {
        return Ok("cy.press(Cypress.Keyboard.Keys.TAB)".into());
    }
    let is_function_key = |key: &str| key.len() > 1 && key.starts_with('F');
    if keys.iter().any(|key| key == "Tab" || is_function_key(key)) {
        return Err("Cypress cannot press these keys");
    }
    let sequence: String = keys.iter().map(|key| key_sequence(key)).collect();
    Ok(format!("cy.focused().type({})", literal(&sequence)))
}

/// A key as `type` spells it.
fn key_sequence(key: &str) -> String {
    match key {
        "{" => "{{}".into(),
        "Control" => "{ctrl}".into(),
        "Escape" => "{esc}".into(),
        "Delete" => "{del}".into(),
        _ if key.chars().count() == 1 => key.into(),
        _ => match key.strip_prefix("Arrow") {
            Some(side) => format!("{{{}Arrow}}", side.to_lowercase()),
            None => format!("{{{}}}", key.to_lowercase()),
        },
    }
}

fn scroll_page(direction: Direction) -> String {
    let scroll_to = |end| format!(r#"cy.scrollTo("{end}", {{ ensureScrollable: false }})"#);
    match direction {
        Direction::Top => scroll_to("top"),
        Direction::Bottom => scroll_to("bottom"),
        Direction::Up | Direction::Down | Direction::Left | Direction::Right => {
            let (across, down) = scroll_distance(direction);
            format!(r#"cy.window().invoke("scrollBy", {across}, {down})"#)
        }
    }
}

fn answer_dialog(DialogAnswer { accept, text }: DialogAnswer) -> String {
    match text {
        Some(text) if accept => format!(
            r#"cy.window().then((view) => void cy.stub(view, "prompt").returns({}))"#,
            literal(text)
        ),
        _ => format!(r#"cy.then(() => void cy.once("window:confirm", () => {accept}))"#),
    }
}

fn assert(assertion: Assertion, context: &Context) -> Result<String, Reason> {
    let target = || locate(context.target()?, context);
    let contains = |text| format!("cy.contains({}, {{ matchCase: false }})", literal(text));
    Ok(match assertion {
        Assertion::Text(_) | Assertion::NoText(_) if context.step.effect.framed => {
            return Err("Cypress cannot search the text of every frame");
        }
        Assertion::Text(text) => format!(r#"{}.should("exist")"#, contains(text)),
        Assertion::NoText(text) => format!(r#"{}.should("not.exist")"#, contains(text)),
        Assertion::UrlContains(text) => url_matches(&text_pattern(text)),
        Assertion::Value(value) => {
            let check = should_have_value(context.target_tag(), value);
            format!("{}{check}", target()?)
        }
        Assertion::State { state, .. } => format!("{}.should({})", target()?, chainer(state)),
    })
}

fn url_matches(pattern: &str) -> String {
    format!(r#"cy.url().should("match", new RegExp({pattern}))"#)
}

fn should_have_value(tag: &str, value: &str) -> String {
    let value = literal(value);
    match tag {
        "input" | "textarea" => format!(r#".should("have.value", {value})"#),
        "select" => format!(r#".find("option:selected").should("contain.text", {value})"#),
        _ => format!(r#".should("contain.text", {value})"#),
    }
}

/// The arguments of `should` for a state.
fn chainer(state: ElementState) -> String {
    match state {
        ElementState::Checked => literal("be.checked"),
        ElementState::Unchecked => literal("not.be.checked"),
        ElementState::Enabled => literal("be.enabled"),
        ElementState::Disabled => literal("be.disabled"),
        ElementState::Aria { name, value } => {
            let attribute = literal(&format!("aria-{name}"));
            format!(r#""have.attr", {attribute}, "{value}""#)
        }
    }
}
