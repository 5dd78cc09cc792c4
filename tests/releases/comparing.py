"""Comparing what a release gave with what is given today."""


def has_all_of(old, new):
    """Say whether a value is the old one. An object in it, at any depth, may have gained fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(name in new and has_all_of(value, new[name]) for name, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(has_all_of, old, new))
    return old == new
