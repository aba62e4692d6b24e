"""A conjugate update: multiply the kernels, collect the exponents or complete the square, name the family."""

from contextlib import suppress
from typing import NamedTuple

from sympy import Expr, Mul, S

from symbayes.errors import SymbayesError
from symbayes.exact.simplify import neat
from symbayes.explain.kernels import Algebra, is_negative, write_kernel
from symbayes.explain.narrator import Narrator, TooLong, definition, events, follows, support_of
from symbayes.explain.numbers import is_short
from symbayes.explain.plots import density_plot
from symbayes.explain.steps import PROPORTIONAL, Chain, chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import update_of
from symbayes.infer.fitted import Fitted
from symbayes.infer.kernels import THETA, Kernel, kernel_of
from symbayes.infer.quasi_sample import quasi_sample
from symbayes.infer.recognition import fits, read_off, recognise
from symbayes.infer.updating import factored
from symbayes.model.facts import Facts, Holds, shown_values
from symbayes.model.laws import Parametric
from symbayes.model.samples import Sample

_MOST_LIKELIHOODS_SHOWN = 6


class Setting(NamedTuple):
    """One update, in letters."""

    name: n.Random
    data: Facts
    context: Facts
    prior: Parametric
    likelihoods: list[n.Node]
    posterior: Parametric

    @property
    def densities(self) -> list[n.Node]:
        return [self.prior.density(self.name), *self.likelihoods]


class Square(NamedTuple):
    """The exponent -(Aθ² - 2Bθ)/2, with the algebra that knows A and B."""

    a: n.Named
    b: n.Named
    algebra: Algebra


