//! The API's OpenAPI document. Its schemas come from the types that the routes read and write.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::failure::Refusal;
use super::request::RunRequest;
use super::results::{DataFormat, Listed, Progress};
use super::steering::{LONGEST_KEY, Submitted};
use crate::runtime::human::QuestionReply;
use crate::types::outcome::Outcome;

const SCHEMAS: &str = "/components/schemas/";

/// A field may be left out of what is read, and is always there in what is written.
struct Schemas {
    read: SchemaGenerator,
    written: SchemaGenerator,
}

impl Schemas {
    fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.definitions_path = SCHEMAS.into();
        });
        Self {
            read: settings.clone().for_deserialize().into_generator(),
            written: settings.for_serialize().into_generator(),
        }
    }

    fn body<T: JsonSchema>(&mut self) -> Value {
        json!({ "required": true, "content": as_json(self.read.subschema_for::<T>()) })
    }

    fn response<T: JsonSchema>(&mut self, description: &str) -> Value {
        json!({ "description": description, "content": as_json(self.written.subschema_for::<T>()) })
    }

    /// An outcome with [`Progress`] over it.
    fn run(&mut self) -> Value {
        let mut run = Outcome::json_schema(&mut self.written).to_value();
        let progress = Progress::json_schema(&mut self.written).to_value();
        for (name, schema) in progress["properties"].as_object().into_iter().flatten() {
            run["properties"][name] = schema.clone();
        }
        run["description"] = "The object of `--json`. Each download is given by its name.".into();
        run
    }

    /// `refusals` are its statuses besides 401.
    fn operation(
        &mut self,
        id: &str,
        summary: &str,
        mut responses: Value,
        refusals: &[(&str, &str)],
    ) -> Value {
        for (status, why) in refusals
            .iter()
            .chain(&[("401", "The token is missing or wrong")])
        {
            responses[*status] = self.response::<Refusal>(why);
        }
        json!({ "operationId": id, "summary": summary, "responses": responses })
    }
}

fn as_json(schema: impl serde::Serialize) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn file(description: &str, media_type: &str) -> Value {
    json!({ "200": { "description": description, "content": { media_type: {} } } })
}

fn in_path(name: &str) -> Value {
    json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } })
}

const UNKNOWN: (&str, &str) = ("404", "There is no such run or file");
const TOO_EARLY: (&str, &str) = ("409", "The run has not ended, or for its data is not done");
const BAD_BODY: [(&str, &str); 3] = [
    (
        "400",
        "The request cannot be used, or goes beyond the server's limits",
    ),
    ("413", "The body is larger than 2 MB"),
    ("415", "The body is not application/json"),
];

fn runs(schemas: &mut Schemas) -> Value {
    let refusals = [
        ("404", "follow_up names no run of this server"),
        ("409", "The Idempotency-Key was used for another request"),
        ("429", "The queue is full"),
    ];
    let accepted =
        json!({ "202": schemas.response::<Submitted>("The run is stored, and will be done") });
    let mut post = schemas.operation(
        "startRun",
        "Start a task or a replay",
        accepted,
        &[BAD_BODY, refusals].concat(),
    );
    post["requestBody"] = schemas.body::<RunRequest>();
    post["requestBody"]["content"]["application/json"]["example"] =
        json!({ "task": "Which Rust version is the newest?", "start_url": "rust-lang.org" });
    post["parameters"] = json!([{
        "name": "Idempotency-Key",
        "in": "header",
        "description": "The same request with the same key gives the same run",
        "schema": { "type": "string", "pattern": "^[!-~]+$", "maxLength": LONGEST_KEY },
    }]);
    let listed =
        json!({ "200": schemas.response::<Vec<Listed>>("The newest 100, the newest first") });
    json!({ "post": post, "get": schemas.operation("listRuns", "List the runs", listed, &[]) })
}

/// Each with its path below the run's, and its method.
fn operations_on_a_run(schemas: &mut Schemas) -> [(&'static str, &'static str, Value); 7] {
    let run = json!({ "200": { "description": "The run", "content": as_json(json!({ "$ref": format!("#{SCHEMAS}Run") })) } });
    let done = json!({ "204": { "description": "It is taken" } });

    let refusals = [
        &BAD_BODY[..],
        &[UNKNOWN, ("409", "No question of that number is open")],
    ]
    .concat();
    let mut answer = schemas.operation(
        "answerRun",
        "Answer the run's open question",
        done.clone(),
        &refusals,
    );
    answer["requestBody"] = schemas.body::<QuestionReply>();

    let summary = "Follow the run as server-sent events, from its start or from Last-Event-ID";
    let events = file(
        "Each has JSON, whose `event` is as in `--events`, or `asked`; the last is `ended`",
        "text/event-stream",
    );

    let rows = file("The data, or else the answer", "*/*");
    let mut data = schemas.operation(
        "getData",
        "Get the data as a file",
        rows,
        &[("400", "There is no such format"), UNKNOWN, TOO_EARLY],
    );
    data["parameters"] = json!([{ "name": "format", "in": "query", "schema": schemas.read.subschema_for::<DataFormat>() }]);

    let bytes = file("The file", "application/octet-stream");
    let mut download = schemas.operation(
        "getDownload",
        "Get a file that the run downloaded",
        bytes,
        &[UNKNOWN, TOO_EARLY],
    );
    download["parameters"] = json!([in_path("name")]);

    let report = file("One page, with its pictures", "text/html");
    [
        (
            "",
            "get",
            schemas.operation("getRun", "Get the run's state or result", run, &[UNKNOWN]),
        ),
        ("/answer", "post", answer),
        (
            "/cancel",
            "post",
            schemas.operation(
                "cancelRun",
                "Stop the run, unless it has ended",
                done,
                &[UNKNOWN],
            ),
        ),
        (
            "/events",
            "get",
            schemas.operation("followRun", summary, events, &[UNKNOWN]),
        ),
        ("/data", "get", data),
        ("/downloads/{name}", "get", download),
        (
            "/report",
            "get",
            schemas.operation(
                "getReport",
                "Get the run's report",
                report,
                &[UNKNOWN, TOO_EARLY],
            ),
        ),
    ]
}

pub(super) fn document() -> Value {
    let mut schemas = Schemas::new();
    let mut paths = json!({ "/v1/runs": runs(&mut schemas) });
    for (path, method, operation) in operations_on_a_run(&mut schemas) {
        paths[format!("/v1/runs/{{run_id}}{path}")] =
            json!({ "parameters": [in_path("run_id")], method: operation });
    }
    let mut definitions = Map::from_iter([("Run".to_owned(), schemas.run())]);
    definitions.extend(schemas.read.take_definitions(true));
    definitions.extend(schemas.written.take_definitions(true));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "browse-url", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": definitions,
        },
    })
}
