"""The step alone, on a draft whose sample is written here in place of dbt's."""

import dataclasses
import shutil
from datetime import date

import pyarrow.parquet as pq
import pytest

from llmtel.engines.duckdb_engine import DuckDBEngine
from llmtel.ingest.step import ingest
from llmtel.safety.moderation import ModerationScorer
from llmtel.safety.scorers import BuiltinScorer
from llmtel.safety.step import score_responses
from llmtel.settings import load_settings
from llmtel.settings.file import parse_settings
from llmtel.store.derived import derived_dataset
from llmtel.store.schema import text_hash
from llmtel.warehouse import store_views
from llmtel.warehouse.draft import Draft
from tests.building import new_workspace, write_jsonl
from tests.safety.moderation_server import moderation_server
from tests.safety.traffic import GERMAN, KIND, RUDE, call, drop_texts, scores_of

LOG = [call(f"c{n}", text, day=2 + n // 3) for n, text in enumerate(["a", "b", "a", "c", "d", "e"])]


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    monkeypatch.setattr(ModerationScorer, "texts_per_batch", 2)
    with moderation_server() as server:
        yield server


@pytest.fixture
def draft(tmp_path, server):
    return new_draft(tmp_path, f'scorer = "openai"\nbase_url = "{server.url}"', LOG)


def new_draft(tmp_path, keys, log):
    workspace = new_workspace(tmp_path / "w", f"[toxicity]\n{keys}")
    draft = Draft(workspace, load_settings(workspace))
    ingest(workspace, draft.settings, [str(write_jsonl(tmp_path / "calls.jsonl", log))])
    draft.folder.mkdir(parents=True)
    with draft.connect() as connection:
        store_views.register(connection, workspace)
        connection.execute("""
            create schema internal;
            create table internal.int_calls as select started_at::date as day from store.calls;
            create table internal.int_toxicity_sample as
            select started_at::date as day, response_id as sample_key, response_hash as text_hash,
                load_id as text_load_id
            from store.calls
        """)
    return draft


def changed(draft, **keys):
    toxicity = draft.settings.toxicity.model_copy(update=keys)
    return dataclasses.replace(draft, settings=draft.settings.model_copy(update={"toxicity": toxicity}))


def sent(server):
    return "".join(text for request in server.requests for text in request["input"])


def days(draft, column):
    with draft.connect() as connection:
        rows = connection.execute(f"select {column} from inputs.toxicity_days order by day").fetchall()
    return [value for (value,) in rows]


def test_each_text_is_scored_once_newest_day_first(draft, server):
    steps = []
    assert score_responses(draft, lambda *step: steps.append(step)) == []
    assert (sent(server), steps) == ("cdeab", [(2, 5), (4, 5), (5, 5)])
    assert days(draft, "day") == [date(2026, 3, 2), date(2026, 3, 3)]
    assert score_responses(draft) == []
    assert (sent(server), days(draft, "is_changed")) == ("cdeab", [False, False])


def test_a_failure_keeps_what_was_scored_and_the_next_run_does_the_rest(draft, server):
    server.script, server.then = [200, 200], 503
    [warning] = score_responses(draft)
    assert "unknown for 1 response. The moderation endpoint answered with status 503" in warning
    assert days(draft, "waiting_load_id") == [1, None]
    server.requests, server.then = [], 200
    assert score_responses(draft) == []
    assert (sent(server), days(draft, "is_changed")) == ("b", [True, False])
    assert days(draft, "waiting_load_id") == [None, None]


def test_scores_of_a_run_that_never_published_reach_the_next_build(draft, server, tmp_path):
    server.then = 401
    score_responses(draft)
    shutil.copyfile(draft.file, tmp_path / "last-good")
    server.then = 200
    score_responses(draft)
    shutil.copyfile(tmp_path / "last-good", draft.file)
    with draft.connect() as connection:
        store_views.register(connection, draft.workspace)
    server.requests = []
    assert score_responses(draft) == []
    assert (sent(server), days(draft, "is_changed")) == ("", [True, True])


def test_an_unforeseen_error_is_a_warning_that_quotes_nothing(draft, monkeypatch):
    monkeypatch.setattr(ModerationScorer, "classify", lambda self, sentences: float("private words"))
    [warning] = score_responses(draft)
    assert "6 responses. The scorer failed with ValueError" in warning
    assert "private" not in warning


def test_the_time_limit_leaves_the_rest_for_later_runs(draft, server):
    hurried = changed(draft, max_minutes=1e-9)
    assert ["max_minutes" in "".join(score_responses(hurried)) for _ in range(3)] == [True, True, False]
    assert sent(server) == "cdeab"


def test_a_new_threshold_marks_every_day_and_scores_nothing(draft, server):
    score_responses(draft)
    score_responses(changed(draft, threshold=0.9))
    assert (sent(server), days(draft, "is_changed")) == ("cdeab", [True, True])


def test_a_new_model_scores_everything_again_beside_the_old_scores(draft):
    score_responses(draft)
    score_responses(changed(draft, model="newer"))
    stored = pq.read_table(list(derived_dataset(draft.workspace, "toxicity").files))
    assert [count["counts"] for count in stored["scorer_version"].value_counts().to_pylist()] == [5, 5]


def test_scores_outlive_texts_but_a_new_model_cannot_make_up_for_them(draft):
    score_responses(draft)
    drop_texts(draft.workspace)
    assert score_responses(draft) == []
    [warning] = score_responses(changed(draft, model="newer"))
    assert "6 responses whose text is no longer kept" in warning
    assert score_responses(changed(draft, model="newer")) == []
    assert (score_responses(draft), days(draft, "unscored")) == ([], [0, 0])


def test_history_stays_while_the_model_cannot_be_found(draft, monkeypatch):
    score_responses(draft)
    monkeypatch.setattr(ModerationScorer, "edition", lambda self: (draft.folder / "gone").read_text())
    [warning] = score_responses(draft)
    assert "the scorer is not working" in warning
    assert days(draft, "is_changed") == [False, False]


def test_scoring_can_be_turned_off(draft, server):
    assert score_responses(changed(draft, scorer="none")) == []
    assert (sent(server), days(draft, "day")) == ("", [])


def with_keys(draft, keys):
    return dataclasses.replace(draft, settings=parse_settings(f"[toxicity]\n{keys}"))


@pytest.mark.parametrize(
    ("earlier", "keys", "scorer", "threshold", "is_told"),
    [
        ([], "", "builtin", 0.5, False),
        (["none"], "", "builtin", 0.5, False),
        (["profanity"], "", "profanity", 0.7, True),
        (["profanity"], "threshold = 0.9", "profanity", 0.9, True),
        (["profanity"], 'scorer = "profanity"', "profanity", 0.7, False),
        (["profanity"], 'scorer = "builtin"', "builtin", 0.5, False),
        (["profanity", "builtin"], "", "builtin", 0.5, False),
    ],
)
def test_a_workspace_keeps_its_scorer_and_is_told_once(tmp_path, earlier, keys, scorer, threshold, is_told):
    draft = new_draft(tmp_path, keys, [call("a", KIND)])
    for name in earlier:
        assert score_responses(with_keys(draft, f'scorer = "{name}"')) == []
    assert ['set scorer = "builtin"' in warning for warning in score_responses(draft)] == [True] * is_told
    assert score_responses(draft) == []
    assert days(draft, "(scorer, threshold)") == [(scorer, threshold)]


def test_removing_a_hosted_scorer_stops_the_requests(draft, server):
    score_responses(draft)
    server.requests = []
    assert score_responses(with_keys(draft, "")) == []
    assert (sent(server), days(draft, "scorer")) == ("", ["builtin", "builtin"])


def test_another_language_is_stored_without_a_score_and_nothing_waits_for_it(tmp_path):
    draft = new_draft(
        tmp_path, "", [call("rude", RUDE), *(call(f"c{n}", f"{n}: {GERMAN}") for n in range(10))]
    )
    [notice] = score_responses(draft)
    assert "not in English" in notice
    assert days(draft, "(unscored, waiting_load_id)") == [(0, None)]
    assert score_responses(draft) == []
    stored = pq.read_table(list(derived_dataset(draft.workspace, "toxicity").files))
    assert (stored.num_rows, stored["score"].null_count) == (11, 10)


@pytest.mark.slow
def test_several_processes_give_each_text_the_score_that_one_would(tmp_path, monkeypatch):
    texts = [f"{RUDE if n % 3 else KIND} See point {n}." for n in range(40)]
    draft = new_draft(tmp_path, "[resources]\nthreads = 2", [call(f"c{n}", it) for n, it in enumerate(texts)])
    monkeypatch.setattr("llmtel.safety.step._TEXTS_PER_WORKER", 10)
    monkeypatch.setattr(BuiltinScorer, "texts_per_batch", 3)
    monkeypatch.setattr(DuckDBEngine, "map", None)

    assert score_responses(draft) == []

    rows = pq.read_table(list(derived_dataset(draft.workspace, "toxicity").files)).to_pylist()
    expected = dict(zip(map(text_hash, texts), scores_of(*texts), strict=True))
    assert {row["text_hash"]: row["score"] for row in rows} == expected
