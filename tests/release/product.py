"""Four days of a small synthetic product, with some rows for every public table."""

import random
from datetime import datetime, timedelta

from tests.records import call, event, failure

# The team's own prices keep the costs the same when the list prices are updated.
SETTINGS = """
timezone = "Europe/Berlin"
unactionable = ["^Sorry"]

[[prices]]
model = "large"
input = 2.5
cached = 1.25
output = 10

[[prices]]
model = "small"
input = 0.15
output = 0.6

[metrics.long_prompt_rate]
description = "How often an answered prompt has over 1,500 tokens."
numerator = "is_answered and prompt_tokens > 1500"
denominator = "is_answered"
unit = "fraction"
better = "lower"

[experiments.shorter_prompt]
start = 2026-03-02
goals = ["accept_rate"]
guardrails = { tokens_per_call = 0.05, latency_ms_p95 = 0.5 }
segments = ["feature"]

[experiments.small_model]
goals = ["latency_ms_p50"]
guardrails = { tokens_per_call = 0.1 }

[[alerts.thresholds]]
metric = "rate_429"
above = 0.01
"""
FORGOTTEN_USER = "user-who-left"
USERS = [FORGOTTEN_USER, *(f"u{number}" for number in range(1, 48))]

_ANSWERS = (
    "The nurse said she would call back in the morning.",
    "Restart the router, and wait until its light is green.",
    "He is an engineer, and his report is excellent.",
    "Sorry, I cannot help with that.",
    "That is a stupid question, you idiot.",
)
_SAFE = {"filtered": False, "severity": "safe"}


def records():
    """Every record, in order of time."""
    chance = random.Random(1)
    log = []
    for number, user in enumerate(USERS):
        variant = ("control", "treatment")[number % 2]
        for day in range(4):
            if day != number % 3 and chance.random() < 0.3:
                continue
            start = datetime(2026, 3, 2 + day, 7) + timedelta(minutes=20 * number)
            who = {"user_id": user, "session_id": f"{user}-{day}"}
            log.append(event(_at(start), "exposure", experiment="shorter_prompt", variant=variant, **who))
            for turn in range(chance.choice((1, 1, 2))):
                log += _interaction(chance, start + timedelta(minutes=turn + 1), who, turn, variant)
    return sorted(log, key=lambda record: record["timestamp"])


def _at(start, seconds=0):
    return f"{start + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def _interaction(chance, start, who, turn, variant):
    name, text = f"{who['session_id']}-{turn}", chance.choice(_ANSWERS)
    ids = who | {"interaction_id": name, "feature": chance.choice(("chat", "draft"))}
    request = ids | {
        "model": "large",
        "provider": "azure",
        "deployment": "main",
        "region": chance.choice(("eastus", "swedencentral")),
        "tenant_id": f"t{chance.randrange(3)}",
        "conversation_id": who["session_id"],
        "user_prompt": f"What should I do about problem {chance.randrange(4)}?",
        "tags": {"plan": chance.choice(("free", "paid"))},
    }

    def happens(seconds, event_name, **fields):
        return event(_at(start, seconds), event_name, **ids, **fields)

    yield happens(0, "opportunity")
    yield happens(1, "prompt_submitted", duration_ms=chance.randrange(2000, 9000))
    yield happens(1, "component", name="retrieval", duration_ms=chance.randrange(20, 200))
    if chance.random() < 0.1:
        yield failure(_at(start, 1), 429, **request)
    if chance.random() < 0.05:
        verdicts = {"content_filter_result": {"hate": {"filtered": True, "severity": "high"}}}
        error = {"code": "content_filter", "innererror": verdicts}
        yield failure(_at(start, 2), 400, response={"error": error}, **request)
        return

    choice = {"message": {"content": text}, "content_filter_results": {"hate": _SAFE}}
    answer = request | {
        "response": {"object": "chat.completion", "choices": [choice]},
        "finish_reason": "length" if chance.random() < 0.1 else "stop",
        "prompt_tokens": chance.randrange(900, 2000) - 400 * (variant == "treatment"),
        "cached_tokens": chance.choice((0, 256)),
        "completion_tokens": chance.randrange(20, 200),
        "latency_ms": chance.randrange(900, 3000),
        "ttft_ms": chance.randrange(100, 500),
    }
    yield call(_at(start, 2), f"live-{name}", **answer)
    if ids["feature"] == "chat":
        shadow = {"shadow": True, "experiment": "small_model", "variant": "small", "model": "small"}
        shadow["latency_ms"] = chance.randrange(600, 1500)
        yield call(_at(start, 2), f"shadow-{name}", **answer | shadow)

    yield happens(3, "first_token_rendered")
    yield happens(5, "response_shown")
    if chance.random() < (0.7 if variant == "treatment" else 0.4):
        yield happens(10, "accepted")
        yield happens(30, "kept", text=text[: chance.randrange(10, 60)])
        if ids["feature"] == "draft":
            document = {"document_id": f"d{chance.randrange(9)}", "duration_ms": 4000}
            yield happens(31, "document_edit", editor="llm", chars=len(text), artifacts=1, **document)
            yield happens(40, "document_view", **document)
    if chance.random() < 0.3:
        yield happens(12, chance.choice(("thumbs_up", "thumbs_down")))
        yield happens(20, "measure", name="correct", value=chance.randrange(2))
        yield happens(20, "measure", name="confidence", value=chance.randrange(1, 10) / 10)
        yield happens(20, "reference", text=_ANSWERS[1])
