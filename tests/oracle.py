"""An independent route to every number: brute-force enumeration and numerical integration in mpmath.

It reads the model's declarations, and shares nothing else with symbayes: it has its own densities and
its own arithmetic, it uses no independence, and it invents raw data for each summary.
"""

import operator
from collections import Counter
from itertools import pairwise

import mpmath
from mpmath import inf, mpf

from symbayes.formula import nodes as n

mpmath.mp.dps = 30
LARGEST_COUNT = 160
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class UndefinedError(Exception):
    pass


def same(a, b):
    if isinstance(a, str) or isinstance(b, str):
        return a == b
    return a == b or abs(a - b) < 1e-24 * max(abs(a), abs(b)) < inf


def compare(a, sign, b):
    if sign == "in":
        return any(same(a, item) for item in b)
    if sign in ("=", "!="):
        return same(a, b) == (sign == "=")
    return "=" in sign if same(a, b) else SIGNS[sign](a, b)


def bisect(function, level, low, high):
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) < level else (low, middle)
    return low


def gamma_quantile(shape, level):
    below = lambda u: mpmath.gammainc(shape, 0, mpmath.exp(u), regularized=True)  # noqa: E731
    return mpmath.exp(bisect(below, level, mpf(-200), mpmath.log(100 + 10 * shape)))


FUNCTIONS = {
    **{name: getattr(mpmath, name) for name in ("sqrt", "exp", "log", "floor", "factorial", "binomial")},
    **{name: getattr(mpmath, name) for name in ("gamma", "beta", "erf", "erfc", "zeta")},
    **{"abs": abs, "min": min, "max": max, "sum": lambda *terms: sum(terms), "Phi": mpmath.ncdf},
    "I": lambda x, a, b: mpmath.betainc(a, b, 0, x, regularized=True),
    "BetaCdf": lambda a, b, x: mpmath.betainc(a, b, 0, x, regularized=True),
    "lower_gamma": lambda shape, x: mpmath.gammainc(shape, 0, x),
    "GammaCdf": lambda shape, x: mpmath.gammainc(shape, 0, x, regularized=True),
    "GammaTail": lambda shape, x: mpmath.gammainc(shape, x, inf, regularized=True),
    "NormalQuantile": lambda level: mpmath.sqrt(2) * mpmath.erfinv(2 * level - 1),
    "BetaQuantile": lambda a, b, p: bisect(lambda x: FUNCTIONS["I"](x, a, b), p, mpf(0), mpf(1)),
    "GammaQuantile": gamma_quantile,
}


def chance_of(successes, failures, p):
    return (p**successes if successes else 1) * ((1 - p) ** failures if failures else 1)


def named_law(family, a, variant=None):
    """(is continuous, low, high, density) for a family with these arguments."""
    exp, gamma = mpmath.exp, mpmath.gamma
    if family == "Beta":
        constant = 1 / mpmath.beta(a["alpha"], a["beta"])
        return True, 0, 1, lambda x: constant * chance_of(a["alpha"] - 1, a["beta"] - 1, x)
    if family in ("Gamma", "Exponential"):
        shape, rate = a.get("shape", 1), a.get("rate") or 1 / (a.get("scale") or a["mean"])
        constant = rate**shape / gamma(shape)
        return True, 0, inf, lambda x: constant * x ** (shape - 1) * exp(-rate * x)
    if family == "InverseGamma":
        constant = a["scale"] ** a["shape"] / gamma(a["shape"])
        return True, 0, inf, lambda x: constant * exp(-a["scale"] / x) / x ** (a["shape"] + 1)
    if family == "Normal":
        sd = a.get("sd") or mpmath.sqrt(a.get("variance") or 1 / a["precision"])
        return True, -inf, inf, lambda x: mpmath.npdf(x, a["mean"], sd)
    if family == "Uniform":
        return True, a["low"], a["high"], lambda x: 1 / (a["high"] - a["low"])
    if family in ("Binomial", "Bernoulli"):
        size = a.get("n", 1)
        return False, 0, size, lambda x: mpmath.binomial(size, x) * chance_of(x, size - x, a["p"])
    if family == "Poisson":
        return False, 0, inf, lambda x: (a["rate"] ** x if x else 1) * exp(-a["rate"]) / gamma(x + 1)
    assert family == "Geometric"
    first = int(variant[1] == "trials")
    return False, first, inf, lambda x: chance_of(1, x - first, a["p"])


