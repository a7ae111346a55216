"""The real SDK against a loopback server."""

import asyncio
import gc
import gzip
import json
import time

import pytest

from llmtel.capture import context
from tests.capture.server import ASK, KEY, USAGE, Reply, answer, body, chunk, stream, throttled

openai = pytest.importorskip("openai")


def test_each_silent_retry_is_a_record(server, client, written):
    server.play(throttled(), throttled())
    with context(user_id=7, interaction_id="i1", experiment="tone", variant="warm"):
        reply = client.chat.completions.create(**ASK)

    assert reply.choices[0].message.content == "It is Lima"
    records = written()
    assert [record["status_code"] for record in records] == [429, 429, 200]
    assert {(r["user_id"], r["interaction_id"], r["variant"]) for r in records} == {(7, "i1", "warm")}
    assert records[2]["request"] == ASK
    assert records[2]["response"]["usage"] == USAGE
    assert "ttft_ms" not in records[2]


def test_first_token_time_skips_the_chunks_before_any_output(server, client, written):
    verdicts = {"id": "", "object": "", "model": "", "created": 0, "choices": [], "prompt_filter_results": []}
    words = [chunk(content="It"), chunk(content=" is"), chunk(content=" Lima")]
    server.play(stream(verdicts, chunk(role="assistant", content=""), *words, chunk("stop")))

    # Each pause is on the reader's side, so the order of the times does not depend on the machine's load.
    reply = client.chat.completions.create(**ASK, stream=True)
    next(reply), next(reply)
    time.sleep(0.05)
    next(reply)
    time.sleep(0.05)
    list(reply)

    (record,) = written()
    assert 50 <= record["ttft_ms"] <= record["latency_ms"] - 50
    assert record["response"][2:] == [chunk(content="It is Lima"), chunk("stop")]


def test_async_azure_tasks_keep_their_own_labels(server, recorder, written):
    async def ask(client, user):
        with context(user_id=user):
            await asyncio.sleep(0)
            await client.chat.completions.create(model="prod", messages=[{"role": "user", "content": user}])

    async def main():
        azure = openai.AsyncAzureOpenAI(azure_endpoint=server.url, api_key=KEY, api_version="2024-10-21")
        async with recorder.attach(azure) as client:
            await asyncio.gather(*(ask(client, f"u{number}") for number in range(8)))
            server.play(stream(chunk(content="Li"), chunk(content="ma"), chunk("stop")))
            reply = await client.chat.completions.create(**ASK, stream=True)
            return [part.choices[0].delta.content async for part in reply]

    assert asyncio.run(main()) == ["Li", "ma", None]
    *plain, streamed = written()
    assert len(plain) == 8
    assert all(record["user_id"] == record["request"]["messages"][0]["content"] for record in plain)
    assert {(record["provider"], record["deployment"]) for record in plain} == {("azure", "prod")}
    assert streamed["response"] == [chunk(content="Lima"), chunk("stop")]
    assert 0 < streamed["ttft_ms"] <= streamed["latency_ms"]


def test_responses_stream_keeps_only_its_last_event(server, client, written):
    response = {"id": "resp_1a2b", "object": "response", "output": [{"type": "message", "content": []}]}
    done = {"type": "response.completed", "response": response}
    server.play(stream({"type": "response.output_text.delta", "delta": "Hi"}, done))
    list(client.responses.create(model="gpt-4o", input="Hello", stream=True))

    (record,) = written()
    assert record["response"] == [done]
    assert record["ttft_ms"] > 0


def test_background_response_has_no_latency_and_only_its_last_poll_is_kept(server, client, written):
    queued = {"id": "resp_1a2b", "object": "response", "background": True, "status": "queued"}
    done = queued | {"status": "completed", "usage": {"input_tokens": 4, "output_tokens": 9}}
    server.play(body(queued), body(queued), body(done), body(done | {"background": False}))
    client.responses.create(model="gpt-4o", input="Hello", background=True)
    for _ in range(3):
        client.responses.retrieve("resp_1a2b")

    first, last = written()
    assert "latency_ms" not in first
    assert last == {"response": done}


def test_compressed_reply_is_decoded(server, client, written):
    packed = gzip.compress(json.dumps(answer()).encode())
    headers = {"content-type": "application/json", "content-encoding": "gzip"}
    server.play(Reply([packed[:20], packed[20:]], headers=headers))

    assert client.chat.completions.create(**ASK).usage.total_tokens == 14
    assert written()[0]["response"]["usage"] == USAGE


