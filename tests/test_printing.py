"""What is printed means what the tree means, on one line and broken over several."""

import random
from decimal import Decimal
from types import SimpleNamespace

import latex_reader
import mpmath
import pytest
import sympy
from oracle import Oracle

from symbayes.exact.assumptions import Assumptions, Bound, Limits
from symbayes.exact.writing import Writer
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.render.breaking import Breaker
from symbayes.render.latex_math import LatexPrinter
from symbayes.render.terminal import TerminalPrinter
from symbayes.syntax.parser import parse_formula

VALUES = {"a": mpmath.mpf(7) / 9, "b": mpmath.mpf(13) / 11, "k": mpmath.mpf(3) / 7}
value_of = Oracle(SimpleNamespace(declared=[]), [], VALUES).value


def tree(rng, depth):
    if depth == 0 or rng.random() < 0.12:
        number = n.Number(Decimal(rng.choice(["2", "3", "17", "0.25", "1.5E-9"])), percent=rng.random() < 0.1)
        return rng.choice([number, n.Name(rng.choice("abk"))])
    parts = tuple(tree(rng, depth - 1) for _ in range(rng.randint(2, 3)))
    small = tree(rng, min(depth - 1, 1))
    return rng.choice(
        [
            *(n.Sum(parts), n.Sum((parts[0], n.Negative(parts[1]))), n.Negative(parts[0])),
            *(n.Product(parts), n.Product(parts, spaced=True), n.Quotient(*parts[:2])),
            *(n.Power(parts[0], small), n.Call("exp", (small,)), n.Call("sqrt", parts[:1])),
        ]
    )


def formulas(seed, depth):
    """Trees with a real value of ordinary size."""
    rng, found = random.Random(seed), 0
    while found < 150:
        formula = tree(rng, depth)
        try:
            parts = [value_of(part) for part in reversed(n.find(formula, n.Node))]
        except (ZeroDivisionError, OverflowError, MemoryError):
            continue
        if all(isinstance(part, mpmath.mpf) and 1e-14 < abs(part) < 1e6 for part in parts):
            found += 1
            yield formula, parts[-1]


@pytest.mark.parametrize("style", ["article", "chapter", "logic"])
def test_latex_reads_back_to_the_same_value(style):
    printer = LatexPrinter(style, frozenset())
    for formula, value in formulas(style, 3):
        assert mpmath.almosteq(latex_reader.read(printer(formula), VALUES), value, 1e-12), printer(formula)


@pytest.mark.parametrize("room", [10, 16, 24])
def test_broken_latex_reads_back_to_the_same_value(room):
    breaker, broken = Breaker(LatexPrinter("article", frozenset())), 0
    for formula, value in formulas(room, 4):
        lines = breaker.lines(formula, room)
        broken += len(lines) > 1
        assert mpmath.almosteq(latex_reader.read(r" \\ ".join(lines), VALUES), value, 1e-12), lines
    assert broken > 10


def test_the_notation_parses_back_to_the_same_value():
    for formula, value in formulas(0, 3):
        assert mpmath.almosteq(value_of(parse_formula(notation(formula))), value, 1e-12), notation(formula)


def test_sympy_values_are_written_with_their_value():
    symbols = {name: sympy.Symbol(name, positive=True) for name in VALUES}
    for formula, value in formulas(1, 3):
        text = notation(formula).replace("%", "*0.01")
        if "%" not in notation(formula) and "e-" not in text:
            written = Writer(Assumptions())(sympy.sympify(text, locals=symbols, rational=True))
            assert mpmath.almosteq(value_of(written), value, 1e-12), text


@pytest.mark.parametrize(
    ("expression", "written"),
    [
        ("-k + n", "n - k"),
        ("-(q - 1)**3", "(1 - q)^3"),
        ("k/(k*n + 1)", "k/(n*k + 1)"),
        ("1730*sqrt(149929)/149929", "1730/sqrt(149929)"),
        ("sqrt(3)/6", "sqrt(3)/6"),
        ("1 - (1/40)**(1/5)", "1 - (1/40)^(1/5)"),
        ("2**(-k)", "(1/2)^k"),
    ],
)
def test_values_are_written_as_people_write_them(expression, written):
    assumptions, zero = Assumptions(), Bound(sympy.S.Zero, True)
    for name, limits in {
        "k": Limits(zero),
        "n": Limits(zero),
        "q": Limits(zero, Bound(sympy.S.One, True)),
    }.items():
        assumptions.declare(name, limits)
    assert (
        notation(Writer(assumptions)(sympy.sympify(expression, locals=assumptions.symbols, rational=True)))
        == written
    )


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        *[
            ("theta", r"\theta"),
            ("mu0", r"\mu_0"),
            ("w12", "w_{12}"),
            ("xbar", r"\bar{x}"),
            ("thetaA", r"\theta_A"),
        ],
        *[("clinical", r"\textit{clinical}"), ("labs", r"\textit{labs}"), ("what", r"\textit{what}")],
        *[
            ("next_bus", r"\textit{next bus}"),
            ("f_forest", r"f_{\text{forest}}"),
            ("test2", r"\textit{test}_2"),
        ],
    ],
)
def test_names(name, latex):
    assert LatexPrinter("article", frozenset())(n.Name(name)) == latex


def test_e_and_pi_never_stand_for_two_things():
    formula = n.Product((n.PI, n.Name("pi"), n.Call("exp", (n.Name("e"),))))
    assert LatexPrinter("article", frozenset(["e", "pi"]))(formula) == r"(3.14159\ldots) \pi\,\exp(e)"


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("a - (b + 1)", "a - (b + 1)"),
        ("a / (b * k)", "a / (b k)"),
        ("(a * b)^2", "(a b)²"),
        ("-(a^2)", "-a²"),
        ("(-a)^2", "(-a)²"),
    ],
)
def test_terminal_brackets(typed, shown):
    assert TerminalPrinter("article", frozenset())(parse_formula(typed)) == shown
