import numpy as np
import pytest
import torch

from support.toy_questions import fitted, toy_questions
from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.methods.patterns import training
from twinbench.methods.patterns.sps import Sps
from twinbench.methods.patterns.sps_plus import SpsPlus

KNOWN = toy_questions(80)
TEXTS = [text for text, _ in toy_questions(20, seed=1)]
each_network = pytest.mark.parametrize("cls", [Sps, SpsPlus])


def run(cls, folder, stop_after=None, known=KNOWN, seed=0, **options):
    """The losses that a fit reports, and the fitted method's distances."""
    reported = []

    def on_epoch(epoch, epochs, values):
        reported.append((epoch, epochs, dict(values)))
        if epoch == stop_after:
            raise KeyboardInterrupt

    context = Context(seed=seed, checkpoint_dir=folder, on_epoch=on_epoch)
    return reported, fitted(cls, known, context, epochs=4, **options).match(TEXTS).distance.tolist()


@each_network
@pytest.mark.parametrize("stop_after", [1, 3, 4])
def test_an_interrupted_fit_resumes_to_the_same_model(cls, stop_after, tmp_path, monkeypatch):
    whole = run(cls, None)
    with pytest.raises(KeyboardInterrupt):
        run(cls, tmp_path / "new", stop_after)
    saves, save = [], training.save
    monkeypatch.setattr(training, "save", lambda *arguments: saves.append(1) or save(*arguments))

    assert run(cls, tmp_path / "new") == whole
    assert len(saves) == 4 - stop_after
    assert [epoch for epoch, _, _ in whole[0]] == [1, 2, 3, 4]
    assert [path.name for path in (tmp_path / "new").iterdir()] == [training.CHECKPOINT_FILE]


@each_network
@pytest.mark.parametrize("change", [{"seed": 1}, {"learning_rate": 0.05}, {"known": KNOWN[1:]}])
def test_the_checkpoint_of_another_fit_is_not_resumed(cls, change, tmp_path):
    other = run(cls, tmp_path)
    assert run(cls, tmp_path, **change) == run(cls, None, **change) != other


def test_a_damaged_checkpoint_starts_again(tmp_path, capsys):
    whole = run(Sps, tmp_path)
    path = tmp_path / training.CHECKPOINT_FILE
    path.write_bytes(path.read_bytes()[:-100])
    assert run(Sps, tmp_path) == whole
    assert "damaged" in capsys.readouterr().err


def test_a_diverging_fit_is_refused():
    network = torch.nn.Linear(1, 1)
    with pytest.raises(UserError, match="learning_rate"):
        training.train_epochs(
            network, [torch.optim.Adam(network.parameters())], lambda *_: np.nan, 1, Context(), ()
        )
