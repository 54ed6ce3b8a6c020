"""The contract test of a pattern method."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.checks import ContractViolation, Trial, require_same
from twinbench.core.errors import UserError
from twinbench.tasks.patterns.contract import NO_MATCH, PatternMethod, Pool
from twinbench.tasks.patterns.metrics import TOP
from twinbench.tasks.patterns.ranking import Ranker
from twinbench.tasks.patterns.types import NO_ANSWER, Asked, PatternCorpus, Question, Schema

_SCHEMA = Schema((("rivers", ("name", "lengthKm", "sea_id")), ("seas", ("id", "")), ("都市", ())), ((0, 1),))
AWKWARD_QUESTIONS = [
    *map(Asked, ("", "   ", "zxqv wqpl kjhg", "東京の人口は?", "how many " * 20_000)),
    Asked("Which rivers of 'the Baltic' have a length km over 900?", _SCHEMA),
    Asked("How many?", Schema(())),
]
# For each script: two ways to ask, which share no word and differ in length, and subjects to ask about.
_OTHER_SCRIPTS = {
    "Chinese": (
        "{}一共有多少个？",
        "请列出全部{}的名称。",
        "河流 城市 学生 医院 机场 球队 电影 工厂 港口 车站",
    ),
    "Russian": (
        "Сколько всего {}?",
        "Покажи весь список {}.",
        "рек гор школ книг улиц озёр машин стран песен игр",
    ),
    "Thai": ("{}มีกี่แห่ง", "ขอรายชื่อ{}ทั้งหมด", "วัด ตลาด เมือง เกาะ สวน ถนน ร้าน ภูเขา หาด คลอง"),
}


def check(trial: Trial[PatternCorpus, PatternMethod]) -> None:
    """Rankings must be repeatable and independent of the batch, and any pool in any script must do."""
    method, asked = trial.fitted, trial.sample_inputs + AWKWARD_QUESTIONS
    known = [trial.corpus.questions[item] for item in trial.train]
    expected = trial.repeatable_answers(
        lambda each, questions: _answers(each, known, questions), asked, "a question is asked alone"
    )
    require_same(
        expected[:, :1], _answers(method, known, asked, 1), "one known question is asked for, not five"
    )
    searched = method.candidates([question.text for question in asked])
    for nearest, candidates in zip(expected[:, 0, 0], searched or (), strict=False):
        if nearest != NO_MATCH and nearest not in candidates:
            raise ContractViolation("A match isn't among the method's own candidates().")
    for size in (1, 3):
        few = [*known[:size], replace(known[size], pattern=NO_ANSWER)]
        small = _fitted(trial, few)
        _answers(small, few, asked)
    small.extend(Pool.of(grown := few + known[4:9], {}), 3)
    _answers(small, grown, asked)
    kept = np.array([0, 2, 3, 7])
    answerable = [each for each in grown if each.pattern != NO_ANSWER]
    remaining = [answerable[position] for position in kept]
    small.shrink(Pool.of(remaining, {}), kept)
    _answers(small, remaining, asked)
    for script, phrases in _OTHER_SCRIPTS.items():
        _check_script(trial, script, *phrases)


def _fitted(trial: Trial[PatternCorpus, PatternMethod], known: Sequence[Question]) -> PatternMethod:
    method = copy.deepcopy(trial.unfitted)
    method.fit(Pool.of(known, {}))
    return method


def _answers(
    method: PatternMethod, known: Sequence[Question], asked: Sequence[Asked], k: int = TOP
) -> Floats:
    """The position and the distance of each example, as an array of (asked, k, 2)."""
    found = Ranker.of(method, known).rank(asked, k)
    return np.stack([found.nearest, found.distance], axis=2)


def _check_script(trial: Trial[PatternCorpus, PatternMethod], script: str, *phrases: str) -> None:
    """A method that tells English questions apart must do so in the script, or refuse it."""
    *ways, subjects = phrases
    latin = (
        "how many {} exist?",
        "list the names of all {}.",
        "cats dogs inns maps oaks pens rugs vans wigs yaks",
    )

    def is_blind(ways: Sequence[str], subjects: Sequence[str]) -> bool:
        rows = [
            (way.format(subject), (str(label),))
            for subject, (label, way) in product(subjects, enumerate(ways))
        ]
        known = [Question("", text, pattern, "", "train") for text, pattern in rows[:-4]]
        found = _answers(_fitted(trial, known), known, [Asked(text) for text, _ in rows[-4:]], 1)[:, 0]
        # With no match, or with one answer for all, it has read nothing.
        return bool((found[:, 0] == NO_MATCH).any() or (found == found[0]).all())

    try:
        blind = is_blind(ways, subjects.split())
    except UserError:
        return
    if blind and not is_blind(latin[:2], latin[2].split()):
        raise ContractViolation(
            f"The method tells English questions apart, but not {script} ones. Tokenise every script, or "
            "refuse such a pool in fit() with a UserError."
        )
