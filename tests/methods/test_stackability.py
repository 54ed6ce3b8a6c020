import random

import pytest

from twinbench.methods.columns.stackability import (
    has_telling_names,
    hold_same_records,
    is_stackable,
    schema_of,
)
from twinbench.methods.features.values import read_columns


def schema(header, seed=0, **cells):
    generator = random.Random(seed)
    choices = {"sex": "MF", "race": ["white", "black", "other"], "married": ["yes", "no"], **cells}
    columns = [
        [str(generator.choice(choices.get(name, range(100)))) for _ in range(60)] for name in header.split()
    ]
    return schema_of(header.split(), read_columns(columns))


def stackable(left, right, **renamed):
    positions = {column.header: position for position, column in enumerate(right)}
    wanted = (renamed.get(column.header, column.header) for column in left)
    return is_stackable(
        left, right, {at: positions[name] for at, name in enumerate(wanted) if name in positions}
    )


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("age sex race married wage", "age sex race married wage", True),
        ("age sex race married wage", "age sex race married wage hours", True),
        ("age sex race married wage hours", "age sex race married pulse weight height", False),
        ("height weight", "height weight sex pulse age smoker", False),
    ],
)
def test_shared_columns_must_outweigh_the_others(left, right, expected):
    assert stackable(schema(left), schema(right, 1)) == stackable(schema(right, 1), schema(left)) == expected


def test_generic_names_need_values_in_the_same_range():
    assert not has_telling_names(["time", "value"])
    assert stackable(schema("time value"), schema("time value", 1))
    assert not stackable(schema("time value"), schema("time value", 1, value=range(400, 900)))


def test_a_short_header_needs_categories_in_common():
    trial = schema("group outcome", group=["control", "vaccine"], outcome=["ill", "well"])
    assert stackable(trial, schema("group outcome", 1, group=["control", "vaccine"], outcome=["ill", "well"]))
    assert not stackable(
        trial, schema("group outcome", 1, group=["control", "coached"], outcome=["pass", "fail"])
    )


def test_one_renamed_column_is_too_little():
    answers = ["favour", "against"]
    assert not stackable(schema("tolls", tolls=answers), schema("curfew", 1, curfew=answers), tolls="curfew")


def test_a_narrow_extract_is_known_by_its_words():
    words = {"supplier": [f"firm {n}" for n in range(30)], "town": [f"town {n}" for n in range(30)]}
    wide = schema("supplier town amount vat ledger account period budget", **words)
    assert stackable(schema("supplier town", 1, **words), wide)
    assert not stackable(schema("supplier town", 1, supplier="abc", town="def"), wide)


def test_a_table_with_two_of_something_is_not_stacked_on_one_with_one():
    shared = "tournament_name surface draw_size match_number score best_of round minutes aces faults"
    singles = schema(f"{shared} winner_name winner_age loser_name loser_age")
    players = [
        f"{side}{n}_{field}" for side in ("winner", "loser") for n in (1, 2) for field in ("name", "age")
    ]
    doubles = schema(f"{shared} {' '.join(players)}", 1)
    assert not stackable(singles, doubles, **{name.replace("1", ""): name for name in players if "1" in name})


def test_one_name_for_numbers_of_another_scale_is_no_match():
    wide = schema("education income prestige women")
    assert stackable(schema("education income prestige", 1), wide)
    assert not stackable(schema("education income prestige", 1, income=range(5000, 9000)), wide)


def listing(header, seed, ids=range(60)):
    first, rest = header.split(maxsplit=1)
    return [*schema_of([first], read_columns([list(map(str, ids))])), *schema(rest, seed)]


def test_the_first_id_tells_what_a_table_lists():
    shared = "first_name middle_name last_name email_address mobile_number home_address"
    students = listing(f"student_id {shared} enrolled", 0)
    assert stackable(listing(f"student_id {shared}", 1), students)
    assert stackable(listing(f"stud_no {shared}", 1), students, stud_no="student_id")
    assert not stackable(listing(f"teacher_id {shared}", 1), students, teacher_id="student_id")
    assert not stackable(listing(f"student_id {shared}", 1, ids=[*range(20)] * 3), students)


def test_frequencies_are_not_stacked_on_observations():
    people = schema("height finger_length shoe_size")
    assert stackable(people, schema("height finger_length shoe_size pulse", 1))
    assert not stackable(people, schema("height finger_length shoe_size Freq", 1))


def test_a_short_header_needs_one_range_in_common():
    series, higher = schema("adjusted raw"), range(200, 300)
    assert stackable(series, schema("adjusted raw", 1, raw=higher))
    assert not stackable(series, schema("adjusted raw", 1, raw=higher, adjusted=higher))


@pytest.mark.parametrize(("amounts", "expected"), [(range(10**6), True), (range(40), False)])
def test_only_exact_amounts_show_the_same_records(amounts, expected):
    one, other = (schema(header, amount=amounts) for header in ("sex amount", "sex amount race"))
    assert hold_same_records(one, other, {0: 0, 1: 1}) == expected
