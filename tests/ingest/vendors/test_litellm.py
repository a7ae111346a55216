import json

import pytest

from tests.ingest.vendors.samples import BODY, EPOCH, RESPONSE_ID, START, assert_call, calls, litellm


def failed(error_class, code, message, provider="openai", **fields):
    error = {
        "error_class": error_class,
        "error_code": code,
        "error_message": message,
        "llm_provider": provider,
    }
    defaults = {"id": "3f1b7c0a-92d4", "prompt_tokens": 0, "completion_tokens": 0, "response": {}}
    return litellm(status="failure", error_information=error, **defaults | fields)


def test_stream_latency_is_not_the_response_time_and_details_are_not_added():
    assert_call(
        litellm(),
        started_at=START,
        latency_ms=1500,
        ttft_ms=250,
        provider="azure",
        deployment="prod",
        model="gpt-4o-2024-08-06",
        user_id="u42",
        interaction_id="trace-1",
        prompt_tokens=1200,
        cached_tokens=1024,
        completion_tokens=80,
        reasoning_tokens=64,
        prompt_text="Capital of Peru?",
        response_text="Lima",
    )


def test_spend_log_row_of_text():
    row = {
        "request_id": RESPONSE_ID,
        "call_type": "acompletion",
        "cache_hit": "None",
        "startTime": "2026-03-02 09:00:00.000000",
        "completionStartTime": "2026-03-02 09:00:01.500000",
        "endTime": "2026-03-02 09:00:01.500000",
        "model": "gpt-4o",
        "user": "key-owner",
        "prompt_tokens": "1200",
        "completion_tokens": "80",
        "metadata": json.dumps(litellm()["metadata"] | {"spend_logs_metadata": {"feature": "search"}}),
        "messages": "{}",
        "response": "{}",
    }
    expected = {
        "started_at": START,
        "latency_ms": 1500,
        "ttft_ms": None,
        "user_id": None,
        "cached_tokens": 1024,
    }
    assert_call(row, response_id=RESPONSE_ID, requested_model="gpt-4o", feature="search", **expected)
    assert_call({"data": [row], "page": 1}, **expected)


def test_a_failure_that_only_the_metadata_shows_keeps_no_estimate_of_its_tokens():
    metadata = {"status": "failure", "usage_object": {"prompt_tokens": 1200, "completion_tokens": 0}}
    row = litellm(status=None, metadata=metadata, completion_tokens=0, response={})
    assert_call(row, prompt_tokens=None, completion_tokens=None)


def test_unstreamed_call_has_no_first_token_time():
    assert_call(litellm(stream=None, completionStartTime=EPOCH + 1.5), ttft_ms=None)


def test_redaction_is_not_text():
    choice = {"finish_reason": "length", "message": {"content": "redacted-by-litellm"}}
    messages = [{"role": "user", "content": "redacted-by-litellm"}]
    row = litellm(messages=messages, response=BODY | {"choices": [choice]})
    assert_call(row, prompt_text=None, response_text=None, finish_reason="length")


def test_cache_hit_is_a_call_of_its_own():
    original, hit = calls(litellm(), litellm(cache_hit=True))
    assert hit["is_cache_hit"]
    assert hit["response_id"] != original["response_id"]


def test_retrieving_a_response_is_no_call():
    assert calls(litellm(call_type="aget_responses"), litellm(call_type="aretrieve_batch")) == []


def test_retries_are_attempts_of_one_interaction():
    first, second = calls(failed("RateLimitError", "429", "Slow down"), litellm())
    assert first["interaction_id"] == second["interaction_id"]
    assert (first["status_code"], first["prompt_tokens"], first["response_id"]) == (429, None, None)


def test_id_that_is_the_word_none_is_no_id():
    assert_call(litellm(id="None", response={}), response_id=None, request_id=None)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (failed("HTTPException", "429", "Team limit", provider=""), {"error_source": "gateway"}),
        (
            failed("RateLimitError", "429", "You exceeded your current quota"),
            {"error_code": "insufficient_quota"},
        ),
        (
            failed("RateLimitError", "429", "Exceeded token rate limit. See aka.ms/oai/quotaincrease"),
            {"error_code": "rate_limit_exceeded"},
        ),
        (failed("ContentPolicyViolationError", "400", "Blocked"), {"error_code": "content_filter"}),
        (failed("Timeout", "408", "No reply"), {"is_connection_error": True, "status_code": None}),
    ],
)
def test_failures(row, expected):
    assert_call(row, has_error=True, **expected)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ({"error_code": "server_error"}, {"status_code": 500, "error_code": "server_error"}),
        (
            {"error_code": "slow", "error_class": "Odd", "normalized_error": "503_PROVIDER_OVERLOADED"},
            {"status_code": 503},
        ),
        ({"error_provider_request_id": "req_theirs"}, {"request_id": "req_theirs", "error_source": None}),
        ({"error_rate_limit_category": "litellm_rate_limit"}, {"error_source": "gateway"}),
        ({"error_rate_limit_category": "vendor_rate_limit", "llm_provider": ""}, {"error_source": None}),
    ],
)
def test_what_newer_versions_say_of_a_failure(error, expected):
    record = failed("InternalServerError", "500", "It broke.")
    record["error_information"] |= error
    assert_call(record, **expected)


def test_a_failure_keeps_only_tokens_that_were_billed():
    broken = failed("InternalServerError", "500", "Cut.", prompt_tokens=1900, completion_tokens=7)
    assert_call(broken, prompt_tokens=1900, completion_tokens=7)
    assert_call(broken | {"completion_tokens": 0, "response_cost": 0}, prompt_tokens=None)


def test_what_the_price_depends_on_is_passed_on():
    record = litellm(
        response={},
        model_map_information={"model_map_key": "azure/gpt-4.1"},
        cost_breakdown={"service_tier": "flex"},
        hidden_params={"additional_headers": {"llm_provider-x-ms-deployment-name": "overflow"}},
        metadata={"is_silent_experiment": True},
    )
    assert_call(record, model="gpt-4.1", service_tier="flex", deployment="overflow", is_shadow=True)
