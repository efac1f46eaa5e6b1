"""A chatbot written directly on the OpenAI client, for libraries that wrap functions."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import Any, Literal

import openai
from scenario import IMAGE_URL, MODEL, PROMPTS, Chat, Json, forecast, opening_hours, stock_level

Kind = Literal["turn", "agent", "tool", "retriever"]
Function = Callable[..., Any]
Wrap = Callable[[Kind, Function], Function]
Session = Callable[[str], AbstractContextManager[object]]

PARAMETERS = {"stock_level": "item", "opening_hours": "branch", "forecast": "day", "ask_specialist": "question"}


def unwrapped(kind: Kind, function: Function) -> Function:
    return function


def definition(name: str) -> Json:
    schema = {"type": "object", "properties": {PARAMETERS[name]: {"type": "string"}}}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def complete(client: openai.OpenAI, messages: list[Any], **options: Any) -> Json:
    response = client.chat.completions.create(model=MODEL, messages=messages, **options)
    if not options.get("stream"):
        return dict(response.choices[0].message.model_dump(exclude_none=True))
    deltas = [chunk.choices[0].delta for chunk in response if chunk.choices]
    message: Json = {"role": "assistant", "content": "".join(delta.content or "" for delta in deltas)}
    if calls := [call.model_dump(exclude={"index"}) for delta in deltas for call in delta.tool_calls or []]:
        message["tool_calls"] = calls
    return message


def assistant(chat: Chat, session: Session, wrap: Wrap = unwrapped) -> Callable[[str], str]:
    """session names the conversation, and wrap gives a function its span."""
    client = openai.OpenAI(max_retries=0)
    history: list[Json] = []

    def aside(prompt: str, text: str) -> str:
        messages = [{"role": "system", "content": PROMPTS[prompt]}, {"role": "user", "content": text}]
        if chat.turn.get("one_message_asides"):
            messages = [{"role": "user", "content": f"{PROMPTS[prompt]} {text}"}]
        return str(complete(client, messages)["content"])

    def specialist(question: str) -> str:
        return aside("specialist", question)

    def ask_specialist(question: str) -> str:
        with session(f"{chat.id}-specialist"):
            return str(wrap("agent", specialist)(question))

    def search(query: str) -> list[Json]:
        return [{"page_content": passage, "metadata": {}} for passage in chat.turn["passages"]]

    tools = {tool.__name__: wrap("tool", tool) for tool in (stock_level, opening_hours, forecast, ask_specialist)}

    def retrieve(question: str) -> list[str]:
        if chat.turn.get("rewrite_sees_history"):
            system, user = {"role": "system", "content": PROMPTS["rewrite"]}, {"role": "user", "content": question}
            question = complete(client, [system, *history, user])["content"]
        elif "rewritten" in chat.turn:
            earlier = "".join(f"{message['role']}: {message['content']}\n" for message in history)
            question = aside("rewrite", f"{earlier}user: {question}")
        return [document["page_content"] for document in wrap("retriever", search)(question)]

    def call_model(system: str) -> Json:
        options: Json = {"stream": True} if chat.turn.get("stream") else {}
        if names := sorted({name for step in chat.turn.get("rounds", []) for name in step["tools"]}):
            options["tools"] = [definition(name) for name in names]
        messages = [{"role": "system", "content": system}, *history]
        with suppress(openai.APIError):
            return complete(client, messages, **options)
        return complete(client, messages, **options)

    def run_tool(call: Json) -> Json:
        return {"role": "tool", "tool_call_id": call["id"], "content": use(call["function"])}

    def use(function: Json) -> str:
        try:
            return str(tools[function["name"]](**json.loads(function["arguments"])))
        except TimeoutError as error:
            return f"Error: {error}"

    def answer_with_responses(system: str, prompt: str) -> str:
        image = [{"type": "input_image", "image_url": IMAGE_URL}, {"type": "input_text", "text": prompt}]
        history.append({"role": "user", "content": image if chat.turn.get("image") else prompt})
        while True:
            items: Any = list(history)
            response = client.responses.create(model=MODEL, instructions=system, input=items)
            output = [item.model_dump(exclude_none=True) for item in response.output]
            calls = [item for item in output if item["type"] == "function_call"]
            history.extend(output)
            history.extend({"type": "function_call_output", "call_id": c["call_id"], "output": use(c)} for c in calls)
            if not calls:
                return response.output_text

    def answer(question: str) -> str:
        system, prompt = chat.prompts(question, retrieve(question) if "passages" in chat.turn else [])
        if chat.turn.get("responses_api"):
            return answer_with_responses(system, prompt)
        if "verdict" in chat.turn:
            aside("guard", question)
        if chat.turn.get("forget"):
            history.clear()
        del history[len(history) - chat.turn.get("undo", 0) :]
        for number in range(chat.turn.get("earlier_turns", 0)):
            history.append({"role": "user", "content": f"Mat {number}?"})
            history.append({"role": "assistant", "content": f"£{number}."})
        history.append({"role": "user", "content": chat.content(prompt)})
        while calls := (message := call_model(system)).get("tool_calls"):
            # Parallel calls start in any order; here the last one starts first.
            results = [run_tool(call) for call in reversed(calls)]
            history.extend([message, *reversed(results)])
        history.append(message)
        if chat.turn.get("title_sees_history"):
            complete(client, [{"role": "system", "content": PROMPTS["title"]}, *history])
        elif chat.turn.get("title_inside"):
            aside("title", question)
        return re.sub(r"\d{5} \d{6}", "[number removed]", message["content"])

    def stream(question: str) -> Iterator[str]:
        yield from re.findall(r"\S+\s*", answer(question))

    def handle(chat_id: str, earlier: list[Json], content: Any, tone: str) -> Json:
        return {"chat_id": chat_id, "text": answer(chat.turn["user"]), "took_ms": 12}

    def send(question: str) -> str:
        with session(chat.id):
            if chat.turn.get("generator"):
                return "".join(wrap("turn", stream)(question))
            if chat.turn.get("handler"):
                return str(
                    wrap("turn", handle)(chat.id, list(history), chat.content(question), "warm and brief")["text"]
                )
            reply = str(wrap("turn", answer)(question))
            if "title" in chat.turn and not chat.turn.get("title_inside"):
                aside("title", question)
        return reply

    return send
