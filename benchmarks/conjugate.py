"""Times a conjugate problem, from text to LaTeX, beside plain SymPy (integrate, simplify, latex).

Both sides solve the same seeded problems in turn, in one process. Each gets one untimed problem of every
kind first, and no problem comes twice. SymPy's cache is kept in one round, as in a long-lived program, and
cleared before every problem in the other, as for a problem met once.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable

import sympy
from sympy.core.cache import clear_cache

import symbayes

Problem = tuple[str, Callable[[], tuple[sympy.Expr, sympy.Symbol, tuple[object, object]]]]


def beta_binomial(rng: random.Random) -> Problem:
    a, b, n = rng.randint(2, 9), rng.randint(2, 9), rng.randint(5, 30)
    k = rng.randint(1, n - 1)

    def product():
        p = sympy.Symbol("p", positive=True)
        prior = p ** (a - 1) * (1 - p) ** (b - 1) / sympy.beta(a, b)
        return sympy.binomial(n, k) * p**k * (1 - p) ** (n - k) * prior, p, (0, 1)

    return f"p ~ Beta({a}, {b}); x ~ Binomial({n}, p); observe x = {k}; ask posterior(p)", product


def gamma_poisson(rng: random.Random) -> Problem:
    shape, rate, periods, count = rng.randint(2, 12), rng.randint(2, 9), rng.randint(2, 9), rng.randint(1, 30)

    def product():
        r = sympy.Symbol("r", positive=True)
        prior = rate**shape * r ** (shape - 1) * sympy.exp(-rate * r) / sympy.gamma(shape)
        likelihood = (periods * r) ** count * sympy.exp(-periods * r) / sympy.factorial(count)
        return likelihood * prior, r, (0, sympy.oo)

    model = f"r ~ Gamma({shape}, rate = {rate}); x ~ Poisson({periods} * r)"
    return f"{model}; observe x = {count}; ask posterior(r)", product


def normal_normal(rng: random.Random) -> Problem:
    centre, tau, n, mean = rng.randint(40, 80), rng.randint(2, 15), rng.randint(3, 40), rng.randint(40, 80)
    tenths = rng.randint(21, 199)

    def product():
        mu, variance = sympy.Symbol("mu", real=True), sympy.Rational(tenths, 10) ** 2
        prior = sympy.exp(-((mu - centre) ** 2) / (2 * tau**2)) / (tau * sympy.sqrt(2 * sympy.pi))
        return sympy.exp(-n * (mu - mean) ** 2 / (2 * variance)) * prior, mu, (-sympy.oo, sympy.oo)

    model = f"mu ~ Normal({centre}, sd = {tau}); x[i] ~ Normal(mu, sd = {tenths / 10})"
    return f"{model}; observe x: n = {n}, mean = {mean}; ask posterior(mu)", product


def with_symbayes(problem: Problem) -> str:
    return symbayes.solve(problem[0]).latex()


def with_sympy(problem: Problem) -> str:
    product, variable, limits = problem[1]()
    return sympy.latex(sympy.simplify(product / sympy.integrate(product, (variable, *limits))))


def seconds(solver: Callable[[Problem], str], problem: Problem, *, cold: bool) -> float:
    if cold:
        clear_cache()
    start = time.perf_counter()
    solver(problem)
    return time.perf_counter() - start


def compare(count: int, rng: random.Random, *, cold: bool) -> None:
    print(f"{'cache cleared' if cold else 'cache kept':16}{'symbayes':>12}{'SymPy':>12}{'ratio':>8}")
    ratios = []
    for kind in (beta_binomial, gamma_poisson, normal_normal):
        distinct: dict[str, Problem] = {}
        while len(distinct) <= count:
            problem = kind(rng)
            distinct[problem[0]] = problem
        _, *times = [
            [seconds(solver, each, cold=cold) for solver in (with_symbayes, with_sympy)]
            for each in distinct.values()
        ]
        ours, theirs = map(statistics.median, zip(*times, strict=True))
        ratios.append(theirs / ours)
        print(f"{kind.__name__:16}{ours * 1000:9.1f} ms{theirs * 1000:9.0f} ms{ratios[-1]:8.1f}")
    print(f"{'geometric mean':40}{statistics.geometric_mean(ratios):8.1f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=15, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    for cold in (False, True):
        compare(options.problems, rng, cold=cold)


if __name__ == "__main__":
    main()
