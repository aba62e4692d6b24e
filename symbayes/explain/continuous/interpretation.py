"""What an update means: how the mean and sd moved, the plot, and the prior as a quasi-sample."""

from contextlib import suppress
from math import isqrt

from sympy import Expr, Mul, Pow, S

from symbayes.errors import SymbayesError
from symbayes.exact.simplify import neat
from symbayes.explain.continuous.update import Setting
from symbayes.explain.narrator import Narrator, events
from symbayes.explain.numbers import digits_for_centre
from symbayes.explain.plots import density_plot
from symbayes.explain.steps import Chain, chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.fitted import Fitted
from symbayes.infer.kernels import THETA, kernel_of
from symbayes.infer.quasi_sample import quasi_sample
from symbayes.infer.recognition import recognise
from symbayes.model.facts import Facts, shown_values
from symbayes.model.laws import Parametric

# Set in the page's memory when a question asks for the prior's worth, so that it is not said twice.
WORTH_IS_ASKED = "worth is asked"


def interpret(update: Setting) -> None:
    page, name = update.page, update.name
    before, after = update.before, update.update.posterior
    if all(value.is_number for fitted in (before, after) for value in fitted.parameters.values()):
        if before.has("variance") and after.has("variance"):
            _compare_moments(update, before, after)
        curves = {"prior": before, "likelihood": _likelihood_as_density(update), "posterior": after}
        if plot := density_plot(name, {role: curve for role, curve in curves.items() if curve}):
            page.say("plot", plot=plot)
    if WORTH_IS_ASKED not in page.memory and not update.context and _has_worth(update):
        state_worth(page, name, update.context)


def _likelihood_as_density(update: Setting) -> Fitted | None:
    """None if the likelihood has no finite area."""
    evaluator = update.page.evaluator
    kernel = update.update.likelihood
    if update.includes_data:
        kernel = kernel_of(
            Mul(*(evaluator.number(part, {update.name: THETA}) for part in update.varying[1:]))
        )
    with suppress(SymbayesError):
        return recognise(kernel, update.update.posterior.support, evaluator)
    return None


def _compare_moments(update: Setting, before: Fitted, after: Fitted) -> None:
    page = update.page
    means = [fitted.summary("mean") for fitted in (before, after)]
    variances = [fitted.summary("variance") for fitted in (before, after)]

    def spoken(function: str, values: list[Expr], at_least: int = 0) -> list[Chain]:
        symbols = [
            n.Call(function, (update.name,), events(given)) for given in (update.context, update.given)
        ]
        return [
            chain(symbol, page.numbers.decimal(value, at_least=at_least))
            for symbol, value in zip(symbols, values, strict=True)
        ]

    page.say(
        "compare_moments",
        name=update.name,
        means=spoken("E", means, digits_for_centre(after)),
        sds=spoken("SD", [_root(variance) for variance in variances]),
        same_mean=means[0] == means[1],
        narrower=page.evaluator.compare(variances[1], "<", variances[0]),
    )


def _root(value: Expr) -> Expr:
    """Only its digits are wanted, so an irrational root is not simplified: that would mean factoring."""
    is_irrational = value.is_Rational and isqrt(value.p * value.q) ** 2 != value.p * value.q
    return Pow(value, S.Half, evaluate=not is_irrational)


def _has_worth(update: Setting) -> bool:
    """Whether the quasi-sample reading suits this prior and these data."""
    page = update.page
    with suppress(SymbayesError):
        worth = quasi_sample(update.name, update.context, page.engine).value
        counts = map(page.evaluator.number, _counts(update.prior))
        return worth != 0 and not any(
            page.evaluator.assumptions.holds(count, "<", S.Zero) for count in counts
        )
    return False


def _counts(prior: Parametric) -> list[n.Node]:
    return [prior.fill(text) for text in prior.form.quasi_counts]


def state_worth(page: Narrator, name: n.Random, given: Facts) -> Chain:
    worth, prior = quasi_sample(name, given, page.engine), page.family_law(name, given)
    noise = {}
    if worth.observation:
        law = page.letters.lettered(*worth.observation)
        noise = {"noise": page.evaluator.specialise(law.fill(law.form.variance), shown_values(given))}
    rule = prior.fill(prior.form.quasi_sample, **noise)
    symbol = n.Named(page.letters.indexed("n N", build.ZERO), page.numbers.write(worth.value))
    counts = [(count, neat(page.evaluator.number(count))) for count in _counts(prior)]
    page.say(
        "quasi_sample",
        family=prior.family,
        counts=[
            (chain(count, page.numbers.exactly(value) if value.is_number else None), value == 1)
            for count, value in counts
        ],
        is_negative=any(value.is_negative for _, value in counts),
        chains=[page.concluded([symbol, rule, build.put_in(rule)], worth.value)[0]],
    )
    return page.result(symbol, worth.value)
