"""The search task: which tables of a whole lake are most like this one?"""
