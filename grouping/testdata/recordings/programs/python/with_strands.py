"""A Strands agent, with another as one of its tools."""

import base64
from collections.abc import Callable
from typing import Any

from scenario import MODEL, PNG, PROMPTS, Chat, forecast, opening_hours, play, stock_level, tracer_provider
from strands import Agent, tool
from strands.models.openai import OpenAIModel

tracer_provider()
model = OpenAIModel(client_args={"max_retries": 1}, model_id=MODEL)


def new_agent(prompt: str, session: str, *tools: Callable[..., str]) -> Agent:
    return Agent(
        model,
        system_prompt=PROMPTS[prompt],
        tools=[tool(function) for function in tools],
        trace_attributes={"session.id": session},
        callback_handler=None,
    )


def start(chat: Chat) -> Callable[[str], str]:
    def ask_specialist(question: str) -> str:
        """Ask the repair specialist."""
        return str(new_agent("specialist", f"{chat.id}-specialist")(question))

    agent = new_agent("assistant", chat.id, stock_level, opening_hours, forecast, ask_specialist)

    def send(question: str) -> str:
        blocks: Any = [{"image": {"format": "png", "source": {"bytes": base64.b64decode(PNG)}}}, {"text": question}]
        reply = str(agent(blocks if chat.turn.get("image") else question))
        if "title" in chat.turn:
            new_agent("title", chat.id)(question)
        return reply

    return send


play(start)
