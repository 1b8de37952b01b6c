//! Cypress in TypeScript. It runs inside one tab, with simulated input, so it can do the least.

use super::{
    Framework, Handle, Line, Statements, escaped, handle, hosts, key_names, literal, path_pattern,
    typed,
};
use crate::types::action::{Action, Claim, Direction};
use crate::types::locator::Locator;

pub(super) struct Cypress;

fn root(locator: &Locator) -> String {
    let enter = |outer: String, frame: &String| {
        format!(
            "{outer}.find({}).its(\"0.contentDocument.body\").should(\"not.be.empty\").then((body) => cy.wrap<HTMLElement>(body))",
            literal(frame)
        )
    };
    let document = locator.frames.iter().fold("cy.get(\"body\")".into(), enter);
    hosts(locator).iter().fold(document, |outer, host| {
        format!("{outer}.find({}).shadow()", literal(host))
    })
}

fn locate(locator: &Option<Locator>) -> Result<String, &'static str> {
    let locator = locator.as_ref().ok_or("it has no target")?;
    if locator.foreign {
        return Err("Cypress cannot enter a frame of another origin");
    }
    let root = root(locator);
    let name = literal(&locator.attributes.name);
    Ok(match handle(locator)? {
        Handle::Css(selector) => format!("{root}.find({})", literal(&selector)),
        other => {
            let (row, nth) = if let Handle::Role { row, nth } = other {
                (row, nth)
            } else {
                (None, None)
            };
            let within = row
                .map(|(rows, text)| format!(".contains({}, {})", literal(rows), literal(text)))
                .unwrap_or_default();
            let kind = literal(if locator.tag.is_empty() {
                "*"
            } else {
                &locator.tag
            });
            format!(
                "{root}{within}.find({kind}).filter(named({name})){}",
                nth.map(|nth| format!(".eq({nth})")).unwrap_or_default()
            )
        }
    })
}

fn assertion(what: Claim, text: &str, line: &Line) -> Result<String, &'static str> {
    let subject = || locate(&line.step.target);
    let wanted = literal(text);
    Ok(
        match (
            what,
            text,
            line.step
                .target
                .as_ref()
                .map_or("", |target| target.tag.as_str()),
        ) {
            (Claim::Text | Claim::NoText, ..) if line.step.effect.framed => {
                return Err("Cypress cannot search the text of every frame");
            }
            (Claim::Text, ..) => {
                format!("cy.contains({wanted}, {{ matchCase: false }}).should(\"exist\")")
            }
            (Claim::NoText, ..) => {
                format!("cy.contains({wanted}, {{ matchCase: false }}).should(\"not.exist\")")
            }
            (Claim::Url, ..) => format!(
                "cy.url().should(\"match\", new RegExp({}))",
                literal(&escaped(text))
            ),
            (Claim::Value, _, "input" | "textarea") => {
                format!("{}.should(\"have.value\", {wanted})", subject()?)
            }
            (Claim::Value, _, tag) => {
                format!(
                    "{}{}.should(\"contain.text\", {wanted})",
                    subject()?,
                    if tag == "select" {
                        ".find(\"option:selected\")"
                    } else {
                        ""
                    }
                )
            }
            (_, "checked" | "enabled" | "disabled", _) => {
                format!("{}.should(\"be.{text}\")", subject()?)
            }
            (_, "unchecked", _) => format!("{}.should(\"not.be.checked\")", subject()?),
            (_, "collapsed", _) => format!(
                "{}.should(\"have.attr\", \"aria-expanded\", \"false\")",
                subject()?
            ),
            (_, state, _) => format!(
                "{}.should(\"have.attr\", {}, \"true\")",
                subject()?,
                literal(&format!("aria-{state}"))
            ),
        },
    )
}

fn press(keys: &str) -> Result<String, &'static str> {
    let word = |name: &String| match name.as_str() {
        "{" => "{{}".into(),
        one if one.chars().count() == 1 => one.into(),
        "Control" => "{ctrl}".into(),
        "Escape" => "{esc}".into(),
        "Delete" => "{del}".into(),
        name => format!(
            "{{{}}}",
            name.strip_prefix("Arrow")
                .map_or(name.to_lowercase(), |side| format!(
                    "{}Arrow",
                    side.to_lowercase()
                ))
        ),
    };
    match &key_names(keys)?[..] {
        [only] if only == "Tab" => Ok("cy.press(Cypress.Keyboard.Keys.TAB)".into()),
        names
            if names
                .iter()
                .any(|name| name == "Tab" || (name.len() > 1 && name.starts_with('F'))) =>
        {
            Err("Cypress cannot press these keys")
        }
        names => Ok(format!(
            "cy.focused().type({})",
            literal(&names.iter().map(word).collect::<String>())
        )),
    }
}

