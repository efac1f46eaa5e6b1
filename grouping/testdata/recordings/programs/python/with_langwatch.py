"""LangWatch's trace and span decorators, with its tracking of an OpenAI client."""

import json
from collections.abc import Callable

import langwatch
import openai
from assistant import complete, definition
from langwatch.types import RAGChunk
from scenario import PROMPTS, SERVER_URL, Chat, Json, opening_hours, play, stock_level

langwatch.setup(api_key="none", endpoint_url=SERVER_URL)
client = openai.OpenAI(max_retries=1)
TOOLS = {tool.__name__: langwatch.span(type="tool")(tool) for tool in (stock_level, opening_hours)}


def aside(prompt: str, text: str) -> str:
    messages = [{"role": "system", "content": PROMPTS[prompt]}, {"role": "user", "content": text}]
    return str(complete(client, messages)["content"])


def start(chat: Chat) -> Callable[[str], str]:
    history: list[Json] = []

    @langwatch.span(type="rag")
    def search(query: str) -> list[str]:
        passages: list[str] = chat.turn["passages"]
        chunks = [RAGChunk(document_id=f"note-{i}", content=passage) for i, passage in enumerate(passages)]
        langwatch.get_current_span().update(contexts=chunks)
        return passages

    @langwatch.trace(metadata={"thread_id": chat.id})
    def answer(question: str) -> str:
        langwatch.get_current_trace().autotrack_openai_calls(client)
        history.append({"role": "user", "content": question})
        transcript = "\n".join(f"{message['role']}: {message['content']}" for message in history)
        query = aside("rewrite", transcript) if "rewritten" in chat.turn else question
        system, _ = chat.prompts(question, search(query) if "passages" in chat.turn else [])
        options: Json = {"tools": [definition(name) for name in TOOLS]}
        if chat.turn.get("stream"):
            options |= {"stream": True, "stream_options": {"include_usage": True}}
        while True:
            history.append(message := complete(client, [{"role": "system", "content": system}, *history], **options))
            if "tool_calls" not in message:
                return str(message["content"])
            for call in message["tool_calls"]:
                result = TOOLS[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
                history.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    @langwatch.trace(metadata={"thread_id": chat.id})
    def name_chat(question: str) -> str:
        langwatch.get_current_trace().autotrack_openai_calls(client)
        return aside("title", question)

    def send(question: str) -> str:
        reply: str = answer(question)
        if "title" in chat.turn:
            name_chat(question)
        return reply

    return send


play(start)
