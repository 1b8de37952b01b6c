//! Where Playwright's TypeScript and Python differ. Names are given as TypeScript has them.

use super::Playwright;
use crate::apps::export::helper::Helper;
use crate::apps::export::script::{Context, Language};

/// An option's name, and its value as code.
type NamedOption<'a> = (&'a str, &'a str);

impl Playwright {
    pub(super) fn boolean(&self, value: bool) -> &'static str {
        self.0.boolean(value)
    }

    fn identifier(&self, camel_case: &str) -> String {
        match self.0 {
            Language::TypeScript => camel_case.into(),
            Language::Python => snake_case(camel_case),
        }
    }

    /// The expression `receiver.method(arguments, options)`.
    pub(super) fn call(
        &self,
        receiver: &str,
        method: &str,
        arguments: &[&str],
        options: &[NamedOption],
    ) -> String {
        let mut all = arguments.to_vec();
        let written_options = self.options(options);
        if !options.is_empty() {
            all.push(&written_options);
        }
        format!("{receiver}.{}({})", self.identifier(method), all.join(", "))
    }

    fn options(&self, options: &[NamedOption]) -> String {
        let list = |separator: &str| {
            let pair = |(name, value): &NamedOption| {
                format!("{}{separator}{value}", self.identifier(name))
            };
            options.iter().map(pair).collect::<Vec<_>>().join(", ")
        };
        match self.0 {
            Language::TypeScript => format!("{{ {} }}", list(": ")),
            Language::Python => list("="),
        }
    }

    /// A statement that makes the call and waits for it.
    pub(super) fn run(&self, receiver: &str, method: &str, arguments: &[&str]) -> String {
        self.run_with(receiver, method, arguments, &[])
    }

    pub(super) fn run_with(
        &self,
        receiver: &str,
        method: &str,
        arguments: &[&str],
        options: &[NamedOption],
    ) -> String {
        let call = self.call(receiver, method, arguments, options);
        match self.0 {
            Language::TypeScript => format!("await {call};"),
            Language::Python => call,
        }
    }

    /// The same for a function of the script's own.
    pub(super) fn run_function(&self, name: &str, arguments: &[&str]) -> String {
        let call = format!("{}({})", self.identifier(name), arguments.join(", "));
        self.statement(format!("{}{call}", self.either("await ", "")))
    }

    /// A statement that waits for nothing.
    pub(super) fn statement(&self, code: String) -> String {
        match self.0 {
            Language::TypeScript => code + ";",
            Language::Python => code,
        }
    }

    pub(super) fn regex(&self, pattern: &str, context: &Context) -> String {
        match self.0 {
            Language::TypeScript => format!("new RegExp({pattern})"),
            Language::Python => {
                context.require(Helper::Regex);
                format!("re.compile({pattern})")
            }
        }
    }

    /// The piece of code that this language takes.
    pub(super) fn either<'a>(&self, typescript: &'a str, python: &'a str) -> &'a str {
        match self.0 {
            Language::TypeScript => typescript,
            Language::Python => python,
        }
    }

    /// Runs `trigger` while waiting for an event. `then` is given the event's value, as code.
    pub(super) fn wait_for_event(
        &self,
        emitter: &str,
        event: &str,
        trigger: Vec<String>,
        then: impl Fn(&str) -> Vec<String>,
    ) -> Vec<String> {
        self.wait_for(emitter, &format!(r#""{event}""#), trigger, then)
    }

    /// Runs `trigger` while waiting for the site to take a request whose `METHOD URL` fits `pattern`.
    pub(super) fn wait_for_answer(
        &self,
        pattern: &str,
        trigger: Vec<String>,
        context: &Context,
    ) -> Vec<String> {
        let route = self.regex(pattern, context);
        let arguments = match self.0 {
            Language::TypeScript => format!(
                r#""response", (it) => it.status() < 400 && {route}.test(`${{it.request().method()}} ${{it.url()}}`)"#
            ),
            Language::Python => format!(
                r#""response", lambda it: it.status < 400 and bool({route}.search(it.request.method + " " + it.url))"#
            ),
        };
        self.wait_for("page", &arguments, trigger, |_| match self.0 {
            Language::TypeScript => vec!["await coming;".into()],
            Language::Python => Vec::new(),
        })
    }

    fn wait_for(
        &self,
        emitter: &str,
        arguments: &str,
        trigger: Vec<String>,
        then: impl Fn(&str) -> Vec<String>,
    ) -> Vec<String> {
        let indent = |line: String| format!("{}{line}", self.0.indent());
        let mut lines = Vec::new();
        match self.0 {
            Language::TypeScript => {
                let listen = format!(r#"const coming = {emitter}.waitForEvent({arguments});"#);
                lines.push("{".into());
                lines.push(indent(listen));
                lines.extend(trigger.into_iter().map(indent));
                lines.extend(then("(await coming)").into_iter().map(indent));
                lines.push("}".into());
            }
            Language::Python => {
                let listen = format!(r#"with {emitter}.expect_event({arguments}) as coming:"#);
                lines.push(listen);
                lines.extend(trigger.into_iter().map(indent));
                lines.extend(then("coming.value"));
            }
        }
        lines
    }
}

fn snake_case(camel_case: &str) -> String {
    let mut name = String::new();
    for c in camel_case.replace("URL", "Url").chars() {
        if c.is_uppercase() {
            name.push('_');
        }
        name.extend(c.to_lowercase());
    }
    name
}
