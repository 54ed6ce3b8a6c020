"""The built-in column matchers."""

from twinbench.core.entry import entries_of

ENTRIES = entries_of(
    __name__,
    {
        "align": ("align:Align", "Ours: names, values and context, with no transformer"),
        "align-plus": ("align:AlignPlus", "Ours: align, with MPNet on each column's name and values"),
        "magneto": ("magneto:Magneto", "Zero-shot Magneto: MPNet on each column, then an assignment"),
        "coma": ("coma:Coma", "COMA, from the valentine package: names, paths and tf-idf of the values"),
        "similarity-flooding": (
            "similarity_flooding:SimilarityFlooding",
            "Similarity Flooding, from the valentine package: names and types",
        ),
        "column-encoder": ("encoder:ColumnEncoder", "A sentence encoder on each column's name and values"),
        "column-names": ("names:NamesMatcher", "Control: tf-idf of the names, and nothing else"),
        "column-values": (
            "values:ValuesMatcher",
            "Control: tf-idf of the values, and nothing else",
        ),
        "column-constant": (
            "constant:ColumnConstant",
            "Control: the level of chance",
        ),
    },
)
