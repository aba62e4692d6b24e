"""Evaluates every =, ∝ and ≈ of a derivation with the oracle."""

import random

import mpmath
from mpmath import mpf
from oracle import Oracle, UndefinedError, named_law

from symbayes.explain.conventions import STYLES
from symbayes.explain.steps import Chain, is_rounded
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.model.samples import Sample
from symbayes.render.terminal import TerminalPrinter
from symbayes.syntax import statements as st
from symbayes.syntax.parser import parse

TOLERANCE = 1e-9
show = TerminalPrinter("article", frozenset())


def claims_in(thing):
    """Every chain, and every statement that a variable follows a law."""
    if isinstance(thing, Chain):
        yield from claims_in(thing.sides[0]) if len(thing.sides) == 1 else [thing]
    elif isinstance(thing, n.Follows):
        yield thing
    elif isinstance(thing, dict):
        yield from claims_in(list(thing.values()))
    elif isinstance(thing, list | tuple):
        for item in thing:
            yield from claims_in(item)


def oracle_for(source, solution, rng):
    """With numbers drawn for the problem's symbols that meet its assumptions."""
    last = solution._history[-1]
    samples = list(
        dict.fromkeys(f for state in solution._history for f in state.facts if isinstance(f, Sample))
    )
    assumed = [statement for statement in parse(source, "") if isinstance(statement, st.Assume)]
    counts = {name.text for statement in assumed for name, kind in statement.kinds if kind == "count"}
    for _ in range(2000):
        symbols = {
            name: mpf(rng.randint(1, 6))
            if name in counts
            else mpf(rng.randint(5, rng.choice([96, 400]))) / 97
            for name in last.scope.evaluator.assumptions.symbols
        }
        try:
            oracle = Oracle(last.network, samples, symbols)
        except UndefinedError:
            continue
        conditions = [
            last.scope.resolve(condition) for statement in assumed for condition in statement.conditions
        ]
        if all(map(oracle.value, conditions)) and oracle.mass([fact.event for fact in last.facts], {}):
            return oracle
    raise AssertionError("no values meet the assumptions")


def free_variables(node):
    match node:
        case n.AnyValue(name) | (n.Random() as name):
            return {name}
        case n.Probability() | n.Call("E" | "Var" | "SD" | "mode"):
            return {running.variable for running in n.find(node, n.AnyValue)}
        case n.Big():
            return set().union(*map(free_variables, n.children(node))) - {node.variable}
    return set().union(*map(free_variables, n.children(node)))


def draw(oracle, names, rng):
    env = {}
    for name in sorted(names, key=lambda name: name.text):
        key = oracle.key(name, {})
        if oracle.declared[name.text].has_density:
            near = rng.choice([0, 0, *(hint for hint in oracle._hints(key))])
            env[key] = near + mpf(rng.randint(-300, 300) if near else rng.randint(1, 210)) / 211
        else:
            env[key] = rng.choice(oracle.domain(key)[:12])
    return env


def with_error(oracle, side, env):
    """The value of a side, and how far rounding the numbers in it can have moved that."""
    value = oracle.value(side, env)
    if isinstance(value, mpmath.mpc):
        raise UndefinedError
    error = 0
    for number in n.find(side, n.Number, shown=True):
        if number.rounded:
            half_unit = mpf(10) ** number.digits.as_tuple().exponent / 2
            error += abs(oracle.value(side, env | {id(number): half_unit}) - value)
    return value, error * 1.001


def evaluations(oracle, chain, rng):
    """The sides at three draws of the chain's free variables, or once if it has none."""
    names = set().union(*map(free_variables, chain.sides))
    found = []
    for _ in range(200 if names else 1):
        env = draw(oracle, names, rng)
        try:
            if not chain.where or oracle.value(chain.where, env):
                values = [with_error(oracle, side, env) for side in chain.sides]
                # Outside its support a density is 0, whatever its formula says.
                if not names or values[0][0]:
                    found.append(values)
        except (UndefinedError, ZeroDivisionError):
            continue
        if len(found) == 3:
            break
    return found or [
        [with_error(oracle, side, draw(oracle, names, random.Random(0))) for side in chain.sides]
    ]


