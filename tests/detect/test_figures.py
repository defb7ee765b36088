"""The figures that docs/detection.md gives, held to their floors."""

from importlib import import_module

import pytest

from support.machine import REPOSITORY, shared_data


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "benchmarks")
    return import_module


def test_corrections(benchmark):
    figures = benchmark("detection").score_corrections(shared_data("sessions"))
    assert figures["medium"]["f1"] >= 0.5
    assert figures["low"]["recall"] >= 0.85
    assert figures["low"]["flagged"] <= 0.5


def test_recoveries(benchmark):
    counts = benchmark("detection").score_recoveries(shared_data("sessions"), "medium")
    assert counts["right_fix"] >= 0.6 * counts["proposed"]
    assert counts["reusable_found"] >= 0.6 * counts["reusable"]
    assert counts["bypasses"] == 0


def test_the_shipped_weights_are_what_training_gives(benchmark):
    training = benchmark("train_corrections")
    model = training.train(training.read_examples(shared_data("sessions")))
    assert training.source_of(model) == (REPOSITORY / "generator/sessionwatch/detect/weights.py").read_text()


def test_the_speed_benchmarks_own_checks_pass_on_a_small_run(benchmark):
    assert benchmark("scan_speed").many_files(megabytes=2, files=3, samples=1)["speedup"] > 0
