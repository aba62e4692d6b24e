"""Probabilities that are integrals over one continuous unknown: a marginal likelihood, or an area."""

import sympy
from sympy import Add, Expr, S

from symbayes.exact.simplify import neat
from symbayes.explain.conjugate import Conjugate, Setting
from symbayes.explain.kernels import write_kernel
from symbayes.explain.narrator import Narrator, Query, Working
from symbayes.explain.steps import chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import update_of
from symbayes.infer.kernels import THETA
from symbayes.infer.regions import stretches
from symbayes.infer.updating import factored
from symbayes.model.facts import SUPPOSED, Equals, Holds, shown_values
from symbayes.model.laws import Parametric


def marginal(page: Narrator, conjugate: Conjugate, query: Query, name: n.Random) -> Working:
    """P(data | given), where all the data depend on the unknown."""
    conjugate.law(name, query.given)
    both = query.given + query.event
    setting = conjugate.setting(name, both, known=query.given)
    densities = [
        setting.densities[0],
        *(page.known_formula(fact, setting.context) for fact in setting.data if not isinstance(fact, Holds)),
    ]
    low, high = setting.prior.support
    likelihood = page.likelihood_symbol(query.event, name, conjugate.selecting(setting))
    integrand = page.weighed(likelihood, page.density_symbol(name, query.given), spaced=False)
    opening = n.Big("integral", integrand, name, low, high)
    constants = [factored(density, name).constant for density in densities]
    constants = constants if page.conventions.prior_first else [*constants[1:], constants[0]]
    about = {
        "constants": [page.constant(c) for c in page.value(query).free_symbols if c.is_Dummy],
        "name": name,
        "family": setting.posterior.family,
        "is_prediction": bool(conjugate.split(name, query.given)[0]),
    }
    update = update_of(name, both, page.engine)
    if not update.likelihood.coefficients:
        return Working(
            "formula",
            [page.with_numbers(build.multiply(densities[1:], spaced=True))],
            about | {"is_density": not page.is_probability(query)},
        )
    if conjugate.is_quadratic(setting):
        conjugate.law(name, both, brief=any(fact.batch == SUPPOSED for fact in query.event))
        return _by_completing_the_square(page, conjugate, setting, opening, constants, about)
    # (3λ)^2 hides a factor of 9, which the kernel leaves out.
    hidden = [page.numbers.exactly(conjugate.kernel(density, name).constant) for density in densities]
    outside = build.multiply([*map(page.with_numbers, constants), *hidden], spaced=True)
    kernel = write_kernel([update.product.coefficients], name, page.numbers.exactly)
    area = _reciprocal(page.with_numbers(factored(setting.posterior.density(name), name).constant))
    integral = n.Big("integral", kernel, name, low, high)
    return Working(
        "marginal",
        [opening, build.multiply([outside, integral]), build.multiply([outside, area], spaced=True)],
        about,
    )


def _reciprocal(node: n.Node) -> n.Node:
    above, below = build.factors_of(node)
    return build.divide(build.multiply(below), build.multiply(above))


def _by_completing_the_square(
    page: Narrator,
    conjugate: Conjugate,
    setting: Setting,
    opening: n.Big,
    constants: list[n.Node],
    about: dict[str, object],
) -> Working:
    name, (a, b, algebra) = setting.name, conjugate.square(setting)
    dropped = [
        Add(*(exponent for base, exponent in algebra.kernel(d).powers if base is S.Exp1))
        for d in setting.densities
    ]
    coefficients = algebra.kernel(*setting.densities).coefficients
    completed: Expr = -(coefficients.get(THETA, S.Zero) ** 2) / (4 * coefficients[THETA**2])
    simplified = algebra.write(
        sympy.factor(completed + Add(*dropped)) if len(dropped) <= 3 else completed + Add(*dropped)
    )
    left_over = n.Named(
        page.letters.fresh("C R", "left over"), page.numbers.exactly(neat(page.evaluator.number(simplified)))
    )
    in_letters = build.add(
        [n.Quotient(n.Power(b, build.TWO), build.times([build.TWO, a])), *map(algebra.write, dropped)]
    )
    page.say(
        "left_over",
        name=name,
        coefficients=[chain(a, a.meaning), chain(b, b.meaning)],
        chains=[chain(left_over, in_letters, simplified, build.put_in(simplified), left_over.meaning)],
    )
    pattern, constant = factored(setting.posterior.density(name), name)
    outside = build.multiply([*constants, build.exp(left_over)], spaced=True)
    closed = build.multiply([*constants, build.exp(left_over), _reciprocal(constant)], spaced=True)
    integral = n.Big("integral", pattern, name, opening.low, opening.high)
    return Working(
        "marginal", [opening, build.multiply([outside, integral]), closed, page.with_numbers(closed)], about
    )


def area(page: Narrator, conjugate: Conjugate, query: Query, name: n.Random) -> Working:
    """The probability of a range of the unknown's values, or its density at one."""
    (fact,), law = query.event, conjugate.law(name, query.given)
    fitted = conjugate.fitted(name, query.given)
    if isinstance(fact, Equals):
        if fitted.density(fact.value) == 0:
            return Working("impossible")
        return Working("density", [page.with_numbers(law.density(fact.shown))], {"name": name})
    event = page.evaluator.specialise(fact.event, shown_values(query.given))
    pieces = stretches(event, name, fitted.support, page.evaluator)
    if pieces in ([], [fitted.support]):
        return Working("certain" if pieces else "impossible")
    typed = {
        page.evaluator.number(side): side
        for c in n.find(event, n.Compare)
        for side in c.operands
        if not n.variables_in(side)
    }

    def shown(end: Expr) -> n.Node:
        return typed.get(end) or page.numbers.exactly(end)

    def below(end: Expr) -> n.Node:
        return (
            build.ZERO
            if end == fitted.support[0]
            else build.ONE
            if end == fitted.support[1]
            else cumulative(law, shown(end))
        )

    density = page.density_symbol(name, query.given)
    integrals = build.plus(
        n.Big("integral", density, name, shown(start), shown(end)) for start, end in pieces
    )
    in_letters = build.add(term for start, end in pieces for term in (below(end), build.negate(below(start))))
    in_numbers = build.tidy(page.numbers.put_in(in_letters))
    return Working(
        "area",
        [integrals, in_letters, in_numbers, _standardised(page, in_letters)],
        {"name": name, "family": law.family},
    )


def cumulative(law: Parametric, at: n.Node) -> n.Node:
    return law.fill(law.form.cumulative, x=at)


def _standardised(page: Narrator, node: n.Node) -> n.Node | None:
    """The formula with the argument of each Φ worked out, as it is looked up in a table."""

    def worked_out(part: n.Node) -> n.Node:
        if isinstance(part, n.Call) and part.function == "Phi":
            score = page.evaluator.number(part.arguments[0])
            return n.Call(
                "Phi",
                (
                    page.numbers.decimal(score, at_least=6)
                    if score.is_number
                    else page.numbers.write(neat(score)),
                ),
            )
        return n.with_children(part, worked_out)

    return worked_out(node) if any(call.function == "Phi" for call in n.find(node, n.Call)) else None
