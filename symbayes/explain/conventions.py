"""What a style decides about the mathematics shown. The wording and the page are in the templates."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Conventions(NamedTuple):
    name: str
    prior_first: bool
    # Work in decimals, whatever was typed.
    decimals: bool
    mark: Literal["star", "prime"]
    # Letters for a normal prior's parameters and for the posterior's, where they are not the family's own.
    prior_letters: Mapping[str, str]
    posterior_letters: Mapping[str, str]
    # Leave 1 - 0.05 as it is, and compare posteriors without working out the evidence.
    open_complements: bool = False
    alpha_comparisons: bool = False
    # The fewest hypotheses that get a Bayes' Box, and a bar chart.
    box_from: int = 4
    bars_from: int = 9
    draws_every_graph: bool = False
    speaks_percentages: bool = True


_GREEK_PRIOR = {"Normal.mean": "nu m", "Normal.sd": "tau s", "Normal.variance": "tau^2 s^2"}
_GREEK_POSTERIOR = {"Normal.mean": "mu", "Normal.sd": "sigma", "Normal.variance": "sigma^2"}
_LATIN = {"Normal.mean": "m nu", "Normal.sd": "s tau", "Normal.variance": "s^2 tau^2"}

STYLES = {
    style.name: style
    for style in (
        Conventions("article", False, False, "star", _GREEK_PRIOR, _GREEK_POSTERIOR),
        Conventions(
            "chapter", True, True, "prime", _LATIN, {}, box_from=2, bars_from=3, speaks_percentages=False
        ),
        Conventions(
            "logic",
            False,
            True,
            "star",
            _GREEK_PRIOR,
            _GREEK_POSTERIOR,
            open_complements=True,
            alpha_comparisons=True,
            draws_every_graph=True,
        ),
    )
}