def agree(first, second):
    (a, a_error), (b, b_error) = first, second
    if isinstance(a, str) or isinstance(b, str) or a == b:
        return a == b
    return abs(a - b) <= a_error + b_error + TOLERANCE * max(abs(a), abs(b)) + (1e-20 if 0 in (a, b) else 0)


def faults_in_chain(oracle, chain, rng):
    if isinstance(chain.sides[-1], n.ListOf) and build.DOTS in chain.sides[-1].items:
        whole, shown = oracle.value(chain.sides[0]), chain.sides[-1].items
        return (
            []
            if [whole[0], whole[-1]] == [oracle.value(shown[0]), oracle.value(shown[-1])]
            else ["ends differ"]
        )
    if isinstance(chain.sides[-1], n.ListOf):
        return [] if oracle.value(chain.sides[0]) == oracle.value(chain.sides[-1]) else ["lists differ"]
    found, faults, exact = evaluations(oracle, chain, rng), [], 0
    for place, relation in enumerate(chain.relations, 1):
        left, right = chain.sides[place - 1], chain.sides[place]
        if relation == "∝":
            ratios = [(values[place][0] / values[place - 1][0], 0) for values in found]
            holds, exact = (
                len(ratios) > 1 and ratios[0][0] > 0 and all(agree(ratios[0], r) for r in ratios),
                place,
            )
        else:
            # Rounded working is also held against the last exact side, so that errors cannot add up.
            holds = all(
                agree(values[other], values[place]) for values in found for other in (place - 1, exact)
            )
            holds &= (relation == "≈") == (is_rounded(left) or is_rounded(right))
            exact = exact if is_rounded(right) else place
        if not holds:
            seen = [mpmath.nstr(value, 12) for value, _ in found[0][place - 1 : place + 1]]
            faults.append(f"{show(left)} {relation} {show(right)}: {seen}")
    return faults


def faults_in_law(oracle, law, rng):
    """A variable that is said to follow a law must have that law's density."""
    (name,) = n.variables_in(law.variable)
    usual = {
        "Beta": ("alpha", "beta"),
        "Binomial": ("n", "p"),
        "Uniform": ("low", "high"),
        "Poisson": ("rate",),
    }
    usual |= {"InverseGamma": ("shape", "scale"), "Bernoulli": ("p",), "Geometric": ("p",)}
    names = set().union(*map(free_variables, law.arguments))
    conditions = (*law.given, *map(n.AnyValue, names))
    checked = 0
    for _ in range(60):
        env = draw(oracle, {name, *names}, rng)
        try:
            true = oracle.probability((n.AnyValue(name),), conditions, env, density=True)
        except UndefinedError:
            continue
        arguments = {
            word or usual[law.family][k]: oracle.value(law.arguments[k], env)
            for k, word in enumerate(law.names)
        }
        variant = getattr(oracle.declared[name.text].cases[0].law, "form", None)
        said = oracle.density(
            named_law(law.family, arguments, variant and variant.variant), oracle.value(name, env)
        )[1]
        if not agree((true, 0), (said, 0)):
            return [f"{show(law)}: density {mpmath.nstr(true, 12)}, not {mpmath.nstr(said, 12)}"]
        checked += bool(true)
        if checked == 2:
            return []
    return [] if checked else [f"{show(law)}: could not be checked"]


def faults_in(source, solution, styles=tuple(STYLES), seed=0):
    rng = random.Random(seed)
    oracle = oracle_for(source, solution, rng)
    claims, faults = {}, []
    for style in styles:
        for part in solution.derivation(style).parts:
            claims |= {
                show_claim(c): c for c in claims_in([[dict(step.data) for step in part.steps], part.results])
            }
            for step in part.steps:
                if step.kind == "comparison":
                    reasons = [step.data["reason"].sides[0]] if step.data["reason"] else []
                    if bool(oracle.value(step.data["claim"])) != step.data["holds"] or not all(
                        map(oracle.value, reasons)
                    ):
                        faults.append(f"the verdict on {show(step.data['claim'])} does not hold")
    assert claims
    for claim in claims.values():
        faults += (faults_in_chain if isinstance(claim, Chain) else faults_in_law)(oracle, claim, rng)
    return faults


def show_claim(claim):
    return (claim, tuple(map(show, claim.sides))) if isinstance(claim, Chain) else claim