def integrate(function, low, high, cuts=(), hints=()):
    """Quadrature that first finds the peak, since a posterior can be very narrow."""
    spread = [mpf(2) ** (k / 2) for k in range(-28, 29)]
    if high < inf:
        grid = [low + (high - low) * s / (1 + s) for s in spread]
    else:
        grid = [low + s for s in spread] if low > -inf else [sign * s for s in spread for sign in (-1, 1)]
    edges = sorted(cut for cut in cuts if low < cut < high)
    near = [cut + sign * (abs(cut) + 1) * 1e-6 for cut in edges for sign in (-1, 1)]
    grid = sorted(x for x in {*grid, *hints, *near} if low < x < high)
    for _ in range(4):
        heights = [abs(function(x)) for x in grid]
        top = max(range(len(grid)), key=heights.__getitem__)
        if not heights[top]:
            return mpf(0)
        peak, height = grid[top], heights[top]
        left, right = grid[max(top - 1, 0)], grid[min(top + 1, len(grid) - 1)]
        if min(heights[max(top - 1, 0) : top + 2]) > height / 3:
            break
        grid = mpmath.linspace(left, right, 13)
    step = (right - left) / 2
    around = [peak + sign * step * k for k in (1, 4, 16, 64) for sign in (-1, 1)]
    points = sorted({low, high, *edges, *(x for x in around if low < x < high)})
    return height * mpmath.quad(lambda x: function(x) / height if low < x < high else 0, points, maxdegree=4)


