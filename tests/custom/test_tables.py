"""Loading a team's tables, into a draft that holds only a few calls."""

import gzip
import json
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from llmtel.errors import UsageError
from llmtel.ingest.tables import reading
from llmtel.ingest.tables.step import load_tables
from llmtel.ingest.tables.values import typed
from llmtel.privacy.forgetting import forget
from llmtel.settings import load_settings
from llmtel.store.loads import Store
from llmtel.store.user_ids import hash_user_id
from llmtel.warehouse.draft import Draft
from llmtel.warehouse.publish import publish
from llmtel.warehouse.query import read_rows
from tests.building import new_workspace

TABLE = '[tables.users]\npath = "users.data"\nkey = "user_id"\n'
CLEAN = "user_id,plan\n007,pro\n7,free\nzoë,\n"
ROWS = [("007", "pro"), ("7", "free"), ("zoë", None)]
RECORDS = [{"user_id": user, "plan": plan} for user, plan in ROWS]
CALLS = """
    create or replace table calls as
    select *, date '2026-03-05' as day, false as is_shadow, map {'org': 'acme'} as tags
    from (values ('007'), ('007'), ('7'), ('8'), (null)) as calls (user_id)
"""


class Team:
    def __init__(self, folder):
        self.folder, self.file = folder, folder / "users.data"

    def load(self, content=None, settings=TABLE):
        if content is not None:
            self.file.write_bytes(content.encode() if isinstance(content, str) else content)
        workspace = new_workspace(self.folder, settings)
        self.draft = Draft(workspace, load_settings(workspace))
        self.draft.folder.mkdir(parents=True, exist_ok=True)
        with self.draft.connect() as connection:
            connection.execute(CALLS)
        return load_tables(self.draft)

    def rows(self, sql="select key, c_plan from inputs.table_users order by all"):
        with self.draft.connect() as connection:
            return connection.execute(sql).fetchall()

    def listed(self):
        with self.draft.connect() as connection:
            return read_rows(connection, "from inputs.team_tables")

    def forget(self, user):
        publish(self.draft)
        Store(self.draft.workspace).create()
        forget(self.draft.workspace, self.draft.settings, [user])


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def parquet(table):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        'Users, as of March;\r\n;\r\n"User ID";PLAN\r\n 007 ; pro \r\n;\r\n7;free\r\nzoë;'.encode("utf-16"),
        gzip.compress("plan\tuserId\npro\t007\nfree\t7.0\nNULL\tzoë\n".encode()),
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 3, "users": RECORDS}),
        "\n".join(map(json.dumps, [RECORDS[0], {"user_id": 7, "plan": "free"}, {"user_id": "zoë"}])),
        parquet(pa.Table.from_pylist(RECORDS)),
    ],
    ids=["csv", "spreadsheet", "tsv", "array", "wrapped", "lines", "parquet"],
)
def test_every_form_of_a_table_gives_the_same_rows(team, content):
    assert team.load(content) == []
    assert team.rows() == team.rows("select user_id, plan from custom.users order by all") == ROWS


def assert_reads_parts_from_storage(team, system):
    settings = TABLE.replace("users.data", "s3://bucket/users")
    for number, part in enumerate([RECORDS[:2], RECORDS[2:]]):
        system.pipe(f"/bucket/users/part-{number}.parquet", parquet(pa.Table.from_pylist(part)))
    system.pipe("/bucket/users/_SUCCESS", b"")
    team.load(settings=settings)
    assert team.rows() == ROWS
    system.rm("/bucket/users/part-0.parquet")
    system.pipe("/bucket/users/new.csv", b"user_id,plan\n007,team\n")
    team.load(settings=settings)
    assert team.rows() == [("007", "team"), ("zoë", None)]


def test_a_folder_of_parts_in_object_storage_is_one_table(team, memory):
    assert_reads_parts_from_storage(team, memory)


@pytest.mark.slow
def test_real_s3_server(team, s3):
    assert_reads_parts_from_storage(team, s3)


def test_the_match_rate_counts_calls_and_the_digest_follows_the_rows_alone(team):
    team.load(CLEAN)
    [first] = team.listed()
    assert (first["calls"], first["calls_with_key"], first["matched_calls"]) == (5, 4, 3)
    team.load("plan;user_id\n;zoë\nfree;7\npro;007\n")
    assert team.listed() == [first]
    team.load("user_id,plan\n007,free\n7,pro\nzoë,\n")
    assert team.listed()[0]["digest"] != first["digest"]
    team.load(settings="")
    assert team.rows("select table_name from duckdb_tables() order by all") == [("calls",), ("team_tables",)]


def test_a_list_of_ids_or_a_tag_can_be_joined_and_what_joins_nothing_is_said(team):
    assert team.load("Name\nacme\n", TABLE.replace("user_id", "tags.org") + 'column = "Name"') == []
    assert team.listed()[0]["matched_calls"] == 5
    keyless, unmatched = team.load("user_id,plan\n07,pro\n,free\n")
    assert "1 row without a user_id left out, first line 3" in keyless
    assert "no call's user_id is in it" in unmatched


