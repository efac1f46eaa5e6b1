"""A pydantic-ai agent, with another as one of its tools."""

import asyncio
import base64
from collections.abc import Callable

from openai import AsyncOpenAI
from pydantic_ai import Agent, BinaryContent, ModelMessage
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from scenario import MODEL, PNG, PROMPTS, Chat, opening_hours, play, stock_level, tracer_provider

tracer_provider()
Agent.instrument_all()
model = OpenAIChatModel(MODEL, provider=OpenAIProvider(openai_client=AsyncOpenAI(max_retries=1)))


async def ask_specialist(question: str) -> str:
    return (await Agent(model, name="specialist", instructions=PROMPTS["specialist"]).run(question)).output


def start(chat: Chat) -> Callable[[str], str]:
    agent = Agent(
        model, name="assistant", instructions=PROMPTS["assistant"], tools=[stock_level, opening_hours, ask_specialist]
    )
    history: list[ModelMessage] = []

    async def send(question: str) -> str:
        image = BinaryContent(base64.b64decode(PNG), media_type="image/png")
        prompt: str | list[str | BinaryContent] = [image, question] if chat.turn.get("image") else question
        if chat.turn.get("stream"):
            async with agent.iter(prompt, message_history=history, conversation_id=chat.id) as run:
                async for node in run:
                    if Agent.is_model_request_node(node):
                        async with node.stream(run.ctx) as events:
                            async for _ in events:
                                pass
            assert run.result
            result = run.result
        else:
            result = await agent.run(prompt, message_history=history, conversation_id=chat.id)
        history.extend(result.new_messages())
        if "title" in chat.turn:
            await Agent(model, name="namer", instructions=PROMPTS["title"]).run(question, conversation_id=chat.id)
        return result.output

    return lambda question: asyncio.run(send(question))


play(start)
