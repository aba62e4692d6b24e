"""The Bayes' Box: every hypothesis in one table."""

from collections.abc import Callable
from typing import NamedTuple

from sympy import Add, Expr, Integer, S

from symbayes.exact import digits
from symbayes.exact.evaluate import Value
from symbayes.exact.simplify import neat
from symbayes.explain.narrator import Narrator, Query, events
from symbayes.explain.numbers import without_constants
from symbayes.explain.plots import Bars
from symbayes.explain.steps import PROPORTIONAL, Chain, chain
from symbayes.explain.tables import abridged
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.updating import factored
from symbayes.model.facts import Equals, Facts, Holds, fixing, pinned
from symbayes.model.laws import Parametric

RESCALED_TO = 1000
_MOST_TERMS_WRITTEN_OUT = 6
_MOST_BARS = 300


class Row(NamedTuple):
    """Each cell is a chain from what the cell means to what it shows."""

    value: n.Node
    prior: Chain
    likelihood: Chain
    product: Chain
    posterior: Chain | None
    is_null: bool


class Box(NamedTuple):
    name: n.Random
    data: Facts
    context: Facts
    products: dict[Value, Expr]
    total: Expr
    is_rescaled: bool


def general_likelihood(page: Narrator, name: n.Random, data: Facts, context: Facts) -> Chain | None:
    """The likelihood as one formula in the hypothesis, if there is one."""
    graph, settled = page.engine.graph, {name, *pinned(context)}
    formulas = []
    for fact in data:
        if isinstance(fact, Holds) or not set(graph.parents(fact.vertex)) <= settled:
            return None
        variable = page.network[
            fact.variable if isinstance(fact, Equals) else n.Random(fact.sequence, n.RUNNING)
        ]
        law = variable.cases[0].law
        if len(variable.cases) > 1 or (isinstance(law, Parametric) and n.variables_in(*law.support)):
            return None
        formulas.append(page.formula(fact, context))
    in_letters = build.multiply(formulas, spaced=True)
    if any(call.function == "if" for call in n.find(in_letters, n.Call)):
        return None
    symbol = page.likelihood_symbol(data, name, ())
    symbol = n.Probability(
        symbol.event,
        (
            *symbol.given,
            *events(tuple(f for f in context if any(f.vertex in graph.parents(d.vertex) for d in data))),
        ),
        True,
    )
    if all(isinstance(fact, Equals) for fact in data):
        return chain(symbol, page.with_numbers(in_letters))
    varying = build.multiply((factored(formula, name).varying for formula in formulas), spaced=True)
    if page.engine.sweep(data + context).constants or not page.is_probability(Query(data)):
        return chain(symbol, in_letters, PROPORTIONAL, varying, page.with_numbers(varying))
    return chain(symbol, in_letters, page.with_numbers(in_letters))


