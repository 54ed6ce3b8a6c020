"""The column task: which column of one table is which of another?"""
