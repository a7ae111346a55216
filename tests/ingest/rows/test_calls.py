import json
from datetime import datetime

import pytest

from llmtel.ingest.records.schema import Event
from llmtel.ingest.records.source_options import FIELDS
from llmtel.settings.sources import CALL_FIELDS, EVENT_FIELDS, Source
from llmtel.store.schema import CALLS, EVENTS, CallRow, EventRow, text_hash
from tests.ingest.loading import EPOCH, SAFE, TIME, assert_call, call, calls_of, chat, read_records

START = datetime(2026, 3, 2, 9)


def responses(**fields):
    message = {"type": "message", "content": [{"type": "output_text", "text": "Lima"}]}
    reasoning = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hmm."}]}
    body = {"id": "resp_1", "object": "response", "created_at": float(EPOCH), "model": "gpt-5", "error": None}
    return body | {"status": "completed", "output": [reasoning, message]} | fields


def test_rows_and_settings_follow_the_schema():
    for row, schema in ((CallRow, CALLS), (EventRow, EVENTS)):
        assert list(row.__struct_fields__) == ["time" if n.endswith("_at") else n for n in schema.names[3:]]
    assert set(CALL_FIELDS) <= FIELDS
    assert set(EVENT_FIELDS) == set(Event.__struct_fields__)


def test_a_source_can_name_its_column_for_an_errors_message():
    assert Source(path="logs", fields={"error_message": "Reason"}).fields == {"error_message": "Reason"}


def test_bare_chat_body_leaves_unknown_what_it_does_not_say():
    assert_call(
        chat(system_fingerprint="fp_1"),
        response_id="chatcmpl-1",
        started_at=START,
        api="chat",
        model="gpt-4o-2024-08-06",
        response_text="Lima",
        response_hash=text_hash("Lima"),
        response_chars=4,
        finish_reason="stop",
        status_code=None,
        cached_tokens=None,
        latency_ms=None,
        provider=None,
        is_filter_checked=None,
    )


def test_cached_and_reasoning_tokens_are_parts_and_never_added():
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 300,
        "prompt_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 100},
        "completion_tokens_details": {"reasoning_tokens": 200},
    }
    expected = {
        "prompt_tokens": 1000,
        "completion_tokens": 300,
        "cached_tokens": 800,
        "reasoning_tokens": 200,
    }
    assert_call(chat(usage=usage), **expected, cache_write_tokens=100)
    renamed = {key.replace("prompt", "input").replace("completion", "output"): v for key, v in usage.items()}
    assert_call(responses(usage=renamed), **expected)


def test_several_choices_share_one_usage():
    choices = [
        {"index": 2, "finish_reason": "content_filter", "message": {"content": "bad"}},
        {"index": 0, "finish_reason": "stop", "message": {"content": "one"}},
        {"index": 1, "finish_reason": "length", "message": {"content": "two"}},
    ]
    assert_call(
        chat(choices=choices),
        prompt_tokens=12,
        response_text="one",
        other_texts=["two"],
        other_hashes=[text_hash("two")],
        other_finish_reasons="length,content_filter",
    )


def test_refusal_has_no_text():
    choice = {"finish_reason": "stop", "message": {"content": None, "refusal": "No."}}
    assert_call(chat(choices=[choice]), has_refusal=True, response_text=None, has_error=False)
    refusal = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    assert_call(responses(output=[refusal]), has_refusal=True, response_text=None)


def test_legacy_completion():
    choice = {"text": "Lima", "finish_reason": "length", "logprobs": {"token_logprobs": [-0.25, -1]}}
    assert_call(
        {"request": {"prompt": "Capital?"}, "response": chat(object="text_completion", choices=[choice])},
        api="completions",
        prompt_text="Capital?",
        response_text="Lima",
        first_token_logprob=-0.25,
    )


def test_embedding_takes_the_servers_date_and_keeps_no_text():
    body = {"object": "list", "data": [{"embedding": [0.1]}], "model": "e3", "usage": {"prompt_tokens": 9}}
    assert_call(
        {"request": {"input": ["a"]}, "response": body, "headers": {"Date": "Mon, 02 Mar 2026 09:00:00 GMT"}},
        api="embeddings",
        started_at=START,
        is_time_borrowed=False,
        completion_tokens=None,
        prompt_text=None,
    )


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {},
            {
                "finish_reason": "completed",
                "has_error": False,
                "is_unfinished": False,
                "response_text": "Lima",
            },
        ),
        ({"status": "queued"}, {"is_unfinished": True, "finish_reason": None}),
        ({"status": "failed"}, {"has_error": True}),
        ({"safety_identifier": "u1"}, {"user_id": "u1"}),
        (
            {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
            {"finish_reason": "max_output_tokens", "is_unfinished": False},
        ),
    ],
)
def test_responses_api(fields, expected):
    assert_call(responses(**fields), api="responses", started_at=START, **expected)


