//! The JavaScript engine that runs a model's code, on a thread of its own.
//!
//! The code's one way out is a call that waits for our answer: it has no network, files or clock to
//! wait on. Whatever it does, it ends as a [`Fault`] within the limits.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc as std_mpsc};
use std::time::Duration;

use rquickjs::context::EvalOptions;
use rquickjs::{Coerced, Context, Ctx, Function, Promise, Runtime, Value};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use crate::types::text::{cut, one_line};

pub(super) const COMPUTING_TIME: Duration = Duration::from_secs(10);
const MEMORY_MB: usize = 256;
/// What the code may use of its thread's stack.
const CODE_STACK: usize = 1 << 20;
const THREAD_STACK: usize = 16 << 20;
const LONGEST_ERROR: usize = 900;
/// The name under which stack traces know the code.
const FILE_NAME: &str = "code";

/// A function of the call to us, which sets up the globals and gives the function that runs code.
const PRELUDE: &str = concat!(
    "((host) => {\n",
    include_str!("prelude/host.js"),
    include_str!("prelude/selectors.js"),
    include_str!("prelude/locator.js"),
    include_str!("prelude/page.js"),
    include_str!("prelude/globals.js"),
    "return runCode;\n})"
);

/// How code ended by itself, other than by returning.
#[derive(Debug, PartialEq, derive_more::Display)]
pub(super) enum Fault {
    #[display("{message}")]
    Threw {
        message: String,
        line: Option<usize>,
    },
    #[display("it computed for over {} s; is a loop endless?", _0.as_secs())]
    OutOfTime(Duration),
    #[display("it used over {MEMORY_MB} MB of memory")]
    OutOfMemory,
    #[display("it waits for a promise that nothing will settle")]
    NeverSettles,
    #[display("the engine failed: {_0}")]
    Engine(String),
}

pub(super) enum Message {
    /// In JSON. It is to be answered with [`Engine::answer`].
    Call(String),
    /// With what it returned, in JSON.
    Ended(Result<String, Fault>),
}

/// Dropping it stops the code.
pub(super) struct Engine {
    messages: mpsc::UnboundedReceiver<Message>,
    answers: std_mpsc::Sender<String>,
    stop: Arc<AtomicBool>,
    time: Duration,
    time_used: Duration,
}

impl Engine {
    /// `time` is what the code may spend between its calls, in all.
    pub(super) fn start(source: &str, time: Duration) -> Self {
        let (sender, messages) = mpsc::unbounded_channel();
        let (answers, answered) = std_mpsc::channel();
        let stop = Arc::new(AtomicBool::new(false));
        let (source, stopped, calls) = (source.to_owned(), stop.clone(), sender.clone());
        let call = move |request: String| {
            calls.send(Message::Call(request)).ok()?;
            answered.recv().ok()
        };
        let thread = std::thread::Builder::new().stack_size(THREAD_STACK);
        // A thread that does not start closes the channel, which `next` reports.
        let _ = thread.spawn(move || {
            let _ = sender.send(Message::Ended(run(&source, call, stopped)));
        });
        Self {
            messages,
            answers,
            stop,
            time,
            time_used: Duration::ZERO,
        }
    }

    pub(super) async fn next(&mut self) -> Message {
        let began = Instant::now();
        let left = self.time.saturating_sub(self.time_used);
        let message = timeout(left, self.messages.recv()).await;
        self.time_used += began.elapsed();
        match message {
            Ok(Some(message)) if !left.is_zero() => message,
            Ok(None) => Message::Ended(Err(Fault::Engine("its thread has ended".into()))),
            _ => Message::Ended(Err(Fault::OutOfTime(self.time))),
        }
    }

    pub(super) fn answer(&self, json: String) {
        // Code that has ended needs no answer.
        let _ = self.answers.send(json);
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

fn run(
    source: &str,
    call: impl Fn(String) -> Option<String> + 'static,
    stop: Arc<AtomicBool>,
) -> Result<String, Fault> {
    let failed = |error: rquickjs::Error| Fault::Engine(error.to_string());
    let runtime = Runtime::new().map_err(failed)?;
    runtime.set_memory_limit(MEMORY_MB << 20);
    runtime.set_max_stack_size(CODE_STACK);
    let stopped = stop.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || stopped.load(Ordering::Relaxed))));
    // A call that was not awaited can fail too. Each has a place here until it is handled.
    let unhandled = Rc::new(RefCell::new(Vec::new()));
    let rejections = unhandled.clone();
    runtime.set_host_promise_rejection_tracker(Some(Box::new(move |_, _, reason, is_handled| {
        if is_handled {
            rejections.borrow_mut().pop();
        } else {
            let fault = fault_of(&reason);
            rejections.borrow_mut().push(fault);
        }
    })));
    let context = Context::full(&runtime).map_err(failed)?;

    context.with(|ctx| {
        let caught = |error| match error {
            rquickjs::Error::Exception => fault_of(&ctx.catch()),
            rquickjs::Error::Allocation => Fault::OutOfMemory,
            other => failed(other),
        };
        let promise = begin(&ctx, source, call).map_err(caught)?;
        // A job that throws leaves the others to be run.
        while ctx.drain_jobs().is_err() && !stop.load(Ordering::Relaxed) {}
        let returned = promise.result::<String>().ok_or(Fault::NeverSettles)?;
        let returned = returned.map_err(caught)?;
        let first_unhandled = unhandled.take().into_iter().next();
        first_unhandled.map_or(Ok(returned), Err)
    })
}

