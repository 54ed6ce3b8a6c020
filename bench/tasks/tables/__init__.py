"""The table task: how similar are two tables?"""
