from datetime import date

import pytest

from llmtel.errors import UsageError
from llmtel.settings.file import parse_settings
from llmtel.transform.spend import unused_adjustments

PTU = '[deployments.ptu]\nbilling = "provisioned"\n'
RATE = "units = 15\nhourly_rate = 1\n"


def test_a_change_keeps_what_it_leaves_out_in_whatever_order_it_is_written():
    changes = "changes = [{since = 2026-05-01, hourly_rate = 0.5}, {since = 2026-04-01, units = 30}]"
    settings = parse_settings(f"{PTU}{RATE}since = 2026-03-01\nuntil = 2026-05-31\n{changes}")
    assert list(settings.deployments["ptu"].periods()) == [
        (date(2026, 3, 1), date(2026, 3, 31), 15, 1),
        (date(2026, 4, 1), date(2026, 4, 30), 30, 1),
        (date(2026, 5, 1), date(2026, 5, 31), 30, 0.5),
    ]


def test_a_budget_takes_a_tenant_as_a_number_and_a_dimension_in_any_case():
    text = '[budgets.b]\nmonthly_usd = 5\ntenant = 42\ndimension = "Is Batch"\nsegment = true'
    assert parse_settings(text).budgets["b"].scope == {"tenant_id": "42", "is_batch": "true"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"[deployments.ptu]\n{RATE}", 'add billing = "provisioned"'),
        (f"{PTU}units = 15", "Give both `units` and `hourly_rate`"),
        (f"{PTU}{RATE}since = 2026-03-02\nuntil = 2026-03-01", "before it starts"),
        (
            f"{PTU}{RATE}since = 2026-03-02\nchanges = [{{since = 2026-03-01, units = 1}}]",
            "must come after `since`",
        ),
        (f"{PTU}[deployments.PTU]", "are the same deployment"),
        ("[[adjustments]]\nfactor = 80", "For 20% off, write 0.8"),
        ("[budgets.b]\nmonthly_usd = 0", "greater than 0"),
        ('[budgets.b]\nmonthly_usd = 1\ndimension = "region"', "Give both a `dimension`"),
        ('[budgets.b]\nmonthly_usd = 1\ndimension = "regoin"\nsegment = "x"', "Did you mean 'region'"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_settings(text)


def test_an_adjustment_that_would_change_nothing_is_told():
    named = ['model = "GPT-4o"', 'deployment = "paygoo"', 'deployment = "ptu"']
    settings = parse_settings(PTU + "".join(f"[[adjustments]]\nfactor = 0.8\n{it}\n" for it in named))
    misspelt, hourly = unused_adjustments(settings, ["azure"], ["gpt-4o-2024-08-06"], ["paygo", "ptu"])
    assert "Did you mean 'paygo'?" in misspelt and "billed by the hour" in hourly


def test_an_adjustment_for_the_days_before_a_deployment_was_provisioned_gets_no_warning():
    adjustment = '[[adjustments]]\nfactor = 0.8\ndeployment = "ptu"\nuntil = 2026-02-28\n'
    settings = parse_settings(f"{PTU}since = 2026-03-01\n{adjustment}")
    assert unused_adjustments(settings, ["azure"], ["gpt-4o"], ["ptu"]) == []