fn begin<'js>(
    ctx: &Ctx<'js>,
    source: &str,
    call: impl Fn(String) -> Option<String> + 'static,
) -> rquickjs::Result<Promise<'js>> {
    let install: Function = ctx.eval(PRELUDE)?;
    let run_code: Function = install.call((Function::new(ctx.clone(), call)?,))?;
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(FILE_NAME.into());
    // On its first line, so that line numbers hold.
    let wrapped = format!("(async () => {{{source}\n}})");
    let body: Value = ctx.eval_with_options(wrapped, options)?;
    run_code.call((body,))
}

fn fault_of(thrown: &Value<'_>) -> Fault {
    let text = |value: &Value<'_>| Some(value.get::<Coerced<String>>().ok()?.0);
    // The engine throws null when it has no memory left to make an error with.
    let message = text(thrown).unwrap_or_else(|| "it threw something unreadable".into());
    if thrown.is_null() || message == "InternalError: out of memory" {
        return Fault::OutOfMemory;
    }
    let stack = thrown
        .as_object()
        .and_then(|error| text(&error.get("stack").ok()?));
    Fault::Threw {
        message: one_line(&cut(&message, LONGEST_ERROR)),
        line: stack.as_deref().and_then(line_in),
    }
}

/// The innermost line of the code in a stack trace of the engine's.
pub(super) fn line_in(stack: &str) -> Option<usize> {
    let mut places = stack
        .split(['(', ' '])
        .filter_map(|part| part.strip_prefix(FILE_NAME));
    places.find_map(|place| place.split([':', ')', '\n']).nth(1)?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each call is answered with the text "read".
    async fn ending_of(source: &str) -> Result<String, Fault> {
        let mut engine = Engine::start(source, Duration::from_millis(1500));
        loop {
            match engine.next().await {
                Message::Call(_) => engine.answer(r#"{"value":"read"}"#.into()),
                Message::Ended(ending) => return ending,
            }
        }
    }

    #[tokio::test]
    async fn an_error_has_its_line_and_an_unknown_method_names_the_others() {
        assert_eq!(
            ending_of("return await page.title()").await.unwrap(),
            r#""read""#
        );
        for (source, said) in [
            ("\nlet x = ;", "SyntaxError"),
            ("1;\npage.evaluate(() => 1)", "getByRole"),
            (
                "[1].forEach(async () => {\nthrow new Error('late') })",
                "late",
            ),
        ] {
            let Err(Fault::Threw { message, line }) = ending_of(source).await else {
                panic!("{source} did not throw");
            };
            assert!(message.contains(said), "{message}");
            assert_eq!(line, Some(2), "{source}");
        }
    }

    const TAMPERING: &[&str] = &[
        "",
        "JSON.stringify = JSON.parse = () => { for (;;) {} };",
        "Object.prototype.toJSON = Object.prototype.then = function () { throw this };",
        "Promise.prototype.then = () => {}; Array.prototype[Symbol.iterator] = null;",
        "Object.defineProperty(Error.prototype, 'message', { get() { for (;;) {} } });",
        "Error.prepareStackTrace = () => Symbol(); Object.freeze(Object.prototype);",
    ];
    const HOSTILE: &[&str] = &[
        "for (;;) {}",
        "for (;;) try { await page.title() } catch {}",
        "for (;;) try { for (;;) {} } catch {}",
        "for (;;) await 0",
        "const again = () => Promise.resolve().then(again); again(); await new Promise(() => {})",
        "let text = 'x'; for (;;) text += text",
        "const all = []; for (;;) all.push('x'.repeat(1e6) + all.length)",
        "new Uint8Array(2 ** 31 - 1)",
        "(function deeper() { deeper() })()",
        "let nest = []; for (let n = 0; n < 1e6; n++) nest = [nest]; return nest",
        "eval('('.repeat(1e6))",
        "await new Promise(() => {})",
        "/(a+)+$/.test('a'.repeat(99) + 'b')",
        "throw new Proxy({}, { get() { throw 1 } })",
        "throw '\\ud800'.repeat(1e6)",
        "\0",
    ];

    #[tokio::test]
    async fn hostile_code_ends_as_a_short_message() {
        let mut random = fastrand::Rng::with_seed(17);
        for group in HOSTILE.chunks(4) {
            let with_tampering =
                |hostile| format!("{} {hostile}", TAMPERING[random.usize(..TAMPERING.len())]);
            let sources: Vec<_> = group.iter().map(with_tampering).collect();
            let endings =
                futures_util::future::join_all(sources.iter().map(|source| ending_of(source)));
            for (source, ending) in sources.iter().zip(endings.await) {
                let Err(fault) = ending else {
                    panic!("it ended well: {source}")
                };
                let message = fault.to_string();
                assert!(
                    (1..=LONGEST_ERROR * 4).contains(&message.len()),
                    "{source}: {message}"
                );
            }
        }
    }
}
