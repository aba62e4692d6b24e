"""Problems with typing slips in them are solved or refused, and nothing else happens."""

import random
import re

import pytest
from corpus import OURS, SOURCES

import symbayes as sb

PROBLEMS = [re.sub(r"#.*", "", problem) for problem in (SOURCES | OURS).values()]
PIECES = re.compile(r"\d+\.\d+|\w+|\s+|.")
EXTRAS = [
    "0",
    "1",
    "-1",
    "inf",
    "true",
    "not",
    "[1, 2]",
    '"a"',
    "1..3",
    "|",
    "(",
    ")",
    ",",
    "=",
    "^",
    "next",
    "pi",
    "$",
]


def mangled(rng):
    pieces = PIECES.findall(rng.choice(PROBLEMS))
    words = [place for place, piece in enumerate(pieces) if not piece.isspace()]
    for place in rng.sample(words, rng.randint(1, 2)):
        alike = [
            pieces[other] for other in words if pieces[other][:1].isalnum() == pieces[place][:1].isalnum()
        ]
        pieces[place] = rng.choice([rng.choice(alike), rng.choice(alike), rng.choice(EXTRAS), ""])
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(8))
def test_only_refusals_come_out(seed):
    rng, refused = random.Random(seed), 0
    for _ in range(100):
        try:
            solution = sb.solve(mangled(rng))
            solution.json(), solution.latex(rng.choice(["article", "chapter", "logic"]))
        except sb.SymbayesError as error:
            assert error.at
            refused += 1
    assert 0 < refused < 100
