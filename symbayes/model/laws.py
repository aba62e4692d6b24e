"""The distribution of one variable in one case: a member of a family, or a table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from symbayes.exact.evaluate import Value
from symbayes.families.family import Family, Form, formula
from symbayes.formula import build
from symbayes.formula.nodes import Node


@dataclass(frozen=True, eq=False)
class Parametric:
    family: Family
    form: Form
    arguments: Mapping[str, Node]
    # The mean, and the sd or variance, where the user gave those in place of the parameters.
    moments: Mapping[str, Node] | None = None

    @property
    def is_continuous(self) -> bool:
        return self.family.continuous is not None

    @property
    def formulas(self) -> tuple[Node, ...]:
        return tuple(self.arguments.values())

    @property
    def support(self) -> tuple[Node, Node]:
        return self.fill(self.form.support[0]), self.fill(self.form.support[1])

    def fill(self, text: str, **others: Node) -> Node:
        """One of the form's formulas, in this law's arguments."""
        return formula(text, {**self.arguments, **others})

    def density(self, at: Node) -> Node:
        return self.fill(self.form.density, x=at)

    def changed(self, change: Callable[[Node], Node]) -> "Parametric":
        return replace(self, arguments={name: change(node) for name, node in self.arguments.items()})

    def spelt(self, name: str) -> Node:
        """A parameter in any of its spellings."""
        return self.arguments[name] if name in self.arguments else self.fill(self.form.spellings[name])


class Row(NamedTuple):
    value: Node
    probability: Node


@dataclass(frozen=True, eq=False)
class Tabulated:
    rows: Mapping[Value, Row]
    shape: Literal["table", "equal", "weights", "point"]
    is_continuous = False

    @cached_property
    def formulas(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(row.probability for row in self.rows.values()))

    def probability(self, value: Value) -> Node:
        return self.rows[value].probability if value in self.rows else build.ZERO

    def changed(self, change: Callable[[Node], Node]) -> "Tabulated":
        rows = {value: Row(row.value, change(row.probability)) for value, row in self.rows.items()}
        return replace(self, rows=rows)


Law = Parametric | Tabulated
