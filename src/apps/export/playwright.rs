//! Playwright, in TypeScript and in Python. Statements are written in the first, with a few helpers for where the two differ.

use super::{
    Framework, Handle, Line, Statements, escaped, handle, hosts, key_names, literal, path_pattern,
    typed,
};
use crate::types::action::{Action, Claim, Direction, Extent};
use crate::types::locator::Locator;

pub(super) struct Playwright {
    pub python: bool,
}

impl Playwright {
    fn name(&self, camel: &str) -> String {
        if self.python {
            camel
                .replace("URL", "Url")
                .chars()
                .map(|c| {
                    if c.is_uppercase() {
                        format!("_{}", c.to_lowercase())
                    } else {
                        c.into()
                    }
                })
                .collect()
        } else {
            camel.into()
        }
    }

    /// `on.method(arguments, options)`. An option with no value is true.
    fn call(&self, on: &str, method: &str, arguments: &[&str], options: &[(&str, &str)]) -> String {
        let option = |(name, value): &(&str, &str)| match (self.python, *value) {
            (true, value) => format!(
                "{}={}",
                self.name(name),
                if value.is_empty() { "True" } else { value }
            ),
            (false, value) => format!("{name}: {}", if value.is_empty() { "true" } else { value }),
        };
        let options = options.iter().map(option).collect::<Vec<_>>().join(", ");
        let options = Some(if self.python {
            options.clone()
        } else {
            format!("{{ {options} }}")
        })
        .filter(|_| !options.is_empty());
        format!(
            "{on}.{}({})",
            self.name(method),
            arguments
                .iter()
                .copied()
                .chain(options.as_deref())
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    fn awaited(&self, expression: String) -> String {
        if self.python {
            expression
        } else {
            format!("await {expression};")
        }
    }

    fn run(&self, on: &str, method: &str, arguments: &[&str]) -> String {
        self.awaited(self.call(on, method, arguments, &[]))
    }

    fn pattern(&self, source: &str) -> String {
        format!(
            "{}({source})",
            if self.python {
                "re.compile"
            } else {
                "new RegExp"
            }
        )
    }

    fn frame(&self, locator: &Locator) -> String {
        locator.frames.iter().fold("page".into(), |outer, frame| {
            self.call(&outer, "frameLocator", &[&literal(frame)], &[])
        })
    }

    fn locate(&self, locator: &Option<Locator>) -> Result<String, &'static str> {
        let locator = locator.as_ref().ok_or("it has no target")?;
        let frame = self.frame(locator);
        let name = literal(&locator.attributes.name);
        Ok(match handle(locator)? {
            Handle::Label => self.call(&frame, "getByLabel", &[&name], &[("exact", "")]),
            Handle::Css(selector) => self.call(
                &frame,
                "locator",
                &[&literal(&[hosts(locator), &[selector]].concat().join(" "))],
                &[],
            ),
            Handle::Role { row, nth } => {
                let within = row.map_or(frame.clone(), |(rows, text)| {
                    self.call(
                        &frame,
                        "locator",
                        &[&literal(rows)],
                        &[("hasText", &literal(text))],
                    )
                });
                let all = self.call(
                    &within,
                    "getByRole",
                    &[&literal(&locator.role)],
                    &[("name", &name), ("exact", "")],
                );
                nth.map_or(all.clone(), |nth| format!("{all}.nth({nth})"))
            }
        })
    }

    fn shows(&self, text: &str, wanted: bool, framed: bool) -> String {
        let not = if self.python { ".not_" } else { ".not." };
        let text = literal(text);
        match (framed, self.python) {
            (true, true) => format!(
                "{}(page, {text})",
                if wanted {
                    "expect_in_a_frame"
                } else {
                    "expect_in_no_frame"
                }
            ),
            (true, false) => {
                format!("await expect.poll(() => anyFrameShows(page, {text})).toBe({wanted});")
            }
            (false, _) => {
                let check = self.call(
                    "",
                    "toContainText",
                    &[&text],
                    &[("ignoreCase", ""), ("useInnerText", "")],
                );
                self.awaited(format!(
                    "expect(page.locator(\"body\")){}{}",
                    if wanted { "." } else { not },
                    &check[1..]
                ))
            }
        }
    }

    fn assertion(&self, what: Claim, text: &str, line: &Line) -> Result<String, &'static str> {
        let subject = || {
            self.locate(&line.step.target)
                .map(|control| format!("expect({control})"))
        };
        let is_field = line
            .step
            .target
            .as_ref()
            .is_some_and(|target| ["input", "textarea"].contains(&target.tag.as_str()));
        let is_list = line
            .step
            .target
            .as_ref()
            .is_some_and(|target| target.tag == "select");
        Ok(match (what, text) {
            (Claim::Text | Claim::NoText, _) => {
                self.shows(text, what == Claim::Text, line.step.effect.framed)
            }
            (Claim::Url, _) => self.run(
                "expect(page)",
                "toHaveURL",
                &[&self.pattern(&literal(&escaped(text)))],
            ),
            (Claim::Value, _) if is_list => self.run(
                &format!(
                    "expect({}.locator(\"option:checked\"))",
                    self.locate(&line.step.target)?
                ),
                "toHaveText",
                &[&literal(text)],
            ),
            (Claim::Value, _) => self.run(
                &subject()?,
                if is_field {
                    "toHaveValue"
                } else {
                    "toHaveText"
                },
                &[&literal(text)],
            ),
            (_, "checked") => self.run(&subject()?, "toBeChecked", &[]),
            (_, "unchecked") => self.awaited(self.call(
                &subject()?,
                "toBeChecked",
                &[],
                &[("checked", if self.python { "False" } else { "false" })],
            )),
            (_, "enabled") => self.run(&subject()?, "toBeEnabled", &[]),
            (_, "disabled") => self.run(&subject()?, "toBeDisabled", &[]),
            (_, "collapsed") => self.run(
                &subject()?,
                "toHaveAttribute",
                &["\"aria-expanded\"", "\"false\""],
            ),
            (_, state) => self.run(
                &subject()?,
                "toHaveAttribute",
                &[&literal(&format!("aria-{state}")), "\"true\""],
            ),
        })
    }

