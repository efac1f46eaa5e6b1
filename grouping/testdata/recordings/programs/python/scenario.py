"""Plays the scripted user against an application, and checks what that user sees."""

import json
import os
import sys
import urllib.request
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import openai
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

Json = dict[str, Any]

sys.tracebacklimit = 3  # stack traces would be most of a recording

PLAN = json.load(sys.stdin)
PROMPTS: dict[str, str] = dict(PLAN["prompts"])  # a turn may reword some
SERVER_URL = os.environ["SERVER_URL"]
MODEL = "gpt-4o-mini"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
IMAGE_URL = f"data:image/png;base64,{PNG}"


@dataclass
class Chat:
    """One conversation, and the script's current turn in it."""

    id: str
    turn: Json = field(default_factory=dict)

    def content(self, text: str) -> Any:
        """The user's message in the OpenAI shape."""
        if not self.turn.get("image"):
            return text
        return [{"type": "image_url", "image_url": {"url": IMAGE_URL}}, {"type": "text", "text": text}]

    def prompts(self, question: str, passages: list[str]) -> tuple[str, str]:
        """The system and user prompts, one of which holds the passages."""
        notes = "\n".join(passages)
        if template := self.turn.get("template"):
            return PROMPTS["assistant"], template.format(notes=notes, question=question)
        return f"{PROMPTS['assistant']}\n{notes}".strip(), question


def stock_level(item: str) -> str:
    """Count an item on the shelf."""
    return json.dumps({"item": item, "left": 4})


def opening_hours(branch: str) -> str:
    """Say when a branch is open."""
    return f"{branch}: 09:00 to 18:00"


def forecast(day: str) -> str:
    """Give the weather forecast."""
    raise TimeoutError("the forecast service did not answer")


def tracer_provider() -> TracerProvider:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    return provider


def play(start: Callable[[Chat], Callable[[str], str]]) -> None:
    """Calls start once for each conversation, and its result once for each turn."""
    loopback = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    tracer = trace.get_tracer("tarn")
    for conversation in PLAN["conversations"]:
        chat = Chat(conversation["id"])
        send = start(chat)
        socket = conversation["scenario"].startswith("socket")
        with tracer.start_as_current_span("WS /chat", kind=trace.SpanKind.SERVER) if socket else nullcontext():
            for turn in conversation["turns"]:
                chat.turn = turn
                PROMPTS.update(PLAN["prompts"] | turn.get("prompts", {}))
                loopback.open(f"{SERVER_URL}/turn", json.dumps(turn).encode()).close()
                try:
                    seen = send(turn["user"]).strip()
                except Exception as error:
                    if not isinstance(error, openai.APIError) and "overloaded" not in str(error):
                        raise
                    seen = None
                if seen != turn.get("reply"):
                    sys.exit(f"{chat.id}: the user saw {seen!r}, not {turn.get('reply')!r}")
