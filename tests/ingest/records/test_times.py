from zoneinfo import ZoneInfo

import pytest

from llmtel.ingest.records.schema import UnreadableRecord
from llmtel.ingest.records.times import parse_time

# date -u -d '2026-03-24 15:04:05' +%s
SECONDS = 1774364645


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            SECONDS,
            float(SECONDS),
            SECONDS * 10**3,
            SECONDS * 10**6,
            SECONDS * 10**9,
            str(SECONDS),
            f"{SECONDS},0",
        ),
        *(
            "2026-03-24T15:04:05Z",
            "2026-03-24 15:04:05.0000000",
            "2026-03-24T17:04:05+02:00",
            "20260324T150405Z",
        ),
        *(
            " 2026-03-24t15:04:05z ",
            "2026-03-24 15:04:05 UTC",
            "2026/3/24 15:04:05",
            "2026-03-24 15:04:05,000",
        ),
        *(
            "24.03.2026 15:04:05",
            "3/24/2026, 3:04:05.000 PM",
            "24-Mar-2026 15:04:05",
            "March 24th, 2026 at 3:04:05 pm",
        ),
        *("Tue, 24 Mar 2026 15:04:05 GMT", "24/Mar/2026:10:04:05 -0500", "2026-03-24 16:04:05 +0100 CET"),
        "Tue Mar 24 2026 17:04:05 GMT+0200 (Eastern European Standard Time)",
    ],
)
def test_spellings(spelling):
    assert parse_time(spelling) == SECONDS * 10**6


def test_zone_applies_only_where_the_time_names_none():
    berlin = ZoneInfo("Europe/Berlin")
    for value in ("2026-03-24 16:04:05", "2026-03-24T15:04:05Z", SECONDS):
        assert parse_time(value, berlin) == SECONDS * 10**6


def test_date_order_settles_an_ambiguous_date():
    assert parse_time("03/04/2026", date_order="dmy") == parse_time("2026-04-03")
    assert parse_time("3/4/26 12:30 AM", date_order="mdy") == parse_time("2026-03-04 00:30")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("03/04/2026 10:00", "date_order"),
        ("26/03/04", "date_order"),
        ("2026-03-24 15:04:05 CST", "zone"),
        ("9999-12-31T23:59:59Z", "years"),
        ("0001-01-01T00:00:00+14:00", "years"),
        *((number, "years") for number in (0, -1, 46105.6, 1e300, 10**40)),
        *(
            (text, "unreadable")
            for text in ("yesterday", "15:04:05", "2026-02-30", "24 Mar", "2026-03-24 25:00")
        ),
    ],
)
def test_refusals_name_their_cause(value, cause):
    with pytest.raises(UnreadableRecord, match=cause):
        parse_time(value)
