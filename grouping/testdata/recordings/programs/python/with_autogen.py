"""An AutoGen AgentChat agent, with another as one of its tools. OpenLLMetry traces the model calls."""

import asyncio
from collections.abc import Callable

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.tools import AgentTool
from autogen_core.model_context import UnboundedChatCompletionContext
from autogen_ext.models.openai import OpenAIChatCompletionClient
from opentelemetry.instrumentation.openai import OpenAIInstrumentor
from scenario import MODEL, PROMPTS, Chat, opening_hours, play, stock_level, tracer_provider

tracer = tracer_provider().get_tracer("tarn")
OpenAIInstrumentor().instrument()
client = OpenAIChatCompletionClient(model=MODEL, max_retries=1)
streaming_client = OpenAIChatCompletionClient(model=MODEL, max_retries=1, stream_options={"include_usage": True})


def start(chat: Chat) -> Callable[[str], str]:
    specialist = AssistantAgent("ask_specialist", client, system_message=PROMPTS["specialist"])
    history = UnboundedChatCompletionContext()

    async def send(question: str) -> str:
        stream = chat.turn.get("stream", False)
        agent = AssistantAgent(
            "assistant",
            streaming_client if stream else client,
            system_message=PROMPTS["assistant"],
            tools=[stock_level, opening_hours, AgentTool(specialist, return_value_as_last_message=True)],
            model_context=history,
            model_client_stream=stream,
            max_tool_iterations=5,
        )
        with tracer.start_as_current_span("turn", attributes={"session.id": chat.id}):
            result = await agent.run(task=question)
            if "title" in chat.turn:
                await AssistantAgent("namer", client, system_message=PROMPTS["title"]).run(task=question)
        return result.messages[-1].to_text()

    return lambda question: asyncio.run(send(question))


play(start)