    /// Does the statements while waiting for an event, whose value `then` is given.
    fn awaiting(
        &self,
        (source, event): (&str, &str),
        inner: Vec<String>,
        then: impl Fn(&str) -> Vec<String>,
    ) -> Vec<String> {
        let (opening, closing) = match self.python {
            true => (
                vec![format!(
                    "with {source}.expect_event(\"{event}\") as coming:"
                )],
                then("coming.value"),
            ),
            false => (
                vec![
                    "{".into(),
                    format!("  const coming = {source}.waitForEvent(\"{event}\");"),
                ],
                then("(await coming)"),
            ),
        };
        let indented = |lines: Vec<String>| {
            lines
                .into_iter()
                .map(|line| format!("{}{line}", if self.python { "    " } else { "  " }))
                .collect()
        };
        if self.python {
            [opening, indented(inner), closing].concat()
        } else {
            [
                opening,
                indented(inner),
                indented(closing),
                vec!["}".into()],
            ]
            .concat()
        }
    }

    fn act(&self, line: &Line) -> Statements {
        let step = line.step;
        let end = if self.python { "" } else { ";" };
        let on = |method: &str, arguments: &[&str]| {
            Ok::<_, &'static str>(self.run(&self.locate(&step.target)?, method, arguments))
        };
        let tag = step
            .target
            .as_ref()
            .map_or("", |target| target.tag.as_str());
        let keyboard = |method, keys| {
            Ok(key_names(keys)?
                .iter()
                .map(|key| self.run("page.keyboard", method, &[&literal(key)]))
                .collect())
        };
        Ok(vec![match line.action {
            Action::Click { .. } => on("click", &[])?,
            Action::DoubleClick { .. } => on("dblclick", &[])?,
            Action::RightClick { .. } => self.awaited(self.call(
                &self.locate(&step.target)?,
                "click",
                &[],
                &[("button", "\"right\"")],
            )),
            Action::Hover { .. } => on("hover", &[])?,
            Action::Check { .. } => on("check", &[])?,
            Action::Uncheck { .. } => on("uncheck", &[])?,
            Action::ClickAt { x, y } => {
                self.run("page.mouse", "click", &[&x.to_string(), &y.to_string()])
            }
            Action::Fill { text, .. } => on("fill", &[&typed(text, step)])?,
            Action::Type { text } => self.run("page.keyboard", "type", &[&typed(text, step)]),
            Action::Press { keys } => self.run(
                "page.keyboard",
                "press",
                &[&literal(&key_names(keys)?.join("+"))],
            ),
            Action::KeyDown { keys } => return keyboard("down", keys),
            Action::KeyUp { keys } => return keyboard("up", keys),
            Action::Select { option, .. } if tag == "select" => self.awaited(self.call(
                &self.locate(&step.target)?,
                "selectOption",
                &[],
                &[("label", &literal(option))],
            )),
            Action::Select { option, .. } => {
                let frame = step
                    .target
                    .as_ref()
                    .map(|target| self.frame(target))
                    .unwrap_or_default();
                let choice = self.call(
                    &frame,
                    "getByRole",
                    &["\"option\""],
                    &[("name", &literal(option)), ("exact", "")],
                );
                return Ok(vec![on("click", &[])?, self.run(&choice, "click", &[])]);
            }
            Action::Upload { path, .. } if tag == "input" => {
                on("setInputFiles", &[&literal(path)])?
            }
            Action::Upload { path, .. } => {
                return Ok(self.awaiting(
                    ("page", "filechooser"),
                    vec![on("click", &[])?],
                    |chooser| vec![self.run(chooser, "setFiles", &[&literal(path)])],
                ));
            }
            Action::Drag {
                mark: Some(_),
                to: Some(_),
                via,
                ..
            } if via.is_empty() => on("dragTo", &[&self.locate(&step.to)?])?,
            Action::Drag {
                x,
                y,
                to_x: Some(to_x),
                to_y: Some(to_y),
                via,
                ..
            } => {
                let mouse = |x: &f64, y: &f64| {
                    self.awaited(self.call(
                        "page.mouse",
                        "move",
                        &[&x.to_string(), &y.to_string()],
                        &[("steps", "8")],
                    ))
                };
                let start = x
                    .zip(*y)
                    .filter(|_| step.target.is_none())
                    .map_or_else(|| on("hover", &[]), |(x, y)| Ok(mouse(&x, &y)))?;
                let down = self.run("page.mouse", "down", &[]);
                let up = self.run("page.mouse", "up", &[]);
                return Ok([start, down]
                    .into_iter()
                    .chain(via.iter().map(|(x, y)| mouse(x, y)))
                    .chain([mouse(to_x, to_y), up])
                    .collect());
            }
            Action::Scroll { direction, .. } => {
                let (across, down) = direction.distance();
                let wheel = self.run(
                    "page.mouse",
                    "wheel",
                    &[&across.to_string(), &down.to_string()],
                );
                return step
                    .target
                    .iter()
                    .map(|_| on("hover", &[]))
                    .chain([Ok(wheel)])
                    .collect();
            }
            Action::Find { text }
            | Action::Wait {
                text: Some(text), ..
            } => self.shows(text, true, step.effect.framed),
            Action::Navigate { url } => self.run("page", "goto", &[&literal(url)]),
            Action::Back => self.run("page", "goBack", &[]),
            Action::Forward => self.run("page", "goForward", &[]),
            Action::Reload => self.run("page", "reload", &[]),
            Action::SwitchTab { tab } => format!("page = tabs[{}]{end}", tab.0.saturating_sub(1)),
            Action::CloseTab { tab } => {
                self.run(&format!("tabs[{}]", tab.0.saturating_sub(1)), "close", &[])
            }
            Action::Capture {
                what: Extent::Pdf, ..
            } => self.awaited(self.call("page", "pdf", &[], &[("path", "\"capture.pdf\"")])),
            Action::Capture { what, .. } => {
                let subject = self.locate(&step.target).unwrap_or("page".into());
                let options = [("path", "\"capture.png\""), ("fullPage", "")];
                self.awaited(self.call(
                    &subject,
                    "screenshot",
                    &[],
                    &options[..1 + usize::from(*what == Extent::Page)],
                ))
            }
            Action::Expect { what, text, .. } => self.assertion(*what, text, line)?,
            _ => return Err("Playwright has no such action"),
        }])
    }
}

