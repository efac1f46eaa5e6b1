"""Langtrace's OpenAI instrumentation, under its root span decorator."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from assistant import Function, Kind, assistant
from langtrace_python_sdk import inject_additional_attributes, langtrace, with_langtrace_root_span
from scenario import SERVER_URL, play

os.environ["LANGTRACE_ERROR_REPORTING"] = "False"
langtrace.check_if_sdk_is_outdated = lambda: None  # it asks GitHub, and no setting stops it
langtrace.init(api_key="none", api_host=SERVER_URL, disable_instrumentations={"all_except": ["openai"]})


@contextmanager
def session(conversation_id: str) -> Iterator[None]:
    inject_additional_attributes(lambda: None, {"session.id": conversation_id})  # lasts until the next call
    yield


def wrap(kind: Kind, function: Function) -> Function:
    return with_langtrace_root_span("chat")(function) if kind == "turn" else function


play(lambda chat: assistant(chat, session, wrap))
