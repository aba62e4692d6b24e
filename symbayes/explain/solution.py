"""A whole worked solution: the model, then each observation and each question in its turn."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from sympy import Expr

from symbayes.errors import SymbayesError, located
from symbayes.explain.chances import Chances
from symbayes.explain.conjugate import Conjugate
from symbayes.explain.conventions import Conventions
from symbayes.explain.narrator import Narrator, TooLong, Working
from symbayes.explain.reasoning import Reasoner
from symbayes.explain.setting import state_model, state_observations
from symbayes.explain.steps import Chain, Derivation, Part, Step, chain
from symbayes.explain.summaries import Results, Summaries
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import distribution_of
from symbayes.infer.engine import Engine
from symbayes.infer.fitted import Fitted
from symbayes.infer.quantities import Quantity
from symbayes.infer.questions import Solved
from symbayes.model.facts import SUPPOSED
from symbayes.model.observations import Observations
from symbayes.model.samples import Sample
from symbayes.syntax.prose import Prose


def explain(
    texts: Mapping[str, tuple[Prose, ...]],
    history: Sequence[Observations],
    answers: Sequence[Solved],
    engine: Engine,
    conventions: Conventions,
) -> Derivation:
    """`history` has what was known at the start and after each `observe`."""
    scope = history[0].scope
    names = frozenset([*scope.variables, *scope.lets, *engine.evaluator.assumptions.symbols])
    counts = [
        f.count.symbol
        for state in history
        for f in state.facts
        if isinstance(f, Sample) and isinstance(f.count, n.Named)
    ]
    page = Narrator(engine, conventions, [*map(n.Name, names), *counts])
    writer = _SolutionWriter(page, answers)
    state_model(page, scope)
    writer.close(Part("model"))
    for state in history:
        if state.batches:
            state_observations(
                page,
                tuple(fact for fact in state.facts if fact.batch == state.batches),
                again=state.batches > 1,
            )
            writer.close(Part("data"))
        for solved in answers:
            if solved.observations is state:
                with located(solved.ask.at):
                    writer.answer(solved)
    return Derivation(texts, [part for part in writer.parts if part.steps], names)


class _SolutionWriter:
    def __init__(self, page: Narrator, answers: Sequence[Solved]) -> None:
        asks_worth = any(q.kind == "quasi_sample" for solved in answers for q in solved.quantities.values())
        self._page = page
        self._conjugate = Conjugate(page, mention_worth=not asks_worth)
        self._reasoner = Reasoner(page, self._conjugate)
        self._chances = Chances(self._reasoner)
        self._summaries = Summaries(self._reasoner)
        self.parts: list[Part] = []

    def close(self, part: Part) -> None:
        """End a part with the steps said since the last one."""
        part.steps, self._page.steps = self._page.steps, []
        self.parts.append(part)

    def answer(self, solved: Solved) -> None:
        for quantity in solved.quantities.values():
            self._lay_groundwork(quantity)
        if solved.formula in solved.quantities:
            (quantity,) = solved.quantities.values()
            results, topic = self._derive(quantity, interpret=True), self._topic(quantity)
        else:
            symbol, results = self._combine(solved)
            topic = Step("topic", {"quantity": "truth" if solved.is_truth else "formula", "formula": symbol})
        self.close(Part("question", topic, solved.ask.question, results=results))

    def _lay_groundwork(self, asked: Quantity) -> None:
        """A conjugate update gets a part of its own, before the first question that only draws on it."""
        if (asked.kind == "posterior" and asked.part in ("", "family")) or asked.data:
            return
        for name in n.variables_in(asked.subject, *asked.typed):
            if self._page.network[name].has_density and not self._conjugate.is_shown(name, asked.given):
                with suppress(SymbayesError, TooLong):
                    if isinstance(fitted := distribution_of(name, asked.given, self._page.engine), Fitted):
                        self._summaries.law(name, asked.given, fitted)
                        self.close(Part("working", Step("topic", {"quantity": "update", "subject": name})))

    def _topic(self, asked: Quantity) -> Step:
        graph = self._page.engine.graph
        names = n.variables_in(asked.subject, *asked.typed)
        supposed = tuple(fact.event for fact in asked.given if fact.batch == SUPPOSED)
        observed = [fact for fact in graph.relevant(names, asked.given).facts if fact.batch != SUPPOSED]
        has_effects = any(
            name in variable.parents for name in names for variable in self._page.network.declared
        )
        stage = "posterior" if observed else "prior" if has_effects and not supposed else ""
        about = {
            "events": asked.typed,
            "subject": asked.subject,
            "level": asked.level,
            "part": asked.part,
            "is_density": bool(asked.data) and not self._chances.is_probability(asked),
        }
        return Step("topic", {"quantity": asked.kind, "stage": stage, "given": supposed, **about})

    def _derive(self, asked: Quantity, *, interpret: bool) -> Results:
        page, reasoner = self._page, self._reasoner
        start, reasoner.lemmas = len(page.steps), 0
        remembered = (
            set(reasoner.known),
            dict(reasoner.boxes),
            dict(self._conjugate.shown),
            set(self._summaries.found),
        )
        try:
            return (
                [self._chances.derive(asked, interpret=interpret)]
                if asked.events
                else self._summaries.derive(asked)
            )
        except (TooLong, SymbayesError):
            # The answer is known, but a step on the way to it is too long or has no closed form of its own.
            del page.steps[start:]
            reasoner.known, reasoner.boxes, self._conjugate.shown, self._summaries.found = remembered
        results = self._bare_results(asked)
        page.say("summarised", chains=results)
        return list(results)

    def _bare_results(self, asked: Quantity) -> list[Chain]:
        if asked.events and isinstance(asked.value, Expr):
            return [
                self._page.result(
                    self._chances.symbol(asked), asked.value, probability=self._chances.is_probability(asked)
                )
            ]
        return self._summaries.bare_results(asked)

    def _combine(self, solved: Solved) -> tuple[n.Node, Results]:
        page, formula, quantities = self._page, solved.formula, solved.quantities
        symbols: dict[n.Name, n.Node] = {}
        numbers: dict[n.Name, n.Node] = {}
        if (
            page.conventions.alpha_comparisons
            and isinstance(formula, n.Compare)
            and formula.operands == tuple(quantities)
            and len(quantities) == 2
        ):
            if products := self._chances.compare_with_alpha(*quantities.values()):
                numbers = dict(zip(quantities, products, strict=True))
                symbols = {name: self._chances.symbol(asked) for name, asked in quantities.items()}
        for name, asked in quantities.items():
            if name not in numbers:
                assert isinstance(asked.value, Expr | str)
                (result, *_) = self._derive(asked, interpret=False)
                symbols[name] = (
                    result.sides[0]
                    if isinstance(result, Chain) and not isinstance(asked.value, str)
                    else self._summaries.symbol(asked)
                )
                numbers[name] = page.numbers.operand(
                    asked.value, probability=bool(asked.events) and self._chances.is_probability(asked)
                )
        symbol = build.substitute(formula, symbols)
        in_numbers = build.substitute(build.put_in(formula), numbers)
        assert isinstance(solved.value, Expr | str)
        if not solved.is_truth:
            return symbol, [
                page.conclude(
                    Working("combine", [in_numbers], {"has_quantities": bool(quantities)}),
                    symbol,
                    solved.value,
                )
            ]
        holds = solved.value == 1
        verdict = chain(symbol if holds else build.opposite(symbol))
        page.say(
            "comparison",
            claim=symbol,
            numbers=in_numbers if holds else build.opposite(in_numbers),
            holds=holds,
        )
        return symbol, [verdict]
