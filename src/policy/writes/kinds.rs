//! What a request with a writing method is: a read after all, telemetry, or a write of some kind.

use graphql_parser::query::{Definition, OperationDefinition, parse_query};
use lazy_regex::{regex_is_match, regex_replace_all};
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::Url;

use crate::types::intercept::{Outgoing, Purpose};

/// A body with any other field, or with one twice, may mean something else to its server.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GraphqlRequest {
    query: String,
    #[serde(rename = "variables")]
    _variables: Option<IgnoredAny>,
    #[serde(rename = "operationName")]
    _operation_name: Option<IgnoredAny>,
    #[serde(rename = "extensions")]
    _extensions: Option<IgnoredAny>,
}

/// A request by its id alone, as a persisted query is, cannot be told from a mutation.
pub(super) fn is_graphql_query(request: &Outgoing, url: &Url) -> bool {
    // Another endpoint may ignore its body, and a server may prefer the query in the address.
    let endpoint = format!("{}{}", url.host_str().unwrap_or_default(), url.path());
    if request.method != "POST"
        || !regex_is_match!(
            r"(?i)^(graphql|gql)\.|/(graphql|gql)(/v\d+|\.json)?/?$",
            &endpoint
        )
        || url.query_pairs().any(|(name, _)| name == "query")
    {
        return false;
    }
    let body = request.body.as_deref().unwrap_or_default();
    let batch = serde_json::from_str(body).map(|one| vec![one]);
    let batch: Vec<GraphqlRequest> = batch
        .or_else(|_| serde_json::from_str(body))
        .unwrap_or_default();
    !batch.is_empty() && batch.iter().all(|request| only_queries(&request.query))
}

fn only_queries(document: &str) -> bool {
    let is_mutation = |definition: &Definition<'_, &str>| {
        matches!(
            definition,
            Definition::Operation(OperationDefinition::Mutation(_))
        )
    };
    parse_query(document).is_ok_and(|parsed| !parsed.definitions.iter().any(is_mutation))
}

/// A wrong guess sends nothing: telemetry is dropped, with no question and no word.
pub(super) fn is_telemetry(request: &Outgoing, url: &Url) -> bool {
    let of_a_vendor = regex_is_match!(
        r"(?x) (^|\.) (google-analytics|googletagmanager|doubleclick|segment|mixpanel|amplitude|sentry
            |hotjar|clarity|posthog|plausible|nr-data|fullstory|browser-intake-datadoghq) \.[a-z]+$",
        url.host_str().unwrap_or_default()
    );
    let is_named_so = regex_is_match!(
        r"(?i)/(analytics|telemetry|beacon|metrics|rum|csp-report|g/collect)(/(v\d+|events?|collect))?/?$",
        url.path()
    );
    match request.purpose {
        Purpose::Page => false,
        Purpose::Beacon if regex_is_match!(r"(?i)track|collect|log\b|event|stat", url.path()) => {
            true
        }
        Purpose::Beacon | Purpose::Other => of_a_vendor || is_named_so,
    }
}

/// The same for two writes that differ only in the ids in their paths.
pub(super) fn kind_of(request: &Outgoing, url: &Url) -> String {
    let path = regex_replace_all!(r"(?i)\b(\d+|[0-9a-f-]{16,})\b", url.path(), "N");
    format!("{} {}{path}", request.method, url.authority())
}
