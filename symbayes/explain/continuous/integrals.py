"""Probabilities that are integrals over one continuous unknown: a marginal likelihood, or an area."""

from sympy import Expr

from symbayes.exact.simplify import neat
from symbayes.explain.continuous import conjugate
from symbayes.explain.continuous.exponents import written_kernel
from symbayes.explain.continuous.square import left_over
from symbayes.explain.laws import in_first_form
from symbayes.explain.narrator import Narrator, Query, Working
from symbayes.explain.steps import Step
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import update_of
from symbayes.infer.regions import stretches
from symbayes.model.facts import SUPPOSED, Equals, shown_values
from symbayes.model.statistics import in_textbook_order


def marginal(page: Narrator, query: Query, name: n.Random) -> Working:
    """P(data | given), where all the data depend on the unknown."""
    conjugate.distribution(page, name, query.given)
    update = conjugate.setting(page, name, query.given + query.event, known=query.given)
    likelihoods = [page.formula(fact, update.context, with_constant=True) for fact in update.data]
    if not any(name in n.variables_in(likelihood) for likelihood in likelihoods):
        about = {"is_density": not page.is_probability(query), "constants": page.new_constants(query)}
        return Working("formula", [page.with_numbers(build.multiply(likelihoods, spaced=True))], about)

    def integral(body: n.Node) -> n.Node:
        return n.Big("integral", body, name, *update.prior.support)

    prior, posterior = update.prior, update.posterior
    if not update.is_quadratic:
        prior, posterior = (
            in_first_form(each, page.numbers.exactly) for each in (update.before, update.update.posterior)
        )
    densities = [prior.density(name), *likelihoods]
    constants = [in_textbook_order(update.factored(densities[place]).constant) for place in update.order]
    pattern, normaliser = update.factored(posterior.density(name))
    area = _reciprocal(normaliser)
    if update.is_quadratic:
        start = len(page.steps)
        conjugate.distribution(
            page, name, update.given, brief=any(fact.batch == SUPPOSED for fact in query.event)
        )
        if len(page.steps) > start:
            page.steps.insert(start, Step("integral_plan", {"name": name, "target": page.symbol(query)}))
        outside = [*constants, build.exp(left_over(update))]
        closed = build.multiply([*outside, area], spaced=True)
        sides = [
            build.multiply([build.multiply(outside, spaced=True), integral(pattern)]),
            closed,
            page.with_numbers(closed),
        ]
    else:
        # (3λ)^2 hides a factor of 9, which the kernel leaves out.
        outside = [
            *map(page.with_numbers, constants),
            *(page.numbers.exactly(k.constant) for k in update.kernels),
        ]
        kernel = written_kernel(update, update.update.product)
        sides = [
            build.multiply([build.multiply(outside, spaced=True), integral(kernel)]),
            build.multiply([*outside, page.with_numbers(area)], spaced=True),
        ]
    about = {
        "name": name,
        "family": update.posterior.family,
        "is_prediction": update.includes_data,
        "constants": page.new_constants(query),
    }
    return Working("marginal", [integral(update.product_symbol), *sides], about)


def _reciprocal(node: n.Node) -> n.Node:
    if isinstance(node, n.Call) and node.function == "sqrt":
        return n.Call("sqrt", (_reciprocal(node.arguments[0]),))
    above, below = build.factors_of(node)
    return build.divide(build.multiply(below), build.multiply(above))


def area(page: Narrator, query: Query, name: n.Random) -> Working:
    """The probability of a range of the unknown's values, or its density at one."""
    (fact,), law = query.event, conjugate.distribution(page, name, query.given)
    fitted = update_of(name, query.given, page.engine).posterior
    if isinstance(fact, Equals):
        if fitted.density(fact.value) == 0:
            return Working("impossible")
        return Working("density", [page.with_numbers(law.density(fact.shown))], {"name": name})
    event = page.evaluator.specialise(fact.event, shown_values(query.given))
    pieces, (low, high) = stretches(event, name, fitted.support, page.evaluator), fitted.support
    if pieces in ([], [(low, high)]):
        return Working("certain" if pieces else "impossible")
    limits = (side for comparison in n.find(event, n.Compare) for side in comparison.operands)
    typed = {page.evaluator.number(side): side for side in limits if not n.variables_in(side)}

    def shown(end: Expr) -> n.Node:
        return typed.get(end) or page.numbers.exactly(end)

    def below(end: Expr) -> n.Node:
        return (
            build.ZERO
            if end == low
            else build.ONE
            if end == high
            else law.fill(law.form.cumulative, x=shown(end))
        )

    density = page.density_symbol(name, query.given)
    integrals = build.plus(
        n.Big("integral", density, name, shown(start), shown(end)) for start, end in pieces
    )
    in_letters = build.add(term for start, end in pieces for term in (below(end), build.negate(below(start))))
    sides = [
        integrals,
        in_letters,
        build.tidy(page.numbers.put_in(in_letters)),
        _standardised(page, in_letters),
    ]
    return Working(
        "area", sides, {"name": name, "family": law.family, "is_new": page.first_time("cdf", law.family)}
    )


def _standardised(page: Narrator, node: n.Node) -> n.Node | None:
    """The formula with the argument of each Φ worked out, as it is looked up in a table."""

    def worked_out(part: n.Node) -> n.Node:
        if not (isinstance(part, n.Call) and part.function == "Phi"):
            return n.with_children(part, worked_out)
        score = page.evaluator.number(part.arguments[0])
        return n.Call(
            "Phi",
            (
                page.numbers.decimal(score, at_least=6)
                if score.is_number
                else page.numbers.write(neat(score)),
            ),
        )

    return worked_out(node) if n.calls_of("Phi", node) else None
