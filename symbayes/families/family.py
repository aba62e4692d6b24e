"""What a family of distributions declares. Its formulas are written in the notation, in terms of x."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from sympy import Expr

from symbayes.formula.nodes import PI, Name, Node, Number, with_children
from symbayes.syntax.parser import parse_formula

X = Name("x")


class Domain(NamedTuple):
    """The values that a parameter may take, as comparisons with whole numbers."""

    words: str
    conditions: tuple[tuple[str, int], ...] = ()
    whole: bool = False


REAL = Domain("a real number")
POSITIVE = Domain("greater than 0", ((">", 0),))
NON_NEGATIVE = Domain("0 or more", ((">=", 0),))
PROBABILITY = Domain("between 0 and 1", ((">=", 0), ("<=", 1)))
COUNT = Domain("a whole number, 0 or more", ((">=", 0),), whole=True)


class Parameter(NamedTuple):
    """`letters` are the usual symbols for it, best first; tau^2 is shown as the square of a letter."""

    name: str
    letters: str
    domain: Domain


@dataclass(frozen=True, eq=False)
class Form:
    """One way to parametrise a family."""

    parameters: tuple[Parameter, ...]
    density: str
    mean: str
    variance: str
    mode: str = ""
    # P(X <= x) as it is shown: Phi is the normal's, I the beta's, and lower_gamma is γ(s, x).
    cumulative: str = ""
    support: tuple[str, str] = ("0", "inf")
    # The value of a word such as `counts = failures` that selects this form.
    variant: tuple[str, str] | None = None
    # Each parameter from a kernel's coefficients: of log x, log(1 - x), x, x^2 and 1/x.
    from_kernel: Mapping[str, str] = field(default_factory=dict)
    from_moments: Mapping[str, str] = field(default_factory=dict)
    # A formula in the parameters that is solved for first, and what it equals.
    moment_step: tuple[str, str] | None = None
    # The parameters of the family's other forms.
    spellings: Mapping[str, str] = field(default_factory=dict)
    # How many observations it is worth as a prior. `noise` is the variance of one observation.
    quasi_sample: str = ""
    # The counts of events that it is read as.
    quasi_counts: tuple[str, ...] = ()
    # Conditions beyond each parameter's domain, each with the refusal when it fails.
    requires: Mapping[str, str] = field(default_factory=dict)
    # Where `mean`, `variance` or `mode` holds, if not everywhere.
    valid_if: Mapping[str, str] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)


class Continuous(NamedTuple):
    """The functions of a continuous family. Each takes the parameters of the family's first form."""

    below: Callable[..., Expr]
    above: Callable[..., Expr]
    quantile: Callable[..., Expr]
    # In floats, for plots only: the logarithm of the density's constant, and of the rest at x.
    log_constant: Callable[..., float]
    log_kernel: Callable[..., float]


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    words: str
    forms: tuple[Form, ...]
    # How many leading parameters may be given without their names.
    unnamed: int
    continuous: Continuous | None = None
    # The families of data for which the quasi-sample reading holds.
    quasi_data: tuple[str, ...] = ()


@cache
def _parsed(text: str) -> Node:
    def unplaced(node: Node) -> Node:
        # A refusal must point into the user's file, not into this formula.
        return PI if node == Name("pi") else replace(with_children(node, unplaced), at=None)

    return unplaced(parse_formula(text))


def formula(text: str, arguments: Mapping[str, Node]) -> Node:
    """One of a family's formulas with its names filled in."""

    def fill(node: Node) -> Node:
        if type(node) is Name:
            return arguments.get(node.text, node)
        return node if type(node) is Number else with_children(node, fill)

    return fill(_parsed(text)) if arguments else _parsed(text)
