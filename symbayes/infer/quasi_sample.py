"""How many observations a prior is worth."""

from typing import NamedTuple

from sympy import Expr

from symbayes.errors import SymbayesError, listing
from symbayes.exact.simplify import neat
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.infer.engine import Engine
from symbayes.model.facts import Facts, pinned
from symbayes.model.laws import Parametric


class Worth(NamedTuple):
    value: Expr
    # An observation with its law, where the convention needs its variance.
    observation: tuple[n.Random, Parametric] | None


def quasi_sample(name: n.Node, given: Facts, engine: Engine) -> Worth:
    values = pinned(given)
    if not isinstance(name, n.Random):
        raise SymbayesError("quasi_sample needs a variable with a beta, gamma or normal prior", name.at)
    variable = engine.network[name]
    if not set(variable.parents) <= set(values):
        parent = notation(next(parent for parent in variable.parents if parent not in values))
        raise SymbayesError(
            f"the prior of {name.text} depends on {parent}; write quasi_sample({name.text} | {parent} = ...)"
        )
    prior = engine.factors.law(name, values)
    if not isinstance(prior, Parametric) or not prior.form.quasi_sample:
        raise SymbayesError("quasi_sample needs a variable with a beta, gamma or normal prior", name.at)
    observations = [
        (variable.name, case.law)
        for variable in engine.network.declared
        for case in variable.cases
        if isinstance(case.law, Parametric) and name in n.variables_in(*case.law.formulas)
    ]
    if any(law.family.name not in prior.family.quasi_data for _, law in observations):
        kinds = listing(prior.family.quasi_data)
        raise SymbayesError(f"a {prior.family.words} prior counts as a quasi-sample only for {kinds} data")
    observation = _observation(name, observations) if "noise" in prior.form.quasi_sample else None
    noise = {"noise": observation[1].fill(observation[1].form.variance)} if observation else {}
    formula = prior.fill(prior.form.quasi_sample, **noise)
    if not set(n.variables_in(formula)) <= set(values):
        raise SymbayesError(
            f"the variance of the data is unknown, so the prior of {name.text} has no fixed worth"
        )
    return Worth(neat(engine.evaluator.number(formula, values)), observation)


def _observation(
    name: n.Random, observations: list[tuple[n.Random, Parametric]]
) -> tuple[n.Random, Parametric]:
    variances = {law.fill(law.form.variance) for _, law in observations}
    is_mean = all(law.fill(law.form.mean) == name for _, law in observations)
    if not is_mean or len(variances) != 1 or n.find(variances.pop(), n.Counter):
        raise SymbayesError(
            f"the worth of this prior is measured in observations with mean {name.text} and one known "
            f"variance; declare one such kind, as in x[i] ~ Normal({name.text}, sd = ...)"
        )
    return observations[0]
