//! Selenium in Python. It has no locators by role, so the script brings helpers.

use super::{
    Framework, Handle, Line, Statements, escaped, handle, hosts, key_names, literal, path_pattern,
    typed,
};
use crate::types::action::{Action, Claim, Extent};
use crate::types::locator::Locator;

pub(super) struct Selenium;

fn list(name: &str, items: &[String]) -> Option<String> {
    (!items.is_empty()).then(|| {
        format!(
            "{name}=[{}]",
            items
                .iter()
                .map(|item| literal(item))
                .collect::<Vec<_>>()
                .join(", ")
        )
    })
}

fn locate(locator: &Option<Locator>) -> Result<String, &'static str> {
    let locator = locator.as_ref().ok_or("it has no target")?;
    let name = literal(&locator.attributes.name);
    let (method, arguments) = match handle(locator)? {
        Handle::Label => ("by_label", vec![Some(name)]),
        Handle::Css(selector) => ("by_css", vec![Some(literal(&selector))]),
        Handle::Role { row, nth } => {
            let row = row.map(|(rows, text)| format!("row=({}, {})", literal(rows), literal(text)));
            (
                "by_role",
                vec![
                    Some(literal(&locator.role)),
                    Some(name),
                    row,
                    nth.filter(|_| hosts(locator).is_empty())
                        .map(|nth| format!("nth={nth}")),
                ],
            )
        }
    };
    let places = [
        list("frames", &locator.frames),
        list("hosts", hosts(locator)),
    ];
    Ok(format!(
        "page.{method}({})",
        arguments
            .into_iter()
            .chain(places)
            .flatten()
            .collect::<Vec<_>>()
            .join(", ")
    ))
}

fn keys(names: &str, down: bool, up: bool) -> Result<String, &'static str> {
    let constant = |name: &String| match name.chars().count() {
        1 => literal(name),
        _ => format!(
            "Keys.{}",
            name.replace("Arrow", "Arrow_")
                .replace("Page", "Page_")
                .to_uppercase()
        ),
    };
    let held: Vec<_> = key_names(names)?.iter().map(constant).collect();
    let presses = held
        .iter()
        .filter(|_| down)
        .map(|key| format!(".key_down({key})"))
        .chain(
            held.iter()
                .rev()
                .filter(|_| up)
                .map(|key| format!(".key_up({key})")),
        );
    Ok(format!(
        "ActionChains(driver){}.perform()",
        presses.collect::<String>()
    ))
}

fn assertion(what: Claim, text: &str, line: &Line) -> Result<String, &'static str> {
    let subject = || locate(&line.step.target);
    let wanted = literal(text);
    let holds = match (what, text) {
        (Claim::Text, _) => return Ok(format!("page.expect_text({wanted})")),
        (Claim::NoText, _) => return Ok(format!("page.expect_text({wanted}, shown=False)")),
        (Claim::Url, _) => return Ok(format!("page.expect_url({})", literal(&escaped(text)))),
        (Claim::Value, _) => format!("value_of({}) == {wanted}", subject()?),
        (_, "checked") => format!("is_checked({})", subject()?),
        (_, "unchecked") => format!("not is_checked({})", subject()?),
        (_, "enabled") => format!("{}.is_enabled()", subject()?),
        (_, "disabled") => format!("not {}.is_enabled()", subject()?),
        (_, "collapsed") => format!(
            "{}.get_attribute(\"aria-expanded\") == \"false\"",
            subject()?
        ),
        (_, state) => format!(
            "{}.get_attribute({}) == \"true\"",
            subject()?,
            literal(&format!("aria-{state}"))
        ),
    };
    Ok(format!(
        "page.until(lambda: {holds}, {})",
        literal(&format!("the control is not {text:?}"))
    ))
}

