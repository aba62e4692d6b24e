"""Model, solve and recognise."""

from decimal import Decimal
from fractions import Fraction

import pytest
import sympy
from sympy import Rational, exp, oo, sqrt

import symbayes as sb

p, a, b = sympy.symbols("p a b", positive=True)
x = sympy.Symbol("x")


def test_a_model_is_observed_and_asked():
    model = sb.Model("p ~ Beta(a, 4); x ~ Binomial(5, p)", a=2)
    answer = model.observe("x = 3").ask("mean(p)")
    assert answer.exact == Rational(5, 11)
    assert float(answer) == 5 / 11
    assert r"\frac{5}{11}" in answer.latex()
    assert model.ask("mean(p)").exact == Rational(1, 3)


def test_two_branches_of_one_model_do_not_mix():
    model = sb.Model("p ~ Beta(1, 1); x[i] ~ Bernoulli(p)")
    heads, tails = model.observe("x = [1, 1]"), model.observe("x = [0, 0, 0]")
    assert [m.ask("P(x[next])").exact for m in (heads, tails, model)] == [
        Rational(3, 4),
        Rational(1, 5),
        Rational(1, 2),
    ]


def test_an_answer_derives_all_that_it_needs_by_itself():
    _, second = sb.solve("p ~ Beta(2, 4); x ~ Binomial(5, p); observe x = 3; ask mean(p); ask sd(p)").answers
    assert "kernel of a beta distribution" in " ".join(second.text().split())


@pytest.mark.parametrize(
    "value", [0.1, Fraction(1, 10), Decimal("0.10"), Rational(1, 10), sympy.Float("0.1")]
)
def test_a_keyword_is_exact(value):
    assert sb.Model("P(a) = q", q=value).ask("P(a)").exact == Rational(1, 10)


def test_lists_and_arrays_are_keywords_too():
    class Array:
        def tolist(self):
            return [2, 0, 1]

    for data in ([2, 0, 1], (2.0, 0.0, 1.0), Array()):
        model = sb.Model("r ~ Gamma(1, rate = 1); x[i] ~ Poisson(r)", data=data)
        assert model.observe("x = data").ask("mean(r)").exact == 1


@pytest.mark.parametrize("value", [float("nan"), None, {1: 2}, 1j])
def test_a_keyword_that_is_no_number_is_refused(value):
    with pytest.raises(sb.SymbayesError, match="<keyword q>"):
        sb.Model("P(a) = q", q=value)


def test_solve_takes_text_or_a_path(tmp_path):
    text = "title: Radios\np ~ Beta(2, 4); x ~ Binomial(5, p); observe x = 3; ask posterior(p)"
    (tmp_path / "radio.bayes").write_text(text)
    for solution in (sb.solve(text), sb.solve(tmp_path / "radio.bayes")):
        assert solution.title == "Radios"
        assert solution.answers[0].exact == sb.recognise(p**4 * (1 - p) ** 5, p, (0, 1))
    with pytest.raises(sb.SymbayesError, match="pass Path"):
        sb.solve("radio.bayes")


def test_kinds_of_answer():
    model = sb.Model("h ~ {a: 0.4, b: 0.4, c: 0.2}; m ~ Normal(0, sd = 1)")
    assert model.ask("mode(h)").exact == ["a", "b"]
    assert model.ask("P(h = a) > P(h = c)").exact is True
    assert model.ask("posterior(h)").exact.probabilities["c"] == Rational(1, 5)
    assert model.ask("posterior(m).family").exact == "Normal"
    end = model.ask("interval(m, 95%).high")
    assert (end.exact, end.decimal) == (None, "1.95996398454005")
    with pytest.raises(TypeError):
        float(model.ask("posterior(m)"))


@pytest.mark.parametrize(
    ("kernel", "variable", "support", "expected"),
    [
        (p**4 * (1 - p) ** 5, p, (0, 1), "Beta(5, 6)"),
        (sympy.expand(7 * x**2 * (1 - x) ** 3), x, (0, 1), "Beta(3, 4)"),
        (-((x - 1) ** 3), x, (0, 1), "Beta(1, 4)"),
        (x**0.5 / sqrt(1 - x), x, (0, 1), "Beta(3/2, 1/2)"),
        (1, x, (0, 1), "Beta(1, 1)"),
        (p ** (a - 1) * (1 - p) ** (b + 2), p, (0, 1), "Beta(a, b + 3)"),
        ((3 * p) ** 2 * exp(-3 * p) * p**6 * exp(-5 * p), p, (0, oo), "Gamma(9, rate = 8)"),
        (x * 2**-x, x, (0, float("inf")), "Gamma(2, rate = log(2))"),
        (exp(-2 / x) / x**4, x, (0, oo), "InverseGamma(3, scale = 2)"),
        (exp(-((x - 1) ** 2) / 2) * exp(-((x - 3) ** 2) / 2), x, (-oo, oo), "Normal(2, sd = 1/sqrt(2))"),
        (exp(-2 * x**2 + 4 * x + 9), x, (-oo, oo), "Normal(1, sd = 1/2)"),
    ],
)
def test_recognise(kernel, variable, support, expected):
    assert str(sb.recognise(kernel, variable, support)) == expected


@pytest.mark.parametrize(
    ("kernel", "support", "cause"),
    [
        ((1 - x) ** 4 / x, (0, 1), "improper"),
        (exp(x**2), (-oo, oo), "improper"),
        (x**2, (0, oo), "improper"),
        (x**2 * (1 - x), (0, Rational(1, 2)), "not the kernel"),
        (1 + x, (0, 1), "not the kernel"),
        (x**2 * exp(-(x**2)), (-oo, oo), "not the kernel"),
        (x - 1, (0, 1), "not positive"),
        (p**2, (0, 1), "does not contain"),
        ("x**2", (0, 1), "SymPy expression"),
    ],
)
def test_recognise_refuses(kernel, support, cause):
    with pytest.raises(sb.SymbayesError, match=cause):
        sb.recognise(kernel, x, support)
