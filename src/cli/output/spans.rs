//! A run and its steps as spans for OpenTelemetry.
//!
//! Page text and what is typed stay out of a trace.

use std::time::{Duration, SystemTime};

use browse_url::Outcome;
use opentelemetry::trace::{Span, SpanBuilder, Status, TraceContextExt, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use serde_json::Value;

use super::print::warning;

const EXPORT_TIMEOUT: Duration = Duration::from_secs(5);
/// The fields of an event that become a span's attributes, each as a JSON Pointer and a name.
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

impl Spans {
    /// None unless the standard variables ask for them.
    pub fn begin() -> Option<Self> {
        if !is_requested() {
            return None;
        }
        let provider = provider()?;
        let tracer = provider.tracer("browse-url");
        let run = Context::new().with_span(SpanBuilder::from_name("run").start(&tracer));
        Some(Self {
            provider,
            tracer,
            run,
        })
    }

    /// Adds a span that ends with the event, if the event took time.
    pub fn add(&self, event: &Value) {
        let Some(ms) = event["ms"].as_u64() else {
            return;
        };
        let name = event["event"].as_str().unwrap_or_default().to_owned();
        let attributes = ATTRIBUTES
            .into_iter()
            .filter_map(|(pointer, name)| attribute(name, event.pointer(pointer)?));
        SpanBuilder::from_name(name)
            .with_start_time(SystemTime::now() - Duration::from_millis(ms))
            .with_attributes(attributes)
            .start_with_context(&self.tracer, &self.run)
            .end();
    }

    pub async fn end(self, outcome: &Outcome) {
        let Self { provider, run, .. } = self;
        let status = match &outcome.error {
            Some(problem) => Status::error(problem.kind.clone()),
            None => Status::Ok,
        };
        run.span().set_attributes([
            KeyValue::new("browse_url.run_id", outcome.run_id.clone()),
            KeyValue::new("browse_url.status", outcome.status.name()),
        ]);
        run.span().set_status(status);
        run.span().end();

        let export = move || provider.shutdown_with_timeout(EXPORT_TIMEOUT);
        if let Ok(Err(why)) = tokio::task::spawn_blocking(export).await {
            warning(&format!("the spans may not have been sent: {why}"));
        }
    }
}

fn is_requested() -> bool {
    if setting("OTEL_SDK_DISABLED").as_deref() == Some("true") {
        return false;
    }
    if let Some(exporters) = setting("OTEL_TRACES_EXPORTER") {
        return exporters.contains("otlp");
    }
    setting("OTEL_EXPORTER_OTLP_ENDPOINT").is_some()
        || setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").is_some()
}

/// In lower case. Empty counts as unset.
fn setting(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    (!value.is_empty()).then(|| value.to_lowercase())
}

fn provider() -> Option<SdkTracerProvider> {
    let mut builder = SpanExporter::builder().with_http();
    // The standard's default, where the crate's is JSON. A choice here would override the variables.
    let variables = [
        "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL",
        "OTEL_EXPORTER_OTLP_PROTOCOL",
    ];
    if variables.into_iter().all(|name| setting(name).is_none()) {
        builder = builder.with_protocol(Protocol::HttpBinary);
    }
    let exporter = match builder.build() {
        Ok(exporter) => exporter,
        Err(why) => {
            warning(&format!("no spans are sent: {why}"));
            return None;
        }
    };
    let service = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| "browse-url".into());
    let provider = SdkTracerProvider::builder()
        .with_resource(Resource::builder().with_service_name(service).build())
        .with_batch_exporter(exporter)
        .build();
    Some(provider)
}

fn attribute(name: &'static str, value: &Value) -> Option<KeyValue> {
    match value {
        Value::Bool(flag) => Some(KeyValue::new(name, *flag)),
        Value::String(text) => Some(KeyValue::new(name, text.clone())),
        other => other.as_i64().map(|number| KeyValue::new(name, number)),
    }
}
