"""Going against the arrows: Bayes' theorem."""

from symbayes.explain.finite.box import box_for, read_box, wants_box
from symbayes.explain.finite.expansion import total
from symbayes.explain.finite.reasoner import Reasoner
from symbayes.explain.finite.structure import Structure, without
from symbayes.explain.narrator import Narrator, Query, Working, arithmetic, events
from symbayes.explain.steps import Step, chain, is_rounded
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.model.facts import Equals, Facts

_MOST_TURNS = 6


def _new_data(reasoner: Reasoner, shape: Structure) -> Facts:
    """The conditions that bear on the event as data. Of observations made in turn, only the latest."""
    (event, given), data = shape.query, shape.data
    batches = sorted({fact.batch for fact in data})
    latest = tuple(fact for fact in data if fact.batch == batches[-1])
    are_effects = not any(shape.downstream(fact, event + given) for fact in latest)
    is_known = reasoner.is_known(reasoner.page.reduced(Query(event, without(given, latest))))
    return latest if len(event) == 1 and are_effects and (len(batches) <= _MOST_TURNS or is_known) else data


def _has_common_cause(page: Narrator, likelihood: Query, hypothesis: Facts) -> bool:
    """Whether a hidden cause of the hypothesis reaches the data by another route.

    The likelihood would then need Bayes' theorem itself, and summing the joint probability is plainer.
    """
    graph, given = page.engine.graph, [fact.vertex for fact in likelihood.given]
    behind_data = graph.with_ancestors((fact.vertex for fact in likelihood.event), known=given)
    return any(graph.ancestors(fact.vertex).intersection(behind_data) for fact in hypothesis)


def bayes(reasoner: Reasoner, shape: Structure) -> Working:
    page, query = reasoner.page, shape.query
    event, data = query.event, _new_data(reasoner, shape)
    context, first = without(query.given, data), event[0]
    name = (
        first.variable
        if len(event) == 1 and isinstance(first, Equals) and page.network.values(first.variable)
        else None
    )
    if name and isinstance(first, Equals) and wants_box(reasoner, name, data, context):
        return read_box(page, box_for(reasoner, name, data, context, asked=first.value), first)
    whole = [Query(data, event + context), Query(event, context), Query(data, context)]
    likelihood, prior, evidence = map(page.reduced, whole)
    if page.value(prior) == 0:
        return Working("ruled_out", [], {"prior": chain(page.symbol(prior), build.ZERO)})
    in_turn = data != shape.data
    if not reasoner.is_known(likelihood) and _has_common_cause(page, likelihood, event):
        joint = Query(event + data, context)
        symbols = n.Quotient(page.symbol(joint), page.symbol(evidence))
        return Working(
            "definition",
            [symbols, n.Quotient(reasoner.need(joint), reasoner.need(evidence))],
            {"implied": None},
        )
    if in_turn:
        reasoner.need(prior)
    start = len(page.steps)
    factors = page.in_order([reasoner.need(likelihood), reasoner.need(prior)])
    if name and not reasoner.is_known(evidence):
        reasoner.lemma(evidence, lambda: total(reasoner, evidence, data, (name,)))
    numbers = n.Quotient(arithmetic(factors), reasoner.need(evidence))
    top = page.numbers.operand(
        page.value(likelihood) * page.value(prior), probability=page.is_probability(likelihood)
    )
    worked = (
        n.Quotient(top, numbers.bottom)
        if page.value(query).is_Rational and not is_rounded(n.Sum((numbers, top)))
        else None
    )
    theorem = [
        n.Quotient(page.weighed(page.symbol(fit), page.symbol(belief)), page.symbol(overall))
        for fit, belief, overall in (whole, (likelihood, prior, evidence))
    ]
    about = {"in_turn": in_turn, "data": events(data)}
    if len(page.steps) == start:
        return Working("bayes", [*theorem, numbers, worked], about)
    page.steps.insert(start, Step("bayes", {"chains": [chain(page.symbol(query), *theorem)], **about}))
    return Working("numbers_in", [numbers, worked])
