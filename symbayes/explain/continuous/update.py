"""One conjugate update, set out in letters."""

from dataclasses import dataclass
from functools import cached_property

from symbayes.explain.narrator import Narrator
from symbayes.formula import nodes as n
from symbayes.infer.distributions import update_of
from symbayes.infer.fitted import Fitted
from symbayes.infer.kernels import THETA, Kernel, kernel_of
from symbayes.infer.recognition import statistics_of
from symbayes.infer.updating import Factored, Update, factored
from symbayes.model.facts import Equals, Facts
from symbayes.model.laws import Parametric
from symbayes.model.samples import Sample


@dataclass(frozen=True)
class Setting:
    page: Narrator
    name: n.Random
    data: tuple[Equals | Sample, ...]
    # The conditions that select the prior, and any data that it already includes.
    context: Facts
    prior: Parametric
    includes_data: bool

    @property
    def given(self) -> Facts:
        return self.context + self.data

    @cached_property
    def update(self) -> Update:
        return update_of(self.name, self.given, self.page.engine)

    @cached_property
    def before(self) -> Fitted:
        return Fitted.of(self.prior, {}, self.page.evaluator)

    @cached_property
    def posterior(self) -> Parametric:
        return self.page.letters.marked(self.update.posterior, self.prior)

    @cached_property
    def likelihoods(self) -> list[n.Node]:
        return [self.page.formula(fact, self.context) for fact in self.data]

    @cached_property
    def varying(self) -> list[n.Node]:
        """The kernels of the prior and then of each likelihood."""
        return [
            self.factored(density).varying for density in (self.prior.density(self.name), *self.likelihoods)
        ]

    @cached_property
    def kernels(self) -> list[Kernel]:
        return [kernel_of(self.page.evaluator.number(part, {self.name: THETA})) for part in self.varying]

    @cached_property
    def is_quadratic(self) -> bool:
        return "x_squared" in statistics_of(self.posterior.form)

    @property
    def order(self) -> list[int]:
        """The places of the prior and the likelihoods, in the order that the style multiplies them."""
        places = list(range(len(self.varying)))
        return places if self.page.conventions.prior_first else [*places[1:], 0]

    def factored(self, density: n.Node) -> Factored:
        return factored(density, self.name)

    @cached_property
    def prior_symbol(self) -> n.Node:
        return self.page.density_symbol(self.name, self.context)

    @cached_property
    def posterior_symbol(self) -> n.Node:
        return self.page.density_symbol(self.name, self.given)

    @property
    def product_symbol(self) -> n.Node:
        return self.page.weighed(
            self.page.likelihood_symbol(self.data, self.name, self.context), self.prior_symbol
        )
