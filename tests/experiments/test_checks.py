"""Each kind of accident, in either arm, on simulated traffic."""

import numpy as np
import pytest

from llmtel.experiments.plans import GapDay
from tests.experiments.finding import check, result, says, troubles, verdicts
from tests.experiments.traffic import DAYS, Traffic, day, mirrored, shadow_readouts

WIN = {"goals": ["accept_rate"], "planned_units": 1500}
RAMP = [
    {"start": day(0), "weights": {"control": 9, "treatment": 1}},
    {"start": day(14), "weights": {"control": 1, "treatment": 1}},
]
either_arm = pytest.mark.parametrize("arm", [True, False], ids=["treatment", "control"])


def winning(seed=1, gain=0.12, **shape):
    traffic = Traffic.of(seed, **shape)
    traffic.accept += gain * traffic.is_treated
    return traffic


def outcome(readout):
    return verdicts(readout)["treatment"], troubles(readout)


def test_a_sound_win_ships_with_a_row_for_each_check():
    readout = winning().read(**WIN)
    assert outcome(readout) == ("ship", {}) and len(readout.checks) == 9


def ramped(gain, change=14, later=0.5):
    traffic = winning(gain=gain, users=3000, share=lambda entered: np.where(entered < change, 0.1, later))
    is_early = traffic.entered[traffic.user] < change
    traffic.accept += np.where(is_early, -0.2, 0.2)
    traffic.latency *= np.where(is_early, 2, 1)
    return traffic


@pytest.mark.parametrize(
    "share",
    [
        lambda it: 0.3 + 0.4 * it / 27,
        lambda it: np.where(it % 2, 0.2, 0.8),
        lambda it: np.where(it == 9, 1, 0.48),
    ],
    ids=["drift", "alternating", "one day"],
)
def test_a_split_that_changes_is_invalid_though_its_total_fits(share):
    readout = winning(share=share).read(**WIN)
    assert outcome(readout) == ("invalid", {"allocation": "fail"})
    assert readout.srm_p_value > 0.001 and "`ramp`" in says(readout)


def test_a_declared_ramp_takes_the_trend_out_of_every_form_of_metric():
    pooled = ramped(0).read(**WIN, weights={"control": 7, "treatment": 3})
    readout = ramped(0).read(**WIN, ramp=RAMP)
    assert outcome(readout) == ("keep_running", {})
    for name in ("accept_rate", "accepts", "latency_ms_p95"):
        assert result(pooled, name).p_value < 0.001 < 0.05 < result(readout, name).p_value
    won = ramped(0.1).read(**WIN, ramp=RAMP)
    assert outcome(won) == ("ship", {}) and result(won, "accept_rate").diff == pytest.approx(0.1, abs=0.03)


def test_a_ramp_may_change_during_its_day_but_not_a_week_later_or_by_less():
    at_noon = winning(users=20_000, share=lambda it: np.select([it < 14, it == 14], [0.1, 0.3], 0.5))
    assert outcome(at_noon.read(**WIN, ramp=RAMP)) == ("ship", {})
    assert "phase from 2026-03-17" in says(ramped(0, change=21).read(**WIN, ramp=RAMP))
    assert outcome(ramped(0, later=0.3).read(**WIN, ramp=RAMP))[0] == "invalid"


@either_arm
@pytest.mark.parametrize("record", ["loses_call", "loses_shown"])
def test_an_arm_that_loses_more_records_is_invalid(arm, record):
    traffic = winning()
    setattr(traffic, record, traffic.chance(np.where(traffic.is_treated == arm, 0.2, 0.05)))
    readout = traffic.read(**WIN)
    found = check(readout, "telemetry")
    assert (verdicts(readout)["treatment"], found.status) == ("invalid", "fail")
    assert (found.value, found.control_value) == pytest.approx((0.2, 0.05) if arm else (0.05, 0.2), abs=0.03)


def test_an_equal_loss_is_no_fault():
    traffic = winning()
    traffic.loses_call, traffic.loses_shown = traffic.chance(0.3), traffic.chance(0.3)
    assert outcome(traffic.read(**WIN)) == ("ship", {})


@either_arm
def test_an_arm_whose_calls_and_events_stop_together_is_invalid(arm):
    traffic = winning()
    traffic.loses_call = traffic.loses_shown = traffic.loses_accept = (traffic.is_treated == arm) & (
        traffic.day >= 20
    )
    readout = traffic.read(goals=["total_tokens"])
    assert verdicts(readout) == {"treatment": "invalid"} and "2026-03-22 to 2026-03-29" in says(readout)