fn act(line: &Line) -> Result<String, &'static str> {
    let step = line.step;
    let target = || locate(&line.step.target);
    let tag = step
        .target
        .as_ref()
        .map_or("", |target| target.tag.as_str());
    let typing = |text| {
        format!(
            "type({}, {{ parseSpecialCharSequences: false{} }})",
            typed(text, step),
            if step.secrets().count() > 0 {
                ", log: false"
            } else {
                ""
            }
        )
    };
    Ok(match line.action {
        _ if step.effect.tab > 0 => return Err("Cypress works in one tab only"),
        Action::Click { .. } => format!("{}.click()", target()?),
        Action::DoubleClick { .. } => format!("{}.dblclick()", target()?),
        Action::RightClick { .. } => format!("{}.rightclick()", target()?),
        Action::Check { .. } if tag == "input" => format!("{}.check()", target()?),
        Action::Uncheck { .. } if tag == "input" => format!("{}.uncheck()", target()?),
        Action::Check { .. } | Action::Uncheck { .. } => {
            return Err("Cypress can check only an input");
        }
        Action::ClickAt { x, y } => format!(
            "cy.window().then((view) => cy.get(\"html\").click({x} + view.scrollX, {y} + view.scrollY, {{ scrollBehavior: false }}))"
        ),
        Action::Fill { text, .. } if text.is_empty() => format!("{}.clear()", target()?),
        Action::Fill { text, .. } => format!("{}.clear().{}", target()?, typing(text)),
        Action::Type { text } => format!("cy.focused().{}", typing(text)),
        Action::Press { keys } => press(keys)?,
        Action::Select { option, .. } if tag == "select" => {
            format!("{}.select({})", target()?, literal(option))
        }
        Action::Select { option, .. } => {
            format!(
                "{}.click(); cy.get(\"[role=option]\").filter(named({})).click()",
                target()?,
                literal(option)
            )
        }
        Action::Upload { path, .. } if tag == "input" => format!(
            "{}.selectFile({}, {{ force: true }})",
            target()?,
            literal(path)
        ),
        Action::Scroll {
            direction: end @ (Direction::Top | Direction::Bottom),
            mark: None,
        } => {
            format!(
                "cy.scrollTo(\"{}\", {{ ensureScrollable: false }})",
                if *end == Direction::Top {
                    "top"
                } else {
                    "bottom"
                }
            )
        }
        Action::Scroll {
            direction,
            mark: None,
        } => {
            format!(
                "cy.window().invoke(\"scrollBy\", {}, {})",
                direction.distance().0,
                direction.distance().1
            )
        }
        Action::Scroll { .. } => format!("{}.scrollIntoView()", target()?),
        Action::Find { text }
        | Action::Wait {
            text: Some(text), ..
        } => assertion(Claim::Text, text, line)?,
        Action::Navigate { url } => format!("cy.visit({})", literal(url)),
        Action::Back => "cy.go(\"back\")".into(),
        Action::Forward => "cy.go(\"forward\")".into(),
        Action::Reload => "cy.reload()".into(),
        Action::Capture { .. } => format!("{}.screenshot()", target().unwrap_or("cy".into())),
        Action::Expect { what, text, .. } => assertion(*what, text, line)?,
        Action::Hover { .. } | Action::Drag { .. } => {
            return Err("Cypress has no real pointer to hover or drag with");
        }
        _ => return Err("Cypress has no such action"),
    })
}

impl Framework for Cypress {
    fn template(&self) -> &'static str {
        include_str!("templates/cypress.ts.txt")
    }

    fn is_python(&self) -> bool {
        false
    }

    fn statements(&self, line: &Line) -> Statements {
        let effect = &line.step.effect;
        let mut written = Vec::new();
        written.extend(line.answer.map(|answer| match answer {
            (true, Some(text)) => format!(
                "cy.window().then((view) => void cy.stub(view, \"prompt\").returns({}))",
                literal(text)
            ),
            (accept, _) => {
                format!("cy.then(() => void cy.once(\"window:confirm\", () => {accept}))")
            }
        }));
        written.push(act(line)?);
        written.extend((!effect.path.is_empty()).then(|| {
            format!(
                "cy.url().should(\"match\", new RegExp({}))",
                path_pattern(&effect.path)
            )
        }));
        written.extend(
            effect
                .steady_text()
                .and_then(|text| assertion(Claim::Text, text, line).ok()),
        );
        Ok(written
            .into_iter()
            .map(|statement| statement + ";")
            .collect())
    }
}
