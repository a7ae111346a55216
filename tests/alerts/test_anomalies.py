from datetime import date, timedelta

import pytest

from llmtel.alerts.anomalies import find_anomalies
from llmtel.alerts.series import Point, Series
from tests.alerts.traffic import quiet_traffic

MONDAY = date(2026, 3, 2)
STEADY = [0.01] * 28


def series(values, volume=5000, metric="rate_429", **described):
    volumes = volume if isinstance(volume, list) else [volume] * len(values)
    points = {
        MONDAY + timedelta(days=n): Point(*pair) for n, pair in enumerate(zip(values, volumes, strict=True))
    }
    return Series(metric, points, **({"unit": "fraction", "better": "lower"} | described))


def calls(values):
    return series(values, values, "calls", unit="calls", better="neither", is_additive=True)


def days_of(*all_series):
    return [(alert.day - MONDAY).days for alert in find_anomalies(all_series, min_volume=100)]


def test_an_incident_says_what_was_seen_and_what_is_usual():
    [alert] = find_anomalies([series([*STEADY, 0.125])], min_volume=100)
    assert alert.message == "rate_429 was 12.5% on 2026-03-30, against 1% on a usual Monday."
    assert (alert.value, alert.expected) == (0.125, 0.01)


def test_a_weekend_is_compared_with_weekends():
    week = [5000] * 5 + [500] * 2
    assert days_of(calls(week * 5)) == []
    assert days_of(calls([*week * 4, 5000, 500])) == [29]


def test_a_collapse_alerts_although_little_traffic_is_left():
    assert days_of(calls([5000] * 28 + [40])) == [28]


@pytest.mark.parametrize(
    "quiet",
    [
        pytest.param(series([*STEADY, 0.9], volume=[5000] * 28 + [99]), id="too few calls"),
        pytest.param(series([*STEADY, 0.04], volume=100), id="four calls in a hundred, by chance"),
        pytest.param(series([0.001] * 28 + [0.009], volume=10**7), id="under a point"),
        pytest.param(series([0.2] * 28 + [0.01]), id="for the better"),
        pytest.param(series([0.01] * 13 + [0.5]), id="one such weekday is no history"),
        pytest.param(series([0.01, 0.08] * 14 + [0.2]), id="always this jumpy"),
    ],
)
def test_what_is_no_anomaly(quiet):
    assert days_of(quiet) == []


def test_two_weeks_of_history_are_enough():
    assert days_of(series([0.01] * 14 + [0.2])) == [14]


def test_an_old_incident_neither_hides_the_next_nor_makes_a_normal_day_odd():
    assert days_of(series([*STEADY, 0.3, *[0.01] * 6, 0.3, *[0.01] * 14])) == [28, 35]


def test_a_fall_alerts_where_higher_is_better():
    assert days_of(series([0.5] * 28 + [0.2, 0.8], better="higher")) == [28]


def test_an_anomaly_that_goes_on_is_told_again_only_when_it_gets_much_worse():
    alerts = find_anomalies([series([*STEADY, 0.1, 0.11, 0.5, 0.4, 0.01, 0.1])], min_volume=100)
    assert [alert.is_repeat for alert in alerts] == [False, True, False, True, False]


def part(dimension, segment, value, volume):
    return series([*STEADY, value], volume, dimension=dimension, segment=segment)


def test_an_incident_is_one_alert_on_the_narrowest_segment_that_explains_it():
    # 245 more 429s than usual, all at one deployment, which serves two features.
    found = [
        series([*STEADY, 0.059]),
        part("deployment", "small", 0.5, 500),
        part("region", "east", 0.1325, 2000),
        part("feature", "chat", 0.07, 2000),
        part("feature", "draft", 0.0725, 2000),
    ]
    [alert] = find_anomalies(found, min_volume=100)
    assert (alert.dimension, alert.segment) == ("deployment", "small")
    assert alert.message == (
        "rate_429 of deployment 'small' was 50% on 2026-03-30, against 1% on a usual Monday. "
        "It also shows in region 'east'. Over all traffic it was 5.9%."
    )


def test_a_small_deployment_is_named_although_the_total_hardly_moves():
    found = [
        series([*STEADY, 0.019]),
        part("region", "east", 0.1, 500),
        part("deployment", "small", 0.1, 500),
    ]
    assert [alert.segment for alert in find_anomalies(found, min_volume=100)] == ["small"]


def test_an_incident_everywhere_is_one_alert_on_the_total():
    parts = [part("feature", name, 0.2, 2500) for name in ("chat", "draft")]
    [alert] = find_anomalies(
        [series([*STEADY, 0.2]), *parts, part("region", "only", 0.2, 5000)], min_volume=100
    )
    assert alert.dimension == "all"
    assert alert.message.endswith("It shows in feature 'chat', feature 'draft'.")


@pytest.mark.parametrize(("calls_per_day", "features"), [(300, 1), (3_000, 5), (100_000, 10)])
def test_quiet_traffic_gives_less_than_one_false_alert_a_month(calls_per_day, features):
    year = quiet_traffic(seed=101, calls_per_day=calls_per_day, features=features, days=14 + 365)
    assert len(find_anomalies(year, min_volume=100)) < 12
