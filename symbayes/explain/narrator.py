"""The page as it is being written, and the small tools that every method of solution shares."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sympy import Expr

from symbayes.exact.evaluate import Value
from symbayes.exact.writing import Writer
from symbayes.explain.conventions import Conventions
from symbayes.explain.letters import Letters
from symbayes.explain.numbers import Flavour, Numbers
from symbayes.explain.steps import Chain, Step, chain, is_rounded
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.engine import Engine
from symbayes.model.facts import Equals, Fact, Facts, is_density, pinned, shown_values
from symbayes.model.laws import Law, Parametric, Tabulated
from symbayes.model.network import Network
from symbayes.model.samples import Sample


class Query(NamedTuple):
    """P(event | given)."""

    event: Facts
    given: Facts = ()

    @property
    def key(self) -> tuple[frozenset[Fact], frozenset[Fact]]:
        return frozenset(self.event), frozenset(self.given)


class Working(NamedTuple):
    """The last display of a derivation, up to but not including its value."""

    kind: str
    sides: Sequence[n.Node | None] = ()
    data: dict[str, Any] = {}  # noqa: RUF012


class TooLong(Exception):  # noqa: N818
    """The working would not fit on a handout, so it is to be summarised."""


def _flavour(network: Network) -> Flavour:
    laws = [case.law for variable in network.declared for case in variable.cases]
    nodes = [
        node
        for law in laws
        for node in (law.moments.values() if isinstance(law, Parametric) and law.moments else law.formulas)
    ]
    nodes += [node for variable in network.declared for node in variable.listed.values()]
    numbers = [number for node in nodes for number in n.find(node, n.Number)]
    if any(number.percent for number in numbers):
        return "percent"
    return "decimal" if any(build.as_integer(number) is None for number in numbers) else "fraction"


class Narrator:
    def __init__(self, engine: Engine, conventions: Conventions, taken: Iterable[n.Node]) -> None:
        self.engine = engine
        self.network = engine.network
        self.evaluator = engine.evaluator
        self.conventions = conventions
        self.steps: list[Step] = []
        self._constants: dict[Expr, n.Node] = {}
        write = Writer(self.evaluator.assumptions, self._constants)
        self.numbers = Numbers(conventions, _flavour(self.network), self.evaluator, write)
        self.letters = Letters(self.network, taken, conventions, self.numbers)

    def say(self, kind: str, **data: Any) -> None:
        self.steps.append(Step(kind, data))

    def value(self, query: Query) -> Expr:
        value = self.engine.probability(query.event, query.given)
        for constant in sorted(value.free_symbols & self.engine.factors.unknown.keys(), key=str):
            self.constant(constant)
        return value

    def constant(self, constant: Expr) -> n.Node:
        """The letter for a constant that a summary leaves unknown, introduced when it is first needed."""
        if constant not in self._constants:
            sample, formula = self.engine.factors.unknown[constant]
            self._constants[constant] = n.Named(self.letters.fresh("c K", constant), formula)
        return self._constants[constant]

    def reduced(self, query: Query) -> Query:
        """Without the conditions that make no difference."""
        vertices = [fact.vertex for fact in query.event]
        return Query(query.event, self.engine.graph.relevant(vertices, query.given).facts)

    def is_probability(self, query: Query) -> bool:
        return not any(is_density(fact, self.network) for fact in query.event)

    def symbol(self, query: Query) -> n.Probability:
        small_p = not self.is_probability(query) or any(isinstance(fact, Sample) for fact in query.event)
        return n.Probability(events(query.event), events(query.given), density=small_p)

    def density_symbol(self, name: n.Random, given: Facts) -> n.Probability:
        return n.Probability((n.AnyValue(name),), events(given), density=True)

    def likelihood_symbol(self, data: Facts, name: n.Random, context: Facts) -> n.Probability:
        """The likelihood as a function of one variable."""
        return n.Probability(events(data), (n.AnyValue(name), *events(context)), density=True)

    def in_order(self, factors: list[n.Node]) -> list[n.Node]:
        """A likelihood followed by its priors, in the style's order."""
        return [*factors[1:], factors[0]] if self.conventions.prior_first else factors

    def weighed(self, likelihood: n.Node, prior: n.Node, *, spaced: bool = True) -> n.Node:
        """Likelihood times prior, in the style's order."""
        return build.times(self.in_order([likelihood, prior]), spaced=spaced)

    def law(self, subject: Sample | n.Random, given: Facts) -> Law:
        """A variable's law with the given values put in, and with letters for its constants."""
        name = n.Random(subject.sequence, n.RUNNING) if isinstance(subject, Sample) else subject
        law, shown = self.engine.factors.law(subject, pinned(given)), shown_values(given)
        if isinstance(law, Parametric):
            law = self.letters.lettered(name, law)
        return law.changed(lambda node: self.evaluator.specialise(node, shown))

    def formula(self, fact: Equals | Sample, given: Facts) -> n.Node:
        """The probability of a fact in letters, as a function of whichever parents are not given."""
        law = self.law(fact.vertex, given)
        if isinstance(fact, Sample):
            return self.engine.factors.statistics(fact).joint(law)
        if isinstance(law, Tabulated):
            return law.probability(fact.value)
        is_plain = build.is_literal(fact.shown) and law.family.name != "Bernoulli"
        value = (
            n.Named(n.Name(fact.variable.text, fact.variable.index), fact.shown) if is_plain else fact.shown
        )
        return build.tidy(law.density(value))

    def known_formula(self, fact: Equals | Sample, given: Facts) -> n.Node:
        """The same, with one letter for all that a summary leaves unknown."""
        if isinstance(fact, Sample):
            unknown = self.engine.factors.of(fact, pinned(given)).unknown
            if unknown != build.ONE:
                constant = self.engine.factors.unknown_constant(fact, unknown, pinned(given))
                law = self.engine.factors.law(fact, pinned(given))
                law = (
                    self.letters.lettered(n.Random(fact.sequence, n.RUNNING), law)
                    if isinstance(law, Parametric)
                    else law
                )
                known = self.engine.factors.statistics(fact).split(law).known
                return build.multiply(
                    [self.constant(constant), self.evaluator.specialise(known, shown_values(given))]
                )
        return self.formula(fact, given)

    def with_numbers(self, formula: n.Node) -> n.Node:
        """Numbers for every letter, and nothing rounded. An unknown constant stays a letter."""
        kept = {constant: constant for constant in self._constants.values()}

        def put_in(node: n.Node) -> n.Node:
            if isinstance(node, n.Named):
                return node if node in kept or node.meaning == node.symbol else put_in(node.meaning)
            return n.with_children(node, put_in)

        return build.tidy(put_in(formula))

    def concluded(
        self, sides: Sequence[n.Node | None], value: Value, *, probability: bool = False, at_least: int = 0
    ) -> tuple[Chain, Chain | None]:
        """A chain that ends in the answer, and apart from it the exact value if rounded working hides that."""
        first, *working = (side for side in sides if side is not None)
        answer = self.numbers.answer(value, probability=probability, at_least=at_least)
        if any(map(is_rounded, working)):
            exact = [side for side in answer if not is_rounded(side)]
            decimal = answer[-1] if is_rounded(answer[-1]) else answer[0]
            return chain(first, *working, decimal), chain(first, *exact) if exact and is_rounded(
                decimal
            ) else None
        while working and working[-1] in answer:
            working.pop()
        return chain(first, *working, *answer), None

    def result(self, symbol: n.Node, value: Value, *, probability: bool = False, at_least: int = 0) -> Chain:
        return chain(symbol, *self.numbers.answer(value, probability=probability, at_least=at_least))

    def conclude(self, working: Working, symbol: n.Node, value: Value, *, probability: bool = False) -> Chain:
        """Finish a derivation with its answer, and return the answer alone."""
        full, exact = self.concluded([symbol, *working.sides], value, probability=probability)
        self.say(working.kind, chains=[full], **working.data)
        if exact:
            self.say("exactly", chains=[exact])
        return self.result(symbol, value, probability=probability)


