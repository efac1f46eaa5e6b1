"""How values and times are written on spans."""

import dataclasses
import json
import logging
import re
import threading
import time
from collections.abc import Mapping

from opentelemetry.trace import Span, StatusCode

SCOPE = "collector-evaluator-client"
CONVERSATION_KEY = "conversation_id"
BATCH_KEY = "conversation_batch_id"

_SURROGATE = re.compile("[\ud800-\udfff]")
_clock = threading.Lock()
_last_tick = 0


def text(value: object) -> str:
    """Replaces lone surrogates, which an exporter cannot encode."""
    return _SURROGATE.sub("\ufffd", str(value))


def data(key: str, value: object) -> dict[str, str]:
    """Returns an attribute that holds a string as it is, and another value as JSON."""
    if value is None:
        return {}
    if isinstance(value, str):
        return {key: text(value)}
    try:
        return {key: text(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain))}
    except Exception as error:  # recording must not fail the application
        logging.getLogger(__package__).warning("%s is left out: %s", key, error)
        return {}


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):  # Pydantic
        return value.model_dump()
    return dict(value) if isinstance(value, Mapping) else str(value)


def tick() -> int:
    """Returns a time later than any before it: turns and tool calls are ordered by start, and a coarse clock ties."""
    global _last_tick
    with _clock:
        _last_tick = max(time.time_ns(), _last_tick + 1000)
        return _last_tick


def finish(span: Span, error: BaseException | str | None = None) -> None:
    if error is not None:
        span.set_status(StatusCode.ERROR, text(error) or type(error).__name__)
    span.end(tick())
