"""The Bayes' Box: every hypothesis in one table."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sympy import Add, Expr, S

from symbayes.exact import digits
from symbayes.exact.evaluate import Value
from symbayes.exact.simplify import neat
from symbayes.explain.finite.reasoner import Reasoner
from symbayes.explain.finite.structure import Structure
from symbayes.explain.narrator import Narrator, Query, Working, arithmetic
from symbayes.explain.numbers import without_constants
from symbayes.explain.plots import bar_chart
from symbayes.explain.steps import PROPORTIONAL, Chain, chain
from symbayes.explain.tables import abridged
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.updating import factored
from symbayes.model.facts import Equals, Facts, Holds, fixing, pinned
from symbayes.model.laws import Parametric
from symbayes.model.statistics import is_unknown

RESCALED_TO = 1000
_ALWAYS_FROM = 4
_MOST_TERMS_WRITTEN_OUT = 6


class Row(NamedTuple):
    """Each cell is a chain from what the cell means to what it shows."""

    value: n.Node
    prior: Chain
    likelihood: Chain
    product: Chain
    posterior: Chain
    is_null: bool


@dataclass(frozen=True)
class Box:
    page: Narrator
    name: n.Random
    data: Facts
    context: Facts

    @cached_property
    def hypotheses(self) -> list[Equals]:
        every = (
            fixing(self.page.network, self.name, value) for value in self.page.network.values(self.name) or ()
        )
        return [each for each in every if self.page.value(Query((each,), self.context)) != 0]

    @cached_property
    def priors(self) -> list[Query]:
        return [self.page.reduced(Query((each,), self.context)) for each in self.hypotheses]

    @cached_property
    def likelihoods(self) -> list[Query]:
        return [self.page.reduced(Query(self.data, (each, *self.context))) for each in self.hypotheses]

    @cached_property
    def posteriors(self) -> list[Query]:
        return [self.page.reduced(Query((each,), self.context + self.data)) for each in self.hypotheses]

    @cached_property
    def evidence(self) -> Query:
        return self.page.reduced(Query(self.data, self.context))

    @cached_property
    def _peak(self) -> Query | None:
        """The largest likelihood, if they are tiny or known only up to a constant and so are rescaled."""
        values = [self.page.value(query) for query in self.likelihoods]
        bare = [without_constants(value) for value in values]
        if not all(value.is_number for value in bare):
            return None
        top = digits.place_of_largest(bare)
        is_readable = bare[top] == 0 or (bare == values and digits.magnitude(bare[top]) >= -3)
        return None if is_readable else self.likelihoods[top]

    @property
    def is_rescaled(self) -> bool:
        return self._peak is not None

    def scaled(self, symbol: n.Node) -> n.Node:
        if self._peak is None:
            return symbol
        return n.Quotient(n.Product((build.integer(RESCALED_TO), symbol)), self.page.symbol(self._peak))

    @cached_property
    def fits(self) -> list[Expr]:
        """The likelihood column."""
        scale = S.One if self._peak is None else RESCALED_TO / self.page.value(self._peak)
        return [scale * self.page.value(query) for query in self.likelihoods]

    @cached_property
    def products(self) -> list[Expr]:
        return [self.page.value(prior) * fit for prior, fit in zip(self.priors, self.fits, strict=True)]

    @cached_property
    def total(self) -> Expr:
        return neat(Add(*self.products))


def wants_box(reasoner: Reasoner, name: n.Random, data: Facts, context: Facts) -> bool:
    page = reasoner.page
    count, shape = len(page.network.values(name) or ()), Structure(page, Query(data, context))
    is_direct = all(set(shape.hidden_causes(fact)) <= {name} for fact in data)
    return count >= _ALWAYS_FROM - (name in reasoner.wanted_whole) or (
        count >= page.conventions.box_from and is_direct and not page.network.is_network
    )


def box_for(
    reasoner: Reasoner,
    name: n.Random,
    data: Facts,
    context: Facts,
    *,
    asked: Value | None = None,
    with_posterior: bool = True,
) -> Box:
    """The Box, put on the page unless it is there."""
    page, box = reasoner.page, Box(reasoner.page, name, data, context)
    key = "box", name, frozenset(data), frozenset(context)
    if key in page.memory:
        known: Box = page.memory[key]
        return known
    reasoner.need_rows(box.priors)
    _draw(reasoner, box, asked, with_posterior)
    if with_posterior:
        page.memory[key] = box
        page.memory |= {query.key: box for query in box.posteriors}
    if not box.is_rescaled:
        for query in (box.evidence, *box.likelihoods):
            reasoner.remember(query)
    return box


def read_box(page: Narrator, box: Box, hypothesis: Equals) -> Working:
    if hypothesis not in box.hypotheses:
        return Working("impossible")
    pair = box.products[box.hypotheses.index(hypothesis)], box.total
    is_probability = page.is_probability(box.evidence) and not box.is_rescaled
    if box.total.is_number and not box.total.is_Rational:
        top, bottom = (page.numbers.decimal(value, at_least=6) for value in pair)
    else:
        top, bottom = (page.numbers.operand(value, probability=is_probability) for value in pair)
    return Working("box_read", [n.Quotient(top, bottom)], {"event": hypothesis.event})


def _general_likelihood(box: Box) -> Chain | None:
    """The likelihood as one formula in the hypothesis, if there is one."""
    page, settled = box.page, {box.name, *pinned(box.context)}
    formulas = []
    for fact in box.data:
        if isinstance(fact, Holds) or not set(page.engine.graph.parents(fact.vertex)) <= settled:
            return None
        (_, law, _), *others = page.network[
            fact.variable if isinstance(fact, Equals) else fact.declared
        ].cases
        if others or (isinstance(law, Parametric) and n.variables_in(*law.support)):
            return None
        formulas.append(page.formula(fact, box.context))
    in_letters, symbol = (
        build.multiply(formulas, spaced=True),
        page.likelihood_symbol(box.data, box.name, box.context),
    )
    if any(call.function == "if" for call in n.find(in_letters, n.Call)):
        return None
    varying, constant = factored(in_letters, box.name)
    if box.is_rescaled and constant != build.ONE:
        return chain(symbol, in_letters, PROPORTIONAL, varying, page.with_numbers(varying))
    is_sample, worked_out = not all(isinstance(fact, Equals) for fact in box.data), None
    if not is_unknown(constant) and (value := page.evaluator.number(constant)).is_Integer and value < 10**9:
        worked_out = build.multiply([page.numbers.write(value), page.with_numbers(varying)])
    return chain(symbol, in_letters if is_sample else None, page.with_numbers(in_letters), worked_out)


def _draw(reasoner: Reasoner, box: Box, asked: Value | None, with_posterior: bool) -> None:
    page, name = box.page, box.name
    symbols = {
        "prior": page.density_symbol(name, box.priors[0].given),
        "likelihood": page.likelihood_symbol(box.data, name, box.context),
        "posterior": page.density_symbol(name, box.posteriors[0].given),
    }
    product, evidence = page.weighed(symbols["likelihood"], symbols["prior"]), page.symbol(box.evidence)
    if with_posterior:
        in_turn = any(name in page.engine.graph.ancestors(fact.vertex) for fact in box.context)
        page.say(
            "box_theorem",
            name=name,
            in_turn=in_turn,
            chains=[chain(symbols["posterior"], n.Quotient(product, evidence))],
        )
    if formula := _general_likelihood(box):
        page.say("box_likelihood", name=name, chains=[formula])
    else:
        reasoner.need_rows(box.likelihoods)
    wanted = [place for place, each in enumerate(box.hypotheses) if each.value == asked]
    places = abridged(
        len(box.hypotheses), wanted + ([digits.place_of_largest(box.products)] if box.total.is_number else [])
    )
    rows, total = _rows(reasoner, box, places)
    terms = None
    is_plain = all(
        page.value(query).is_Rational or not box.total.is_number for query in box.likelihoods + box.priors
    )
    if len(box.hypotheses) <= _MOST_TERMS_WRITTEN_OUT and is_plain and not box.is_rescaled:
        pairs = zip(box.likelihoods, box.priors, strict=True)
        terms = build.plus(
            arithmetic(page.in_order([reasoner.entry(q) or page.operand(q) for q in pair])) for pair in pairs
        )
    page.say(
        "box",
        name=name,
        rows=rows,
        symbols={**symbols, "product": product},
        total=total,
        with_posterior=with_posterior,
        rescaled_to=RESCALED_TO if box.is_rescaled else None,
        is_abridged=None in places,
        is_density=not page.is_probability(box.evidence),
        chains=[]
        if box.is_rescaled
        else [chain(evidence, n.Big("sum", product, name), terms, page.operand(box.evidence))],
    )
    if with_posterior and box.total.is_number and len(box.hypotheses) >= page.conventions.bars_from:
        labels = [each.shown if isinstance(each.event, n.Compare) else each.event for each in box.hypotheses]
        values = [each.value for each in box.hypotheses if isinstance(each.event, n.Compare)]
        curves = {"prior": [page.value(query) for query in box.priors], "posterior": box.products}
        if bars := bar_chart(name, values, labels, curves):
            page.say("bars", bars=bars)


def _rows(reasoner: Reasoner, box: Box, places: list[int | None]) -> tuple[list[Row | None], Chain]:
    """The rows to print, and the total of the products."""
    page, shown = box.page, [place for place in places if place is not None]
    column, fixed = page.numbers.column, 2 if box.is_rescaled else None
    is_probability = page.is_probability(box.evidence)
    prior_values = [page.value(query) for query in box.priors]
    typed = [
        entry for place in shown if (entry := reasoner.entry(box.priors[place])) and build.is_literal(entry)
    ]
    priors = typed if len(typed) == len(shown) else column([prior_values[place] for place in shown])
    fits = column([box.fits[place] for place in shown], places=fixed, probability=is_probability)
    *products, total = column(
        [*(box.products[place] for place in shown), box.total],
        places=fixed,
        probability=is_probability,
        has_total=True,
    )
    shares = (box.products[place] / box.total for place in shown)
    posteriors = (
        column([share if share.is_number else neat(share) for share in shares], spoken=True)
        if box.total != 0
        else fits
    )
    null, rows = _null(prior_values), {}
    for place, prior, fit, product, posterior in zip(shown, priors, fits, products, posteriors, strict=True):
        belief, likelihood = page.symbol(box.priors[place]), box.scaled(page.symbol(box.likelihoods[place]))
        rows[place] = Row(
            page.network.worded(box.name, box.hypotheses[place].value),
            chain(belief, prior),
            chain(likelihood, fit),
            chain(n.Product((belief, likelihood)), product),
            chain(page.symbol(box.posteriors[place]), posterior),
            place == null,
        )
    return [None if place is None else rows[place] for place in places], chain(
        box.scaled(page.symbol(box.evidence)), total
    )


def _null(priors: list[Expr]) -> int | None:
    """The place of a testing prior's spike: one value far more probable than the others, which are equal."""
    if len(priors) < 3 or len(set(priors)) != 2 or not all(prior.is_Rational for prior in priors):
        return None
    second, first = sorted(priors)[-2:]
    return priors.index(first) if first >= 2 * second and 4 * first >= 1 else None
