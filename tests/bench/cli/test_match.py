from types import SimpleNamespace

import pytest

from twinbench.serving.tasks.patterns.model import Answer


@pytest.mark.parametrize(
    ("threshold", "reason"),
    [(None, "has no answer"), (0.5, "has no answer"), (0.25, "is at 0.2500, and β is 0.2500")],
)
def test_a_rejection_gives_its_true_reason(cli, monkeypatch, threshold, reason):
    model = SimpleNamespace(match=lambda *_, **__: [Answer(False, None, "Why not?", 0.25, threshold)])
    monkeypatch.setattr("twinbench.cli.match._pattern_model", lambda *_: model)
    status, output, _ = cli("match", "Why?", "--model", "model")
    assert status == 0
    assert reason in output
