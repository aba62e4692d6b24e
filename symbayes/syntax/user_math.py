"""What may stand between dollar signs: a fixed list of commands that only typeset mathematics."""

import re

from symbayes import limits
from symbayes.errors import Position, SymbayesError, did_you_mean
from symbayes.formula.greek import LETTER_OF

SYMBOLS = LETTER_OF | dict(
    pair.split(":")
    for pair in """
    varepsilon:ε vartheta:ϑ varphi:φ varrho:ρ varsigma:ς ell:ℓ infty:∞ partial:∂ nabla:∇ emptyset:∅
    times:× cdot:· div:÷ pm:± mp:∓ ast:∗ star:⋆ circ:∘ bullet:• oplus:⊕ otimes:⊗ setminus:∖ cup:∪ cap:∩
    wedge:∧ land:∧ vee:∨ lor:∨ neg:¬ lnot:¬ forall:∀ exists:∃ top:⊤ bot:⊥ perp:⊥ prime:′ dagger:†
    leq:≤ le:≤ geq:≥ ge:≥ leqslant:⩽ geqslant:⩾ neq:≠ ne:≠ ll:≪ gg:≫ approx:≈ sim:∼ simeq:≃ cong:≅ equiv:≡
    propto:∝ in:∈ notin:∉ ni:∋ subset:⊂ subseteq:⊆ supset:⊃ supseteq:⊇ mid:∣ parallel:∥ colon:∶
    rightarrow:→ to:→ leftarrow:← gets:← leftrightarrow:↔ Rightarrow:⇒ Leftarrow:⇐ Leftrightarrow:⇔
    implies:⟹ iff:⟺ mapsto:↦ uparrow:↑ downarrow:↓ sum:∑ prod:∏ int:∫ iint:∬ bigcup:⋃ bigcap:⋂
    ldots:… dots:… cdots:⋯ langle:⟨ rangle:⟩ lfloor:⌊ rfloor:⌋ lceil:⌈ rceil:⌉ vert:| lvert:| rvert:|
    varnothing:∅ Vert:‖ lVert:‖ rVert:‖
    """.split()  # noqa: SIM905
)
FUNCTIONS = frozenset("exp log ln sin cos tan arctan tanh min max sup inf lim arg det Pr".split())  # noqa: SIM905
TEXT_COMMANDS = frozenset(["text", "textrm", "textit", "textbf", "texttt", "mbox"])
SIZERS = frozenset(
    ["left", "right", *(f"{b}{s}" for b in ("big", "Big", "bigg", "Bigg") for s in ("", "l", "r"))]
)
_DECORATIONS = (
    "sqrt bar hat tilde vec dot ddot overline underline widehat widetilde operatorname "
    "mathrm mathbf mathit mathsf mathtt mathcal mathbb boldsymbol"
)
ARGUMENTS = {
    **dict.fromkeys([*SYMBOLS, *FUNCTIONS, *"{}%&#$_|,;:! ", "quad", "qquad", "not", "displaystyle"], 0),
    **dict.fromkeys([*_DECORATIONS.split(), *TEXT_COMMANDS], 1),
    **dict.fromkeys(["frac", "tfrac", "dfrac", "binom", "tbinom", "dbinom", "overset", "underset"], 2),
}
_DELIMITERS = re.compile(r"[()\[\]|./<>]|\\([{}|]|[lr](angle|floor|ceil)|[lr]?[vV]ert)")


def check_math(math: str, at: Position) -> None:
    """Refuse anything but well-formed mathematics."""
    _Checker(math, at).sequence(closer="", in_text=False, depth=0)


class _Checker:
    def __init__(self, math: str, at: Position) -> None:
        self._tokens = [(m[0], m.start()) for m in re.finditer(r"\\[a-zA-Z]+|\\.|\^\^|\S", math)]
        self._tokens.append(("", len(math)))
        self._position = 0
        self._at = at

    def _take(self) -> str:
        self._position = min(self._position + 1, len(self._tokens))
        return self._tokens[self._position - 1][0]

    def _refusal(self, message: str) -> SymbayesError:
        offset = self._tokens[self._position - 1][1]
        return SymbayesError(message, self._at._replace(column=self._at.column + offset))

    def sequence(self, closer: str, in_text: bool, depth: int) -> None:
        if depth > limits.NESTING:
            raise limits.past_limit("the nesting of this formula", limits.NESTING, "levels", self._at)
        scripts, previous = "", ""
        while (token := self._take()) != closer:
            if token in ("", "}", r"\right"):
                raise self._refusal(r"the braces, or \left and \right, do not pair up in this $...$")
            if token in "^_'" and not in_text:
                script = "_" if token == "_" else "^"
                if script in scripts and previous != "'":
                    raise self._refusal(f"two {script} on one symbol; group them with braces")
                scripts += script
                if token != "'":
                    self._argument(token, in_text, depth)
            else:
                scripts = ""
                self._item(token, in_text, depth)
            previous = token

    def _argument(self, owner: str, in_text: bool, depth: int) -> None:
        token = self._take()
        name = token[1:] if token.startswith("\\") else None
        # TeX takes one token, which must be complete by itself.
        incomplete = name in SIZERS or name in FUNCTIONS or ARGUMENTS.get(name or "")
        styled = owner in "^_" and (name in TEXT_COMMANDS or (name or "").startswith("math"))
        if token in ("", "}", "^", "_", "'") or (incomplete and not styled):
            raise self._refusal(f"{owner} lacks its argument; write it in braces, as in {owner}{{x}}")
        self._item(token, in_text, depth)

    def _item(self, token: str, in_text: bool, depth: int) -> None:
        if token == "{":
            self.sequence("}", in_text, depth + 1)
        elif token in ("^^", "^", "_"):
            raise self._refusal(f"{token} is not accepted here; remove it")
        elif token.startswith("\\"):
            self._command(token[1:], in_text, depth)

    def _command(self, name: str, in_text: bool, depth: int) -> None:
        if name not in ARGUMENTS and name not in SIZERS:
            advice = did_you_mean(name, ARGUMENTS) or "; remove it, or write \\$ for a dollar sign"
            raise self._refusal(f"\\{name} is not accepted between dollar signs, only mathematics{advice}")
        if in_text and name not in "{}%&#$_, ":
            raise self._refusal(f"\\{name} cannot stand inside \\text; move it outside the braces")
        if name in SIZERS:
            self._delimiter(name)
            if name == "left":
                self.sequence(r"\right", in_text, depth + 1)
                self._delimiter("right")
            return
        if name == "sqrt" and self._tokens[self._position][0] == "[":
            self._take()
            self.sequence("]", in_text, depth + 1)
        for _ in range(ARGUMENTS[name]):
            self._argument(f"\\{name}", name in TEXT_COMMANDS, depth)

    def _delimiter(self, owner: str) -> None:
        if not _DELIMITERS.fullmatch(self._take()):
            raise self._refusal(f"\\{owner} must be followed by a bracket")
