"""A LlamaIndex agent with another as one of its tools, and a chat engine for questions that need retrieval."""

import asyncio
from collections.abc import Callable

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.chat_engine import CondensePlusContextChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from llama_index.core.workflow import Context
from llama_index.llms.openai import OpenAI
from openinference.instrumentation import using_session
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from scenario import MODEL, PROMPTS, SERVER_URL, Chat, opening_hours, play, stock_level, tracer_provider

LlamaIndexInstrumentor().instrument(tracer_provider=tracer_provider())
usage = {"stream_options": {"include_usage": True}}
llm = OpenAI(MODEL, api_base=f"{SERVER_URL}/v1", max_retries=1, additional_kwargs=usage)


async def ask_specialist(question: str) -> str:
    """Ask about a repair."""
    specialist = FunctionAgent(name="specialist", llm=llm, system_prompt=PROMPTS["specialist"], streaming=False)
    return str(await specialist.run(question))


def start(chat: Chat) -> Callable[[str], str]:
    class Catalogue(BaseRetriever):
        def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
            return [NodeWithScore(node=TextNode(text=text), score=1.0) for text in chat.turn["passages"]]

    condense = PROMPTS["rewrite"] + "\n{chat_history}\nLast question: {question}"
    engine = CondensePlusContextChatEngine.from_defaults(
        Catalogue(), llm=llm, system_prompt=PROMPTS["assistant"], condense_prompt=condense
    )
    tools = [stock_level, opening_hours, ask_specialist]
    agent = FunctionAgent(name="assistant", llm=llm, system_prompt=PROMPTS["assistant"], tools=tools)
    context = Context(agent)

    async def send(question: str) -> str:
        with using_session(chat.id):
            if "passages" in chat.turn:
                return str(await engine.achat(question))
            agent.streaming = chat.turn.get("stream", False)
            reply = await agent.run(question, ctx=context)
            if "title" in chat.turn:
                await llm.achat([ChatMessage(PROMPTS["title"], role="system"), ChatMessage(question)])
            return str(reply)

    return lambda question: asyncio.run(send(question))


play(start)
