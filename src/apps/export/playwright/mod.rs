//! Playwright, in TypeScript and in Python.

mod helpers;
mod syntax;

use super::helper::Helper;
use super::literals::{
    key_names, literal, name_pattern, path_pattern, routes_pattern, text_pattern,
};
use super::script::{Context, Language, Writer};
use super::step::{
    Assertion, Click, Command, DialogAnswer, Drag, ElementState, Point, Reason, scroll_distance,
};
use super::strategy::{Strategy, shadow_hosts};
use crate::types::action::Direction;
use crate::types::circumstances::Anchor;
use crate::types::locator::Locator;

const NO_SUCH_ACTION: Reason = "Playwright has no such action";

pub(super) struct Playwright(pub Language);

impl Writer for Playwright {
    fn language(&self) -> Language {
        self.0
    }

    fn template(&self) -> &'static str {
        self.either(
            include_str!("../templates/playwright.ts.txt"),
            include_str!("../templates/playwright.py.txt"),
        )
    }

    fn statements(&self, command: Command, context: &Context) -> Result<Vec<String>, Reason> {
        let effect = &context.step.effect;
        if context.step.optional && matches!(command, Command::Click(Click::Single)) {
            let target = self.locate(context.target()?, context)?;
            return Ok(vec![self.click_if_shown(&target, context)]);
        }
        let mut statements = Vec::new();
        if let Some(answer) = context.answer {
            statements.push(self.answer_dialog(answer));
        }
        let performed = self.perform(command, context)?;
        statements.extend(self.follow_tab_or_download(performed, command, context));
        if !effect.path.is_empty() {
            statements.push(self.url_matches(&path_pattern(&effect.path), context));
        }
        if let Some(text) = effect.steady_text() {
            statements.push(self.assert(Assertion::Text(text), context)?);
        }
        Ok(statements)
    }
}

impl Playwright {
    fn perform(&self, command: Command, context: &Context) -> Result<Vec<String>, Reason> {
        let target = || self.locate(context.target()?, context);
        let typed = |text| context.typed_text(text);
        let tag = context.target_tag();
        let statement = match command {
            Command::Click(Click::Single) => self.run(&target()?, "click", &[]),
            Command::Click(Click::Double) => self.run(&target()?, "dblclick", &[]),
            Command::Click(Click::Right) => {
                self.run_with(&target()?, "click", &[], &[("button", &literal("right"))])
            }
            Command::ClickAt(_) if let Some(anchor) = &context.step.at => {
                let press = ["down", "up"].map(|method| self.run("page.mouse", method, &[]));
                return Ok([self.move_to_anchor(anchor, context)]
                    .into_iter()
                    .chain(press)
                    .collect());
            }
            Command::ClickAt((x, y)) => {
                self.run("page.mouse", "click", &[&x.to_string(), &y.to_string()])
            }
            Command::Hover => self.run(&target()?, "hover", &[]),
            Command::Check => self.run(&target()?, "check", &[]),
            Command::Uncheck => self.run(&target()?, "uncheck", &[]),
            Command::Fill(text) => self.run(&target()?, "fill", &[&typed(text)]),
            Command::Type(text) => self.run("page.keyboard", "type", &[&typed(text)]),
            Command::Press(chord) => {
                let keys = literal(&key_names(chord)?.join("+"));
                self.run("page.keyboard", "press", &[&keys])
            }
            Command::KeyDown(chord) => return self.for_each_key("down", chord),
            Command::KeyUp(chord) => return self.for_each_key("up", chord),
            Command::SelectOption(option) if tag == "select" => {
                let label = literal(option);
                self.run_with(&target()?, "selectOption", &[], &[("label", &label)])
            }
            Command::SelectOption(option) => {
                return self.select_in_listbox(context.target()?, option, context);
            }
            Command::Upload(path) if tag == "input" => {
                self.run(&target()?, "setInputFiles", &[&literal(path)])
            }
            Command::Upload(path) => return Ok(self.upload_by_chooser(&target()?, path)),
            Command::Edit { old, new } => self.edit(old, new, context)?,
            Command::Extract(mapping) => self.extract(mapping, context),
            Command::RunCode(code) => return self.run_code(code, context),
            Command::Drag(drag) => return self.drag(drag, context),
            Command::Scroll(direction) => return self.scroll(direction, context),
            Command::Goto(url) => self.run("page", "goto", &[&literal(url)]),
            Command::Back => self.run("page", "goBack", &[]),
            Command::Forward => self.run("page", "goForward", &[]),
            Command::Reload => self.run("page", "reload", &[]),
            Command::SwitchTab(number) => self.switch_to(&tab(number, context)),
            Command::CloseTab(number) => self.run(&tab(number, context), "close", &[]),
            Command::Screenshot { full_page } => {
                self.screenshot(&target().unwrap_or("page".into()), full_page)
            }
            Command::Pdf => self.run_with("page", "pdf", &[], &[("path", &literal("capture.pdf"))]),
            Command::Assert(assertion) => self.assert(assertion, context)?,
            Command::NoEquivalent => return Err(NO_SUCH_ACTION),
        };
        Ok(vec![statement])
    }

