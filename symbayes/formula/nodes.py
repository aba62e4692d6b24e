"""The nodes of a formula. SymPy reorders what it prints, so formulas are kept and shown as these."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from operator import is_not
from typing import Any, Literal, TypeVar

from symbayes.errors import Position


@dataclass(frozen=True)
class Node:
    at: Position | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, repr=False)
class Number(Node):
    """A non-negative number with its digits as shown: 44% has the digits 44."""

    digits: Decimal
    percent: bool = False
    rounded: bool = False


@dataclass(frozen=True, repr=False)
class Name(Node):
    text: str
    index: Node | None = None
    mark: Literal["", "star", "prime"] = ""


class Random(Name):
    """A name that is known to be a random variable."""


class Counter(Name):
    """The index that runs over the members of a sequence."""


@dataclass(frozen=True, repr=False)
class Named(Node):
    """A symbol that is shown in place of its meaning: a `let`, a parameter's letter, a statistic."""

    symbol: Node
    meaning: Node


@dataclass(frozen=True, repr=False)
class Label(Node):
    """A value of a finite variable that is a word or quoted text."""

    text: str


@dataclass(frozen=True, repr=False)
class Constant(Node):
    text: Literal["pi", "inf", "true", "false"]


@dataclass(frozen=True, repr=False)
class Sum(Node):
    terms: tuple[Node, ...]


@dataclass(frozen=True, repr=False)
class Negative(Node):
    operand: Node


@dataclass(frozen=True, repr=False)
class Product(Node):
    """`spaced` asks for a visible sign between the factors, as in likelihood · prior."""

    factors: tuple[Node, ...]
    spaced: bool = field(default=False, compare=False)


@dataclass(frozen=True, repr=False)
class Quotient(Node):
    top: Node
    bottom: Node


@dataclass(frozen=True, repr=False)
class Power(Node):
    base: Node
    exponent: Node


@dataclass(frozen=True, repr=False)
class Call(Node):
    """`tight_comma` quotes digits such as 1,200 among the arguments, for the message if the count is off."""

    function: str
    arguments: tuple[Node, ...]
    given: tuple[Node, ...] = ()
    tight_comma: str = field(default="", compare=False)


@dataclass(frozen=True, repr=False)
class Compare(Node):
    operands: tuple[Node, ...]
    signs: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Logic(Node):
    connective: Literal["and", "or"]
    operands: tuple[Node, ...]


@dataclass(frozen=True, repr=False)
class Not(Node):
    operand: Node


@dataclass(frozen=True, repr=False)
class ListOf(Node):
    items: tuple[Node, ...]


@dataclass(frozen=True, repr=False)
class Range(Node):
    first: Node
    last: Node
    step: Node | None = None


@dataclass(frozen=True, repr=False)
class Braces(Node):
    keys: tuple[Node, ...]
    values: tuple[Node, ...]


@dataclass(frozen=True, repr=False)
class Index(Node):
    base: Node
    index: Node


@dataclass(frozen=True, repr=False)
class Attribute(Node):
    base: Node
    name: str


@dataclass(frozen=True, repr=False)
class Probability(Node):
    """P(event | given). A `density` may be written with a small p."""

    event: tuple[Node, ...]
    given: tuple[Node, ...] = ()
    density: bool = False


@dataclass(frozen=True, repr=False)
class AnyValue(Node):
    """The event that a variable takes its running value, as in P(θ | x)."""

    variable: Random


@dataclass(frozen=True, repr=False)
class Members(Node):
    """The event that the members `first` to `last` of a sequence are as observed."""

    sequence: str
    first: Node
    last: Node


@dataclass(frozen=True, repr=False)
class Big(Node):
    """A sum, product or integral over `variable`: between limits, or where `condition` holds."""

    operator: Literal["sum", "product", "integral"]
    body: Node
    variable: Name
    low: Node | None = None
    high: Node | None = None
    condition: Node | None = None


@dataclass(frozen=True, repr=False)
class Follows(Node):
    """variable | given ~ family(arguments). `names` holds each argument's name, or "" where order tells."""

    variable: Node
    given: tuple[Node, ...]
    family: str
    arguments: tuple[Node, ...]
    names: tuple[str, ...]


TRUE, FALSE, INFINITY, PI = Constant("true"), Constant("false"), Constant("inf"), Constant("pi")
RUNNING = Counter("i")
Kind = TypeVar("Kind", bound=Node)


def _fields(node: Node) -> list[Any]:
    values = node.__dict__
    names: tuple[str, ...] = node.__match_args__
    return [values[name] for name in names]


def _holds_nodes(part: object) -> bool:
    return type(part) is tuple and bool(part) and isinstance(part[0], Node)


def children(node: Node) -> tuple[Node, ...]:
    found: tuple[Node, ...] = ()
    for part in _fields(node):
        if isinstance(part, Node):
            found += (part,)
        elif _holds_nodes(part):
            found += part
    return found


def with_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """The same node with `change` applied to each of its children."""
    parts, is_changed = _fields(node), False
    for place, part in enumerate(parts):
        if isinstance(part, Node):
            parts[place] = change(part)
            is_changed |= parts[place] is not part
        elif _holds_nodes(part):
            parts[place] = tuple(map(change, part))
            is_changed |= any(map(is_not, parts[place], part))
    return type(node)(*parts, at=node.at) if is_changed else node


def _descendants(node: Node, shown: bool) -> tuple[Node, ...]:
    """Everything below a node. Nodes never change and are searched often, so each keeps its own list."""
    key = "_shown" if shown else "_meant"
    found: tuple[Node, ...] | None = node.__dict__.get(key)
    if found is None:
        below: list[Node] = []
        for child in (node.symbol if shown else node.meaning,) if type(node) is Named else children(node):
            below.append(child)
            below += _descendants(child, shown)
        found = node.__dict__[key] = tuple(below)
    return found


def find(node: Node, kind: type[Kind], *, shown: bool = False) -> list[Kind]:
    """Every node of a kind, in reading order: in what the formula means, or in what is `shown`."""
    return [each for each in (node, *_descendants(node, shown)) if isinstance(each, kind)]


def variables_in(*nodes: Node) -> tuple[Random, ...]:
    return tuple(dict.fromkeys([found for node in nodes for found in find(node, Random)]))
