"""An AG2 agent, with another as one of its tools, traced by AG2's own middleware."""

import asyncio
from collections.abc import Callable

from ag2 import Agent, MemoryStream
from ag2.config import OpenAIConfig
from ag2.middleware.builtin import TelemetryMiddleware
from scenario import MODEL, PROMPTS, Chat, opening_hours, play, stock_level, tracer_provider

tracer_provider()
config = OpenAIConfig(MODEL, max_retries=1)


def start(chat: Chat) -> Callable[[str], str]:
    def traced_agent(name: str, prompt: str, *tools: Callable[..., object]) -> Agent:
        telemetry = TelemetryMiddleware(agent_name=name, span_attributes={"session.id": chat.id})
        return Agent(name, PROMPTS[prompt], config=config, tools=tools, middleware=[telemetry])

    specialist = traced_agent("specialist", "specialist").as_tool(
        name="ask_specialist", description="Ask about a repair."
    )
    agent = traced_agent("assistant", "assistant", stock_level, opening_hours, specialist)
    namer = traced_agent("namer", "title")
    history = MemoryStream()

    async def send(question: str) -> str:
        reply = await agent.ask(question, stream=history, config=config.copy(streaming=chat.turn.get("stream", False)))
        if "title" in chat.turn:
            await namer.ask(question)
        return reply.body or ""

    return lambda question: asyncio.run(send(question))


play(start)
