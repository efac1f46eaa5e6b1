import asyncio
from contextvars import copy_context
from dataclasses import dataclass
from datetime import date

import pytest
from opentelemetry import baggage
from opentelemetry.baggage.propagation import W3CBaggagePropagator
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ALWAYS_ON, ParentBased
from opentelemetry.trace import NoOpTracerProvider
from support import Memory, say

from collector_evaluator import ConversationSpanProcessor, conversation, resume


@pytest.mark.parametrize("name", ["", " \n", None])
def test_blank_id(name):
    with pytest.raises(ValueError, match="blank"):
        conversation(name)


def test_misuse_is_refused(memory):
    with resume("c", tracer_provider=memory.provider) as recording, recording.turn("Hi") as turn:
        with pytest.raises(RuntimeError, match="already"), recording:
            pass
        with pytest.raises(TypeError, match="unpack"):
            turn.add_context(["a list"])
        with pytest.raises(AttributeError):
            turn.ouptut = "misspelt"


def test_the_app_runs_with_tracing_off():
    with conversation("c", tracer_provider=NoOpTracerProvider()) as recording:
        say(recording, "Hi")
        assert baggage.get_baggage("conversation_id") == "c"
    assert not baggage.get_all()


def test_cancelled_task_has_failed(memory):
    async def chat():
        with conversation("c", tracer_provider=memory.provider) as recording, recording.turn("Hi"):
            await asyncio.Event().wait()

    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(chat(), 0.01))
    turn, end = memory.spans()
    assert (turn.status.description, end.attributes["conversation_end"]) == ("CancelledError", "error")


def stream(name, memory):
    with conversation(name, tracer_provider=memory.provider) as recording, recording.turn("Hi") as turn:
        yield "Hello"
        turn.output = "Hello"
        yield "[DONE]"


def test_generators_that_end_out_of_order_leave_no_id_behind(memory):
    first, second = stream("first", memory), stream("second", memory)
    next(first), next(second), list(first), list(second)
    assert not baggage.get_all()


def test_leaving_a_recording_leaves_its_unfinished_turn(memory):
    with resume("outer", tracer_provider=memory.provider):
        unfinished = stream("inner", memory)
        next(unfinished)
    assert not baggage.get_all()
    unfinished.close()
    assert not baggage.get_all()


def test_generator_that_runs_each_step_in_another_context(memory, caplog):
    chunks = stream("c", memory)
    while copy_context().run(next, chunks, None):
        pass
    assert memory.spans()[0].attributes["output.value"] == "Hello"
    assert not caplog.text


@pytest.mark.parametrize(("read", "failure"), [(1, "GeneratorExit"), (2, None)])
def test_reader_that_stops_fails_only_a_turn_with_no_reply(memory, read, failure):
    chunks = stream("c", memory)
    for _ in range(read):
        next(chunks)
    chunks.close()
    turn, end = memory.spans()
    assert (turn.status.description, end.attributes["conversation_end"]) == (failure, "ok")


def test_inner_recording_takes_no_outer_batch(memory):
    tracer = memory.provider.get_tracer("app")
    with conversation("outer", tracer_provider=memory.provider) as outer:
        with resume("inner", tracer_provider=memory.provider):
            tracer.start_span("inside").end()
        tracer.start_span("after").end()
    inside, after, _ = memory.spans()
    assert inside.attributes == {"conversation_id": "inner"}
    assert after.attributes == {"conversation_id": "outer", "conversation_batch_id": outer.batch_id}


def test_downstream_service(memory):
    downstream, headers = Memory(), {}
    downstream.provider.add_span_processor(ConversationSpanProcessor())
    with conversation("顧客 1,a=b", goal="private", tracer_provider=memory.provider) as recording:
        W3CBaggagePropagator().inject(headers)
    headers["baggage"] += ",other=1"
    downstream.provider.get_tracer("app").start_span("work", W3CBaggagePropagator().extract(headers)).end()
    ids = {"conversation_id": "顧客 1,a=b", "conversation_batch_id": recording.batch_id}
    assert downstream.spans()[0].attributes == ids
    assert "private" not in headers["baggage"]


def test_processor_is_added_once(memory):
    added = []
    memory.provider.add_span_processor = added.append
    for _ in range(3):
        resume("c", tracer_provider=memory.provider)
    assert len(added) == 1


def test_unsampled_turns_are_not_counted():
    memory = Memory(sampler=ParentBased(ALWAYS_ON, local_parent_sampled=ALWAYS_OFF))
    with conversation("c", tracer_provider=memory.provider) as recording:
        say(recording, "kept")
        with memory.provider.get_tracer("app").start_as_current_span("request"):
            say(recording, "dropped")
    assert memory.spans()[-1].attributes["conversation_turn_count"] == 1


def test_values_without_json(memory, caplog):
    @dataclass
    class Order:
        due: date

    cycle = []
    cycle.append(cycle)
    with resume("c", tracer_provider=memory.provider).turn("Hi") as turn:
        turn.add_tool_call("find", Order(date(2026, 1, 31)), cycle)
    attributes = memory.spans()[1].attributes
    assert attributes["gen_ai.tool.call.arguments"] == '{"due":"2026-01-31"}'
    assert "gen_ai.tool.call.result" not in attributes
    assert "gen_ai.tool.call.result is left out" in caplog.text


def test_order_survives_a_coarse_clock(memory, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 1)
    recording = resume("c", tracer_provider=memory.provider)
    say(recording, "One")
    say(recording, "Two")
    one, two = memory.spans()
    assert one.start_time < one.end_time < two.start_time
