"""The official OpenAI instrumentation, with content in `logs`, `event_only` or `span_only`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from assistant import Function, Kind, assistant
from opentelemetry import _logs, baggage, context, trace
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
from opentelemetry.processor.baggage import ALLOW_ALL_BAGGAGE_KEYS, BaggageSpanProcessor
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from scenario import play, tracer_provider

mode = sys.argv[1]
os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "true" if mode == "logs" else mode
if mode != "logs":
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"

tracer_provider().add_span_processor(BaggageSpanProcessor(ALLOW_ALL_BAGGAGE_KEYS))
logs = LoggerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
_logs.set_logger_provider(logs)
OpenAIInstrumentor().instrument()
tracer = trace.get_tracer("tarn")


@contextmanager
def session(conversation_id: str) -> Iterator[None]:
    # Baggage is the caller's, so a nested agent inherits it.
    token = context.attach(
        baggage.set_baggage("conversation_id", baggage.get_baggage("conversation_id") or conversation_id)
    )
    try:
        yield
    finally:
        context.detach(token)


def wrap(kind: Kind, function: Function) -> Function:
    def request(question: str) -> object:
        if trace.get_current_span().is_recording():  # a socket's messages have no spans of their own
            return function(question)
        with tracer.start_as_current_span("POST /chat", kind=trace.SpanKind.SERVER):
            return function(question)

    return request if kind == "turn" else function


play(lambda chat: assistant(chat, session, wrap))