def test_a_client_that_loses_whole_interactions_events_holds_a_total_but_not_a_rate():
    def read(goal):
        traffic = winning()
        traffic.loses_shown = traffic.loses_accept = traffic.chance(0.3) & ~traffic.is_treated
        return outcome(traffic.read(goals=[goal], planned_units=1500))

    assert read("accepts") == ("keep_running", {"telemetry": "hold"})
    assert read("accept_rate") == ("ship", {"telemetry": "warn"})


@pytest.mark.parametrize(("tenants", "by_tenant"), [(2, 1), (24, 1), (600, 1), (60, 0.5)])
def test_arms_that_go_by_tenant_are_invalid_by_user(tenants, by_tenant):
    rng = np.random.default_rng(2)
    tenant = np.arange(1200) % tenants
    traffic = winning(
        users=1200, arm=np.where(tenant < by_tenant * tenants, tenant % 2 == 1, rng.random(1200) < 0.5)
    )
    traffic.tenant = tenant
    readout = traffic.read(**WIN)
    assert outcome(readout) == ("invalid", {"unit": "fail"}) and 'unit = "tenant_id"' in says(readout)


def test_users_of_one_tenant_may_be_split_or_known_in_one_arm_only():
    for tenant in (lambda it: np.arange(1500) % 24, lambda it: np.where(it.arm, np.arange(1500) % 24, -1)):
        traffic = winning()
        traffic.tenant = tenant(traffic)
        assert outcome(traffic.read(**WIN)) == ("ship", {})


def failing(arm, share, **settings):
    traffic = winning()
    traffic.is_failed |= traffic.chance(share) & (traffic.is_treated == arm)
    return traffic.read(**WIN | settings)


def test_a_variant_that_fails_more_does_not_ship_unless_that_is_tolerated():
    readout = failing(True, 0.03)
    assert outcome(readout) == ("do_not_ship", {"failures": "fail"})
    assert result(readout, "failed_interaction_rate").role == "guardrail"
    tolerated = failing(True, 0.03, absolute_guardrails={"failed_interaction_rate": 0.1})
    assert outcome(tolerated) == ("ship", {"failures": "warn"})
    as_goal = failing(True, 0.025, goals=["accept_rate", "failed_interaction_rate"], planned_units=10**8)
    assert outcome(as_goal) == ("do_not_ship", {"failures": "fail"})
    assert outcome(failing(False, 0.1)) == ("ship", {"failures": "warn"})


def test_a_small_control_with_no_failure_is_no_evidence_of_harm():
    traffic = winning(users=3000, share=0.97, gain=0.3)
    traffic.is_failed = traffic.chance(0.004) & traffic.is_treated
    assert outcome(traffic.read(**WIN, weights={"control": 3, "treatment": 97})) == ("ship", {})


def test_prompts_that_end_without_an_answer_or_a_failure_hold_it():
    traffic = winning()
    traffic.is_unanswered = traffic.chance(0.1) & traffic.is_treated
    assert outcome(traffic.read(**WIN)) == ("keep_running", {"failures": "hold"})


def with_testers(testers, first_real_day):
    """Testers, all in the treatment, who call twice a day from the first day on."""
    rng = np.random.default_rng(3)
    entered = np.concatenate([np.zeros(testers, int), rng.integers(first_real_day, DAYS, 1500)])
    visits = np.concatenate([np.full(testers, 2 * DAYS), rng.poisson(3, 1500)])
    return winning(
        entered=entered,
        visits=visits,
        arm=(np.arange(len(entered)) < testers) | (rng.random(len(entered)) < 0.5),
    )


@pytest.mark.parametrize("testers", [1, 10, 60])
def test_early_testers_add_no_days_and_spoil_no_split(testers):
    young, old = (with_testers(testers, first).read(**WIN) for first in (25, 14))
    assert (young.days, outcome(young)) == (3, ("keep_running", {"duration": "hold"}))
    assert (old.days, outcome(old)) == (14, ("ship", {}))


def test_a_trickle_after_the_logs_stall_adds_no_days():
    traffic = winning(last=3)
    traffic.day[-100:] = np.arange(100) % 25 + 3
    assert traffic.read(**WIN).days == 3


def test_a_rush_on_the_first_day_does_not_dwarf_the_others():
    assert winning(entered=np.zeros(1500, int), visits=np.arange(1500) % 2).read(**WIN).days == DAYS


