import pytest

from tests.ingest.loading import read_records
from tests.ingest.vendors.samples import (
    CORRELATION,
    START,
    assert_call,
    azure_request,
    azure_usage,
    calls,
    gateway,
)


def test_request_starts_at_its_ticks_and_its_lengths_are_not_tokens():
    assert_call(
        azure_request(),
        started_at=START,
        request_id=CORRELATION,
        provider="azure",
        api="chat",
        model="gpt-4o-2024-08-06",
        deployment="prod",
        region="swedencentral",
        status_code=200,
        is_stream=True,
        latency_ms=1500,
        prompt_tokens=None,
    )


def test_usage_row_unwraps_its_counts_and_has_no_status():
    assert_call(
        azure_usage(),
        started_at=START.replace(second=2),
        request_id=CORRELATION,
        status_code=None,
        prompt_tokens=1200,
        cached_tokens=1024,
        completion_tokens=80,
        ttft_ms=310.5,
        latency_ms=1490,
    )


def test_failed_call_has_unknown_tokens():
    row = azure_request({"promptTokens": 0, "completionTokens": 0}, resultSignature="429")
    assert_call(row, status_code=429, prompt_tokens=None, completion_tokens=None)


def test_caller_is_not_taken_for_a_user():
    assert_call(azure_request({"callerObjectId": "the-app-identity"}), user_id=None)


@pytest.mark.parametrize(
    ("name", "version", "model"),
    [
        ("gpt-35-turbo", "0301", "gpt-35-turbo-0301"),
        ("text-embedding-3-small", "1", "text-embedding-3-small"),
    ],
)
def test_model_version(name, version, model):
    assert_call(azure_request({"modelName": name, "modelVersion": version}), model=model)


@pytest.mark.parametrize(
    ("operation", "apis"),
    [
        ("Embeddings_Create", ["embeddings"]),
        ("getChatCompletions", ["chat"]),
        ("Creates a completion for the chat message", ["chat"]),
        ("create-response", ["responses"]),
        ("get-response", []),
        ("getChatCompletion", []),
        ("Create_Thread", []),
    ],
)
def test_only_inference_is_a_call(operation, apis):
    assert [call["api"] for call in calls(azure_request(operationName=operation))] == apis


def test_event_hub_batch_of_several_categories():
    batch = {"records": [azure_request(category="Audit"), azure_request(), gateway()]}
    assert [call["latency_ms"] for call in calls(batch)] == [1500, 1510]


def test_export_in_local_time_is_refused_not_shifted():
    row = {"TimeGenerated [Local Time]": "2026-03-02 10:00:00", "Category": "AzureOpenAIRequestUsage"}
    (reject,) = read_records([row]).rejects
    assert "UTC" in reject.reason
