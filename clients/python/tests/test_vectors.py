import json
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from support import TOKEN, coherence, say

from collector_evaluator import conversation, resume

VECTORS = json.loads((Path(__file__).parents[2] / "vectors.json").read_text(encoding="utf-8"))


@contextmanager
def failing(block, error):
    """Enters block, raises the error if there is one at its end, and expects it to come through."""
    with pytest.raises(OSError, match=error) if error else nullcontext(), block as value:
        yield value
        if error:
            raise OSError(error)


def play(case, options):
    given = case["recording"]
    begin = resume if given.get("resume") else conversation
    recording = begin(given["id"], goal=given.get("goal"), batch_id=given.get("batch_id"), **options)
    tracer = options["tracer_provider"].get_tracer("app")

    def take(steps, turn):
        for step in steps:
            if "turn" in step:
                with failing(recording.turn(step["turn"], metadata=step.get("metadata")), step.get("error")) as inner:
                    take(step.get("steps", []), inner)
                    inner.output = step.get("output")
            elif "span" in step:
                with tracer.start_as_current_span(step["span"], attributes=step.get("attributes")):
                    take(step.get("steps", []), turn)
            elif "tool" in step:
                turn.add_tool_call(step["tool"], step.get("arguments"), step.get("result"), error=step.get("error"))
            elif "end" in step:
                recording.end(failed=step["end"] == "error", turn_count=step.get("turn_count"))
            else:
                turn.add_context(*step["context"])

    with failing(recording, given.get("error")):
        take(case["steps"], None)
    return recording


def only(got, want):
    """The parts of got that want names."""
    if isinstance(want, dict):
        return {key: only(got.get(key), value) for key, value in want.items()}
    if isinstance(want, list):
        return [only(*pair) for pair in zip(got, want, strict=True)]
    return got


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])
def test_wire(case, memory):
    recording = play(case, {"tracer_provider": memory.provider})
    ids = [span.context.span_id for span in memory.spans()]
    assert [
        {"name": span.name, "attributes": dict(span.attributes)}
        | ({"parent": ids.index(span.parent.span_id)} if span.parent else {})
        | ({} if span.status.is_ok else {"error": span.status.description})
        for span in memory.spans()
    ] == json.loads(json.dumps(case["spans"]).replace("$batch", str(recording.batch_id)))


@pytest.mark.parametrize("case", [case for case in VECTORS["cases"] if "stored" in case], ids=lambda case: case["name"])
def test_stored(case, live):
    coherence(play(case, live))
    url = f"{live['url']}/api/v1/conversations/{case['recording']['id']}"
    with urlopen(Request(url, headers={"Authorization": f"Bearer {TOKEN}"})) as response:
        assert only(json.load(response)["batches"], [case["stored"]]) == [case["stored"]]


@pytest.mark.parametrize("name", [*VECTORS["ids"], "broken \ud83d", 17], ids=ascii)
def test_id(name, live):
    with conversation(name, **live) as recording:
        say(recording, name)
    assert len(coherence(recording).links) == 1