def test_a_row_holds_from_its_day_until_the_next(team):
    content = """user_id,plan,Valid From
        7,team,2026-03-09T23:30:00Z
        7,trial,10/03/2026 00:10
        7,free,
        7,pro,13/02/2026
        8,old,"Jan 1, 1970"
    """
    team.load(content.rstrip(), f'timezone = "Europe/Berlin"\n{TABLE}')
    assert team.rows("select key, c_plan, first_day, last_day from inputs.table_users") == [
        ("7", "free", date.min, date(2026, 2, 12)),
        ("7", "pro", date(2026, 2, 13), date(2026, 3, 9)),
        ("7", "team", date(2026, 3, 10), date.max),
        ("8", "old", date(1970, 1, 1), date.max),
    ]
    assert (team.listed()[0]["is_dated"], team.listed()[0]["matched_calls"]) == (True, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user_id,plan\nu1,a\nu2,b\n u1,c\n", "duplicate key: user_id 'u1' is in line 2 of .* line 4 of"),
        ("user_id,plan,valid_from\nu1,a,2026-03-01\nu1,b,1 Mar 2026\n", "'u1'.*the same valid_from"),
        ("user_id,plan,valid_from\nu1,a,01/02/2026\n", "line 2 .* '01/02/2026' could be .* date_order"),
        ("user_id,plan,valid_from\nu1,a,2026-03-01\nu2,a,soon\n", "line 3 .* 'soon' is not a date"),
        ("user_id,plans\nu1,a\n", "no column 'plan', which `dimensions` names. Did you mean 'plans'"),
        ("user,plan\nu1,a\nu2,b\n", "no column 'user_id'. Did you mean 'user'"),
        ("user_id,plan,Plan\nu1,a,b\n", "Several columns of users.data are named 'plan'"),
        ("user_id,plan\nu1,a,b\n", "Line 2 of users.data cannot be read. The row has 3 cells"),
        ('user_id,plan\nu1,"a\nu2,b\n', "A quote may be left open"),
        ('[{"user_id": "u1", "plan": "a"}, {"user_id": "u', "ends in the middle"),
        (CLEAN.encode("cp1252"), "Line 4 .* set `encoding`"),
        ("", "users.data is empty"),
        (None, "Nothing matches 'users.data'"),
        ("user_id,plan\n" + "".join(f"{n},a\n" for n in range(11)), "A table can have 10 rows"),
    ],
)
def test_a_table_that_could_give_wrong_numbers_is_refused(team, content, message, monkeypatch):
    monkeypatch.setattr(reading, "MOST_ROWS", 10)
    with pytest.raises(UsageError, match=f"The table 'users' is refused.*{message}"):
        team.load(content, f'dimensions = ["users.plan"]\n{TABLE}')


def test_the_settings_settle_what_the_file_cannot(team):
    content = "user_id,plan,since\nzoë,pro,01/02/26\n".encode("cp1252")
    team.load(content, f'{TABLE}encoding = "cp1252"\ndate_order = "mdy"\nvalid_from = "Since"')
    assert team.rows("select user_id, since, last_day from custom.users") == [
        ("zoë", date(2026, 1, 2), date.max)
    ]


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["12", "-3", "N/A"], [12, -3, None]),
        (["1.50", "2", "1.234"], [1.5, 2.0, 1.234]),
        (["1,5", "2"], [1.5, 2.0]),
        (["1,250.5", "2,500", "1.5E+03"], [1250.5, 2500.0, 1500.0]),
        (["1.250,5", "2.500"], [1250.5, 2500.0]),
        (["3.0", "12.0"], [3, 12]),
        (["TRUE", "false"], [True, False]),
        (["03/04/2026", "13/04/2026"], [date(2026, 4, 3), date(2026, 4, 13)]),
        (["2026-03-01T10:00:00+02:00"], [datetime(2026, 3, 1, 8)]),
        *((it, it) for it in (["007", "7"], ["1.1", "1.10"], ["1,234"], ["+49301234"], ["9" * 20], ["NA"])),
        *(
            (it, it)
            for it in (
                ["03/04/2026"],
                ["1.2.2026", "x"],
                ["NA", "EU"],
                ["12e3"],
                ["2026-03"],
                ["192.168.100.200"],
            )
        ),
    ],
)
def test_a_column_gets_a_type_only_if_that_loses_nothing(texts, values):
    found = typed(pa.array(texts), None, None).to_pylist()
    assert (found, type(found[0])) == (values, type(values[0]))


def test_a_spreadsheets_numbers_and_totals(team):
    [warning] = team.load("user_id;seats;price;city\n7;2.500;0,5;Ko\u0308ln\nTotal;2.500;0,5;\n")
    assert "line 3 of users.data is a row of totals" in warning
    assert team.rows("from custom.users") == [("7", 2500, 0.5, "Köln")]


def test_ids_stay_text(team):
    team.load("user_id,accountId,seats,paid\n7,12,3,true\n")
    assert team.rows("from custom.users") == [("7", "12", 3, True)]


def test_user_ids_are_hashed_like_those_of_the_logs(team, monkeypatch):
    monkeypatch.setenv("LLMTEL_USER_KEY", secret := "sixteen characters")
    team.load("id,manager_user_id\nann,bob\n", f'{TABLE}column = "id"\n[privacy]\nhash_user_ids = true')
    ann, bob = (hash_user_id(user, secret.encode()) for user in ("ann", "bob"))
    assert team.rows("from custom.users") == [(ann, bob)]
    assert team.rows("select key, c_id, c_manager_user_id from inputs.table_users") == [(ann, ann, bob)]


def test_a_forgotten_user_never_loads_even_if_no_record_named_them(team):
    team.load("user_id,plan,manager_user_id\nann,pro,\nbob,free,ann\n")
    team.forget("ann")
    assert not team.draft.last_good_digest_file.exists()
    team.load()
    assert team.rows("from custom.users") == [("bob", "free", None)]


def test_forgetting_does_not_wait_for_a_broken_file(team):
    team.load(CLEAN)
    team.forget("007")
    team.file.unlink()
    [warning] = team.load()
    assert "keeps its last published rows" in warning
    assert team.rows() == ROWS[1:]
    publish(team.draft)
    with pytest.raises(UsageError, match="Nothing matches"):
        team.load()
