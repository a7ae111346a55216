import json

import numpy as np
import pytest


def test_recorded_traffic_gives_no_reject(shared, loader):
    """Its totals need the merge, and are checked in vendors/test_together.py."""
    summary = loader.load_paths(shared / "data/logs/calls", shared / "data/logs/bodies")
    assert (len(summary.files), summary.total.records, summary.total.call_records) == (11, 577, 577)
    assert not any(file.unusable_values for file in summary.files)


def test_azure_production_trace(shared, loader):
    summary = loader.load_paths(
        settings=f"""[[sources]]
        path = '{shared}/data/traces/azure-2023-conversation.csv'
        fields = {{ prompt_tokens = "ContextTokens", completion_tokens = "GeneratedTokens" }}"""
    )
    prompt, completion = loader.column("prompt_tokens"), loader.column("completion_tokens")
    assert (len(prompt), sum(prompt), sum(completion), summary.warnings) == (
        19_366,
        22_361_870,
        4_088_665,
        (),
    )
    assert (np.median(prompt), np.median(completion)) == (1020, 129)


@pytest.mark.parametrize(("host", "throttled"), [("lepton", 130), ("replicate", 0)])
def test_llmperf(shared, loader, host, throttled):
    loader.load_paths(
        settings=f"""[[sources]]
        path = '{shared}/data/traces/llmperf-{host}.json'
        fields = {{ ttft_ms = "ttft_s", latency_ms = "end_to_end_latency_s" }}
        units = {{ ttft_ms = "s", latency_ms = "s" }}"""
    )
    published = json.loads((shared / f"data/traces/llmperf-{host}.summary.json").read_text())
    answered = [row for row in loader.table().to_pylist() if not row["has_error"]]
    assert loader.column("status_code").count(429) == throttled
    for column, name in (("ttft_ms", "ttft_s"), ("latency_ms", "end_to_end_latency_s")):
        for percent in (50, 95, 99):
            ours = np.percentile([row[column] for row in answered], percent) / 1000
            assert ours == pytest.approx(published[f"results_{name}_quantiles_p{percent}"])
