"""Three weeks of a product that pays for tokens, tools and hours, with a bill that can be worked out on paper."""

from datetime import date, timedelta

from tests.building import build, new_workspace, write_jsonl
from tests.records import call, failure

OLD, NEW = "gpt-4o-2024-08-06", "gpt-4o-2024-11-20"

SETTINGS = """
[[prices]]
model = "gpt-4o"
input = 1000          # so that a call of 1,000 and 100 tokens costs $2
output = 10000

[deployments.PTU]
billing = "provisioned"
units = 2
hourly_rate = 0.5
since = 2026-03-09
changes = [{ since = 2026-03-25, units = 4 }]

[deployments.paygo]
limit_tpm = 5500

[[adjustments]]
deployment = "paygo"
factor = 0.5

[[adjustments]]
model = "gpt-4o"
factor = 3
since = 2026-03-03
until = 2026-03-03

[budgets.all]
monthly_usd = 800

[budgets.acme]
tenant_id = "acme"
monthly_usd = 10

[budgets.roomy]
feature = "chat"
monthly_usd = 5000

[tables.tenants]
path = "tenants.csv"
key = "tenant_id"

[budgets.gold]
dimension = "tenants.plan"
segment = "gold"
monthly_usd = 500

[budgets.openai]
dimension = "provider"
segment = "openai"
monthly_usd = 500

[budgets.misspelt]
feature = "Chat"
monthly_usd = 5
"""


def day_of(number):
    """On working days `paygo` has five calls, and `ptu` two. At weekends only `paygo` has one."""
    day = date(2026, 3, 1) + timedelta(number - 1)
    paygo = {"provider": "azure", "deployment": "paygo", "feature": "chat", "tenant_id": "acme"}
    paygo |= {"model": OLD, "latency_ms": 1000} if number < 18 else {"model": NEW, "latency_ms": 1500}
    yield call(f"{day}T00:01:00Z", f"chatcmpl-{number}-first", **paygo)
    if day.weekday() < 5:
        for n in range(4):
            yield call(f"{day}T12:00:0{n}Z", f"chatcmpl-{number}-{n}", **paygo | {"tenant_id": "other"})
        ptu = {"provider": "azure", "deployment": "ptu"}
        ptu |= {"headers": {"X-Ms-Deployment-Name": "ptu"}} if number == 11 else {}
        yield call(f"{day}T13:00:00Z", f"chatcmpl-{number}-small", feature="chat", **ptu)
        large = {"prompt_tokens": 3000, "completion_tokens": 300}
        yield call(f"{day}T13:00:01Z", f"chatcmpl-{number}-large", feature="draft", **ptu, **large)


def odd_calls():
    """One of each further kind, all on 10 March."""
    at, odd = "2026-03-10T15:00:00Z", {"feature": "odd"}
    searches = [{"id": f"ws_{n}", "type": "web_search_call", "status": "completed"} for n in range(3)]
    spilled = {"x-ms-deployment-name": "paygo", "x-ms-is-spilled-over": "true"}
    return [
        call(at, "resp_1", provider="openai", response={"object": "response", "output": searches}, **odd),
        call(at, "chatcmpl-shadow", provider="openai", shadow=True, cost_usd=99, **odd),
        call(at, "chatcmpl-logged", model="house-7", cost_usd=0.25, **odd),
        call(at, "chatcmpl-unpriced", model="house-7", **odd),
        call(at, "chatcmpl-spilled", deployment="ptu", headers=spilled, **odd),
        failure("2026-03-10T11:59:59Z", 429, deployment="paygo", interaction_id="again", **odd),
        failure("2026-03-10T12:00:05Z", 429, deployment="paygo", interaction_id="again", **odd),
    ]


def records():
    """From Monday 2 March to the morning of Monday 23 March."""
    return [*(it for number in range(2, 23) for it in day_of(number)), next(day_of(23)), *odd_calls()]


def built_in(folder, top="", bottom=""):
    """A published workspace. `top` and `bottom` are further settings."""
    workspace = new_workspace(folder, top + SETTINGS + bottom)
    (folder / "tenants.csv").write_text("tenant_id,plan\nacme,gold\n")
    assert build(workspace, [write_jsonl(folder / "calls.jsonl", records())]) == []
    return workspace