def test_top_level_fields_win_over_the_bodies():
    request = {"model": "mine", "user": "inner", "messages": [{"role": "user", "content": "padded"}]}
    top = {
        "user_id": "outer",
        "model": "m",
        "prompt_tokens": 0,
        "user_prompt": "typed",
        "timestamp": EPOCH + 1,
    }
    assert_call(
        {"request": request, "response": chat(), **top},
        user_id="outer",
        model="m",
        requested_model="mine",
        prompt_tokens=0,
        completion_tokens=3,
        prompt_text="typed",
        started_at=datetime(2026, 3, 2, 9, 0, 1),
    )


@pytest.mark.parametrize("written", [lambda body: body, json.dumps, repr])
def test_bodies_as_objects_or_text_give_the_last_user_message(written):
    parts = [{"type": "text", "text": "What is"}, {"type": "image_url"}, {"type": "text", "text": "this?"}]
    turns = [{"role": "user", "content": "Hi"}, {"role": "user", "content": parts}, {"role": "tool"}]
    assert_call(
        {"request": written({"messages": turns, "user": 42}), "response": written(chat(service_tier="flex"))},
        prompt_text="What is\nthis?",
        user_id="42",
        prompt_tokens=12,
        service_tier="flex",
    )


def test_deployment_is_kept_apart_from_the_model():
    headers = {"APIM-Request-Id": "a1", "X-Request-Id": "x1", "x-ms-region": ["Sweden Central"]}
    assert_call(
        {"headers": headers, "request": {"model": "prod"}, "response": chat()},
        provider="azure",
        request_id="a1",
        region="Sweden Central",
        deployment="prod",
        model="gpt-4o-2024-08-06",
    )
    url = "https://acme.openai.azure.com/openai/deployments/eu/embeddings?api-version=1"
    assert_call(call(url=url), deployment="eu", api="embeddings", provider="azure")
    served = {"x-ms-served-model": "gpt-5-2025-08-07"}
    assert_call({"headers": served, "response": responses()}, model="gpt-5-2025-08-07")


def test_processing_header_is_the_latency_only_without_a_stream():
    headers = {"openai-processing-ms": "306"}
    assert_call({"headers": headers, "response": chat()}, latency_ms=306, provider="openai", is_stream=False)
    assert_call({"headers": headers, "request": {"stream": True}, "response": chat()}, latency_ms=None)


@pytest.mark.parametrize(
    "placeholder",
    ["", "None", "null", "<X_REQUEST_ID>", "APIM-REQUEST-ID-XXX", "[redacted]", "req_xxxxxxxxxxxx", "0" * 32],
)
def test_placeholder_is_no_id(placeholder):
    record = call(response_id=placeholder, headers={"x-request-id": placeholder})
    assert_call(record, response_id=None, request_id=None)


def test_only_a_providers_id_is_an_id():
    assert_call(call(response_id="chatcmpl-9aBcDeFgXXX"), response_id="chatcmpl-9aBcDeFgXXX")
    assert_call(call(id=17, request_id="shared-by-retries"), response_id=None, request_id=None)


def test_missing_user_is_nobody():
    assert [
        row["user_id"] for row in calls_of(*(call(user_id=u) for u in ("", "None", " u1 ", 7.0, "7.0")))
    ] == [
        None,
        None,
        "u1",
        "7",
        "7",
    ]


def test_experiments_and_tags_are_flat_text():
    assert_call(
        call(experiment="b", variant=2, experiments={"a": "on", "c": None}, tags={"pro": True, "deep": {}}),
        experiments=[("a", "on"), ("b", "2")],
        tags=[("pro", "true")],
    )


def test_cut_body_keeps_the_call_with_its_tokens_unknown():
    record = {"timestamp": TIME, "status_code": 200, "latency_ms": 900, "response": json.dumps(chat())[:150]}
    assert_call(record, response_id="chatcmpl-1", latency_ms=900, prompt_tokens=None, has_error=False)


