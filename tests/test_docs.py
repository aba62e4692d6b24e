"""The examples in the manual run, and say what the manual says that they do."""

import re
import shlex
import shutil

import pytest
from corpus import ROOT

import symbayes as sb
from symbayes import limits
from symbayes.families import FAMILIES

PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("d*/*.md"))]
}
NOTATION = PAGES[ROOT / "docs/notation.md"]


def blocks(language):
    return [block for text in PAGES.values() for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


@pytest.mark.parametrize("problem", blocks("bayes"))
def test_problems_give_the_answers_in_their_comments(problem):
    solution, lines = sb.solve(problem), problem.splitlines()
    assert solution.latex()
    for answer in solution.answers:
        assert lines[answer.line - 1].partition("# ")[2] in ("", answer.json()["exact"])


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_pass_their_own_assertions(code):
    assert "assert" in code
    exec(code, {})


@pytest.mark.parametrize(
    "line", [line for block in blocks("sh") for line in block.splitlines() if line.startswith("symbayes")]
)
def test_commands_succeed(line, command, tmp_path):
    shutil.copytree(ROOT / "derivations", tmp_path / "derivations")
    status, output, _ = command(*shlex.split(line, comments=True)[1:])
    assert status == 0
    assert "--format json" not in line or output in blocks("json")


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert (path.parent / target).exists(), target


def test_every_family_and_limit_is_listed():
    assert all(f"`{name}(" in NOTATION for name in FAMILIES)
    stated = re.findall(r"\| ([\d,]+) \|\n", NOTATION)
    assert sorted(stated) == sorted(f"{value:,}" for name, value in vars(limits).items() if name.isupper())
