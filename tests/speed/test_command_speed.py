"""Commands that should answer before torch could have been imported, each as a whole process."""

import pytest

from support.processes import python


@pytest.mark.parametrize(
    "command",
    [
        "list tabsim",
        "leaderboard --published --out {out}",
        "leaderboard --published --overall --json --out {out}",
        "run --method tabsim --dataset demo --set vectors=random --set epochs=1 --out {out}",
        "run --method sketch --dataset ugen --out {out}",
    ],
)
def test_a_command_answers_before_torch_has_loaded(command, mirror, minilm, tmp_path, speedup):
    arguments = ["-m", "twinbench", *(word.format(out=tmp_path) for word in command.split())]
    python(*arguments)  # so that `run` is timed as a rerun
    speedup(
        f"{command.partition(' --out')[0][:42]}, beside torch",
        lambda: python(*arguments),
        lambda: python("-c", "import torch"),
        target=1,
        plain_rounds=3,
    )
