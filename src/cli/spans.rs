//! A run and its steps as spans for OpenTelemetry.

use std::time::{Duration, SystemTime};

use browse_url::Outcome;
use opentelemetry::trace::{Span, SpanBuilder, Status, TraceContextExt, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use serde_json::Value;

use super::print::{WARN, line};

const LONGEST_EXPORT: Duration = Duration::from_secs(5);
/// The fields of an event that become a span's attributes. Page text and what is typed stay out of a trace.
const ATTRIBUTES: [(&str, &str); 6] = [
    ("/step", "browse_url.step"),
    ("/action/type", "browse_url.action"),
    ("/ok", "browse_url.ok"),
    ("/accepted", "browse_url.accepted"),
    ("/tokens/input_tokens", "gen_ai.usage.input_tokens"),
    ("/tokens/output_tokens", "gen_ai.usage.output_tokens"),
];

pub struct Spans {
    provider: SdkTracerProvider,
    tracer: SdkTracer,
    run: Context,
}

fn provider() -> Option<SdkTracerProvider> {
    let set = |name| {
        std::env::var(name)
            .ok()
            .filter(|value| !value.is_empty())
            .map(|value| value.to_lowercase())
    };
    let off = set("OTEL_SDK_DISABLED").is_some_and(|it| it == "true")
        || set("OTEL_TRACES_EXPORTER").is_some_and(|it| !it.contains("otlp"));
    set("OTEL_EXPORTER_OTLP_ENDPOINT")
        .or(set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))
        .or(set("OTEL_TRACES_EXPORTER"))
        .filter(|_| !off)?;
    let exporter = SpanExporter::builder()
        .with_http()
        .build()
        .inspect_err(|why| line(&[(WARN, &format!("no spans are sent: {why}"))]))
        .ok()?;
    let resource = Resource::builder()
        .with_service_name(std::env::var("OTEL_SERVICE_NAME").unwrap_or("browse-url".into()))
        .build();
    Some(
        SdkTracerProvider::builder()
            .with_resource(resource)
            .with_batch_exporter(exporter)
            .build(),
    )
}

impl Spans {
    /// None unless the standard variables ask for them.
    pub fn begin() -> Option<Self> {
        let provider = provider()?;
        let tracer = provider.tracer("browse-url");
        Some(Self {
            run: Context::new().with_span(SpanBuilder::from_name("run").start(&tracer)),
            provider,
            tracer,
        })
    }

    pub fn add(&self, json: &Value) {
        let Some(ms) = json["ms"].as_u64() else {
            return;
        };
        let attribute = |(place, name): (&str, &'static str)| match json.pointer(place)? {
            Value::Bool(flag) => Some(KeyValue::new(name, *flag)),
            Value::String(text) => Some(KeyValue::new(name, text.clone())),
            other => other.as_i64().map(|number| KeyValue::new(name, number)),
        };
        let span = SpanBuilder::from_name(json["event"].as_str().unwrap_or_default().to_owned())
            .with_start_time(SystemTime::now() - Duration::from_millis(ms));
        span.with_attributes(ATTRIBUTES.into_iter().filter_map(attribute))
            .start_with_context(&self.tracer, &self.run)
            .end();
    }

    pub async fn end(self, outcome: &Outcome) {
        let Self { provider, run, .. } = self;
        run.span().set_attributes([
            KeyValue::new("browse_url.run_id", outcome.run_id.clone()),
            KeyValue::new("browse_url.status", outcome.status.name()),
        ]);
        run.span().set_status(
            outcome
                .error
                .as_ref()
                .map_or(Status::Ok, |problem| Status::error(problem.kind.clone())),
        );
        run.span().end();
        if let Ok(Err(why)) =
            tokio::task::spawn_blocking(move || provider.shutdown_with_timeout(LONGEST_EXPORT))
                .await
        {
            line(&[(WARN, &format!("the spans may not have been sent: {why}"))]);
        }
    }
}
