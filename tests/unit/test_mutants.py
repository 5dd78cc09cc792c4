import ast

import pytest

from tests.mutants import CORE, MUTANTS, mutated


@pytest.mark.parametrize("name", MUTANTS)
def test_mutant_still_applies_however_its_file_is_formatted(name):
    _, file, old, new = MUTANTS[name]
    reformatted = ast.unparse(ast.parse((CORE / file).read_text()))
    assert mutated(reformatted, old, new) != reformatted
