"""Funnel, conversations, users and documents, in a zone whose clocks go forward on 29 March 2026."""

import pytest

import llmtel
from tests.building import build, daily, new_workspace, query, write_jsonl
from tests.records import call, event, failure

pytestmark = [pytest.mark.slow, pytest.mark.ci]

SETTINGS = """
timezone = "Europe/Berlin"
accept_events = ["copied"]

[metrics.retried_rate]
table = "interactions"
numerator = "attempts > 1"
denominator = "has_prompt"
"""


def at(day, clock):
    return f"2026-03-{day:02d}T{clock}+01:00"


def turn(timestamp, name, **fields):
    return call(timestamp, name, **{"interaction_id": name, "latency_ms": 1000} | fields)


RECORDS = [
    # One interaction and its conversation cross local midnight; a retry recovers a 429.
    event(at(2, "23:59:50"), "prompt_submitted", interaction_id="late", duration_ms=4000),
    failure(
        at(2, "23:59:55"),
        429,
        interaction_id="late",
        feature="night",
        user_id="ann",
        user_prompt="こんにちは",
    ),
    turn(at(3, "00:00:05"), "late", feature="night", user_id="ann", response_text="Привет 🙂"),
    event(at(3, "00:00:05.500"), "first_token_rendered", interaction_id="late"),
    event(at(3, "00:00:07.500"), "response_shown", interaction_id="late"),
    event(at(4, "09:00:00"), "kept", interaction_id="late", text="Привет!"),
    turn(at(3, "00:20:00"), "next", feature="night", user_id="ann", user_prompt="こんばんは"),
    turn(at(3, "00:50:01"), "apart", feature="night", user_id="ann"),
    failure(at(3, "12:00:00"), 429, interaction_id="lost", feature="throttled"),
    # A feature that starts to log accepts on its second day, and never logs showing.
    turn(at(2, "10:00:00"), "before", feature="draft"),
    event(at(3, "09:59:00"), "copied", interaction_id="early_event", event_id="e1"),
    event(at(3, "09:59:00"), "copied", interaction_id="early_event", event_id="e1", feature="draft"),
    turn(at(3, "10:00:00"), "early_event", feature="draft"),
    turn(at(3, "10:01:00"), "rejected", feature="draft"),
    event(at(3, "10:01:05"), "rejected", interaction_id="rejected"),
    event(at(3, "10:01:06"), "thumbs_up", interaction_id="rejected"),
    event(at(3, "10:01:07"), "thumbs_down", interaction_id="rejected"),
    event(at(3, "10:02:00"), "accepted", interaction_id="no_call", feature="draft"),
    event(at(3, "10:03:00"), "opportunity", interaction_id="ignored", feature="draft"),
    turn(at(3, "10:04:00"), "deleted", feature="draft"),
    event(at(3, "10:05:00"), "kept", interaction_id="deleted", text="some"),
    event(at(3, "10:06:00"), "kept", interaction_id="deleted", text=""),
    # Bob looks round in one session and calls in the next; Cy calls in his first.
    event(at(2, "08:00:00"), "page_view", user_id="bob", session_id="b1"),
    turn(at(2, "09:00:00"), "bob1", user_id="bob", session_id="b2", tags={"plan": "pro"}, latency_ms=100),
    turn(at(2, "09:10:00"), "cy1", user_id="cy", session_id="c1", tags={"plan": "pro"}, latency_ms=200),
    turn(at(4, "09:00:00"), "bob2", user_id="bob", session_id="b3", tags={"plan": "pro"}, latency_ms=900),
    turn(at(9, "09:00:00"), "bob3", user_id="bob", session_id="b4"),
    event(at(2, "09:00:00"), "document_view", document_id="d", user_id="bob", duration_ms=1000),
    event(at(3, "09:00:00"), "document_edit", document_id="d", user_id="bob", editor="llm", chars=30),
    event(at(3, "09:01:00"), "document_edit", document_id="d", user_id="cy", editor="user", chars=5),
    event(at(3, "09:02:00"), "document_view", document_id="d", user_id="cy", duration_ms=3000),
    event(at(3, "09:03:00"), "document_view", document_id="d", user_id="cy", duration_ms=5000),
    event(at(3, "09:04:00"), "document_action", document_id="d", name="share"),
    event(at(3, "09:00:00"), "measure", name="it's {{ good }}", value=4),
    event(at(3, "09:00:01"), "measure", name="it's {{ good }}", value=1),
    event(at(3, "09:00:00"), "component", name="retrieval", duration_ms=80),
    # 22:30 UTC is still the 28th before the change, and already the 30th after it.
    call("2026-03-28T22:30:00Z", "winter", feature="clocks"),
    call("2026-03-29T21:30:00Z", "short_day", feature="clocks"),
    call("2026-03-29T22:30:00Z", "summer", feature="clocks"),
    call("2090-01-01T00:00:00Z", "wrong_clock", feature="stray"),
]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = new_workspace(tmp_path_factory.mktemp("product"), SETTINGS)
    build(workspace, [write_jsonl(workspace.root / "logs.jsonl", RECORDS)])
    return workspace


