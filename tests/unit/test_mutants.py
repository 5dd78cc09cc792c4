"""The runner of the mutants. Their quotes are checked only by `make mutants`, so that a rename fails no test."""

import pytest

from tests.mutants import Stale, mutated, passed_in


def test_quote_applies_however_the_code_is_formatted():
    assert mutated('x = f(\n    "a",\n)', "f('a')", "None") == "x = None"


@pytest.mark.parametrize("source", ["g(1)", "f(1) + f(1)"])
def test_quote_must_be_there_exactly_once(source):
    with pytest.raises(Stale):
        mutated(source, "f(1)", "None")


@pytest.mark.parametrize(
    ("report", "passed"),
    [
        ("PASSED t.py::test_a[1]\nPASSED t.py::test_a[2]\nFAILED t.py::test_a_too - assert", True),
        ("PASSED t.py::test_a[1]\nFAILED t.py::test_a[2] - assert", False),
        ("PASSED t.py::test_a\nERROR t.py::test_a - in teardown", False),
        ("PASSED t.py::test_a_too", False),
    ],
)
def test_only_a_test_that_passes_unmutated_can_catch_a_mutant(report, passed):
    assert passed_in(report, "t.py::test_a") == passed