def draw_box(
    page: Narrator,
    name: n.Random,
    data: Facts,
    context: Facts,
    *,
    asked: Value | None,
    with_posterior: bool,
    explain: Callable[[list[Query]], None],
) -> Box:
    """`explain` derives those of the table's priors and likelihoods that cannot be looked up."""
    hypotheses = [fixing(page.network, name, value) for value in page.network.values(name) or ()]
    hypotheses = [h for h in hypotheses if page.value(Query((h,), context)) != 0]
    priors = [page.reduced(Query((h,), context)) for h in hypotheses]
    likelihoods = [page.reduced(Query(data, (h, *context))) for h in hypotheses]
    evidence = page.reduced(Query(data, context))
    general = [
        page.density_symbol(name, context),
        page.likelihood_symbol(data, name, context),
        page.symbol(evidence),
    ]
    weighed = page.weighed(general[1], general[0], spaced=False)
    posterior_symbol = page.density_symbol(name, context + data)
    if with_posterior:
        page.say("box_theorem", name=name, chains=[chain(posterior_symbol, n.Quotient(weighed, general[2]))])
    explain(priors)
    if formula := general_likelihood(page, name, data, context):
        page.say("box_likelihood", name=name, chains=[formula])
    else:
        explain(likelihoods)

    prior_values = [page.value(query) for query in priors]
    true_values = [page.value(query) for query in likelihoods]
    scale, values = _rescaled(page, likelihoods, true_values)
    products = [prior * value for prior, value in zip(prior_values, values, strict=True)]
    total = neat(Add(*products))
    is_numeric = total.is_number
    heights = [digits.approximate(product) for product in products] if is_numeric else []
    wanted = [place for place, h in enumerate(hypotheses) if h.value == asked] + (
        [heights.index(max(heights))] if heights else []
    )
    places = abridged(len(hypotheses), wanted)
    shown = [place for place in places if place is not None]

    def cells(meanings: list[n.Node], amounts: list[Expr], **how: int | None) -> list[Chain]:
        nodes = page.numbers.column(amounts, **how)  # type: ignore[arg-type]
        return [chain(meaning, node) for meaning, node in zip(meanings, nodes, strict=True)]

    def scaled(node: n.Node) -> n.Node:
        return n.Product((scale, node)) if scale else node

    fixed_places = 2 if scale else None
    prior_symbols = [page.symbol(priors[place]) for place in shown]
    likelihood_symbols = [scaled(page.symbol(likelihoods[place])) for place in shown]
    product_symbols: list[n.Node] = [
        n.Product(pair) for pair in zip(prior_symbols, likelihood_symbols, strict=True)
    ]
    *product_cells, total_cell = cells(
        [*product_symbols, scaled(general[2])],
        [*(products[place] for place in shown), total],
        places=fixed_places,
    )
    posterior_symbols: list[n.Node] = [
        page.symbol(Query((hypotheses[place],), context + data)) for place in shown
    ]
    null = _null(prior_values)
    columns = zip(
        [page.network.shown(name, hypotheses[place].value) for place in shown],
        cells(list(prior_symbols), [prior_values[place] for place in shown]),
        cells(likelihood_symbols, [values[place] for place in shown], places=fixed_places),
        product_cells,
        cells(posterior_symbols, [neat(products[place] / total) for place in shown], spoken=True)
        if with_posterior
        else [None] * len(shown),
        [place == null for place in shown],
        strict=True,
    )
    rows = iter([Row(*row) for row in columns])
    terms = None
    if len(hypotheses) <= _MOST_TERMS_WRITTEN_OUT and not scale:
        operand = page.numbers.operand
        is_probability = page.is_probability(evidence)
        terms = build.plus(
            page.weighed(operand(v, probability=is_probability), operand(p))
            for v, p in zip(values, prior_values, strict=True)
        )
    summed = n.Big("sum", weighed, name)
    page.say(
        "box",
        name=name,
        rows=[None if place is None else next(rows) for place in places],
        symbols={
            "prior": general[0],
            "likelihood": general[1],
            "product": weighed,
            "posterior": posterior_symbol,
        },
        total=total_cell,
        with_posterior=with_posterior,
        rescaled_to=RESCALED_TO if scale else None,
        is_abridged=None in places,
        chains=[
            chain(
                general[2],
                summed,
                terms,
                None if scale else page.numbers.operand(total, probability=page.is_probability(evidence)),
            )
        ],
    )
    if with_posterior and heights and (page.conventions.name == "chapter" or len(hypotheses) > 8):
        page.say("bars", bars=_bars(page, name, hypotheses, prior_values, heights))
    return Box(
        name,
        data,
        context,
        {h.value: product for h, product in zip(hypotheses, products, strict=True)},
        total,
        bool(scale),
    )


def _rescaled(
    page: Narrator, likelihoods: list[Query], values: list[Expr]
) -> tuple[n.Node | None, list[Expr]]:
    """Likelihoods that are tiny, or known only up to a constant, scaled to a maximum of 1000."""
    bare = [without_constants(value) for value in values]
    if not all(value.is_number for value in bare):
        return None, values
    top = 0
    for place, value in enumerate(bare):
        top = place if digits.sign(value - bare[top]) > 0 else top
    if bare[top] == 0 or (bare == values and digits.magnitude(bare[top]) >= -3):
        return None, values
    scale = n.Quotient(build.integer(RESCALED_TO), page.symbol(likelihoods[top]))
    return scale, [Integer(RESCALED_TO) * value / bare[top] if value != 0 else S.Zero for value in bare]


def _null(priors: list[Expr]) -> int | None:
    """The place of a testing prior's spike: one value with at least twice the prior of any other."""
    if len(priors) < 3 or not all(prior.is_Rational for prior in priors):
        return None
    second, first = sorted(priors)[-2:]
    return (
        priors.index(first) if first >= 2 * second and first >= S.One / 4 and len(set(priors)) == 2 else None
    )


def _bars(
    page: Narrator, name: n.Random, hypotheses: list[Equals], priors: list[Expr], heights: list[float]
) -> Bars:
    on_axis = all(not isinstance(h.value, str) for h in hypotheses) and not page.network[name].is_proposition
    positions = [
        digits.approximate(h.value) if on_axis else float(place) for place, h in enumerate(hypotheses)
    ]
    labels = None if on_axis else [h.shown if isinstance(h.event, n.Compare) else h.event for h in hypotheses]
    total, stride = sum(heights), -(-len(heights) // _MOST_BARS)
    curves = {
        "prior": sorted(zip(positions, map(digits.approximate, priors), strict=True))[::stride],
        "posterior": sorted(zip(positions, (height / total for height in heights), strict=True))[::stride],
    }
    return Bars(name, labels, curves)
