"""OpenLLMetry's decorators, with the id as a `conversation` id or an `association` property."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from assistant import Function, Kind, assistant
from opentelemetry import context
from scenario import SERVER_URL, play
from traceloop.sdk import Traceloop, decorators, tracing
from traceloop.sdk.instruments import Instruments

Traceloop.init(app_name="tarn", api_endpoint=SERVER_URL, telemetry_enabled=False, instruments={Instruments.OPENAI})


@contextmanager
def session(conversation_id: str) -> Iterator[None]:
    token = context.attach(context.get_current())
    if sys.argv[1] == "conversation":
        tracing.set_conversation_id(conversation_id)
    else:
        Traceloop.set_association_properties({"session_id": conversation_id})
    try:
        yield
    finally:
        context.detach(token)


def wrap(kind: Kind, function: Function) -> Function:
    decorator = getattr(decorators, {"turn": "workflow", "retriever": "task"}.get(kind, kind))
    wrapped: Function = decorator(name=function.__name__)(function)
    return wrapped


play(lambda chat: assistant(chat, session, wrap))
