import logging
from datetime import date, datetime

import pytest

from llmtel.alerts.alert import Alert
from llmtel.alerts.delivery import Ledger
from llmtel.alerts.step import send_alerts
from llmtel.settings import Settings
from llmtel.workspace import Workspace
from tests.alerts.receiver import SECRET

NOW = datetime(2026, 3, 20, 3)


def alert(name, kind="threshold", **fields):
    return Alert(name, kind, date(2026, 3, 19), f"{name} happened.", **fields)


@pytest.fixture
def night(tmp_path):
    """Raises the alerts and sends them, knowing only what earlier nights saved. Returns the warnings."""
    workspace = Workspace(tmp_path / "prod")

    def run(alerts, *urls):
        settings = Settings.model_validate({"alerts": {"notify": list(urls)}})
        return send_alerts(workspace, settings, Ledger.load(workspace).holding(alerts, NOW), NOW)[1]

    return run


def test_each_alert_is_sent_once(night, receiver):
    assert night([alert("A"), alert("B")], receiver.url) == []
    night([alert("A"), alert("B")], receiver.url)
    night([alert("B")], receiver.url)
    night([alert("A"), alert("B"), alert("C")], receiver.url)
    assert [(message["title"], message["message"]) for message in receiver.messages] == [
        ("llmtel (prod): 2 alerts", "• A happened.\n• B happened."),
        ("llmtel (prod): 1 alert", "• C happened."),
    ]


def test_old_and_repeated_alerts_stay_unsent_but_a_killed_night_is_told_afterwards(night, receiver):
    night(
        [
            alert("Old", is_open=False),
            alert("Again", is_repeat=True),
            alert("Kill", "failed_night", is_open=False),
        ],
        receiver.url,
    )
    assert [(m["message"], m["type"]) for m in receiver.messages] == [("• Kill happened.", "failure")]


def test_many_alerts_make_one_short_message_with_the_most_urgent_first(night, receiver):
    night([*(alert(f"A{n}") for n in range(99)), alert("Z", "stale_source")], receiver.url)
    [message] = receiver.messages
    lines = message["message"].splitlines()
    assert (len(lines), lines[0], lines[-1]) == (16, "• Z happened.", "And 85 more: see `llmtel status`.")


def test_only_the_destination_that_failed_is_tried_again(night, receiver, monkeypatch):
    [warning] = night([alert("A")], "$PAGER_URL", receiver.url)
    assert "alerts.notify[1] names $PAGER_URL, which is not set" in warning
    monkeypatch.setenv("PAGER_URL", receiver.url.replace("hook", "pager"))
    assert night([alert("A")], receiver.url, "$PAGER_URL") == []
    assert [message["path"].split("/")[1] for message in receiver.messages] == ["hook", "pager"]


def test_a_failure_is_a_warning_that_keeps_the_url_secret(night, receiver, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "apprise")
    receiver.status = 500
    warnings = night([alert("A")], receiver.url, f"nosuchservice://{SECRET}")
    assert "did not take the message" in warnings[0]
    assert "not a URL that Apprise knows" in warnings[1]
    written = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "A happened" in written
    assert SECRET not in written + caplog.text + "".join(warnings)

    receiver.status = 200
    night([alert("A")], receiver.url)
    assert len(receiver.messages) == 1


def test_a_name_from_the_logs_cannot_mention_or_link(night, receiver):
    night([alert("<!channel> @all [x](y)\nz")], receiver.url)
    assert not set(receiver.messages[0]["message"]) & set("<>@[]\n")
