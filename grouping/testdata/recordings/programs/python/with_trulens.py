"""TruLens's instrument decorator, with a recording context for each turn."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from inspect import isgeneratorfunction
from typing import Any

from assistant import Function, Kind, assistant
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from scenario import Json, play
from trulens.apps.app import TruApp
from trulens.core import TruSession
from trulens.core.otel.instrument import instrument
from trulens.otel.semconv.trace import SpanAttributes

session = TruSession(database_url="sqlite:///trulens.sqlite", _experimental_otel_exporter=OTLPSpanExporter())


class App:
    """TruLens records the methods of an object."""

    function: Function

    @instrument()
    def answer(self, question: str) -> str:
        return str(self.function(question))

    @instrument()
    def stream(self, question: str) -> Iterator[str]:
        yield from self.function(question)


def retrieved(ret: Any, *args: Any, **kwargs: Any) -> Json:
    return {SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: [document["page_content"] for document in ret]}


def wrap(conversation_id: str, kind: Kind, function: Function) -> Function:
    def record(question: str) -> str:
        app.function = function
        with recorder(conversation_id=conversation_id):
            return "".join(app.stream(question)) if isgeneratorfunction(function) else str(app.answer(question))

    if kind == "turn":
        return record
    span_type = SpanAttributes.SpanType("retrieval" if kind == "retriever" else kind)
    wrapped: Function = instrument(span_type=span_type, attributes=retrieved if kind == "retriever" else None)(function)
    return wrapped


app = App()
recorder = TruApp(app, app_name="tarn", app_version="1", main_method=app.answer)
play(lambda chat: assistant(chat, nullcontext, partial(wrap, chat.id)))
session.force_flush()
