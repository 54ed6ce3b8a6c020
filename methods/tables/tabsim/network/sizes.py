"""The sizes that the paper fixes (section IV-D)."""

CAPTION_TOKENS = 12  # |Tc|
CELL_TOKENS = 4  # |Tu|
WORD_DIMENSIONS = 200
WIDTH = 100  # of a caption, a cell, a column and a table's content
MARGIN = 1.0  # m, in equation 4