@pytest.mark.parametrize("is_found", [True, False], ids=["a known gap", "too young for a gap"])
def test_days_whose_accepts_lag_do_not_dilute_a_harm(is_found):
    traffic = winning(gain=-0.07, users=6000)
    traffic.loses_accept = traffic.day >= 12
    traffic.gaps = [GapDay(day(n), "accepts", "chat") for n in range(12, DAYS) if is_found]
    readout = traffic.read(absolute_guardrails={"accept_rate": 0.05})
    accepts = result(readout, "accept_rate")
    assert (accepts.control_value, accepts.value) == pytest.approx((0.4, 0.33), abs=0.025)
    assert (accepts.n, readout.days) == ((traffic.arm & (traffic.entered < 12)).sum(), 12)
    assert outcome(readout) == ("keep_running", {"maturity": "warn"})
    assert "2026-03-14 to 2026-03-29" in check(readout, "maturity").message
    assert result(readout, "total_tokens").reason is None


def test_a_gap_in_the_middle_is_left_out_of_earlier_readouts_too_and_another_features_is_not():
    traffic = winning()
    traffic.gaps = [
        GapDay(day(3), "calls.users", "chat"),
        GapDay(day(5), "calls", "draft"),
        GapDay(day(20), "calls", "chat"),
    ]
    [readout] = traffic.readouts([10], **WIN)
    counts = traffic.is_treated & (traffic.day <= 10) & (traffic.day != 3)
    prompts = result(readout, "prompts")
    assert prompts.value == pytest.approx(counts.sum() / (traffic.arm & (traffic.entered <= 10)).sum())
    assert (prompts.reason, readout.days) == ("It leaves out 2026-03-05, when its logs are incomplete.", 10)