def events(facts: Facts) -> tuple[n.Node, ...]:
    return tuple(fact.event for fact in facts)


def subjects(facts: Iterable[Fact]) -> list[n.Node]:
    """What the facts are about, for use in a sentence."""
    about = ([f.event] if isinstance(f, Sample) else n.variables_in(f.event) for f in facts)
    return list(dict.fromkeys(node for nodes in about for node in nodes))


def support_of(name: n.Node, law: Parametric) -> n.Node | None:
    low, high = law.support
    less = "<" if law.is_continuous else "<="
    if high != n.INFINITY:
        return n.Compare((low, name, high), (less, less))
    return None if isinstance(low, n.Negative) else n.Compare((name, low), (less.replace("<", ">"),))


def follows(name: n.Node, given: Facts, law: Parametric) -> n.Follows:
    names = tuple(
        "" if place < law.family.unnamed and len(law.family.forms) == 1 else word
        for place, word in enumerate(law.arguments)
    )
    return n.Follows(name, events(given), law.family.name, law.formulas, names)


def definition(node: n.Node) -> Chain | n.Node:
    """`α = 2` for a letter, or the formula itself."""
    return chain(node, node.meaning) if isinstance(node, n.Named) and not n.variables_in(node) else node


def arithmetic(numbers: list[n.Node]) -> n.Node:
    """A product of numbers keeps its factors of 1, which match the symbols above; one in symbols does not."""
    if any(any(n.find(number, n.Name, shown=True)) for number in numbers):
        return build.multiply(numbers, spaced=True)
    return build.times(numbers, spaced=True)
