"""A model that says what the script tells it to."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

ARGUMENTS = {
    "stock_level": {"item": "stove"},
    "opening_hours": {"branch": "Keswick"},
    "transfer_to_agent": {"agent_name": "repairs"},
    "forecast": {"day": "Saturday"},
    "ask_specialist": {"question": "How is a snapped pole mended in the field?"},
}
ASIDES = {"specialist": "advice", "rewrite": "rewritten", "title": "title", "guard": "verdict"}  # prompt: turn's key
USAGE = {"prompt_tokens": 40, "completion_tokens": 10, "total_tokens": 50}


class Model:
    """Holds the answers that remain in the current turn. None is an outage."""

    def __init__(self, prompts: dict[str, str]) -> None:
        self.prompts = prompts
        self.turn: Json = {}
        self.answers: list[Json | None] = []

    def begin(self, turn: Json) -> None:
        self.turn = turn
        self.answers = [None] * turn.get("failed_attempts", 0)
        for step in turn.get("rounds", []):
            calls = [tool_call(name) for name in step["tools"]]
            self.answers.append({"content": step.get("text"), "tool_calls": calls})
            self.answers += [None] * step.get("then_fail", 0)
        if "reply" in turn:
            self.answers.append({"content": turn.get("draft", turn["reply"])})

    def answer(self, request: Json) -> Json | None:
        system = request.get("instructions") or json.dumps(request.get("messages", request.get("input"))[0])
        prompts = self.prompts | self.turn.get("prompts", {})
        for prompt, key in ASIDES.items():
            if prompts[prompt] in system:
                return {"content": self.turn[key]}
        answer = self.answers.pop(0) if self.answers else None
        for call in (answer or {}).get("tool_calls", []):
            fit(call["function"], request.get("tools") or [])
        return answer


def fit(call: Json, tools: list[Json]) -> None:
    """Follows the tool's declaration: a plugin prefixes its name, and one made from an agent names its own argument."""
    name = call["name"]
    for tool in (tool.get("function", tool) for tool in tools):
        if tool.get("name", "").rpartition("-")[2] == name:
            call["name"] = tool["name"]
            if len(required := (tool.get("parameters") or {}).get("required") or []) == 1:
                (value,) = ARGUMENTS[name].values()
                call["arguments"] = json.dumps({required[0]: value})


def tool_call(name: str) -> Json:
    function = {"name": name, "arguments": json.dumps(ARGUMENTS[name])}
    return {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}


def envelope(kind: str) -> Json:
    return {"id": f"chatcmpl-{uuid.uuid4().hex[:12]}", "object": kind, "created": 1, "model": "gpt-4o-mini"}


def finish_reason(answer: Json) -> str:
    return "tool_calls" if "tool_calls" in answer else "stop"


def completion(answer: Json) -> Json:
    choice = {"index": 0, "message": {"role": "assistant", **answer}, "finish_reason": finish_reason(answer)}
    return {**envelope("chat.completion"), "choices": [choice], "usage": USAGE}


def response(answer: Json) -> Json:
    """The answer as the Responses API gives it."""
    text = {"type": "output_text", "text": answer["content"], "annotations": []}
    message = {"type": "message", "id": f"msg_{uuid.uuid4().hex[:12]}", "role": "assistant", "status": "completed"}
    output: list[Json] = [{**message, "content": [text]}] if answer["content"] else []
    for call in answer.get("tool_calls", []):
        output.append({"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]})
    usage = {
        "input_tokens": 40,
        "output_tokens": 10,
        "total_tokens": 50,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    head = {"id": f"resp_{uuid.uuid4().hex[:12]}", "object": "response", "created_at": 1, "model": "gpt-4o-mini"}
    return {**head, "status": "completed", "output": output, "usage": usage}


def response_events(answer: Json) -> Iterator[Json]:
    """The answer as the Responses API streams it."""
    whole = response(answer)
    yield {"type": "response.created", "response": {**whole, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {"content": []} if item["type"] == "message" else {"arguments": ""}
        yield {"type": "response.output_item.added", "output_index": index, "item": {**item, **empty}}
        if item["type"] == "message":
            part, place = item["content"][0], {**place, "content_index": 0}
            yield {"type": "response.content_part.added", **place, "part": {**part, "text": ""}}
            for delta in part["text"][:5], part["text"][5:]:
                yield {"type": "response.output_text.delta", **place, "delta": delta, "logprobs": []}
            yield {"type": "response.output_text.done", **place, "text": part["text"], "logprobs": []}
            yield {"type": "response.content_part.done", **place, "part": part}
        else:
            yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
            yield {"type": "response.function_call_arguments.done", **place, "arguments": item["arguments"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": {**item, "status": "completed"}}
    yield {"type": "response.completed", "response": whole}


def chunks(answer: Json) -> Iterator[Json]:
    head = envelope("chat.completion.chunk")
    text = answer["content"] or ""
    deltas: list[Json] = [{"role": "assistant", "content": text[:5]}, {"content": text[5:]}]
    deltas += [{"tool_calls": [{"index": i, **call}]} for i, call in enumerate(answer.get("tool_calls", []))]
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason(answer)}]}
    yield {**head, "choices": [], "usage": USAGE}