impl Direction {
    /// The pixels that a script scrolls by, across and down.
    pub(super) fn distance(self) -> (i32, i32) {
        match self {
            Self::Up => (0, -576),
            Self::Down => (0, 576),
            Self::Left => (-1024, 0),
            Self::Right => (1024, 0),
            Self::Top => (0, -1_000_000),
            Self::Bottom => (0, 1_000_000),
        }
    }
}

impl Framework for Playwright {
    fn template(&self) -> &'static str {
        if self.python {
            include_str!("templates/playwright.py.txt")
        } else {
            include_str!("templates/playwright.ts.txt")
        }
    }

    fn is_python(&self) -> bool {
        self.python
    }

    fn statements(&self, line: &Line) -> Statements {
        let effect = &line.step.effect;
        let end = if self.python { "" } else { ";" };
        let mut written = self.act(line)?;
        if effect.opened {
            let keep = if self.python {
                "tabs.append(page)"
            } else {
                "tabs.push(page);"
            };
            written = self.awaiting(
                (
                    if self.python {
                        "page.context"
                    } else {
                        "page.context()"
                    },
                    "page",
                ),
                written,
                |tab| vec![format!("page = {tab}{end}"), keep.into()],
            );
        } else if effect.download && !matches!(line.action, Action::Capture { .. }) {
            written = self.awaiting(("page", "download"), written, |download| {
                vec![self.run(download, "path", &[])]
            });
        } else if effect.tab > 0 && !matches!(line.action, Action::SwitchTab { .. }) {
            written.push(format!("page = tabs[{}]{end}", effect.tab - 1));
        }
        if let Some((accept, text)) = line.answer {
            let reply = if accept {
                format!("dialog.accept({})", text.map(literal).unwrap_or_default())
            } else {
                "dialog.dismiss()".into()
            };
            written.insert(
                0,
                format!(
                    "page.once(\"dialog\", {} {reply}){end}",
                    if self.python {
                        "lambda dialog:"
                    } else {
                        "(dialog) =>"
                    }
                ),
            );
        }
        written.extend((!effect.path.is_empty()).then(|| {
            self.run(
                "expect(page)",
                "toHaveURL",
                &[&self.pattern(&path_pattern(&effect.path))],
            )
        }));
        written.extend(
            effect
                .steady_text()
                .map(|text| self.shows(text, true, effect.framed)),
        );
        Ok(written)
    }
}
