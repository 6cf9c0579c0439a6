"""Reading an HTTP request's fields, however the client sent them, within the limits."""

import asyncio
import json
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Message

from TTS.server.limits import Limits, Refusal


class Fields(BaseModel):
    """The base of each protocol's request. Fields that it does not know are kept, to report."""

    model_config = ConfigDict(extra="allow")
    EXAMPLE: ClassVar[dict[str, str]] = {}  # for OpenAPI: a request that any server can answer

    def unused(self) -> list[str]:
        return [f"The field {name[:40]!r} is not used." for name in self.model_extra or {}]


Form = TypeVar("Form", bound=Fields)


def validated(form: type[Form], values: dict[str, Any]) -> Form:
    """Clients send the fields that they leave unset as null or as an empty string."""
    try:
        return form.model_validate({k: v for k, v in values.items() if v not in ("", None)})
    except ValidationError as error:
        problem = error.errors()[0]
        place = problem["loc"][0] if problem["loc"] else "The request"
        raise Refusal(f"{place}: {problem['msg']}.") from None


async def read_fields(request: Request, limits: Limits, text_field: str) -> dict[str, Any]:
    """The query's fields and the body's. A body of plain text is the value of `text_field`."""
    limits.require_size(len(request.scope["query_string"]))
    body = await _read_body(request, limits)
    content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        fields: dict[str, Any] = _parse_form(request.scope["query_string"])
        fields.pop("api_key", None)
        if content_type in ("text/plain", "application/ssml+xml") and body:
            return fields | {text_field: body.decode("utf-8-sig")}
        if content_type == "multipart/form-data":
            return fields | await _parse_multipart(request, body)
        # `curl -d` calls its JSON a form, and MaryTTS's clients give their form no type at all.
        if body and (content_type == "application/json" or body.lstrip().startswith(b"{")):
            return fields | _parse_json(body)
        return fields | _parse_form(body)
    except UnicodeDecodeError:
        raise Refusal("The request is not UTF-8. Encode its text as UTF-8.") from None


async def _read_body(request: Request, limits: Limits) -> bytes:
    async def collect() -> bytes:
        body = bytearray()
        async for block in request.stream():
            body += block
            limits.require_size(len(body))
        return bytes(body)

    limits.require_size(int(request.headers.get("content-length", 0)))
    try:
        return await asyncio.wait_for(collect(), limits.patience)
    except (asyncio.TimeoutError, ClientDisconnect):
        raise Refusal(
            "The request's body did not arrive whole.", HTTPStatus.REQUEST_TIMEOUT, "timeout"
        ) from None


def _parse_form(encoded: bytes) -> dict[str, Any]:
    return dict(parse_qsl(encoded.decode(), errors="strict"))


def _parse_json(body: bytes) -> dict[str, Any]:
    try:
        values = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The body is not JSON ({error}).") from None
    if not isinstance(values, dict):
        raise Refusal("The body must be one JSON object.")
    return values


async def _parse_multipart(request: Request, body: bytes) -> dict[str, Any]:
    async def replay() -> Message:
        return {"type": "http.request", "body": body}

    return dict(await Request(request.scope, replay).form(max_files=0))


def documented(form: type[Fields], method: str, *, media_type: str) -> dict[str, Any]:
    """A route's keywords for OpenAPI, which cannot see the fields that `read_fields` reads."""
    schema = form.model_json_schema()
    if method == "GET":
        required = schema.get("required", [])
        parameters = [
            {"name": name, "in": "query", "required": name in required, "schema": field}
            | ({"example": form.EXAMPLE[name]} if name in form.EXAMPLE else {})
            for name, field in schema["properties"].items()
        ]
        described: dict[str, Any] = {"parameters": parameters}
    else:
        types = ("application/json", "application/x-www-form-urlencoded")
        content = {name: {"schema": schema, "example": form.EXAMPLE} for name in types}
        described = {"requestBody": {"content": content}}
    responses = {
        200: {"description": "The speech", "content": {media_type: {}}},
        400: {"description": "A field is missing or cannot be used"},
        401: {"description": "The API key is missing or wrong"},
        413: {"description": "The text or the request is too long"},
        503: {"description": "The voice's queue is full"},
    }
    return {"methods": [method], "openapi_extra": described, "responses": responses}