def test_lost_connection_and_timeout_reach_the_host_and_the_log(server, client, written):
    server.play(lambda: None, stream(chunk(content="It"), is_cut=True), server.hold)
    client = client.with_options(max_retries=0)
    with pytest.raises(openai.APIConnectionError):
        client.chat.completions.create(**ASK)
    with pytest.raises(Exception, match=r"Connection error|closed connection"):
        list(client.chat.completions.create(**ASK, stream=True))
    with pytest.raises(openai.APITimeoutError):
        client.chat.completions.create(**ASK, timeout=0.05)

    assert [(record.get("status_code"), record["error_code"]) for record in written()] == [
        (None, "connection_error"),
        (200, "connection_error"),
        (None, "timeout"),
    ]


def test_cancelled_task_is_recorded(server, recorder, written):
    server.play(server.hold)

    async def main():
        async with recorder.attach(openai.AsyncOpenAI(base_url=server.url, api_key=KEY)) as client:
            task = asyncio.create_task(client.chat.completions.create(**ASK))
            while server.replies and not task.done():
                await asyncio.sleep(0.01)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task

    asyncio.run(main())
    assert [record["error_code"] for record in written()] == ["cancelled"]


@pytest.mark.parametrize("how", ["closed", "dropped", "never read"])
def test_abandoned_stream_is_recorded_once(server, client, written, how):
    server.play(stream(chunk(content="It"), server.hold))
    reply = client.chat.completions.create(**ASK, stream=True)
    if how != "never read":
        next(reply)
    if how == "closed":
        reply.close()
    del reply
    gc.collect()

    (record,) = written()
    assert record["response"] == ([] if how == "never read" else [chunk(content="It")])
    assert "error_code" not in record


def test_no_credential_or_bulk_is_written(server, client, written):
    tool = {"type": "mcp", "server_label": "crm", "authorization": "tool-secret"}
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,PIXELS"}}
    link = {"type": "image_url", "image_url": {"url": "https://example.test/a.png?sig=link-secret"}}
    server.play(
        body({"error": {"code": "invalid_api_key", "message": "Incorrect key: 0123****cdef"}}, 401),
        body(answer() | {"tools": [tool], "echo": KEY}, **{"set-cookie": "cookie-secret", "api-key": KEY}),
        body({"object": "list", "data": [{"index": 0, "embedding": [-0.125]}], "usage": USAGE}),
    )
    with pytest.raises(openai.AuthenticationError):
        client.chat.completions.create(**ASK)
    pasted = {"type": "text", "text": "My task-management-application-name uses sk-proj-" + "a1" * 20}
    client.chat.completions.create(
        model="gpt-4o",
        messages=[{"role": "user", "content": [picture, link, pasted]}],
        extra_body={"tools": [tool], "data_sources": [{"authentication": {"key": "search-secret"}}]},
    )
    client.embeddings.create(model="text-embedding-3-small", input="Lima")

    records = written()
    text = json.dumps(records)
    assert [word for word in (KEY, "cdef", "-secret", "PIXELS", "sk-proj", "-0.125") if word in text] == []
    assert "task-management-application-name" in text
    assert records[0]["response"]["error"]["code"] == "invalid_api_key"
    assert records[2]["response"]["usage"] == USAGE


def test_attaching_twice_records_once_and_other_endpoints_not_at_all(server, client, recorder, written):
    recorder.attach(client.with_options(timeout=30))
    server.play(body({"object": "list", "data": []}))
    client.models.list()
    client.chat.completions.create(**ASK)
    assert len(written()) == 1


def test_own_http_client_with_a_proxy(server, recorder, written):
    httpx = pytest.importorskip("httpx")
    http_client = httpx.Client(proxy=server.url)
    with recorder.attach(openai.OpenAI(base_url=server.url, api_key=KEY, http_client=http_client)) as client:
        client.chat.completions.create(**ASK)
    assert written()[0]["response"]["usage"] == USAGE


def test_html_error_page_keeps_its_status(server, client, written):
    server.play(Reply([b"<html>Bad gateway \xff</html>"], 502, {"retry-after-ms": "1"}))
    client.chat.completions.create(**ASK)
    assert [(record["status_code"], "response" in record) for record in written()] == [
        (502, False),
        (200, True),
    ]


def test_other_objects_are_refused(recorder):
    with pytest.raises(TypeError, match="Pass an OpenAI"):
        recorder.attach("client")
