"""The scheduler, which gets due rows to workers, and what then happens: attempts, expiries and rules' occurrences.

It joins the decisions of `domain` to the rows of `store`, for all that happens with no caller asking.
"""
