"""Logfire's OpenAI instrumentation, inside functions that logfire.instrument traces."""

from contextlib import AbstractContextManager

import logfire
from assistant import Function, Kind, assistant
from scenario import play

logfire.configure(
    send_to_logfire=False,
    fleet=False,
    console=False,
    metrics=False,
    resource_attributes={"host.name": "tarn", "host.id": "", "os.version": ""},  # otherwise the machine's
)
logfire.instrument_openai()


def session(conversation_id: str) -> AbstractContextManager[None]:
    return logfire.set_baggage(**{"gen_ai.conversation.id": conversation_id})


def wrap(kind: Kind, function: Function) -> Function:
    return logfire.instrument(function.__name__, record_return=True)(function)


play(lambda chat: assistant(chat, session, wrap))
logfire.shutdown()
