"""The figures that benchmarks/README.md gives, held to their floors."""

from importlib import import_module

import pytest

from sessionwatch.detect import prompts
from support.machine import REPOSITORY, shared_data


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "benchmarks")
    return import_module


@pytest.mark.slow
def test_corrections(benchmark):
    figures = benchmark("detection").score_corrections(shared_data("sessions"))
    assert figures["medium"]["f1"] >= 0.41  # 0.51 was measured, and gaps under 0.1 are noise
    assert figures["low"]["recall"] >= 0.85
    assert figures["low"]["flagged"] <= 0.5


def test_recoveries(benchmark):
    counts = benchmark("detection").score_recoveries(shared_data("sessions"), "medium")
    assert counts["right_fix"] >= 0.6 * counts["proposed"]
    assert counts["reusable_found"] >= 0.6 * counts["reusable"]
    assert counts["bypasses"] == 0


@pytest.mark.slow
def test_the_shipped_weights_are_what_training_gives(benchmark):
    training = benchmark("train_corrections")
    model = training.train(training.read_examples(shared_data("sessions")))
    assert training.source_of(model) == training.TARGET.read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_scan_counts_every_row_of_the_sessions_that_the_speed_benchmarks_invent(benchmark, project):
    counts = benchmark("invented_sessions").write_sessions(project.home / "invented", megabytes=2, files=3)
    rows = project.cli("scan", project.home / "invented", "--json").json["sessions"]
    assert {name: sum(row[name] for row in rows) for name in ("prompts", "tool_calls", "failures")} == counts


@pytest.mark.slow
def test_groups(benchmark):
    figures = benchmark("groups").score("git-sync", shared_data("histories"))
    assert figures.errors_reached == figures.errors > 0
    assert figures.agreeing >= 0.85 * figures.labelled > 0


def test_the_shipped_weights_tell_a_correction_from_a_task_without_the_corpus():
    def score(text, **circumstances):
        usual = {"previous": "", "first": False, "after_interrupt": False, "channel": "typed"}
        return prompts.score(prompts.log_odds(prompts.features(text, **usual | circumstances)))

    assert score("No, never use pip here") > 0.75 > score("this repo uses yarn") > 0.5
    assert score("the other port", after_interrupt=True) > 0.25 > score("Add a cart page", first=True)
