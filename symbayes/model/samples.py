"""Several members of a sequence, observed together as a list or as a summary."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import sympy
from sympy import Add, Expr, S

from symbayes.errors import SymbayesError
from symbayes.exact.evaluate import Evaluator, Value
from symbayes.formula import build
from symbayes.formula import nodes as n

MEMBER = sympy.Symbol("member")


@dataclass(frozen=True, eq=False)
class Sample:
    sequence: str
    first: n.Node
    # The symbol for the number of members, with that number as its meaning.
    count: n.Node
    # Tells this sample's statistics from those of earlier samples.
    subscript: n.Node | None
    evaluator: Evaluator
    batch: int
    # The members one by one, or else what a summary gives: (sum, mean or sd; of what; its value).
    items: tuple[n.Node, ...] | None = None
    summary: tuple[tuple[str, n.Node, n.Node], ...] = ()
    _totals: dict[n.Node, Expr | None] = field(default_factory=dict, init=False)

    @property
    def vertex(self) -> "Sample":
        return self

    @property
    def declared(self) -> n.Random:
        return n.Random(self.sequence, n.RUNNING)

    @property
    def member(self) -> n.Name:
        return n.Name(self.sequence, n.RUNNING)

    @cached_property
    def last(self) -> n.Node:
        if self.first == build.ONE:
            return self.count
        first, count = (build.as_integer(build.meaning_of(node)) for node in (self.first, self.count))
        if first is not None and count is not None:
            return build.integer(first + count - 1)
        before = build.integer(first - 1) if first is not None else build.minus(self.first, build.ONE)
        return build.add([before, self.count])

    @cached_property
    def event(self) -> n.Node:
        return n.Members(self.sequence, self.first, build.put_in(self.last))

    @cached_property
    def size(self) -> Expr:
        return self.evaluator.number(self.count)

    @cached_property
    def tally(self) -> dict[Value, tuple[n.Node, int]]:
        """Each distinct value of a list, as typed, with how often it occurs."""
        tally: dict[Value, tuple[n.Node, int]] = {}
        for item, times in Counter(self.items or ()).items():
            value = self.evaluator.value(item)
            shown, before = tally.get(value, (item, 0))
            tally[value] = shown, before + times
        return tally

    def total(self, term: n.Node) -> Expr | None:
        """The sum of a formula over the members, or None if the summary does not give it."""
        if term not in self._totals:
            self._totals[term] = self._total(term)
        return self._totals[term]

    def _total(self, term: n.Node) -> Expr | None:
        if self.items is not None:
            amounts = (
                times * self.evaluator.number(term, {self.member: value})
                for value, (_, times) in self.tally.items()
            )
            return Add(*amounts)
        total = self._in_unknowns(term).xreplace(self._solved).expand()
        return None if total.has(sympy.core.function.AppliedUndef) else total

    def _in_unknowns(self, term: n.Node) -> Expr:
        """The sum of a formula, in terms of the sums of its simplest parts: x, x^2, log x, ..."""
        parts = Add.make_args(self.evaluator.number(term, {self.member: MEMBER}).expand())
        split = (part.as_independent(MEMBER, as_Add=False) for part in parts)
        return Add(*(factor * (self.size if shape == 1 else _SUM(shape)) for factor, shape in split))

    @cached_property
    def _solved(self) -> dict[Expr, Expr]:
        solved: dict[Expr, Expr] = {}
        # The sd ties the sum of squares to the sum, so it comes after the sums and means.
        for kind, term, typed in sorted(self.summary, key=lambda given: given[0] == "sd"):
            value = self.evaluator.number(typed)
            if kind == "sd":
                total = self._in_unknowns(term).xreplace(solved)
                gap = _SUM(MEMBER**2) - total**2 / self.size - (self.size - 1) * value**2
            else:
                gap = self._in_unknowns(term) - (value * self.size if kind == "mean" else value)
            gap = gap.xreplace(solved).expand()
            unknowns = sorted(gap.atoms(_SUM), key=lambda u: (u != _SUM(MEMBER**2), str(u)))
            if unknowns:
                solution = {unknowns[0]: -gap.xreplace({unknowns[0]: S.Zero}) / gap.coeff(unknowns[0])}
                solved = {unknown: known.xreplace(solution) for unknown, known in solved.items()} | solution
            elif gap != 0:
                raise SymbayesError(
                    f"this {kind} contradicts the rest of the summary; give one of them", typed.at
                )
        return solved


_SUM = sympy.Function("sum")


def variable_of(subject: Sample | n.Random) -> n.Random:
    """The variable whose law applies to it."""
    return subject.declared if isinstance(subject, Sample) else subject
