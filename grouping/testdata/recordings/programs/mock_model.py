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
        return self.answers.pop(0) if self.answers else None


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
    output: list[Json] = [
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    ]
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


def chunks(answer: Json) -> Iterator[Json]:
    head = envelope("chat.completion.chunk")
    text = answer["content"] or ""
    deltas: list[Json] = [{"role": "assistant", "content": text[:5]}, {"content": text[5:]}]
    deltas += [{"tool_calls": [{"index": i, **call}]} for i, call in enumerate(answer.get("tool_calls", []))]
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason(answer)}]}
    yield {**head, "choices": [], "usage": USAGE}
