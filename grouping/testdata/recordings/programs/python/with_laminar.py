"""Laminar's observe decorator and OpenAI instrumentation."""

from collections.abc import Callable
from contextlib import nullcontext
from urllib.parse import urlsplit

from assistant import Function, Kind, assistant
from lmnr import Instruments, Laminar, observe
from scenario import SERVER_URL, Chat, play

Laminar.initialize(
    project_api_key="none",
    base_url=SERVER_URL,
    http_port=urlsplit(SERVER_URL).port,
    force_http=True,
    instruments={Instruments.OPENAI},
    max_export_batch_size=12,
)


def start(chat: Chat) -> Callable[[str], str]:
    def wrap(kind: Kind, function: Function) -> Function:
        if kind == "turn":
            return observe(session_id=chat.id)(function)
        return observe(span_type="TOOL" if kind == "tool" else "DEFAULT")(function)

    return assistant(chat, nullcontext, wrap)


play(start)
Laminar.shutdown()