    /// Adds to a command's statements what it takes to go on in another tab, or to get a download.
    fn follow_tab_or_download(
        &self,
        mut performed: Vec<String>,
        command: Command,
        context: &Context,
    ) -> Vec<String> {
        let effect = &context.step.effect;
        if effect.opened {
            context.require(Helper::Tabs);
            let browser_context = self.either("page.context()", "page.context");
            let remember = self.either("tabs.push(page);", "tabs.append(page)");
            return self.wait_for_event(browser_context, "page", performed, |new_tab| {
                vec![self.switch_to(new_tab), remember.into()]
            });
        }
        let saves_own_file = matches!(command, Command::Screenshot { .. } | Command::Pdf);
        if effect.download && !saves_own_file {
            return self.wait_for_event("page", "download", performed, |download| {
                vec![self.run(download, "path", &[])]
            });
        }
        // With no other page to show for it, only the site's answer says that it worked.
        if !effect.sends.is_empty() && effect.path.is_empty() && effect.tab == 0 {
            return self.wait_for_answer(&routes_pattern(&effect.sends), performed, context);
        }
        if effect.tab > 0 && !matches!(command, Command::SwitchTab(_)) {
            performed.push(self.switch_to(&tab(effect.tab as u64, context)));
        }
        performed
    }

    fn switch_to(&self, tab: &str) -> String {
        self.statement(format!("page = {tab}"))
    }