class Conjugate:
    def __init__(self, page: Narrator, *, mention_worth: bool) -> None:
        self._page = page
        self._mention_worth = mention_worth
        self.shown: dict[tuple[n.Random, frozenset[object]], Parametric] = {}

    def split(self, name: n.Random, given: Facts) -> tuple[Facts, Facts]:
        """The conditions that bear on the variable: its data, and those that only select its prior or theirs."""
        graph = self._page.engine.graph
        relevant = graph.relevant([name], given).facts
        data = tuple(fact for fact in relevant if name in graph.parents(fact.vertex))
        return data, tuple(fact for fact in relevant if fact not in data)

    def fitted(self, name: n.Random, given: Facts) -> Fitted:
        return update_of(name, given, self._page.engine).posterior

    def is_shown(self, name: n.Random, given: Facts) -> bool:
        data, context = self.split(name, given)
        return not data or (name, frozenset(data + context)) in self.shown

    def law(self, name: n.Random, given: Facts, *, brief: bool = False) -> Parametric:
        """The variable's distribution in letters, derived on the page unless it already is."""
        data, context = self.split(name, given)
        key = name, frozenset(data + context)
        if not data or not update_of(name, given, self._page.engine).likelihood.coefficients:
            return self._declared(name, context)
        if key not in self.shown:
            setting = self.setting(name, given)
            self._derive(setting)
            if not brief:
                self._interpret(setting)
            self.shown[key] = setting.posterior
        return self.shown[key]

    def _declared(self, name: n.Random, context: Facts) -> Parametric:
        law = self._page.law(name, context)
        assert isinstance(law, Parametric)
        return law

    def setting(self, name: n.Random, given: Facts, known: Facts | None = None) -> Setting:
        """The update from what is `known`: by default, the most that the page has a posterior for."""
        page = self._page
        data, context = self.split(name, given)
        if known is None:
            earlier = [
                facts
                for shown, facts in self.shown
                if shown == name and {*context} <= facts < {*data, *context}
            ]
            known = tuple(fact for fact in data if fact in max(earlier, key=len, default=()))
        earlier_data = tuple(fact for fact in data if fact in known)
        data = tuple(fact for fact in data if fact not in known)
        if earlier_data:
            prior = page.letters.as_prior(name, self.fitted(name, context + earlier_data))
        else:
            prior = self._declared(name, context)
        if any(isinstance(fact, Holds) for fact in data):
            raise TooLong
        likelihoods = [page.formula(fact, context) for fact in data if not isinstance(fact, Holds)]
        posterior = page.letters.marked(self.fitted(name, given), prior)
        return Setting(name, data, context + earlier_data, prior, likelihoods, posterior)

    def kernel(self, density: n.Node, name: n.Random) -> Kernel:
        return kernel_of(self._page.evaluator.number(factored(density, name).varying, {name: THETA}))

    def _written(self, name: n.Random, *kernels: Kernel) -> n.Node:
        return write_kernel([kernel.coefficients for kernel in kernels], name, self._page.numbers.exactly)

    def is_quadratic(self, setting: Setting) -> bool:
        return "x_squared" in "".join(setting.posterior.form.from_kernel.values())

    def _derive(self, setting: Setting) -> None:
        page, name, quadratic = self._page, setting.name, self.is_quadratic(setting)
        densities = setting.densities
        kernels = [] if quadratic else [self.kernel(density, name) for density in densities]
        # A square is completed in letters; exponents are collected in numbers.
        reduced = (
            [factored(d, name).varying for d in densities]
            if quadratic
            else [self._written(name, k) for k in kernels]
        )
        prior_symbol = page.density_symbol(name, setting.context)
        varying = factored(densities[0], name).varying
        in_numbers = None if quadratic or varying == build.ONE else build.put_in(varying)
        page.say(
            "prior_kernel",
            name=name,
            carried=[definition(letter) for letter in setting.prior.formulas]
            * bool(self.split(name, setting.context)[0]),
            chains=[
                chain(
                    prior_symbol, PROPORTIONAL, in_numbers, reduced[0], where=support_of(name, setting.prior)
                )
            ],
        )
        lines = [self._likelihood(setting, place, reduced[place + 1]) for place in range(len(setting.data))]
        page.say(
            "likelihood_kernel",
            name=name,
            chains=lines[:_MOST_LIKELIHOODS_SHOWN],
            omitted=max(0, len(lines) - _MOST_LIKELIHOODS_SHOWN),
            is_sample=any(isinstance(fact, Sample) for fact in setting.data),
            about_mean=quadratic and any(isinstance(fact, Sample) for fact in setting.data),
        )
        likelihood_symbol = page.likelihood_symbol(setting.data, name, self.selecting(setting))
        posterior_symbol = page.density_symbol(name, setting.context + setting.data)
        order = (
            [0, *range(1, len(densities))] if page.conventions.prior_first else [*range(1, len(densities)), 0]
        )
        product = build.multiply((reduced[place] for place in order), spaced=True)
        opening = (
            posterior_symbol,
            PROPORTIONAL,
            page.weighed(likelihood_symbol, prior_symbol, spaced=False),
            PROPORTIONAL,
            product,
        )
        if quadratic:
            self._complete_square(setting, opening, order)
        else:
            self._collect_exponents(setting, opening, [kernels[place] for place in order])

    def selecting(self, setting: Setting) -> Facts:
        """The conditions that the data still depend on once the unknown is given."""
        parents = {parent for fact in setting.data for parent in self._page.engine.graph.parents(fact.vertex)}
        return tuple(fact for fact in setting.context if fact.vertex in parents)

    def _likelihood(self, setting: Setting, place: int, reduced: n.Node) -> Chain:
        page, fact, formula = self._page, setting.data[place], setting.likelihoods[place]
        symbol = page.likelihood_symbol((fact,), setting.name, self.selecting(setting))
        if not isinstance(fact, Sample):
            return chain(
                symbol,
                formula if self.is_quadratic(setting) else page.with_numbers(formula),
                PROPORTIONAL,
                reduced,
            )
        law = page.law(fact, setting.context)
        each = isinstance(law, Parametric) and page.engine.factors.statistics(fact).big(
            "product", build.tidy(law.density(fact.member))
        )
        return chain(symbol, each or None, formula, PROPORTIONAL, reduced)

    def _collect_exponents(
        self, setting: Setting, opening: tuple[n.Node | str, ...], kernels: list[Kernel]
    ) -> None:
        page, name, posterior = self._page, setting.name, setting.posterior
        product = update_of(name, setting.context + setting.data, page.engine).product
        sides = [*opening[1:], self._written(name, *kernels), self._written(name, product)]
        page.say("collect_exponents", chains=[chain(opening[0], *sides, where=support_of(name, posterior))])  # type: ignore[arg-type]
        pattern = factored(posterior.density(name), name).varying
        matching = Algebra([pattern], name, page.evaluator)
        equations = []
        for statistic, coefficient in matching.kernel(pattern).coefficients.items():
            sign = -1 if is_negative(coefficient) else 1
            found = sign * product.coefficients.get(statistic, S.Zero)
            equations.append(chain(matching.write(sign * coefficient), page.numbers.exactly(found)))
        rules = self._rules(
            setting, Algebra((factored(d, name).varying for d in setting.densities), name, page.evaluator)
        )
        solved = [self._solved(letter, rules.get(word)) for word, letter in posterior.arguments.items()]
        page.say(
            "match_kernel",
            family=posterior.family,
            pattern=pattern,
            equations=equations,
            chains=solved,
            in_symbols=bool(rules),
            has_numbers=any(any(n.find(rule, n.Named)) for rule in rules.values()),
        )
        self._name_posterior(setting, with_density=True)

    def _rules(self, setting: Setting, algebra: Algebra) -> dict[str, n.Node]:
        """The update in letters, from the same recognition that gave the numbers."""
        kernel = algebra.kernel(*setting.densities)
        if not fits(setting.posterior.form, kernel):
            return {}
        return {
            word: algebra.write(rule)
            for word, rule in read_off(setting.posterior.form, kernel, self._page.evaluator).items()
        }

    def _solved(self, letter: n.Node, rule: n.Node | None) -> Chain:
        value = self._page.evaluator.number(letter)
        if not value.is_number and rule and not any(n.find(rule, n.Named)):
            return chain(letter, rule)
        return self._page.concluded([letter, rule, rule and build.put_in(rule)], value)[0]

    def square(self, setting: Setting) -> Square:
        page, name = self._page, setting.name
        algebra = Algebra((factored(d, name).varying for d in setting.densities), name, page.evaluator)
        coefficients = algebra.kernel(*setting.densities).coefficients
        a = n.Named(
            page.letters.fresh("A U", "square"), algebra.write((-2 * coefficients[THETA**2]).expand())
        )
        b = n.Named(
            page.letters.fresh("B V", "linear"), algebra.write(coefficients.get(THETA, S.Zero).expand())
        )
        return Square(a, b, algebra)

    def _complete_square(self, setting: Setting, opening: tuple[n.Node | str, ...], order: list[int]) -> None:
        page, name, posterior = self._page, setting.name, setting.posterior
        a, b, algebra = self.square(setting)
        each = [algebra.kernel(setting.densities[place]).coefficients for place in order]
        expanded = build.add(algebra.write(k[s] * s) for k in each for s in (THETA**2, THETA) if s in k)
        quadratic = build.minus(build.times([a, n.Power(name, build.TWO)]), build.times([build.TWO, b, name]))
        square = build.times([a, n.Power(build.minus(name, n.Quotient(b, a)), build.TWO)])
        half = n.Quotient(build.ONE, build.TWO)
        gathered, completed = (
            build.exp(n.Negative(build.times([half, body]))) for body in (quadratic, square)
        )
        page.say(
            "complete_square",
            name=name,
            product=chain(*opening, PROPORTIONAL, build.exp(expanded), gathered),  # type: ignore[arg-type]
            coefficients=[chain(a, a.meaning), chain(b, b.meaning)],
            identity=chain(quadratic, build.minus(square, n.Quotient(n.Power(b, build.TWO), a))),
            chains=[
                chain(page.density_symbol(name, setting.context + setting.data), PROPORTIONAL, completed)
            ],
        )
        rules = self._rules(setting, algebra)
        short = Kernel((), {THETA**2: -algebra.symbol(a) / 2, THETA: algebra.symbol(b)})
        in_letters = []
        for word, rule in read_off(posterior.form, short, page.evaluator).items():
            written = algebra.write(rule)
            spelt_out = _one_level_down(written, (a, b))
            in_letters.append(chain(posterior.arguments[word], written, spelt_out, rules[word]))
        has_numbers = any(any(n.find(rule, n.Named)) for rule in rules.values())
        solved = [self._solved(letter, rules[word]) for word, letter in posterior.arguments.items()]
        page.say(
            "match_square",
            family=posterior.family,
            pattern=factored(posterior.density(name), name).varying,
            rules=in_letters,
            chains=[chain(c.sides[0], *c.sides[2:]) if len(c.sides) > 2 else c for c in solved]
            if has_numbers
            else [],
        )
        self._name_posterior(setting, with_density=False)

    def _name_posterior(self, setting: Setting, *, with_density: bool) -> None:
        page, name, given = self._page, setting.name, setting.context + setting.data
        in_numbers = setting.posterior.changed(build.put_in)
        densities = []
        if with_density:
            varying, constant = factored(page.with_numbers(in_numbers.density(name)), name)
            kernel = self._written(name, update_of(name, given, page.engine).product)
            is_small = all(
                value.is_Integer and value < 40 for value in self.fitted(name, given).parameters.values()
            )
            value = page.evaluator.number(constant) if is_small else None
            tidy = (
                build.multiply([page.numbers.write(value), kernel])
                if value is not None and is_short(value, 9)
                else None
            )
            density = chain(
                page.density_symbol(name, given),
                build.multiply([constant, kernel]),
                tidy,
                where=support_of(name, in_numbers),
            )
            densities = [density] if varying != build.ONE else []
        same_family = setting.prior.family is setting.posterior.family
        law = follows(name, given, in_numbers if with_density else setting.posterior)
        page.say(
            "posterior_named",
            law=law,
            family=setting.posterior.family,
            same_family=same_family,
            chains=densities,
        )

    def _interpret(self, setting: Setting) -> None:
        page, name = self._page, setting.name
        given = setting.context + setting.data
        before, after = self.fitted(name, setting.context), self.fitted(name, given)
        if all(value.is_number for fitted in (before, after) for value in fitted.parameters.values()):
            self._compare_moments(setting, before, after)
            curves = {"prior": before, "posterior": after}
            with suppress(SymbayesError):
                varying = (factored(formula, name).varying for formula in setting.likelihoods)
                kernel = kernel_of(Mul(*(page.evaluator.number(part, {name: THETA}) for part in varying)))
                if likelihood := recognise(kernel, after.support, page.evaluator):
                    curves = {"prior": before, "likelihood": likelihood, "posterior": after}
            if plot := density_plot(name, curves):
                page.say("plot", plot=plot)
        if self._mention_worth and not self.split(name, setting.context)[0]:
            self._worth(setting)

    def _compare_moments(self, setting: Setting, before: Fitted, after: Fitted) -> None:
        if not (before.has("variance") and after.has("variance")):
            return
        page, conditions = self._page, (setting.context, setting.context + setting.data)
        means = [fitted.summary("mean") for fitted in (before, after)]
        sds = [fitted.summary("variance") ** S.Half for fitted in (before, after)]

        def spoken(function: str, values: list[Expr]) -> list[Chain]:
            symbols = [n.Call(function, (setting.name,), events(given)) for given in conditions]
            return [
                chain(symbol, page.numbers.decimal(value))
                for symbol, value in zip(symbols, values, strict=True)
            ]

        narrower = page.evaluator.compare(sds[1], "<", sds[0])
        page.say(
            "compare_moments",
            name=setting.name,
            means=spoken("E", means),
            sds=spoken("SD", sds),
            same_mean=means[0] == means[1],
            narrower=narrower,
        )

    def _worth(self, setting: Setting) -> None:
        page, prior = self._page, setting.prior
        laws = [
            page.law(fact.vertex, setting.context) for fact in setting.data if not isinstance(fact, Holds)
        ]
        if all(isinstance(law, Parametric) and law.family.name in prior.family.quasi_data for law in laws):
            with suppress(SymbayesError):
                worth = quasi_sample(setting.name, setting.context, page.engine).value
                if page.evaluator.assumptions.holds(worth, ">=", S.Zero) is not False:
                    self.state_worth(setting.name, setting.context)

    def state_worth(self, name: n.Random, given: Facts) -> Chain:
        page = self._page
        worth, prior = quasi_sample(name, given, page.engine), self._declared(name, given)
        noise = {}
        if worth.observation:
            child = next(
                v.name for v in page.network.declared if any(c.law is worth.observation for c in v.cases)
            )
            law = page.letters.lettered(child, worth.observation)
            noise = {"noise": page.evaluator.specialise(law.fill(law.form.variance), shown_values(given))}
        rule = prior.fill(prior.form.quasi_sample, **noise)
        symbol = n.Named(n.Name("n", build.ZERO), page.numbers.write(worth.value))
        counts = (
            [build.minus(letter, build.ONE) for letter in prior.formulas]
            if prior.family.name == "Beta"
            else prior.formulas[:1]
        )
        page.say(
            "quasi_sample",
            family=prior.family,
            is_one=[page.evaluator.number(count) == 1 for count in counts],
            counts=[
                chain(count, page.numbers.exactly(neat(page.evaluator.number(count)))) for count in counts
            ],
            chains=[page.concluded([symbol, rule, build.put_in(rule)], worth.value)[0]],
        )
        return page.result(symbol, worth.value)


def _one_level_down(node: n.Node, letters: tuple[n.Named, ...]) -> n.Node:
    if isinstance(node, n.Named):
        return node.meaning if node in letters else node
    return n.with_children(node, lambda child: _one_level_down(child, letters))