def test_verdicts_are_kept_by_side_and_choice():
    prompt = SAFE | {"jailbreak": {"filtered": False, "detected": True}}
    blocked = SAFE | {"self-harm": {"filtered": True, "severity": "high"}}
    choices = [
        {"index": 0, "finish_reason": "stop", "content_filter_results": SAFE | {"hate": {"severity": "low"}}},
        {"index": 1, "finish_reason": "content_filter", "content_filter_results": blocked},
    ]
    for key in ("prompt_filter_results", "prompt_annotations"):
        (row,) = calls_of(chat(choices=choices, **{key: [{"content_filter_results": prompt}]}))
        assert [tuple(verdict.values()) for verdict in row["verdicts"]] == [
            ("prompt", "jailbreak", None, False, None),
            ("response", "hate", "low", False, 0),
            ("response", "self_harm", "high", True, 1),
        ]
        assert (row["is_filter_checked"], row["provider"]) == (True, "azure")


def test_verdicts_of_the_responses_api():
    hit = {"violence": {"filtered": True, "severity": "medium"}}
    filters = [
        {"source_type": "prompt", "blocked": False, "content_filter_results": SAFE},
        {"source_type": "completion", "blocked": True, "content_filter_results": hit},
    ]
    (row,) = calls_of(responses(content_filters=filters))
    assert [tuple(verdict.values()) for verdict in row["verdicts"]] == [
        ("response", "violence", "medium", True, 0)
    ]


@pytest.mark.parametrize("key", ["content_filter_result", "content_filter_results"])
def test_filter_that_did_not_run(key):
    choice = {"finish_reason": "stop", key: {"error": {"code": "content_filter_error"}}}
    body = chat(choices=[choice], prompt_filter_results=[{"content_filter_results": SAFE}])
    assert_call(body, is_filter_checked=False, has_error=False, verdicts=None)


def test_batch_files():
    output = {
        "id": "batch_req_1",
        "custom_id": "a",
        "response": {"status_code": 200, "body": chat()},
        "error": None,
    }
    failed = {
        "custom_id": "b",
        "response": {"status_code": 400, "body": {"error": {"code": "bad"}}},
        "error": None,
    }
    expired = {"custom_id": "c", "response": None, "error": {"code": "batch_expired"}}
    given = {"custom_id": "d", "method": "POST", "url": "/v1/chat/completions", "body": {"model": "m"}}
    rows = read_records([given, failed, output, expired, expired | {"custom_id": "e"}])
    assert [
        (r.is_batch, r.status_code, r.error_code, r.is_time_borrowed, r.time) for r in rows.calls[:3]
    ] == [
        (True, 400, "bad", True, EPOCH * 10**6),
        (True, 200, None, False, EPOCH * 10**6),
        (True, None, "batch_expired", True, EPOCH * 10**6),
    ]
    assert (rows.ignored, rows.borrowed_times, len({row.content_hash for row in rows.calls})) == (1, 3, 4)


def test_page_of_stored_completions():
    rows = calls_of({"object": "list", "data": [chat(), chat(id="chatcmpl-2")], "has_more": False})
    assert [row["response_id"] for row in rows] == ["chatcmpl-1", "chatcmpl-2"]


def test_request_and_response_pairs():
    request = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}
    answered, failed = calls_of([request, chat(), {"row": 1}], [request, [repr({"error": {"code": "bad"}})]])
    assert (answered["prompt_text"], answered["prompt_tokens"], failed["error_code"]) == ("Hi", 12, "bad")


def test_models_name_among_strange_keys_is_no_call():
    bare = {"timestamp": TIME, "model": "gpt-4o"}
    rows = read_records([bare, call(note="x"), bare | {"note": "summary", "runs": 150, "mean": 0.9}])
    assert (len(rows.calls), rows.ignored) == (2, 1)


def test_trace_id_is_marked_where_it_stands_for_the_interaction():
    assert_call(call(fallback_interaction_id="t1"), interaction_id="t1", is_interaction_from_trace=True)
    own = call(fallback_interaction_id="t1", interaction_id="i1")
    assert_call(own, interaction_id="i1", is_interaction_from_trace=False)


def test_events_and_calls_are_told_apart_by_content():
    rows = read_records(
        [
            {"timestamp": TIME, "event": "llm_call", "response": chat()},
            {"timestamp": TIME, "event": "accepted", "response": "Lima", "model": "gpt-4o"},
            {"timestamp": TIME, "event": "kept", "text": "", "user_id": 5, "value": "1.5"},
            {"object": "list", "data": [{"id": "gpt-4o"}]},
            {"timestamp": TIME, "level": "error", "error": "database is down"},
        ]
    )
    assert (len(rows.calls), rows.ignored, rows.rejects) == (1, 2, [])
    assert [(e.event, e.text_chars, e.user_id, e.value) for e in rows.events] == [
        ("accepted", None, None, None),
        ("kept", 0, "5", 1.5),
    ]
