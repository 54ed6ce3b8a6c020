"""A sample of a table's rows that depends on neither their order, the columns' order nor the file's format.

Arrow holds the text, and Python strings are made only for rows that are kept. Nothing here calls
`pyarrow.array`, which would import pandas and so slow every command.
"""
