"""What the settings say of the bill, as the tables that the models in `models/marts/spend` read."""

from collections.abc import Sequence
from itertools import product

import pyarrow as pa

from llmtel.errors import did_you_mean
from llmtel.settings import Settings
from llmtel.settings.spend import BUDGET_KEYS, Budget
from llmtel.transform.prices import answers_to, listed_tool_prices

# The built-in tools that providers charge for. The others, such as a shell, run in the application.
_CHARGED_TOOLS = ("web_search", "file_search", "code_interpreter", "image_generation")
_DAYS = {"first_day": pa.date32(), "last_day": pa.date32()}


def spend_tables(settings: Settings, providers: Sequence[str], models: Sequence[str]) -> dict[str, pa.Table]:
    hourly_rates = [
        {"deployment": name, "has_start": it.since is not None, **period._asdict()}
        for name, it in settings.deployments.items()
        for period in it.periods()
    ]
    adjustments = [
        {key: _lower(getattr(it, key)) for key in ("provider", "deployment", "model")}
        | {"first_day": it.first_day, "last_day": it.last_day, "factor": it.factor}
        for it in settings.adjustments
    ]
    own_prices = {tool.lower(): usd for tool, usd in settings.tool_prices.items()}
    tool_prices = [
        {"provider": provider, "model": model, "tool": tool, "usd": None if usd is None else usd / 1000}
        for provider, model in product(providers, models)
        for tool, usd in (
            dict.fromkeys(_CHARGED_TOOLS) | listed_tool_prices(provider, model) | own_prices
        ).items()
    ]
    number, flag = pa.float64(), pa.bool_()
    return {
        "hourly_rates": _table(
            hourly_rates, ["deployment"], has_start=flag, units=number, hourly_rate=number, **_DAYS
        ),
        "adjustments": _table(adjustments, ["provider", "deployment", "model"], factor=number, **_DAYS),
        "tool_prices": _table(tool_prices, ["provider", "model", "tool"], usd=number),
        "budget_scopes": _table(
            [_scope(name, budget) for name, budget in settings.budgets.items()],
            ["budget", *BUDGET_KEYS, "dimension", "segment"],
            monthly_usd=number,
            has_whole_hours=flag,
        ),
    }


def budget_dimensions(settings: Settings) -> list[str]:
    """Those that budgets name besides the ones by which spend is always kept."""
    return sorted({name for budget in settings.budgets.values() for name in budget.scope} - set(BUDGET_KEYS))


def unused_adjustments(
    settings: Settings, providers: Sequence[str], models: Sequence[str], deployments: Sequence[str]
) -> list[str]:
    """Warnings. Without its discount, a bill would still look right."""
    in_use = {
        "provider": set(providers),
        "model": {name for model in models for name in answers_to(model)},
        "deployment": set(deployments),
    }
    hourly_since = {
        name.lower(): it.first_day
        for name, it in settings.deployments.items()
        if it.is_provisioned and not it.until
    }
    warnings = []
    for number, adjustment in enumerate(settings.adjustments if models else (), 1):
        for kind, names in in_use.items():
            if (name := getattr(adjustment, kind)) and name.lower() not in names:
                warnings.append(
                    f"adjustments[{number}] names the {kind} '{name}', which no call has used."
                    + did_you_mean(name, names)
                )
        since = hourly_since.get((adjustment.deployment or "").lower())
        if since and since <= adjustment.last_day:
            warnings.append(
                f"adjustments[{number}] applies to tokens, but '{adjustment.deployment}' is billed by the hour. "
                "Put the discount into its `hourly_rate`."
            )
    return warnings


def _scope(name: str, budget: Budget) -> dict[str, object]:
    scope = budget.scope
    dimension = next((key for key in scope if key not in BUDGET_KEYS), None)
    return {
        **scope,
        **{key: _lower(scope.get(key)) for key in ("model", "deployment")},
        "budget": name,
        "dimension": dimension,
        "segment": dimension and scope[dimension],
        "monthly_usd": budget.monthly_usd,
        "has_whole_hours": scope.keys() <= {"deployment"},
    }


def _lower(name: str | None) -> str | None:
    return name and name.lower()


def _table(rows: Sequence[object], texts: Sequence[str], **others: pa.DataType) -> pa.Table:
    return pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(texts, pa.string()) | others))
