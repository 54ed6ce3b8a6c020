"""The contract test of a table method."""

from contextlib import suppress
from itertools import combinations

import numpy as np

from twinbench.core.checks import TOLERANCE, ContractViolation, Trial, require_same
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.tasks.tables.contract import TableEmbedder, TableMethod, TablePair, checked_scores
from twinbench.tasks.tables.types import TableCorpus

AWKWARD_TABLES = [
    Table.of([["city", "population"]], "Only a header"),
    Table.of([["7"]], "A single cell"),
    Table.of([[""]]),
    Table.of([["river", "length"], ["Danube", "2850"]]),
    Table.of([["city", "name in Greek", "mood"], ["Athens", "Αθήνα", "🙂"]], "Cities and their own names"),
    Table.of([["step", "value"], *([str(step), f"{step / 7:.2f}"] for step in range(10_000))], "Long"),
]

# The same three unrelated tables in each script, as "caption; row; row; row".
_UNRELATED = {
    "English": (
        "Great rivers; river, source; Volga, hills; Lena, mountains",
        "Bakery menu; pastry, filling; pie, apple; bun, poppy seed",
        "Staff on duty; profession, shift; doctor, night; driver, morning",
    ),
    "Russian": (
        "Великие реки; река, исток; Волга, холмы; Лена, горы",
        "Меню пекарни; выпечка, начинка; пирог, яблоко; булочка, мак",
        "Дежурный персонал; профессия, смена; врач, ночь; водитель, утро",
    ),
    "Chinese": (
        "大江大河; 河流, 源头; 长江, 丘陵; 黄河, 高山",
        "面包店菜单; 糕点, 馅料; 月饼, 苹果; 包子, 芝麻",
        "值班人员; 职业, 班次; 医生, 夜间; 司机, 早晨",
    ),
    "Arabic": (
        "أنهار عظيمة; نهر, منبع; النيل, تلال; دجلة, جبال",
        "قائمة المخبز; معجنات, حشوة; فطيرة, تفاح; كعكة, سمسم",
        "موظفو المناوبة; مهنة, وردية; طبيب, ليل; سائق, صباح",
    ),
}


def check(trial: Trial[TableCorpus, TableMethod]) -> None:
    """Scores must be symmetric, independent of the batch, repeatable, and fair to every script."""
    method, usual = trial.fitted, trial.usual
    pairs = usual + [(table, other) for table in AWKWARD_TABLES for other in (table, usual[0][0])]
    scores = checked_scores(method, pairs)
    require_same(scores, method.score([(b, a) for a, b in pairs]), "the two tables swap sides")
    require_same(scores, [method.score([pair])[0] for pair in pairs], "a pair is scored alone")
    for when, twin in trial.twins.items():
        require_same(scores, twin.score(pairs), f"it {when}")
    if isinstance(method, TableEmbedder):
        left, right = (np.asarray(method.embed(side)) for side in zip(*pairs, strict=True))
        require_same(scores, method.compare(left, right), "they are worked out from its vectors")
    _check_scripts(method)


def _check_scripts(method: TableMethod) -> None:
    """Unrelated tables must stay nearer to their score in English than to that of identical ones."""
    english = _tables("English")
    unrelated = checked_scores(method, _unrelated_pairs(english)).max()
    identical = checked_scores(method, [(table, table) for table in english]).max()
    most = max(unrelated, (unrelated + identical) / 2) + TOLERANCE
    for script in _UNRELATED:
        # To refuse what it can't read is a method's right.
        with suppress(UserError):
            method.require_readable(_tables(script))
            if (score := checked_scores(method, _unrelated_pairs(_tables(script))).mean()) > most:
                raise ContractViolation(
                    f"Unrelated tables score {score:.3g} in {script}, and {unrelated:.3g} in English. "
                    "Compare what the method can't read by its characters, or raise twinbench.UserError."
                )


def _tables(script: str) -> list[Table]:
    parts = [text.split("; ") for text in _UNRELATED[script]]
    return [Table.of([row.split(", ") for row in rows], caption) for caption, *rows in parts]


def _unrelated_pairs(tables: list[Table]) -> list[TablePair]:
    return list(combinations(tables, 2))
