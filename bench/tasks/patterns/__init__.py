"""The pattern task: which known questions are the best examples for this one?"""
