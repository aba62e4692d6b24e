"""One continuous unknown: its prior times its likelihoods, recognised and integrated."""

from functools import cached_property
from typing import NamedTuple

from sympy import Expr, Mul

from symbayes.errors import unavailable
from symbayes.exact.evaluate import NOTHING, Evaluator, Values
from symbayes.families.family import X, formula
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.infer.fitted import Fitted
from symbayes.infer.kernels import THETA, Kernel, kernel_of
from symbayes.infer.recognition import recognise
from symbayes.model.laws import Parametric


class Factored(NamedTuple):
    """A density as the factors that vary with the unknown, and the rest, which is not yet worked out."""

    varying: n.Node
    constant: n.Node


def factored(density: n.Node, unknown: n.Name) -> Factored:
    return Factored(*build.separate(density, lambda factor: unknown in n.find(factor, n.Name)))


def integral_of_kernel(fitted: Fitted) -> Expr:
    """The integral of exp(Σ coefficient · statistic), read from the family's own density."""
    density = factored(formula(fitted.form.density, {}), X)
    values: Values = {**fitted.named_values, X: THETA}
    constant = fitted.evaluator.number(density.constant, values)
    return 1 / (constant * kernel_of(fitted.evaluator.number(density.varying, values)).constant)


class Update:
    def __init__(
        self, unknown: n.Random, prior: Parametric, likelihoods: tuple[n.Node, ...], evaluator: Evaluator
    ) -> None:
        self._unknown = unknown
        self._evaluator = evaluator
        self.prior = Fitted.of(prior, NOTHING, evaluator)
        self._prior_law = prior
        self._likelihoods = [factored(density, unknown) for density in likelihoods]
        self._kernels = [self._in_theta(factor) for factor in self._likelihoods]

    def _in_theta(self, factor: Factored) -> Expr:
        return self._evaluator.number(factor.varying, {self._unknown: THETA})

    @cached_property
    def _prior_density(self) -> Factored:
        return factored(self._prior_law.density(self._unknown), self._unknown)

    @cached_property
    def _prior_kernel(self) -> Expr:
        return self._in_theta(self._prior_density)

    @cached_property
    def likelihood(self) -> Kernel:
        return kernel_of(Mul(*self._kernels))

    @property
    def is_informative(self) -> bool:
        return bool(self._kernels and self.likelihood.coefficients)

    @cached_property
    def product(self) -> Kernel:
        return kernel_of(Mul(self._prior_kernel, *self._kernels))

    @cached_property
    def is_impossible(self) -> bool:
        """Whether the likelihood is 0 everywhere. Its constant may be huge, so only its bases are tested."""
        factors = [factor for each in self._likelihoods for factor in build.factors_of(each.constant)[0]]
        return 0 in self._kernels or any(self._vanishes(factor) for factor in factors)

    def _vanishes(self, factor: n.Node) -> bool:
        match build.meaning_of(factor):
            case n.Call("binomial" | "exp" | "factorial"):
                return False
            case n.Product(factors):
                return any(map(self._vanishes, factors))
            case n.Power(base, exponent):
                return self._vanishes(base) and self._evaluator.number(exponent) != 0
        return bool(self._evaluator.number(factor) == 0)

    @cached_property
    def posterior(self) -> Fitted:
        if not self.is_informative:
            return self.prior
        found = recognise(self.product, self.prior.support, self._evaluator, like=self.prior)
        if found is None:
            what = f"a posterior outside the named families, which {notation(self._unknown)} has here,"
            raise unavailable(what, instead="use a conjugate prior, or a grid such as Choice(0..1 step 0.01)")
        return found

    @cached_property
    def evidence(self) -> Expr:
        """The integral of the prior times the likelihoods."""
        constants = Mul(*(self._evaluator.number(factor.constant) for factor in self._likelihoods))
        if not self.is_informative:
            return constants * self.likelihood.constant
        prior_constant = self._evaluator.number(self._prior_density.constant)
        return constants * prior_constant * self.product.constant * integral_of_kernel(self.posterior)
