"""Every =, ∝ and ≈ on every page holds, and the check that says so can fail."""

import random
import re

import links
import pytest
import random_problems
from corpus import ROOT, SOLVABLE, SOURCES
from oracle import Oracle

import symbayes as sb
from symbayes.explain.steps import Chain
from symbayes.formula import build
from symbayes.formula import nodes as n


def steps_of(solution):
    return [step for part in solution.derivation().parts for step in part.steps]


@pytest.mark.parametrize("name", SOLVABLE)
def test_every_link_holds(name):
    solution = sb.solve(SOLVABLE[name])
    assert links.faults_in(SOLVABLE[name], solution) == []
    assert "summarised" not in [step.kind for step in steps_of(solution)]


def without_refused_lines(source):
    """A random problem may condition on the impossible. The oracle must agree that it does."""
    lines = source.splitlines()
    while True:
        try:
            return "\n".join(lines), sb.solve("\n".join(lines))
        except sb.SymbayesError as error:
            assert re.search("impossible|undefined|infinite|nothing has been observed", error.message)
            keyword, _, event = lines.pop(error.at.line - 1).partition(" ")
            if keyword == "observe":
                asked = (
                    sb.solve("\n".join([*lines[: error.at.line - 1], f"ask P({event})"]))
                    .answers[-1]
                    ._solved[0]
                )
                (quantity,), state = asked.quantities.values(), asked.observations
                events = [*quantity.typed, *(fact.event for fact in state.facts)]
                assert not Oracle(state.network, [], {}).mass(events, {})


@pytest.mark.parametrize("seed", range(60))
def test_random_networks_agree_with_enumeration(seed):
    source, solution = without_refused_lines(random_problems.network(random.Random(seed)))
    assert links.faults_in(source, solution, seed=seed) == []


@pytest.mark.parametrize("seed", range(24))
def test_random_conjugate_problems_agree_with_integration(seed):
    source = random_problems.conjugate(random.Random(seed))
    assert links.faults_in(source, sb.solve(source), styles=["article"], seed=seed) == []


@pytest.mark.parametrize("name", ["radio-truckload", "radio-beta", "steel-beams", "gamma-general", "coin"])
def test_the_check_notices_any_spoilt_side(name):
    source, rng = SOURCES[f"sources/{name}"], random.Random(0)
    solution = sb.solve(source)
    oracle = links.oracle_for(source, solution, rng)
    chains = [
        c for c in links.claims_in([dict(step.data) for step in steps_of(solution)]) if isinstance(c, Chain)
    ]
    assert len(chains) > 10
    for chain in chains:
        last = chain.sides[-1]
        spoilt = n.Power(last, build.TWO) if chain.relations[-1] == "∝" else n.Sum((last, build.ONE))
        assert links.faults_in_chain(oracle, chain._replace(sides=(*chain.sides[:-1], spoilt)), rng)


def test_the_check_notices_an_equals_sign_before_a_rounded_number():
    source = "P(a) = 1/3; ask P(a)"
    solution = sb.solve(source)
    (chain,) = solution.derivation().parts[-1].results
    assert chain.relations == ("=", "≈")
    rng = random.Random(0)
    assert links.faults_in_chain(
        links.oracle_for(source, solution, rng), chain._replace(relations=("=", "=")), rng
    )


def test_the_wording_makes_no_claims_of_its_own():
    """A relation typed into a template would escape the check."""
    for path in ROOT.glob("templates/steps/*.j2"):
        wording = re.sub(r"<%.*?%>|<<.*?>>|<#.*?#>", "", path.read_text(encoding="utf-8"), flags=re.S)
        assert not re.search(r"[=≈∝$\\]", wording), path.name
