import json
from datetime import datetime

import pytest

from tests.ingest.loading import EPOCH, SAFE, TIME, assert_call, calls_of, chunk, lines, sse

BLANK = {"id": "", "object": "", "created": 0, "model": ""}
OPENING = BLANK | {"choices": [], "prompt_filter_results": [{"content_filter_results": SAFE}]}
USAGE = chunk(usage={"prompt_tokens": 12, "completion_tokens": 3})
WHOLE = [OPENING, chunk("Li"), chunk("ma\ndata: x"), chunk(finish="stop"), USAGE]

FORMS = {
    "text": lambda chunks: [{"response": sse(*chunks, done=False)}],
    "crlf text": lambda chunks: [{"response": sse(*chunks, done=False).replace("\n", "\r\n")}],
    "named events": lambda chunks: [
        {"response": ": ping\n\n" + "".join("event: message\n" + sse(c, done=False) for c in chunks)}
    ],
    "list": lambda chunks: [{"response": chunks}],
    "list as text": lambda chunks: [{"response": json.dumps(chunks)}],
    "bare list": lambda chunks: [chunks],
    "one to a line": lambda chunks: chunks,
}


@pytest.fixture(params=FORMS)
def check(request):
    def check(chunks, **expected):
        (row,) = calls_of(*FORMS[request.param](chunks))
        assert {name: row[name] for name in expected} == expected
        assert row["is_stream"]
        return row

    return check


def event(kind, **body):
    head = {"id": "resp_1", "object": "response", "created_at": EPOCH, "model": "gpt-5"}
    return {"type": f"response.{kind}", "response": head | body}


CREATED = event("created", status="in_progress", service_tier="auto", output=[])


def test_blank_first_chunk_gives_no_identity_and_choiceless_last_one_gives_usage(check):
    check(
        WHOLE,
        response_id="chatcmpl-1",
        model="gpt-4o",
        started_at=datetime(2026, 3, 2, 9),
        response_text="Lima\ndata: x",
        finish_reason="stop",
        prompt_tokens=12,
        is_unfinished=False,
        is_filter_checked=True,
    )


def test_usage_that_was_not_sent_is_unknown(check):
    zeros = {"prompt_tokens": 0, "completion_tokens": 0}
    check([chunk("Li", usage=zeros), chunk(finish="stop")], prompt_tokens=None, completion_tokens=None)


def test_trailing_filter_chunks_keep_their_verdicts_and_the_finish_reason(check):
    def annotation(severity, finish=None):
        results = {"hate": {"filtered": bool(finish), "severity": severity}}
        return BLANK | {"choices": [{"index": 0, "finish_reason": finish, "content_filter_results": results}]}

    start = [chunk("Li"), chunk(finish="stop")]
    check([*start, annotation("low")], finish_reason="stop", is_unfinished=False)
    blocked = [*start, annotation("low"), annotation("high", "content_filter"), annotation("safe")]
    row = check(blocked, finish_reason="content_filter")
    assert [tuple(verdict.values()) for verdict in row["verdicts"]] == [("response", "hate", "high", True, 0)]


def test_choices_are_gathered_by_index(check):
    chunks = [chunk("b", index=1), chunk("a"), chunk("B", "length", index=1), chunk("A", "stop")]
    check(chunks, response_text="aA", other_texts=["bB"], other_finish_reasons="length")


def test_stream_that_was_cut_off(check):
    check([chunk("Li")], is_unfinished=True, response_text="Li")
    delta = {"type": "response.output_text.delta", "delta": "Li"}
    check([CREATED, delta], is_unfinished=True, response_text="Li", service_tier=None)


def test_error_inside_a_chat_stream(check):
    error = {"error": {"code": "429", "message": "Slow down."}}
    check([chunk("Li"), error], has_error=True, error_code="429", status_code=None)


@pytest.mark.parametrize("ending", ["completed", "incomplete", "failed"])
def test_usage_and_tier_come_from_any_terminal_event(check, ending):
    last = event(ending, status=ending, service_tier="default", usage={"input_tokens": 7, "output_tokens": 2})
    check(
        [CREATED, last],
        prompt_tokens=7,
        service_tier="default",
        has_error=ending == "failed",
        api="responses",
    )


@pytest.mark.parametrize("is_flat", [True, False])
def test_throttling_reported_after_a_failure_with_no_details(check, is_flat):
    details = {"code": "rate_limit_exceeded", "message": "Slow down."}
    error = {"type": "error"} | (details if is_flat else {"error": details})
    check([CREATED, event("failed", status="failed", error=None), error], error_code="rate_limit_exceeded")


def test_text_cut_inside_a_chunk_keeps_the_whole_ones():
    assert_call({"response": sse(*WHOLE[:3], done=False)[:-30]}, response_text="Li", is_unfinished=True)


def test_stream_abandoned_before_its_first_chunk():
    assert_call({"timestamp": TIME, "response": []}, is_stream=True, is_unfinished=True)


def test_interleaved_streams_on_lines_of_their_own():
    other = {"id": "chatcmpl-2"}
    rows = calls_of(
        *[
            OPENING,
            chunk("a", user_id="u1"),
            OPENING,
            chunk("x", **other),
            chunk("b", "stop"),
            chunk("y", "stop", **other),
        ],
        {"error": {"code": "bad"}},
    )
    assert sorted((row["source_line"], row["response_text"], row["user_id"]) for row in rows) == [
        (1, "ab", "u1"),
        (3, "xy", None),
        (7, None, None),
    ]


def test_file_of_server_sent_text(loader):
    loader.write("raw.txt", sse(*WHOLE) + sse(chunk("Oslo", id="chatcmpl-2")))
    assert loader.load().total.records == 2
    assert loader.column("is_unfinished") == [False, False]


def test_stream_that_goes_on_in_the_next_load_is_given_whole(loader):
    loader.write("a.jsonl", lines(*WHOLE[:2]))
    loader.load()
    loader.append("a.jsonl", lines(*WHOLE[2:]))
    loader.load()
    rows = (
        loader.table().select(["response_id", "response_text", "is_unfinished", "prompt_tokens"]).to_pylist()
    )
    assert [tuple(row.values()) for row in rows] == [
        ("chatcmpl-1", "Li", True, None),
        ("chatcmpl-1", "Lima\ndata: x", False, 12),
    ]


def test_streams_across_splits_give_no_call_without_an_id(loader, small_splits):
    streams = [[c if c is OPENING else c | {"id": f"chatcmpl-{n}"} for c in WHOLE] for n in range(12)]
    loader.write("a.jsonl", "".join(lines(*stream) for stream in streams))
    loader.load()
    rows = loader.table().to_pylist()
    assert {row["response_id"] for row in rows} == {f"chatcmpl-{n}" for n in range(12)}
    assert [row["response_text"] for row in rows if row["prompt_tokens"]] == ["Lima\ndata: x"] * 12