def with_bots(bots, arm, accept, gain):
    """The bots make half of all prompts between them."""
    rng = np.random.default_rng(4)
    is_bot = np.arange(1000) < bots
    traffic = winning(
        gain=gain,
        entered=np.where(is_bot, 0, rng.integers(0, DAYS, 1000)),
        visits=np.where(is_bot, 4000 // bots, rng.poisson(3, 1000)),
        arm=np.where(is_bot, arm, rng.random(1000) < 0.5),
    )
    traffic.accept[is_bot[traffic.user]] = accept
    return traffic


FIXED = {"goals": ["accept_rate"], "analysis": "fixed", "end": day(DAYS - 1)}


@pytest.mark.parametrize("bots", [1, 4])
@pytest.mark.parametrize(("arm", "accept"), [(False, 0), (True, 1)])
def test_a_win_that_turns_on_bots_is_held_and_a_cap_shows_the_loss(bots, arm, accept):
    readout = with_bots(bots, arm, accept, -0.07).read(**FIXED)
    assert result(readout, "accept_rate").status == "better"
    assert outcome(readout) == ("inconclusive", {"influence": "hold"})
    assert check(readout, "influence").value == pytest.approx(2 / 3, abs=0.02)
    capped = with_bots(bots, arm, accept, -0.07).read(**FIXED, cap=0.99)
    assert outcome(capped) == ("do_not_ship", {})


def test_a_loss_that_turns_on_a_bot_is_held_too():
    assert outcome(with_bots(1, True, 0, 0.07).read(**FIXED)) == ("inconclusive", {"influence": "hold"})


def test_a_heavy_unit_like_the_others_decides_nothing():
    assert outcome(with_bots(1, True, 0.52, 0.12).read(**FIXED)) == ("ship", {})


def test_a_slow_bot_cannot_pass_a_percentile_for_the_variant():
    def read(**settings):
        traffic = with_bots(3, False, 0.4, 0)
        traffic.latency *= np.where(traffic.user < 3, 3, np.where(traffic.is_treated, 1.3, 1))
        return traffic.read(
            guardrails={"latency_ms_p95": 0.1}, analysis="fixed", end=day(DAYS - 1), **settings
        )

    assert outcome(read()) == ("inconclusive", {"influence": "hold"})
    assert result(read(cap=0.99), "latency_ms_p95").lift == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize(
    ("other_arm", "verdict"),
    [
        (lambda arm, luck: arm, "invalid"),
        (lambda arm, luck: ~arm, "invalid"),
        (lambda arm, luck: luck < np.where(arm, 0.65, 0.35), "invalid"),
        (lambda arm, luck: np.where(arm, -1, luck < 0.5), "invalid"),
        (lambda arm, luck: luck < 0.5, "ship"),
        # The treatment brings twice as many users to the place where the other test runs.
        (lambda arm, luck: np.where(luck < np.where(arm, 0.6, 0.3), luck * 1000 % 2 < 1, -1), "ship"),
    ],
    ids=["same", "opposite", "leaning", "in the control alone", "independent", "downstream"],
)
def test_another_experiment_must_be_independent(other_arm, verdict):
    traffic = winning()
    traffic.other_arm = other_arm(traffic.arm, traffic.rng.random(1500)).astype(int)
    assert outcome(traffic.read(**WIN)) == (verdict, {"overlap": "fail"} if verdict == "invalid" else {})


@pytest.mark.parametrize(("is_same", "expected"), [(False, ("ship", "warn")), (True, ("invalid", "fail"))])
def test_reaching_the_limit_of_other_experiments_is_said_and_hides_no_failure(is_same, expected, monkeypatch):
    monkeypatch.setattr("llmtel.experiments.checks.overlap.MOST_OVERLAPS", 1)
    traffic = winning()
    traffic.other_arm = (traffic.arm if is_same else traffic.rng.random(1500) < 0.5).astype(int)
    assert outcome(traffic.read(**WIN)) == (expected[0], {"overlap": expected[1]})


def test_two_experiments_that_ramp_together_are_independent_within_a_phase():
    traffic = ramped(0.1)
    traffic.other_arm = (traffic.rng.random(3000) < np.where(traffic.entered < 14, 0.1, 0.5)).astype(int)
    assert outcome(traffic.read(**WIN, ramp=RAMP)) == ("ship", {})


@pytest.mark.parametrize(
    ("metric", "ceiling", "status"),
    [
        # 1% of calls fail, and the p95 of the latency is exp(7.5 + 1.645 × 0.3) = 2,962.
        *[
            ("unanswered_rate", limit, status)
            for limit, status in ((0.03, "pass"), (0.011, "unclear"), (0.001, "fail"))
        ],
        *[
            ("latency_ms_p95", limit, status)
            for limit, status in ((3200, "pass"), (2970, "unclear"), (2700, "fail"))
        ],
        ("accept_rate", 0.9, "no_data"),
    ],
)
def test_a_ceiling_passes_when_the_variants_whole_interval_is_below_it(metric, ceiling, status):
    readout = winning().read(ceilings={metric: ceiling}, planned_units=1500)
    assert (result(readout, metric).role, result(readout, metric).status) == ("ceiling", status)
    assert verdicts(readout)["treatment"] == {"pass": "ship", "fail": "do_not_ship"}.get(
        status, "keep_running"
    )


def shadowed(change, **settings):
    traffic = Traffic.of(5, users=500)
    live, shadow = mirrored(traffic)
    change(traffic, live, shadow)
    return outcome(
        next(shadow_readouts(traffic, live, shadow, goals=["total_tokens"], planned_units=500, **settings))
    )[0]


@pytest.mark.parametrize(
    ("ending", "live_share", "shadow_share", "verdict"),
    [
        ("empty", 0, 0.05, "do_not_ship"),
        ("empty", 0, 1, "do_not_ship"),
        ("no_text", 0, 0.05, "do_not_ship"),
        ("tool", 0, 0.05, "invalid"),
        ("empty", 0.1, 0.1, "ready_for_ab"),
        ("empty", 0.1, 0, "ready_for_ab"),
        ("no_text", 0, 1, "ready_for_ab"),  # The candidate's texts are not logged.
    ],
)
def test_a_candidate_must_answer_as_often_as_the_live_side(ending, live_share, shadow_share, verdict):
    def change(traffic, live, shadow):
        live.ending[traffic.chance(live_share)], shadow.ending[traffic.chance(shadow_share)] = ending, ending

    assert shadowed(change) == verdict


@pytest.mark.parametrize(
    ("agents", "further_steps", "settings", "verdict"),
    [
        (1, 0, {}, "invalid"),
        (0.1, 0, {}, "invalid"),
        (1, 1, {}, "ready_for_ab"),
        (1, 0, {"compare": "interactions"}, "ready_for_ab"),
    ],
)
def test_one_call_against_an_agents_several_needs_a_declaration(agents, further_steps, settings, verdict):
    def change(traffic, live, shadow):
        live.steps = np.where(traffic.chance(agents), 3, 1)
        shadow.steps = 1 + traffic.rng.poisson(further_steps, len(live.steps))

    assert shadowed(change, **settings) == verdict
