"""Holds our requests against the providers' own Python libraries."""

import collections.abc
import json
import sys
import types
import typing
from pathlib import Path

import typing_extensions
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from ollama._types import ChatRequest
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

TYPES = {
    "messages": MessageCreateParamsNonStreaming,
    "responses": ResponseCreateParamsNonStreaming,
    "chat": CompletionCreateParamsNonStreaming,
}
# Ollama's server reads these, and its Python library does not offer them.
OLLAMA_SERVER_FIELDS = {"truncate", "shift"}


def misfit_fields(value, typed_dict):
    hints = typing.get_type_hints(typed_dict, include_extras=True)
    required = [name for name, hint in hints.items() if typing.get_origin(hint) is typing.Required]
    wrong = [name for name in value if name not in hints or not fits(value[name], hints[name])]
    return wrong + [name for name in required if name not in value]


def fits(value, hint):
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Required, typing.Annotated):
        return fits(value, parts[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, part) for part in parts)
    if origin is typing.Literal:
        return value in parts
    if typing_extensions.is_typeddict(hint):
        return isinstance(value, dict) and not misfit_fields(value, hint)
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(fits(item, parts[0]) for item in value)
    return isinstance(value, origin or hint)


def ollama_misfits(body):
    messages = [message | {"images": [{"value": image} for image in message.get("images", [])]} for message in body["messages"]]
    ChatRequest.model_validate(body | {"messages": messages})
    return set(body) - set(ChatRequest.model_fields) - OLLAMA_SERVER_FIELDS


def misfits(requests):
    """Prints the number of each request that does not fit, and its field."""
    for number, (wire_format, body) in enumerate(requests):
        for field in ollama_misfits(body) if wire_format == "ollama" else misfit_fields(body, TYPES[wire_format]):
            print(number, field)


def signature(sent):
    """Prints the signature that AWS's library gives the same request at the same time."""
    request = AWSRequest("POST", sent["url"], {"X-Amz-Date": sent["date"], "X-Amz-Security-Token": sent["token"]}, sent["body"].encode())
    request.context["timestamp"] = sent["date"]
    signer = SigV4Auth(Credentials("AKID", sent["secret"]), "bedrock", sent["region"])
    print(signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request))


if __name__ == "__main__":
    {"misfits": misfits, "signature": signature}[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text()))
