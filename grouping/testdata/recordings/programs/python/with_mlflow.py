"""MLflow's trace decorator and OpenAI autologging, exported over OTLP."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import isgeneratorfunction
from typing import Any

import mlflow
from assistant import Function, Kind, assistant
from scenario import SERVER_URL, play

del os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"]  # it would switch metrics on too
os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = f"{SERVER_URL}/v1/traces"
os.environ["OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"] = "http/protobuf"
mlflow.set_tracking_uri(SERVER_URL)
mlflow.openai.autolog()
sessions: list[str] = []


@contextmanager
def session(conversation_id: str) -> Iterator[None]:
    sessions.append(conversation_id)
    try:
        yield
    finally:
        sessions.pop()


def wrap(kind: Kind, function: Function) -> Function:
    @wraps(function)
    def named(*args: Any, **kwargs: Any) -> Any:
        if kind in ("turn", "agent") and (span := mlflow.get_current_active_span()):
            span.set_attribute("session.id", sessions[-1])
        return function(*args, **kwargs)

    @wraps(function)
    def streamed(question: str) -> Iterator[str]:
        yield from named(question)

    traced = streamed if isgeneratorfunction(function) else named
    wrapped: Function = mlflow.trace(traced, span_type="CHAIN" if kind == "turn" else kind.upper())
    return wrapped


play(lambda chat: assistant(chat, session, wrap))