@pytest.mark.parametrize(
    ("segment", "metric", "values"),
    [
        ("clocks", "calls", {28: 1, 29: 1, 30: 1}),
        ("night", "calls", {2: 1, 3: 3}),
        ("night", "prompts", {2: 1, 3: 2}),
        ("night", "retried_rate", {2: 1, 3: 0}),
        ("night", "conversations", {2: 1, 3: 1}),
        ("night", "conversation_length", {2: 2, 3: 1}),
        ("night", "conversation_seconds", {2: 5 + 20 * 60 + 1, 3: 1}),
        ("night", "seconds_between_prompts", {3: 1205}),
        ("night", "seconds_between_responses", {3: 1195}),
        ("night", "first_render_ms_p50", {2: 15_500}),
        ("night", "rendered_tokens_per_second_p50", {2: 99 / 2}),
        ("night", "response_generating_seconds", {2: 11, 3: 1}),
        ("night", "prompt_writing_seconds", {2: 4}),
        ("night", "response_chars", {2: 8}),
        ("night", "prompt_edit_distance", {3: 2}),
        ("night", "kept_edit_distance", {2: 2}),
        ("night", "unused_tokens", {2: 0, 3: 200}),
        ("draft", "opportunities", {2: 1, 3: 5}),
        ("draft", "prompts", {2: 1, 3: 4}),
        ("draft", "prompt_rate", {3: 4 / 5}),
        ("draft", "seen", {3: 4}),
        ("draft", "accepts", {3: 3}),
        ("draft", "accept_rate", {3: 3 / 4}),
        ("draft", "kept_rate", {3: 0}),
        ("draft", "rejects", {3: 1}),
        ("draft", "thumbs_up", {3: 0}),
        ("draft", "thumbs_down", {3: 1}),
        ("draft", "cost_per_accept", {3: 3 * 0.0035 / 2}),
        ("all", "dau", {2: 3, 3: 1, 4: 1, 9: 1}),
        ("all", "retention_d1", {2: 1 / 3}),
        ("all", "retention_d7", {2: 1 / 3}),
        ("all", "retention_d28", {}),
        ("all", "first_session_adoption_rate", {2: 1 / 2}),
        ("all", "llm_documents_read", {2: 0, 3: 1}),
        ("all", "creators_per_document", {3: 2}),
        ("all", "creator_sessions_per_document", {}),
        ("all", "llm_chars_added", {3: 30}),
        ("all", "reading_seconds_per_document", {2: 1, 3: 8}),
        ("all", "actions_per_llm_document", {3: 1}),
        ("all", "measure.it's {{ good }}", {3: 2.5}),
        ("retrieval", "component_ms_p95", {3: 80}),
    ],
)
def test_daily_values(workspace, segment, metric, values):
    expected = {f"2026-03-{day:02d}": value for day, value in values.items()}
    assert daily(workspace, metric, segment) == pytest.approx(expected)


def test_whether_a_retry_recovered_a_429(workspace):
    rows = query(workspace, "from interactions where responses_429 > 0")
    assert {row["interaction_id"]: row["is_429_recovered"] for row in rows} == {"late": True, "lost": False}


def test_events_with_one_id_are_one(workspace):
    assert [row["feature"] for row in query(workspace, "from events where event = 'copied'")] == ["draft"]


def test_a_window_is_complete_once_the_log_spans_it_and_the_last_day_never_is(workspace):
    sql = "select min(day)::text as first, max(day)::text as last from metrics_daily where metric = ? and is_complete"
    assert query(workspace, sql, "wau") == [{"first": "2026-03-08", "last": "2026-03-29"}]
    assert query(workspace, sql, "calls") == [{"first": "2026-03-02", "last": "2026-03-29"}]


def test_a_week_is_computed_from_the_facts(workspace):
    with llmtel.open(workspace.root) as warehouse:
        users = warehouse.metric("dau", "wau", grain="week", end="2026-03-15")
        latency = warehouse.metric("latency_ms_p50", by="tags.plan", grain="week", end="2026-03-08")
    assert users[["dau", "wau"]].to_numpy().tolist() == [[3, 3], [1, 1]]
    # The days' medians are 150 and 900.
    assert latency.set_index("tags.plan").loc["pro", "latency_ms_p50"] == 200


def test_hours_carry_their_offset_across_a_change_of_clocks(workspace):
    with llmtel.open(workspace.root) as warehouse:
        hours = warehouse.metric("calls", grain="hour", start="2026-03-28", end="2026-03-30")["hour"]
    assert [hour.isoformat() for hour in hours] == [
        "2026-03-28T23:00:00+01:00",
        "2026-03-29T23:00:00+02:00",
        "2026-03-30T00:00:00+02:00",
    ]


def test_a_users_words_stay_data_in_a_metric_query(workspace):
    with llmtel.open(workspace.root) as warehouse:
        assert warehouse.metric("measure_total.it's {{ good }}").iloc[0, 1] == 5
        assert warehouse.metric("calls", by="tags.x'] or 1 --", end="2026-03-02")["calls"].tolist() == [4]
