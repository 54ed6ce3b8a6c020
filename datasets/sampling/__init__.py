"""A sample of a table's rows that depends on neither their order, the columns' order nor the file's format.

Python strings are made only for rows that are kept. Nothing here lets Arrow import pandas.
"""