    fn answer_dialog(&self, answer: DialogAnswer) -> String {
        let reply = if answer.accept {
            let text = answer.text.map(literal).unwrap_or_default();
            format!("dialog.accept({text})")
        } else {
            "dialog.dismiss()".into()
        };
        let lambda = self.either("(dialog) =>", "lambda dialog:");
        self.statement(format!(r#"page.once("dialog", {lambda} {reply})"#))
    }

    fn locate(&self, locator: &Locator, context: &Context) -> Result<String, Reason> {
        let frame = self.frame_of(locator);
        let name = match name_pattern(locator) {
            Some(pattern) => self.regex(&pattern, context),
            None => literal(&locator.attributes.name),
        };
        Ok(match Strategy::choose(locator)? {
            Strategy::Label => {
                let exact = ("exact", self.boolean(true));
                self.call(&frame, "getByLabel", &[&name], &[exact])
            }
            Strategy::Css(selector) => {
                let selectors = [shadow_hosts(locator), &[selector]].concat();
                self.call(&frame, "locator", &[&literal(&selectors.join(" "))], &[])
            }
            Strategy::Role { row, nth } => {
                let scope = match row {
                    Some(row) => {
                        let rows = literal(row.selector);
                        let text = literal(row.text);
                        self.call(&frame, "locator", &[&rows], &[("hasText", &text)])
                    }
                    None => frame,
                };
                let all = self.get_by_role(&scope, &locator.role, &name);
                match nth {
                    Some(nth) => format!("{all}.nth({nth})"),
                    None => all,
                }
            }
        })
    }

    fn frame_of(&self, locator: &Locator) -> String {
        locator.frames.iter().fold("page".into(), |outer, frame| {
            self.call(&outer, "frameLocator", &[&literal(frame)], &[])
        })
    }

    /// `name` is code.
    fn get_by_role(&self, scope: &str, role: &str, name: &str) -> String {
        let options = [("name", name), ("exact", self.boolean(true))];
        self.call(scope, "getByRole", &[&literal(role)], &options)
    }

    fn for_each_key(&self, method: &str, chord: &str) -> Result<Vec<String>, Reason> {
        let send = |key: &String| self.run("page.keyboard", method, &[&literal(key)]);
        Ok(key_names(chord)?.iter().map(send).collect())
    }

    /// Opens a list that is no `select`, and clicks the option.
    fn select_in_listbox(
        &self,
        list: &Locator,
        option: &str,
        context: &Context,
    ) -> Result<Vec<String>, Reason> {
        let option = self.get_by_role(&self.frame_of(list), "option", &literal(option));
        Ok(vec![
            self.run(&self.locate(list, context)?, "click", &[]),
            self.run(&option, "click", &[]),
        ])
    }

    fn upload_by_chooser(&self, button: &str, path: &str) -> Vec<String> {
        let click = self.run(button, "click", &[]);
        self.wait_for_event("page", "filechooser", vec![click], |chooser| {
            vec![self.run(chooser, "setFiles", &[&literal(path)])]
        })
    }

    fn drag(&self, drag: Drag, context: &Context) -> Result<Vec<String>, Reason> {
        let target = || self.locate(context.target()?, context);
        match drag {
            Drag::ToElement => {
                let to = self.locate(context.drop_target()?, context)?;
                context.require(Helper::Drag);
                Ok(vec![self.run_function("drag", &[&target()?, &to])])
            }
            Drag::ToPoint { from, via, to } => {
                let move_to = |point, anchor: &Option<Anchor>| match anchor {
                    Some(anchor) => self.move_to_anchor(anchor, context),
                    None => self.move_mouse(point),
                };
                let start = match from {
                    Some(point) => move_to(point, &context.step.at),
                    None => self.run(&target()?, "hover", &[]),
                };
                let mut statements = vec![start, self.run("page.mouse", "down", &[])];
                statements.extend(via.iter().map(|point| self.move_mouse(*point)));
                statements.push(move_to(to, &context.step.to_at));
                statements.push(self.run("page.mouse", "up", &[]));
                Ok(statements)
            }
            Drag::Other => Err(NO_SUCH_ACTION),
        }
    }

    fn move_mouse(&self, (x, y): Point) -> String {
        let x = x.to_string();
        let y = y.to_string();
        self.run_with("page.mouse", "move", &[&x, &y], &[("steps", "8")])
    }

    fn scroll(&self, direction: Direction, context: &Context) -> Result<Vec<String>, Reason> {
        let mut statements = Vec::new();
        if let Some(target) = &context.step.target {
            statements.push(self.run(&self.locate(target, context)?, "hover", &[]));
        }
        let (across, down) = scroll_distance(direction);
        let delta: [&str; 2] = [&across.to_string(), &down.to_string()];
        statements.push(self.run("page.mouse", "wheel", &delta));
        Ok(statements)
    }

    fn screenshot(&self, subject: &str, full_page: bool) -> String {
        let path = literal("capture.png");
        let mut options = vec![("path", path.as_str())];
        if full_page {
            options.push(("fullPage", self.boolean(true)));
        }
        self.run_with(subject, "screenshot", &[], &options)
    }

    fn assert(&self, assertion: Assertion, context: &Context) -> Result<String, Reason> {
        let target = || self.locate(context.target()?, context);
        let framed = context.step.effect.framed;
        Ok(match assertion {
            Assertion::Text(text) if framed => self.any_frame_shows(text, true, context),
            Assertion::NoText(text) if framed => self.any_frame_shows(text, false, context),
            Assertion::Text(text) => self.body_shows(text, true),
            Assertion::NoText(text) => self.body_shows(text, false),
            Assertion::UrlContains(text) => self.url_matches(&text_pattern(text), context),
            Assertion::Value(value) => self.has_value(&target()?, context.target_tag(), value),
            Assertion::State { state, .. } => self.is_in_state(&target()?, state),
        })
    }

    fn any_frame_shows(&self, text: &str, expected: bool, context: &Context) -> String {
        context.require(Helper::FrameText);
        let text = literal(text);
        match self.0 {
            Language::TypeScript => {
                format!("await expect.poll(() => anyFrameShows(page, {text})).toBe({expected});")
            }
            Language::Python if expected => format!("expect_in_a_frame(page, {text})"),
            Language::Python => format!("expect_in_no_frame(page, {text})"),
        }
    }

    fn body_shows(&self, text: &str, expected: bool) -> String {
        let matcher = if expected {
            "toContainText"
        } else {
            self.either("not.toContainText", "notToContainText")
        };
        let yes = self.boolean(true);
        self.run_with(
            r#"expect(page.locator("body"))"#,
            matcher,
            &[&literal(text)],
            &[("ignoreCase", yes), ("useInnerText", yes)],
        )
    }

    fn url_matches(&self, pattern: &str, context: &Context) -> String {
        self.run(
            "expect(page)",
            "toHaveURL",
            &[&self.regex(pattern, context)],
        )
    }

    fn has_value(&self, element: &str, tag: &str, value: &str) -> String {
        let subject = match tag {
            "select" => format!(r#"expect({element}.locator("option:checked"))"#),
            _ => format!("expect({element})"),
        };
        let matcher = match tag {
            "input" | "textarea" => "toHaveValue",
            _ => "toHaveText",
        };
        self.run(&subject, matcher, &[&literal(value)])
    }

    fn is_in_state(&self, element: &str, state: ElementState) -> String {
        let subject = format!("expect({element})");
        match state {
            ElementState::Checked => self.run(&subject, "toBeChecked", &[]),
            ElementState::Unchecked => {
                let unchecked = ("checked", self.boolean(false));
                self.run_with(&subject, "toBeChecked", &[], &[unchecked])
            }
            ElementState::Enabled => self.run(&subject, "toBeEnabled", &[]),
            ElementState::Disabled => self.run(&subject, "toBeDisabled", &[]),
            ElementState::Aria { name, value } => {
                let attribute = literal(&format!("aria-{name}"));
                let value = literal(&value.to_string());
                self.run(&subject, "toHaveAttribute", &[&attribute, &value])
            }
        }
    }
}

/// The script's expression for a tab. Ours count from 1.
fn tab(number: u64, context: &Context) -> String {
    context.require(Helper::Tabs);
    format!("tabs[{}]", number.saturating_sub(1))
}
