"""Synthetic tables that the contract tests try every method on."""

from twinbench.core.table import Table

AWKWARD_TABLES = [
    Table.of([["city", "population"]], "Only a header"),
    Table.of([["7"]], "A single cell"),
    Table.of([[""]]),
    Table.of([["river", "length"], ["Danube", "2850"]]),
    Table.of([["city", "name in Greek", "mood"], ["Athens", "Αθήνα", "🙂"]], "Cities and their own names"),
    Table.of([["step", "value"], *([str(step), f"{step / 7:.2f}"] for step in range(10_000))], "Long"),
]

# The same three unrelated tables in each script, as "caption; row; row; row".
_TABLES_BY_SCRIPT = {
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
SCRIPTS = tuple(_TABLES_BY_SCRIPT)


def unrelated_tables(script: str) -> list[Table]:
    """Three small tables that have nothing in common, written in one of SCRIPTS."""
    parts = [text.split("; ") for text in _TABLES_BY_SCRIPT[script]]
    return [Table.of([row.split(", ") for row in rows], caption) for caption, *rows in parts]
