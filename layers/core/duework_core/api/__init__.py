"""What callers and operators ask for, with a file or a package for each noun.

A route reads rows from `store`, asks `domain` what should happen, saves the result, and replies with a model. Its name
and its docstring are published, as the operation's id and summary.
"""
