"""A continuous unknown's distribution, derived on the page once and referred to afterwards."""

from symbayes.explain.continuous.exponents import collect_exponents, written_kernel
from symbayes.explain.continuous.interpretation import interpret
from symbayes.explain.continuous.square import complete_square
from symbayes.explain.continuous.update import Setting
from symbayes.explain.laws import definition, support_of
from symbayes.explain.narrator import Narrator, TooLongError, events
from symbayes.explain.samples import product_over_members
from symbayes.explain.steps import PROPORTIONAL, Chain, chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import switches_of, update_of
from symbayes.model.facts import Facts, Holds, fixing
from symbayes.model.laws import Parametric
from symbayes.model.samples import Sample

_MOST_LIKELIHOODS_SHOWN = 6


def _relevant(page: Narrator, name: n.Random, given: Facts) -> Facts:
    """The conditions that bear on the variable, and each switch that they leave only one value for."""
    engine = page.engine
    while switches := switches_of(name, engine.graph.relevant([name], given).facts, engine):
        (values,) = engine.joint(switches, given)
        given += tuple(fixing(engine.network, *pair) for pair in zip(switches, values, strict=True))
    return engine.graph.relevant([name], given).facts


def _data_among(page: Narrator, name: n.Random, facts: Facts) -> Facts:
    return tuple(fact for fact in facts if name in page.engine.graph.parents(fact.vertex))


def is_updated(page: Narrator, name: n.Random, given: Facts) -> bool:
    """Whether the conditions hold data that change the variable's distribution."""
    given = _relevant(page, name, given)
    return bool(_data_among(page, name, given)) and update_of(name, given, page.engine).is_informative


def distribution(
    page: Narrator, name: n.Random, given: Facts, *, brief: bool = False, case: Facts = ()
) -> Parametric:
    """The variable's distribution in letters. `brief` leaves out what the update means.

    `case` is named first, where this is one of several parts of a mixture.
    """
    given = _relevant(page, name, given)
    if not is_updated(page, name, given):
        return page.family_law(name, given)
    shown: dict[frozenset[object], Parametric] = page.memory.get(("posteriors", name), {})
    if frozenset(given) not in shown:
        selecting = set(given) - set(_data_among(page, name, given))
        known = max(
            (facts for facts in shown if selecting <= facts < set(given)), key=len, default=frozenset()
        )
        update = setting(page, name, given, tuple(fact for fact in given if fact in known))
        _derive(update, case)
        if not brief:
            interpret(update)
        shown = page.memory["posteriors", name] = shown | {frozenset(given): update.posterior}
    return shown[frozenset(given)]


def setting(page: Narrator, name: n.Random, given: Facts, known: Facts) -> Setting:
    """The update from the conditions that are `known` to all that are given."""
    given = _relevant(page, name, given)
    new = tuple(fact for fact in _data_among(page, name, given) if fact not in known)
    data = tuple(fact for fact in new if not isinstance(fact, Holds))
    if data != new:
        raise TooLongError
    context = tuple(fact for fact in given if fact not in data)
    if includes_data := is_updated(page, name, context):
        prior = page.letters.as_prior(name, update_of(name, context, page.engine).posterior)
    else:
        prior = page.family_law(name, context)
    return Setting(page, name, data, context, prior, includes_data)


def _derive(update: Setting, case: Facts) -> None:
    page, name = update.page, update.name
    # A square is completed in letters; exponents are collected in numbers.
    reduced = (
        update.varying
        if update.is_quadratic
        else [written_kernel(update, kernel) for kernel in update.kernels]
    )
    page.say(
        "prior_kernel",
        name=name,
        case=events(case),
        carried=[definition(letter) for letter in update.prior.formulas if update.includes_data],
        chains=[
            chain(
                update.prior_symbol,
                PROPORTIONAL,
                update.varying[0],
                reduced[0],
                where=support_of(name, update.prior),
            )
        ],
    )
    lines = [
        _likelihood(update, place, reduced[place + 1])
        for place in range(len(update.data))[:_MOST_LIKELIHOODS_SHOWN]
    ]
    is_sample = any(
        isinstance(fact, Sample) and len(line.sides) > 2
        for fact, line in zip(update.data, lines, strict=False)
    )
    page.say(
        "likelihood_kernel",
        name=name,
        chains=lines,
        omitted=len(update.data) - len(lines),
        is_sample=is_sample,
        about_mean=is_sample and update.is_quadratic,
    )
    product = build.multiply((reduced[place] for place in update.order), spaced=True)
    (complete_square if update.is_quadratic else collect_exponents)(update, product)


def _likelihood(update: Setting, place: int, reduced: n.Node) -> Chain:
    page, fact, formula = update.page, update.data[place], update.likelihoods[place]
    symbol = page.likelihood_symbol((fact,), update.name, update.context)
    if not isinstance(fact, Sample):
        return chain(
            symbol, formula if update.is_quadratic else page.with_numbers(formula), PROPORTIONAL, reduced
        )
    if not page.first_time("sample", fact, ()):
        return chain(symbol, PROPORTIONAL, reduced)
    return chain(symbol, product_over_members(page, fact, update.context), formula, PROPORTIONAL, reduced)
