"""A user's text in LaTeX. It stays text, and it compiles with pdfLaTeX."""

import re
import unicodedata

from symbayes.errors import Position, SymbayesError
from symbayes.syntax.prose import Prose, Span
from symbayes.syntax.user_math import SYMBOLS, TEXT_COMMANDS

_TEXT = {
    **{sign: f"\\{sign}" for sign in "%&#_${}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "`": r"\textasciigrave{}"},
    **{"“": "``", "”": "''", "‘": "`", "’": "'", "–": "--", "—": "---", "…": r"\ldots{}"},
    **dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\u00ad", ""),
    **{"‐": "-", "‑": "-", "−": r"\ensuremath{-}", "′": r"\ensuremath{'}"},
}
_MATH = {symbol: f"\\{name} " for name, symbol in reversed(SYMBOLS.items()) if not symbol.isascii()}
_MATH |= {"−": "-", "′": "'", "ϕ": r"\phi ", "ϵ": r"\epsilon ", "µ": r"\mu ", "√": r"\surd ", "%": r"\%"}
# What LaTeX's own UTF-8 support sets in the T1 encoding.
_KNOWN_TO_LATEX = re.compile(r"[¡-¬®-ÿĀ-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț€„‚‹›†‡•‰™]")
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_CLUSTER = re.compile(r".[\u0300-\u036f]*", re.DOTALL)
_LONGEST_UNBROKEN = 24


def _character(cluster: str, at: Position | None) -> str:
    if cluster in _TEXT:
        return _TEXT[cluster]
    if cluster.isspace():
        return " "
    if (cluster.isascii() and cluster.isprintable()) or _KNOWN_TO_LATEX.fullmatch(cluster):
        return cluster
    if cluster in _MATH:
        return f"\\ensuremath{{{_MATH[cluster].strip()}}}"
    base, *marks = list(unicodedata.normalize("NFD", cluster))
    if marks and all(mark in _ACCENTS for mark in marks):
        letter = _character(base, at)
        for mark in marks:
            letter = f"\\{_ACCENTS[mark]}{{{letter}}}"
        return letter
    plain, form = unicodedata.normalize("NFKC", cluster), unicodedata.decomposition(cluster[0])
    if plain != cluster:
        inner = "".join(_character(each, at) for each in plain.replace("⁄", "/"))
        wrapper = {"<super>": "textsuperscript", "<sub>": "textsubscript"}.get(form.partition(" ")[0])
        return f"\\{wrapper}{{{inner}}}" if wrapper else inner
    name = unicodedata.name(cluster[0], f"U+{ord(cluster[0]):04X}").lower()
    raise SymbayesError(
        f"pdfLaTeX has no glyph for {cluster} ({name}); write it in Latin or Greek letters", at
    )


def escape(text: str, at: Position | None = None) -> str:
    if text.isascii() and text.replace(" ", "").isalnum() and len(text) <= _LONGEST_UNBROKEN:
        return text
    quoted = re.sub(r'(?<![^\s(\[])"(?=\S)', "“", text).replace('"', "”")
    quoted = re.sub(r"(?<=[\s(\[])'(?=\w)", "‘", quoted)
    words = []
    for word in re.split(r"( )", quoted):
        # A web address has no spaces to break at.
        joint = r"\allowbreak{}" if len(word) > _LONGEST_UNBROKEN else ""
        words.append(joint.join(_character(cluster, at) for cluster in _CLUSTER.findall(word)))
    return "".join(words)


_IN_MATH = re.compile(rf"\\(?:{'|'.join(TEXT_COMMANDS)})\s*\{{(?:\\.|[^{{}}\\])*\}}|\\.|[^\x20-\x7e]+|[%&#]")


def _math(span: Span) -> str:
    def safe(found: re.Match[str]) -> str:
        text = found[0]
        if text.startswith("\\"):
            return re.sub(
                r"\\.|[^\x20-\x7e]|[%&#]", lambda m: m[0] if m[0][0] == "\\" else escape(m[0], span.at), text
            )
        return "".join(_MATH.get(c) or f"\\text{{{escape(c, span.at)}}}" for c in _CLUSTER.findall(text))

    return f"${_IN_MATH.sub(safe, span.text)}$"


def prose(text: Prose) -> str:
    return "".join(_math(span) if span.is_math else escape(span.text, span.at) for span in text.spans)
