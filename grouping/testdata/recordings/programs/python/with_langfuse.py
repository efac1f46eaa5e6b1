"""Langfuse's observe decorator and OpenAI integration."""

import langfuse.openai  # importing it instruments the client
from assistant import Function, Kind, assistant
from scenario import SERVER_URL, play

client = langfuse.Langfuse(public_key="pk", secret_key="sk", base_url=SERVER_URL, flush_at=12)


def wrap(kind: Kind, function: Function) -> Function:
    wrapped: Function = langfuse.observe(as_type="span" if kind == "turn" else kind)(function)
    return wrapped


play(lambda chat: assistant(chat, lambda name: langfuse.propagate_attributes(session_id=name), wrap))
client.shutdown()
