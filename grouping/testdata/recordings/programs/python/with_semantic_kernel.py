"""A Semantic Kernel agent, with another as a plugin. Sensitive diagnostics are on, and its logs are exported."""

import asyncio
import logging
import os
from collections.abc import Callable

# Semantic Kernel reads this when it is imported.
os.environ["SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE"] = "true"

from openai import AsyncOpenAI
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.instrumentation.logging.handler import LoggingHandler
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from scenario import MODEL, PROMPTS, Chat, opening_hours, play, stock_level, tracer_provider
from semantic_kernel.agents import ChatCompletionAgent, ChatHistoryAgentThread
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import KernelPlugin, kernel_function

tracer = tracer_provider().get_tracer("tarn")
logs = LoggerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
logging.getLogger("semantic_kernel").addHandler(LoggingHandler(logger_provider=logs))
logging.getLogger("semantic_kernel").setLevel(logging.INFO)
service = OpenAIChatCompletion(ai_model_id=MODEL, async_client=AsyncOpenAI(max_retries=1))


def start(chat: Chat) -> Callable[[str], str]:
    specialist = ChatCompletionAgent(service=service, name="ask_specialist", instructions=PROMPTS["specialist"])
    shop = KernelPlugin(name="shop", functions=[kernel_function(stock_level), kernel_function(opening_hours)])
    agent = ChatCompletionAgent(
        service=service, name="assistant", instructions=PROMPTS["assistant"], plugins=[shop, specialist]
    )
    namer = ChatCompletionAgent(service=service, name="namer", instructions=PROMPTS["title"])
    thread = ChatHistoryAgentThread(thread_id=chat.id)

    async def send(question: str) -> str:
        with tracer.start_as_current_span("turn", attributes={"session.id": chat.id}):
            reply = await agent.get_response(question, thread=thread)
            if "title" in chat.turn:
                await namer.get_response(question)
            return str(reply)

    return lambda question: asyncio.run(send(question))


play(start)
