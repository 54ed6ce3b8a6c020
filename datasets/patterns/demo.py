"""Synthetic questions in WikiSQL's manner, about tables that exist only as lists of columns."""

from itertools import product
from random import Random

from twinbench.core.contracts import Dataset
from twinbench.datasets.synthetic import PLACES, SITES, SUBJECTS, say, synthetic_card
from twinbench.tasks.patterns.types import Part, Pattern, PatternCorpus, Question

_CONSTITUENTS = ("type", "aggregator", "=", ">", "<")
_PARTS: tuple[Part, ...] = ("train",) * 7 + ("dev", "test", "test")
_YEARS = range(2021, 2025)
_QUESTIONS_PER_TABLE = 10

# How each selection is asked for, and how often. Some wordings fit two aggregators, as in real questions.
_SELECTIONS = {
    ("text", "none"): ("what is the {}|which {} is listed|name the {}", 8),
    ("date", "none"): ("what is the {}|when was the {}|name the {}", 2),
    ("number", "none"): ("what is the {}|how much {} is there|give the {}", 3),
    ("text", "COUNT"): (
        "how many {} entries are there|count the {} values|what is the total number of {}",
        2,
    ),
    ("number", "MAX"): ("what is the highest {}|name the largest {}|what is the best {}", 2),
    ("number", "MIN"): ("what is the lowest {}|name the smallest {}|what is the best {}", 2),
    ("number", "SUM"): ("what is the total {}|add up the {}|how much {} is there", 1),
    ("number", "AVG"): ("what is the average {}|give the mean {}", 1),
}
_OPERATORS = {"=": 8, "==": 3, "=>": 2, "=<": 2, ">": 1, "<": 1, "><": 1}
_COMPARISONS = {"=": "of|equal to|at", ">": "above|over|greater than", "<": "below|under|less than"}
_COLUMNS = {"text": "region|operator|type|status", "date": "opening date|last inspection|closing date"}


def generate_questions() -> PatternCorpus:
    """Always the same ones."""
    random = Random(0)
    tables = list(product(SITES, SUBJECTS, _YEARS))
    random.shuffle(tables)
    questions = []
    for position, (site, subject, year) in enumerate(tables):
        table = f"{site}-{subject}-{year}"
        for number in range(_QUESTIONS_PER_TABLE):
            text, pattern = _question(site, subject, random)
            questions.append(
                Question(f"{table}/{number}", text, pattern, table, _PARTS[position % len(_PARTS)])
            )
    return PatternCorpus(_CONSTITUENTS, tuple(questions))


def _question(site: str, subject: str, random: Random) -> tuple[str, Pattern]:
    (selection,) = random.choices(list(_SELECTIONS), [weight for _, weight in _SELECTIONS.values()])
    (operators,) = random.choices(list(_OPERATORS), list(_OPERATORS.values()))
    measures = list(SUBJECTS[subject][1].items())
    random.shuffle(measures)
    column = say(_COLUMNS.get(selection[0]) or measures.pop()[0], random)
    conditions: list[str] = []
    for operator in random.sample(operators, len(operators)):
        if operator == "=" and not conditions and random.random() < 0.6:
            conditions.append(f"a site {say('in|at|near', random)} {say(PLACES, random)}")
        else:
            names, most = measures.pop()
            comparison = say(_COMPARISONS[operator], random)
            conditions.append(f"{say(names, random)} {comparison} {random.randint(1, most)}")
    opening = say(_SELECTIONS[selection][0], random).format(column)
    text = f"{opening} for any {say(SITES[site][0], random)} with {' and '.join(conditions)}?"
    return text[0].upper() + text[1:], (*selection, *(str(operators.count(sign)) for sign in "=><"))


class DemoPatterns(Dataset):
    """For trying the tools, and for the contract test."""

    card = synthetic_card("Synthetic questions about made-up tables, each with its SQL template.")

    def load(self) -> PatternCorpus:
        """Generate it."""
        return generate_questions()
