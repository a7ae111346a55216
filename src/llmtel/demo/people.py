"""The demo's users: who they are, when they arrive, and when they leave for good."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from llmtel.demo.story import Story, midnight

_TENANTS = {"alder": 30, "birch": 22, "cedar": 16, "elm": 12, "hazel": 9, "larch": 6, "rowan": 5}
_REGIONS = {"eastus2": 55, "swedencentral": 32, "japaneast": 13}
_MIDDAY_UTC = {"eastus2": 17.0, "swedencentral": 11.5, "japaneast": 4.5}
_WEEKDAY_ACTIVITY = (1.0, 1.05, 1.05, 1.0, 0.88, 0.36, 0.4)

_USERS_AT_START = 420
_NEW_USERS_A_DAY = 21


@dataclass(frozen=True)
class User:
    id: str
    tenant: str
    region: str
    plan: str
    joined: date
    left: date
    keenness: float
    """The chance of a session on an ordinary working day."""
    goodwill: float
    """Added to every chance of accepting, so that one user's interactions are correlated."""
    coins: tuple[bool, ...]
    """The user's arms. They alternate instead of being drawn, so that no seed gives an uneven split."""

    def session_start(self, day: date, rng: Random) -> float | None:
        if not self.joined <= day <= self.left:
            return None
        if day != self.joined and rng.random() > self.keenness * _WEEKDAY_ACTIVITY[day.weekday()]:
            return None
        return midnight(day) + rng.gauss(_MIDDAY_UTC[self.region], 2.8) % 24 * 3600


def make_users(story: Story, scale: float, rng: Random) -> list[User]:
    arrivals = [story.first_day - timedelta(1)] * max(3, round(_USERS_AT_START * scale))
    for day in story.days:
        arrivals += [day] * int(_NEW_USERS_A_DAY * scale * _WEEKDAY_ACTIVITY[day.weekday()] + rng.random())
    users = []
    for number, joined in enumerate(arrivals, 1):
        only_tries_it = joined >= story.first_day and rng.random() < 0.3
        users.append(
            User(
                id=f"user-{number:05}",
                tenant=_pick(_TENANTS, rng),
                region=_pick(_REGIONS, rng),
                plan=_pick({"free": 55, "pro": 45}, rng),
                joined=joined,
                left=joined + timedelta(int(rng.expovariate(1 / (1.5 if only_tries_it else 70)))),
                keenness=rng.betavariate(2, 4),
                goodwill=rng.gauss(0, 0.08),
                coins=tuple(bool(number >> bit & 1) for bit in range(3)),
            )
        )
    return users


def _pick(weights: dict[str, int], rng: Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]
