"""Shapes of program. Each writes a docstring and a reference from the parts that it draws."""

from proofground.envs.code.generator.shapes import (
    digits,
    dynamic,
    grids,
    groups,
    intervals,
    lists,
    parsing,
    pointers,
    sorting,
    stacks,
    strings,
)

_FAMILIES = (
    lists,
    strings,
    digits,
    groups,
    sorting,
    intervals,
    grids,
    parsing,
    stacks,
    pointers,
    dynamic,
)
SHAPES = [family.SHAPES for family in _FAMILIES]
