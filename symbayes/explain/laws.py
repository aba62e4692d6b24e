"""The small statements that are made about a family's law: its support, its name, its letters."""

from collections.abc import Callable

from sympy import Expr

from symbayes.exact.evaluate import Value
from symbayes.explain.steps import Chain, chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.fitted import Fitted
from symbayes.model.laws import Parametric


def support_of(name: n.Node, law: Parametric) -> n.Node | None:
    low, high = law.support
    # Only where the density is flat to its ends does it matter that they belong to it.
    less = "<" if law.is_continuous and law.form.from_kernel else "<="
    if high != n.INFINITY:
        return n.Compare((low, name, high), (less, less))
    return None if isinstance(low, n.Negative) else n.Compare((name, low), (less.replace("<", ">"),))


def follows(name: n.Node, given: tuple[n.Node, ...], law: Parametric) -> n.Follows:
    """Parameters are named wherever textbooks disagree on them."""
    is_plain = len({form.names for form in law.family.forms}) == 1
    names = tuple(
        "" if is_plain and place < law.family.unnamed else word for place, word in enumerate(law.arguments)
    )
    return n.Follows(name, given, law.family.name, law.formulas, names)


def in_first_form(fitted: Fitted, write: Callable[[Expr], n.Node]) -> Parametric:
    """With numbers for its parameters, in the form whose constant is plainest: 8^9, not 1/(1/8)^9."""
    form = fitted.family.forms[0]
    return Parametric(fitted.family, form, dict(zip(form.names, map(write, fitted.standard), strict=True)))


def bernoulli_chance(law: Parametric, value: Value) -> n.Node:
    """p or 1 - p, with p as it was typed."""
    chance = law.arguments["p"]
    return chance if value == 1 else build.minus(build.ONE, chance)


def definition(node: n.Node) -> Chain | n.Node:
    """`α = 2` for a letter, or the formula itself."""
    return chain(node, node.meaning) if isinstance(node, n.Named) and not n.variables_in(node) else node
