"""Seeded generators of problems, for the property tests."""

from fractions import Fraction
from itertools import product

LABELS = ["red", "green", "blue", "grey"]


def _chance(rng):
    return rng.choice(
        [f"0.{rng.randint(1, 99):02}", f"{rng.randint(1, 6)}/7", f"{rng.randint(1, 99)}%", "0.5"] * 3
        + ["0", "1"]
    )


def _table(rng, values):
    weights = [rng.choice([0, 1, 1, 2, 3, 5]) for _ in values]
    weights[rng.randrange(len(values))] += 1
    return (
        "{"
        + ", ".join(f"{v}: {Fraction(w, sum(weights))}" for v, w in zip(values, weights, strict=True))
        + "}"
    )


def _literal(name, value):
    return (name if value else f"not {name}") if isinstance(value, bool) else f"{name} = {value}"


def _event(rng, domains, depth=0):
    name = rng.choice(list(domains))
    values, roll = domains[name], rng.random()
    if roll < 0.2 and depth < 2:
        first, second = (_event(rng, domains, depth + 1) for _ in range(2))
        return rng.choice(
            [f"({first} or {second})", f"({first} and {second})", f"not ({first} and {second})"]
        )
    if roll < 0.45 and not isinstance(values[0], bool):
        signs = ["!="] if isinstance(values[0], str) else ["!=", "<=", ">"]
        return f"{name} {rng.choice(signs)} {rng.choice(values)}"
    return _literal(name, rng.choice(values))


def network(rng):
    """A small network of true/false, labelled and counting variables, with zeros in its tables."""
    lines, domains = [], {}
    for name in ["a", "b", "c", "d", "f"][: rng.randint(2, 5)]:
        parents = rng.sample(list(domains), min(len(domains), rng.randint(0, 2)))
        kind = rng.choice(["truth", "truth", "labels", "numbers", "binomial"])
        values = {"truth": [True, False], "labels": LABELS[: rng.randint(2, 4)], "numbers": [1, 2, 5]}.get(
            kind, [0, 1, 2]
        )
        for case in product(*(domains[parent] for parent in parents)):
            given = " | " + ", ".join(map(_literal, parents, case)) if parents else ""
            if kind == "truth":
                lines.append(f"P({name}{given}) = {_chance(rng)}")
            else:
                lines.append(
                    f"{name}{given} ~ "
                    + (f"Binomial(2, {_chance(rng)})" if kind == "binomial" else _table(rng, values))
                )
        domains[name] = values
    unobserved = dict(domains)
    for turn in range(3):
        first, second, name = _event(rng, domains), _event(rng, domains), rng.choice(list(domains))
        bar = f" | {_event(rng, domains)}" if rng.random() < 0.4 else ""
        summary = rng.choice(
            ["posterior"] if isinstance(domains[name][0], str) else ["posterior", "mean", "sd", "median"]
        )
        options = [f"P({first}{bar})"] * 4 + [
            f"P({first}, {second}{bar})",
            f"{summary}({name}{bar})",
            f"odds({first})",
        ]
        options += ["evidence", f"likelihood({first})", f"bayes_factor({first}, {second})"] * bool(turn)
        lines += [f"ask {quantity}" for quantity in rng.sample(options, 2)]
        if turn < 2:
            name = rng.choice(list(unobserved))
            lines.append(f"observe {_event(rng, {name: unobserved.pop(name)}, depth=2)}")
    return "\n".join(lines)


def _positive(rng):
    return rng.choice(
        [str(rng.randint(1, 9)), f"{rng.randint(1, 6)}.{rng.randint(1, 9)}", f"{rng.randint(3, 20)}/3"]
    )


def conjugate(rng):
    """A prior in any of its spellings, data in any of their forms, and a few questions."""
    spread = lambda: f"{rng.choice(['sd', 'variance', 'precision'])} = {_positive(rng)}"  # noqa: E731
    gamma = rng.choice(
        [f"Gamma({_positive(rng)}, {word} = {_positive(rng)})" for word in ("rate", "scale")]
        + [f"Gamma(mean = {rng.randint(3, 6)}, sd = 2)"]
    )
    beta = rng.choice(
        [f"Beta({_positive(rng)}, {_positive(rng)})"] * 3
        + ["Uniform(0, 1)", "Beta(mean = 0.3, variance = 0.02)"]
    )
    prior, law, draw = rng.choice(
        [
            (beta, "Binomial(6, t)", lambda: rng.randint(0, 6)),
            (beta, "Bernoulli(t)", lambda: rng.randint(0, 1)),
            (beta, "Geometric(t, counts = failures)", lambda: rng.randint(0, 5)),
            (gamma, rng.choice(["Poisson(t)", "Poisson(2.5 * t)"]), lambda: rng.randint(0, 7)),
            (gamma, "Exponential(rate = t)", lambda: rng.randint(1, 40) / 8),
            (gamma, "Gamma(3, rate = t)", lambda: rng.randint(1, 40) / 8),
            (gamma, "Normal(1, precision = t)", lambda: rng.randint(-20, 40) / 8),
            (
                f"InverseGamma(3.5, scale = {_positive(rng)})",
                "Normal(0, variance = t)",
                lambda: rng.randint(-20, 20) / 8,
            ),
            *[
                (
                    f"Normal({rng.randint(-5, 5)}, {spread()})",
                    f"Normal(t, {spread()})",
                    lambda: rng.randint(-30, 30) / 8,
                )
            ]
            * 3,
        ]
    )
    lines = [f"t ~ {prior}", f"x[i] ~ {law}"]
    for _ in range(rng.randint(1, 2)):
        data = [draw() for _ in range(rng.randint(1, 5))]
        if (
            rng.random() < 0.3
            and len(data) > 1
            and law.startswith(("Normal", "Poisson", "Bernoulli", "Exponential"))
        ):
            squares = f", sum(x^2) = {sum(x * x for x in data)}" if law.startswith("Normal") else ""
            lines.append(f"observe x: n = {len(data)}, sum = {sum(data)}{squares}")
        else:
            lines.append(f"observe x = {data}")
        cut = rng.randint(1, 9) / 10
        options = [
            "posterior(t)",
            "mean(t)",
            "variance(t)",
            "sd(t)",
            "interval(t, 90%)",
            "median(t)",
            "evidence",
        ]
        options += [
            f"P(t < {cut})",
            f"P({cut} < t < 2)",
            f"density(t = {cut})",
            f"bayes_factor(t = {cut}, t = 0.55)",
        ]
        lines += [f"ask {quantity}" for quantity in rng.sample(options, 2)]
    return "\n".join(lines)
