"""The pattern task: which known question has the same SQL pattern as this one?"""
