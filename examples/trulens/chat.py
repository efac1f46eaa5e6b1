"""A TruLens app that is scored with no client of ours: only its exporter is new.

With `collector-evaluator serve --idle 10s` running, in this folder and in a virtual environment:

    pip install -r requirements.txt
    python chat.py
"""

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from trulens.apps.app import TruApp
from trulens.core import TruSession
from trulens.core.otel.instrument import instrument
from trulens.otel.semconv.trace import SpanAttributes

session = TruSession(span_exporter=OTLPSpanExporter())


class Bot:
    @instrument(
        span_type=SpanAttributes.SpanType.RETRIEVAL,
        attributes={SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: "return"},
    )
    def retrieve(self, topic: str) -> list[str]:
        return ["Lost orders are refunded in full."]

    @instrument()
    def reply(self, message: str) -> str:
        if "refund" in message and self.retrieve("refunds"):
            return "I have refunded your order in full."
        return "Your order 4711 was lost on its way."


bot = Bot()
recorder = TruApp(bot, app_name="support", app_version="1", main_method=bot.reply)
with recorder(conversation_id="example-trulens"):
    for message in ["Where is my order 4711?", "Then I want a refund for the order."]:
        print(message, "->", bot.reply(message))
session.force_flush()
