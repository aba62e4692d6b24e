"""Going with the arrows: the product rule, and the law of total probability."""

from symbayes.explain.finite.box import box_for, wants_box
from symbayes.explain.finite.reasoner import Reasoner
from symbayes.explain.finite.structure import factorised, without
from symbayes.explain.narrator import Query, TooLongError, Working, arithmetic, subjects
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.model.facts import SUPPOSED, Facts

_MOST_TERMS = 8


def product(reasoner: Reasoner, query: Query) -> Working:
    page, factors = reasoner.page, factorised(reasoner.page, query)
    if any(not page.engine.possible(factor.given) for factor in factors if not reasoner.is_leaf(factor)):
        return Working("impossible")
    formulas, numbers = [], []
    for factor in factors:
        is_formula = reasoner.is_leaf(factor) and not reasoner.entry(factor) and not reasoner.is_known(factor)
        numbers.append(page.operand(factor) if is_formula else reasoner.need(factor))
        formulas.append(reasoner.leaf(factor) if is_formula else numbers[-1])
    sides = [
        build.times(map(page.symbol, factors)),
        arithmetic(formulas),
        arithmetic(numbers) if page.value(query).is_number else None,
    ]
    about = {
        "names": subjects(query.event),
        "known": subjects(query.given),
        "independent": not any(set(factor.given) & set(query.event) for factor in factors),
        "constants": page.new_constants(query),
    }
    return Working("product", sides, about)


def total(
    reasoner: Reasoner,
    query: Query,
    group: Facts,
    hidden: tuple[n.Random, ...],
    cases: list[Facts] | None = None,
) -> Working:
    """Σ P(group | case, rest) P(case, rest), over the cases of the hidden variables."""
    page, (event, given) = reasoner.page, query
    rest, cases = without(event, group), cases or reasoner.cases(hidden)
    is_data = all(fact.batch != SUPPOSED for fact in event)
    is_one_cause = len(hidden) == 1 and not rest and page.network.values(hidden[0])
    if is_one_cause and (
        len(cases) > _MOST_TERMS or (is_data and wants_box(reasoner, hidden[0], group, given))
    ):
        box = box_for(reasoner, hidden[0], group, given, with_posterior=is_data)
        return Working("box_total", [], {"is_rescaled": box.is_rescaled})
    if len(cases) > 2 * _MOST_TERMS:
        raise TooLongError
    full = [(Query(group, rest + case + given), Query(rest + case, given)) for case in cases]
    full = [(effect, cause) for effect, cause in full if page.value(cause) != 0]
    if not full:
        return Working("impossible")
    terms = [[page.reduced(effect), *factorised(page, cause)] for effect, cause in full]
    # On the way to something else, the sentence alone says what independence removes.
    in_full = full if reasoner.depth == 0 else []
    numbers = build.plus(
        arithmetic(page.in_order([reasoner.need(factor) for factor in term])) for term in terms
    )
    symbols = [
        build.plus(build.times(page.in_order([page.symbol(q) for q in term])) for term in side)
        for side in (in_full, terms)
        if side
    ]
    (effect, *causes), (unreduced, joint) = terms[0], full[0]
    apart = len(causes) > 1 and not any(set(cause.given) & set(joint.event) for cause in causes)
    about = {
        "target": page.symbol(query),
        "names": subjects(group),
        "hidden": hidden,
        "causes": subjects(joint.event),
        "screened": subjects(without(unreduced.given, effect.given)),
        "screening": subjects(effect.given),
        "ignored": subjects(fact for fact in given if not any(fact in cause.given for cause in causes)),
        "independent": apart,
        "is_split": len(causes) > 1,
        "is_conditional": bool(given),
        "is_evidence": is_data and not given,
        "has_gaps": len(full) < len(cases),
    }
    alike = [key for key in about if key not in ("target", "has_gaps")]
    is_repeat = any(
        step.kind == "total" and all(step.data[key] == about[key] for key in alike)
        for step in page.steps[-1:]
    )
    return Working("total", [*symbols, numbers], {**about, "is_repeat": is_repeat and not in_full})
