import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PATIENCE, TOKEN, coherence, say

from collector_evaluator import EvaluatorError, IncompleteError, conversation, resume


def test_interleaved_tasks_without_explicit_turns(live):
    tracer = live["tracer_provider"].get_tracer("framework")

    async def chat(turns):
        roots = []
        with conversation("shared", **live) as recording:
            for n in range(turns):
                with tracer.start_as_current_span("agent", attributes={"input.value": f"Question {n}?"}) as span:
                    await asyncio.sleep(0)
                    span.set_attribute("output.value", f"Answer {n}.")
                    roots.append(f"{span.get_span_context().span_id:016x}")
        score = await asyncio.to_thread(coherence, recording)
        assert (score.batch_id, score.scope, score.status) == (recording.batch_id, "conversation", "ok")
        assert 0 <= score.score <= 1
        assert [link.span_id for link in score.links] == roots

    async def both():
        await asyncio.gather(chat(3), chat(4))

    asyncio.run(both())


def test_turns_in_threads_and_more_scores_than_a_page_holds(live):
    with conversation("long", **live) as recording, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: say(recording, f"Message {n}"), range(1001)))
    scores = recording.results(PATIENCE)
    batches = {s.batch_id for s in scores}  # where the limit on turns cuts depends on arrival
    assert len({(s.batch_id, s.metric, s.turn) for s in scores}) == len(scores) == 1001 + 4 * len(batches)


def test_a_request_for_each_turn(live):
    say(resume("requests", **live), "One")
    say(resume("requests", **live), "Two")
    deadline, so_far = time.monotonic() + PATIENCE, []
    while len(so_far) < 2:
        assert time.monotonic() < deadline
        with pytest.raises(IncompleteError) as caught:
            resume("requests", **live).results(0.1)
        so_far = caught.value.scores
    assert "close" in str(caught.value)
    resume("requests", **live).end()
    assert len(coherence(resume("requests", **live)).links) == 2


def test_settings_from_the_environment(live, monkeypatch):
    monkeypatch.setenv("EVALUATOR_URL", live["url"] + "/")
    monkeypatch.setenv("EVALUATOR_TOKEN", TOKEN + "\n")
    with pytest.raises(IncompleteError, match="no turn has reached the server"):
        resume("silent").results(0)
    with pytest.raises(EvaluatorError, match="answered 401"):
        resume("silent", token="the option wins").results()


def test_mistakes_are_named(live, server):
    with pytest.raises(EvaluatorError, match="web port"):
        resume("c", url=f"http://{server['http']}", token=TOKEN).results()
    for url in server["web"], f"http://user:secret@{server['web']}":
        with pytest.raises(EvaluatorError, match="http://host:port"):
            resume("c", url=url).results()
    with conversation("c", **live) as recording, pytest.raises(EvaluatorError, match="has not ended"):
        recording.results()


def test_asks_again_while_unavailable_or_incomplete(gateway):
    answers = [(503, "busy"), (200, {"complete": False, "scores": []}), (200, {"complete": True, "scores": []})]
    gateway.answer = lambda request: answers.pop(0) if request.path.startswith("/prefix/api/v1/") else (404, "")
    assert resume("c", url=gateway.url + "/prefix").results(PATIENCE) == []
    assert not answers


def test_dropped_connection(gateway):
    gateway.answer = lambda request: None
    with pytest.raises(EvaluatorError, match="did not answer"):
        resume("c", url=gateway.url).results(PATIENCE)
