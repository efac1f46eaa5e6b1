"""Records a chat with the Python client and prints its scores.

With collector-evaluator serving, from the repository's root and in a virtual environment:

    pip install ./clients/python opentelemetry-exporter-otlp-proto-http
    python examples/recording-python/chat.py
"""

from collector_evaluator import Turn, conversation
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)


def reply(message: str, turn: Turn) -> str:
    if "refund" in message:
        turn.add_context("Lost orders are refunded in full.")
        return "I have refunded your order in full."
    turn.add_tool_call("find_order", {"order": 4711}, "lost")
    return "Your order 4711 was lost on its way."


with conversation("example-python", goal="get a refund") as recording:
    for message in ["Where is my order 4711?", "Then I want a refund for the order."]:
        with recording.turn(message) as turn:
            turn.output = reply(message, turn)

for score in recording.results(timeout=60):
    subject = f"turn {score.turn}" if score.turn else score.scope
    value = score.status if score.score is None else f"{score.score:.2f}"
    print(f"{subject:13} {score.name:17} {value}")