fn act(line: &Line) -> Statements {
    let step = line.step;
    let target = || locate(&line.step.target);
    let chain = |calls: String| format!("ActionChains(driver).{calls}.perform()");
    let tag = step
        .target
        .as_ref()
        .map_or("", |target| target.tag.as_str());
    Ok(vec![match line.action {
        Action::Click { .. } => format!("page.click({})", target()?),
        Action::DoubleClick { .. } => chain(format!("double_click({})", target()?)),
        Action::RightClick { .. } => chain(format!("context_click({})", target()?)),
        Action::Hover { .. } => chain(format!("move_to_element({})", target()?)),
        Action::Check { .. } => format!("set_checked({}, True)", target()?),
        Action::Uncheck { .. } => format!("set_checked({}, False)", target()?),
        Action::ClickAt { x, y } => format!("page.pointer(({x:.0}, {y:.0}))"),
        Action::Fill { text, .. } => format!("fill({}, {})", target()?, typed(text, step)),
        Action::Type { text } => chain(format!("send_keys({})", typed(text, step))),
        Action::Press { keys: names } => keys(names, true, true)?,
        Action::KeyDown { keys: names } => keys(names, true, false)?,
        Action::KeyUp { keys: names } => keys(names, false, true)?,
        Action::Select { option, .. } if tag == "select" => format!(
            "Select({}).select_by_visible_text({})",
            target()?,
            literal(option)
        ),
        Action::Select { option, .. } => {
            let frames = step
                .target
                .iter()
                .filter_map(|target| list("frames", &target.frames))
                .map(|frames| format!(", {frames}"))
                .collect::<String>();
            return Ok(vec![
                format!("page.click({})", target()?),
                format!(
                    "page.click(page.by_role(\"option\", {}{frames}))",
                    literal(option)
                ),
            ]);
        }
        Action::Upload { path, .. } if tag == "input" => format!(
            "{}.send_keys(os.path.abspath({}))",
            target()?,
            literal(path)
        ),
        Action::Upload { .. } => return Err("Selenium cannot answer a file chooser"),
        Action::Drag {
            mark: Some(_),
            to: Some(_),
            via,
            ..
        } if via.is_empty() => chain(format!(
            "drag_and_drop({}, {})",
            target()?,
            locate(&step.to)?
        )),
        Action::Drag {
            mark: None,
            x: Some(x),
            y: Some(y),
            to_x: Some(to_x),
            to_y: Some(to_y),
            via,
            ..
        } => {
            let via: String = via
                .iter()
                .map(|(x, y)| format!("({x:.0}, {y:.0}), "))
                .collect();
            format!("page.pointer(({x:.0}, {y:.0}), {via}({to_x:.0}, {to_y:.0}))")
        }
        Action::Scroll {
            direction,
            mark: None,
        } => chain(format!("scroll_by_amount{:?}", direction.distance())),
        Action::Scroll { direction, .. } => chain(format!(
            "scroll_from_origin(ScrollOrigin.from_element({}), *{:?})",
            target()?,
            direction.distance()
        )),
        Action::Find { text }
        | Action::Wait {
            text: Some(text), ..
        } => assertion(Claim::Text, text, line)?,
        Action::Navigate { url } => format!("driver.get({})", literal(url)),
        Action::Back => "driver.back()".into(),
        Action::Forward => "driver.forward()".into(),
        Action::Reload => "driver.refresh()".into(),
        Action::SwitchTab { tab } => format!("page.switch_to({})", tab.0),
        Action::CloseTab { tab } => format!("page.close({})", tab.0),
        Action::Capture {
            what: Extent::Viewport | Extent::Mark,
            ..
        } => target().map_or("driver.save_screenshot(\"capture.png\")".into(), |target| {
            format!("{target}.screenshot(\"capture.png\")")
        }),
        Action::Expect { what, text, .. } => assertion(*what, text, line)?,
        _ => return Err("Selenium has no such action"),
    }])
}

impl Framework for Selenium {
    fn template(&self) -> &'static str {
        include_str!("templates/selenium.py.txt")
    }

    fn is_python(&self) -> bool {
        true
    }

    fn statements(&self, line: &Line) -> Statements {
        let effect = &line.step.effect;
        let mut written = act(line)?;
        written.extend(line.answer.map(|(accept, text)| {
            format!(
                "page.answer({}{})",
                if accept { "True" } else { "False" },
                text.map(|text| format!(", {}", literal(text)))
                    .unwrap_or_default()
            )
        }));
        written.extend(
            (effect.tab > 0 && !matches!(line.action, Action::SwitchTab { .. }))
                .then(|| format!("page.switch_to({})", effect.tab)),
        );
        written.extend(
            (!effect.path.is_empty())
                .then(|| format!("page.expect_url({})", path_pattern(&effect.path))),
        );
        written.extend(
            effect
                .steady_text()
                .map(|text| format!("page.expect_text({})", literal(text))),
        );
        Ok(written)
    }
}