class Oracle:
    """`symbols` gives a number to each symbol that the problem assumes."""

    def __init__(self, network, samples, symbols):
        self.declared = {variable.name.text: variable for variable in network.declared}
        self.symbols = symbols
        self.samples = samples
        self.data = {}
        for sample in samples:
            first = int(self.value(sample.first))
            self.data |= {(sample.sequence, first + k): x for k, x in enumerate(self._raw_data(sample))}
        self._masses = {}

    def _raw_data(self, sample):
        if sample.items is not None:
            return [self.value(item) for item in sample.items]
        size = int(self.value(sample.count))
        # Each statistic is a + b x + c x^2, whose coefficients three values give.
        equations = []
        for kind, term, typed in sample.summary:
            f0, f1, f2 = (self.value(term, {sample.member: mpf(x)}) for x in (0, 1, -1))
            total = self.value(typed) * (size if kind == "mean" else 1) - size * f0
            equations.append((kind, (f1 - f2) / 2, (f1 + f2) / 2 - f0, total))
        linear = [total / b for kind, b, c, total in equations if kind != "sd" and not c]
        mean = linear[0] / size if linear else next((-b / (2 * c) for _, b, c, _ in equations if c), mpf(1))
        if not self.declared[sample.sequence].has_density:
            total = int(mpmath.nint(mean * size))
            return [mpf(total // size + (k < total % size)) for k in range(size)]
        spread = size * (mean / 50) ** 2
        for kind, b, c, total in equations:
            if kind == "sd":
                spread = (size - 1) * total**2
            elif c:
                spread = (total - b * size * mean) / c - size * mean**2
        if size < 2 or spread < 0:
            raise UndefinedError
        gap = mpmath.sqrt(spread / (size - size % 2))
        return [mean + gap * (-1) ** k for k in range(size - size % 2)] + [mean] * (size % 2)

    def key(self, name, env):
        return name.text, None if name.index is None else int(self.value(name.index, env))

    def value(self, node, env=None):
        env = env or {}
        of = lambda part: self.value(part, env)  # noqa: E731
        match node:
            case n.Number(digits, percent):
                return (mpf(str(digits)) + env.get(id(node), 0)) / (100 if percent else 1)
            case n.Counter():
                return env.get(node, mpf(1))
            case n.Random():
                return env[self.key(node, env)]
            case n.Name(text, index):
                return (
                    env[node]
                    if node in env
                    else self.data[self.key(node, env)]
                    if index
                    else self.symbols[text]
                )
            case n.Named(n.Big() as statistic):
                return of(statistic)
            case n.Named(n.Name(text, subscript), _) if text.endswith("_bar"):
                (sample,) = [s for s in self.samples if s.sequence == text[:-4] and s.subscript == subscript]
                return mpmath.fsum(self._members(sample.event, env).values()) / of(sample.count)
            case n.Named(_, meaning):
                return of(meaning)
            case n.Label(text):
                return text
            case n.Constant(text):
                return {"pi": +mpmath.pi, "inf": inf, "true": mpf(1), "false": mpf(0)}[text]
            case n.Sum(terms):
                return mpmath.fsum(map(of, terms))
            case n.Negative(operand):
                return -of(operand)
            case n.Product(factors):
                return mpmath.fprod(map(of, factors))
            case n.Quotient(top, bottom):
                return of(top) / of(bottom)
            case n.Power(base, exponent):
                return of(base) ** of(exponent)
            case n.ListOf(items):
                return [of(item) for item in items]
            case n.Index(base, index):
                return of(base)[int(of(index)) - 1]
            case n.Compare(operands, signs):
                pairs = zip(pairwise(map(of, operands)), signs, strict=True)
                return mpf(all(compare(a, sign, b) for (a, b), sign in pairs))
            case n.Logic(connective, operands):
                return mpf((all if connective == "and" else any)(map(of, operands)))
            case n.Not(operand):
                return mpf(not of(operand))
            case n.Call("if", (condition, first, second)):
                return of(first if of(condition) else second)
            case n.Call("E" | "Var" | "SD" | "mode" as kind, (subject,), given):
                return self.summary(kind, subject, given, env)
            case n.Call(function, arguments):
                return FUNCTIONS[function](*map(of, arguments))
            case n.Probability(event, given, density):
                return self.probability(event, given, env, density)
            case n.Big():
                return self._big(node, env)
        raise AssertionError(f"the oracle cannot evaluate {type(node).__name__}")

    def _big(self, node, env):
        if node.variable == n.RUNNING:
            places = range(int(self.value(node.low, env)), int(self.value(node.high, env)) + 1)
            terms = [self.value(node.body, env | {n.RUNNING: mpf(place)}) for place in places]
            return mpmath.fsum(terms) if node.operator == "sum" else mpmath.fprod(terms)
        key = self.key(node.variable, env)

        def body(x):
            try:
                inside = env | {key: x}
                return (
                    self.value(node.body, inside)
                    if not node.condition or self.value(node.condition, inside)
                    else 0
                )
            except UndefinedError:
                return mpf(0)

        if node.operator == "sum":
            return mpmath.fsum(map(body, self.domain(key)))
        return integrate(body, self.value(node.low, env), self.value(node.high, env), hints=self._hints(key))

    def _hints(self, key):
        """Places where a peak may be: every number in the variable's declaration, and the data's extremes."""
        formulas = [node for case in self.declared[key[0]].cases for node in case.law.formulas]
        data = [x for x in self.data.values() if not isinstance(x, str)]
        typed = [self.value(node) for node in formulas if not n.variables_in(node)]
        return [*typed, *([min(data), max(data)] if data else [])]

    def parents(self, key):
        env = {n.RUNNING: mpf(key[1] or 1)}
        return [self.key(parent, env) for parent in self.declared[key[0]].parents]

    def law(self, key, env):
        """(is continuous, low, high, density) for a family; a dict for a table."""
        env = env | {n.RUNNING: mpf(key[1] or 1)}
        (law,) = [c.law for c in self.declared[key[0]].cases if all(self.value(e, env) for e in c.condition)]
        if hasattr(law, "rows"):
            return {self.value(row.value): self.value(row.probability, env) for row in law.rows.values()}
        arguments = {name: self.value(node, env) for name, node in law.arguments.items()}
        return named_law(law.family.name, arguments, law.form.variant)

    def density(self, law, x):
        """(1 if it is a density and 0 if a probability, its value)."""
        if isinstance(law, dict):
            return 0, sum(chance for value, chance in law.items() if same(value, x))
        is_continuous, low, high, density = law
        inside = not isinstance(x, str) and low <= x <= high and (is_continuous or x == int(x))
        return int(is_continuous), density(x) if inside else 0

    def domain(self, key):
        """The values that a discrete variable can take."""
        values = {}

        def visit(parents, env):
            if not parents:
                law = self.law(key, env)
                counts = (
                    ()
                    if isinstance(law, dict) or law[0]
                    else range(law[1], int(law[2] if law[2] < inf else LARGEST_COUNT) + 1)
                )
                values.update(dict.fromkeys(law if isinstance(law, dict) else map(mpf, counts)))
                return
            is_continuous = self.declared[parents[0][0]].has_density
            for value in [mpf(1) / 3] if is_continuous else self.domain(parents[0]):
                visit(parents[1:], env | {parents[0]: value})

        if ("domain", key) not in self._masses:
            visit(self.parents(key), {})
            self._masses["domain", key] = list(values)
        return self._masses["domain", key]

    def _members(self, node, env):
        places = range(int(self.value(node.first, env)), int(self.value(node.last, env)) + 1)
        return {(node.sequence, place): self.data[node.sequence, place] for place in places}

    def _conditions(self, events, env):
        """Values for variables, and all other events. None if two values clash."""
        pinned, others = {}, []
        for event in events:
            while isinstance(event, n.Named):
                event = event.meaning
            match event:
                case n.Logic("and", operands):
                    inner = self._conditions(operands, env)
                    if inner is None:
                        return None
                    new = inner[0]
                    others += inner[1]
                case n.Members():
                    new = self._members(event, env)
                case n.Not(n.Random() as name) | (n.Random() as name):
                    new = {self.key(name, env): mpf(event is name)}
                case n.AnyValue(name):
                    new = {self.key(name, env): self.value(name, env)}
                case n.Compare((n.Random() as name, value) | (value, n.Random() as name), ("=",)) if (
                    not n.variables_in(value)
                ):
                    new = {self.key(name, env): self.value(value, env)}
                case _:
                    new = {}
                    others.append(event)
            if any(not same(pinned.setdefault(key, value), value) for key, value in new.items()):
                return None
        return pinned, others

    def mass(self, events, env, weight=None, clamped=()):
        """The sum over everything unknown, by the number of densities in each term."""
        conditions = self._conditions(events, env)
        if conditions is None:
            return {}
        pinned, others = conditions
        index = {n.RUNNING: env.get(n.RUNNING, mpf(1))}
        key = frozenset(pinned.items()), tuple(others), weight, tuple(clamped), index[n.RUNNING]
        if key not in self._masses:
            order = {}

            def place(name):
                for parent in [] if name in clamped or name in order else self.parents(name):
                    place(parent)
                order.setdefault(name)

            mentioned = [self.key(name, index) for name in n.variables_in(*others, *filter(None, [weight]))]
            for name in [*mentioned, *pinned]:
                place(name)
            steps = self._steps([name for name in order if name not in clamped], pinned)
            cuts = [
                self.value(s)
                for e in others
                for c in n.find(e, n.Compare)
                for s in c.operands
                if not n.variables_in(s)
            ]
            self._masses[key] = self._sum(
                steps, pinned | index, (others, weight, [c for c in cuts if isinstance(c, mpf)])
            )
        return self._masses[key]

    def _steps(self, order, pinned):
        """Each variable with how many times it counts: equal observations of one sequence count together."""
        steps, first = Counter(), {}
        for name in order:
            is_alike = name in pinned and name[1] and not self.declared[name[0]].uses_index
            steps[first.setdefault((name[0], pinned[name]), name) if is_alike else name] += 1
        return list(steps.items())

    def _sum(self, steps, env, final):
        others, weight, cuts = final
        if not steps:
            holds = all(self.value(event, env) for event in others)
            return {0: self.value(weight, env) if weight else mpf(1)} if holds else {}
        (name, times), rest = steps[0], steps[1:]
        law = self.law(name, env)
        if name not in env and not isinstance(law, dict) and law[0]:
            orders = set()

            def integrand(x):
                inner = self._sum(rest, env | {name: x}, final)
                orders.update(inner)
                return law[3](x) * sum(inner.values())

            area = integrate(
                integrand,
                law[1],
                law[2],
                cuts,
                [*self._hints(name), *(v for v in env.values() if isinstance(v, mpf))],
            )
            return {min(orders): area} if area else {}
        total, covered = Counter(), 0
        last = LARGEST_COUNT if isinstance(law, dict) or law[2] == inf else int(law[2])
        for x in [env[name]] if name in env else law if isinstance(law, dict) else map(mpf, range(last + 1)):
            order, chance = self.density(law, x)
            if chance:
                for inner, amount in self._sum(rest, env | {name: x}, final).items():
                    total[inner + order * times] += chance**times * amount
            covered += chance
            if not isinstance(law, dict) and law[2] == inf and covered > 1 - 1e-15:
                break
        return dict(total)

    def probability(self, event, given, env, density=False):
        clamped = ()
        before = self.mass(given, env)
        if not before:
            # A table has a row even for a case that cannot occur.
            pinned = (self._conditions(given, env) or [()])[0]
            clamped = tuple(key for key in pinned if not self.declared[key[0]].has_density)
            before = self.mass(given, env, clamped=clamped)
            if not clamped or not before:
                raise UndefinedError
        after = self.mass((*event, *given), env, clamped=clamped)
        # A point mass outweighs any density.
        if not after or (min(after) > min(before) and not density):
            return mpf(0)
        return after[min(after)] / before[min(before)]

    def summary(self, kind, subject, given, env):
        if kind == "mode":
            return self._mode(subject, given, env)
        total = self.mass(given, env)
        first, second = (
            self.mass(given, env, weight).get(min(total), 0) / total[min(total)] if weight else 0
            for weight in (subject, kind != "E" and n.Product((subject, subject)))
        )
        variance = second - first**2 if abs(second - first**2) > 1e-20 * second else mpf(0)
        return first if kind == "E" else variance if kind == "Var" else mpmath.sqrt(variance)

    def _mode(self, subject, given, env):
        key = self.key(subject, env)

        def height(x):
            return self.probability((n.AnyValue(subject),), given, env | {key: x}, density=True)

        if not self.declared[key[0]].has_density:
            return max(self.domain(key), key=height)
        mean, sd = (self.summary(kind, subject, given, env) for kind in ("E", "SD"))
        low, high = mean - 2 * sd, mean + 2 * sd
        for _ in range(90):
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            rising = height(left) < height(right) or (height(left) == height(right) and right < mean)
            low, high = (left, high) if rising else (low, right)
        return low if abs(low) > 1e-13 else mpf(0)
