from datetime import datetime

import pytest

from tests.ingest.loading import TIME

CLEAN = (
    "timestamp,user_id,model,prompt_tokens,latency_ms,user_prompt\n"
    '2026-03-24 09:00:00,007,gpt-4o,1200,812.5,"Zoë said ""hi"",\n{""a"": 1}"\n'
    '2026-03-24 09:00:01,u2,gpt-4o,,1500.25,5" disk\n'
)
EXPECTED = [
    (datetime(2026, 3, 24, 9), "007", 1200, 812.5, 'Zoë said "hi",\n{"a": 1}'),
    (datetime(2026, 3, 24, 9, 0, 1), "u2", None, 1500.25, '5" disk'),
]


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f'"{delimiter}\n', '",\n')


GERMAN = delimited(";").replace(".5;", ",5;").replace("1500.25", "1.500,25").replace("1200", "1.200")
FORMS = {
    "clean": CLEAN,
    "no last line break": CLEAN.rstrip(),
    "tabs in utf-16": delimited("\t").encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "pipes": delimited("|"),
    "decimal commas": GERMAN.replace("2026-03-24", "24.03.2026"),
    "separator hint": "sep=;\n" + delimited(";"),
    "titles": "Calls, by user\nExported,2026-03-25,,,,\n\n" + CLEAN,
    "blank rows": CLEAN.replace('}"\n', '}"\n\n,,,,,\n') + "\n\n",
    "other spelling": CLEAN.replace(
        "timestamp,user_id,model,prompt_tokens", "TIMESTAMP, User ID,Model ,promptTokens"
    ),
    "thousands": CLEAN.replace("1200", '"1,200"').replace("1500.25", '"1,500.25"'),
    "null words": CLEAN.replace(",,", ",NULL,").replace("1200", "1200.0"),
    "header repeated": CLEAN + CLEAN.partition("\n")[0] + "\n",
}


def read(loader):
    columns = ["started_at", "user_id", "prompt_tokens", "latency_ms", "prompt_text"]
    return [tuple(row.values()) for row in loader.table().select(columns).to_pylist()]


@pytest.mark.parametrize("form", FORMS)
def test_tables_as_people_save_them(loader, form):
    loader.write("export.txt", FORMS[form])
    assert loader.load().warnings == ()
    assert read(loader) == EXPECTED


def test_rows_keep_their_lines_across_splits(loader, small_splits):
    header, _, rows = CLEAN.partition("\n")
    loader.write("a.csv", (header + "\n" + rows * 20).replace("\n", "\r\n"))
    loader.load()
    assert loader.column("source_line") == [line for n in range(20) for line in (2 + 3 * n, 4 + 3 * n)]


def test_other_encoding_is_refused_until_it_is_named(loader):
    loader.write("a.csv", CLEAN.encode("cp1252"))
    assert "encoding" in loader.load().warnings[0]
    loader.load('encoding = "windows-1252"')
    assert (read(loader), loader.rejects()) == (EXPECTED, [])


@pytest.mark.parametrize(("mark", "latency"), [(".", 1.234), (",", 1234)])
def test_ambiguous_number_is_refused_until_the_mark_is_named(loader, mark, latency):
    loader.write("a.csv", f"timestamp;latency_ms\n{TIME};1.234\n")
    assert 'decimal = "."' in loader.load().warnings[0]
    loader.load(f'decimal = "{mark}"')
    assert loader.column("latency_ms") == [latency]


def test_misshapen_rows_are_rejected_alone(loader):
    rows = ["1,m", "2,m,extra", "3", '4,"open', "5,m", '6,"m"', "7,m"]
    loader.write("a.csv", "prompt_tokens,model\n" + "".join(f"{row}\n" for row in rows))
    loader.load()
    assert loader.numbers() == [1, 5, 6, 7]
    assert [line for line, _ in loader.rejects()] == [3, 4, 5]


def test_two_columns_of_one_name(loader):
    loader.write("a.csv", "model,prompt_tokens,Prompt Tokens\nm,1,2\n")
    assert "Several columns are named prompt_tokens" in loader.load().warnings[0]
    assert loader.numbers() == []


def test_flattened_columns_and_json_cells(loader):
    loader.write("a.csv", 'model,usage.prompt_tokens,tags.plan,experiments\nm,5,pro,"{""a"": ""on""}"\n')
    loader.load()
    (row,) = loader.table().to_pylist()
    assert (row["prompt_tokens"], row["tags"], row["experiments"]) == (5, [("plan", "pro")], [("a", "on")])


def test_last_cell_that_was_still_being_written_is_read_again(loader):
    loader.write("a.csv", "model,prompt_tokens\nm,1\nm,2")
    loader.load()
    loader.append("a.csv", "00\nm,3")
    loader.load()
    generation = loader.store.generation
    loader.append("a.csv", "\nm")
    assert "left for the next run" in loader.load().warnings[-1]
    assert (loader.numbers(), loader.store.generation) == ([1, 3, 200], generation)
