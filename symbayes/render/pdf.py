"""LaTeX to PDF, with the TeX on this machine."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from symbayes.errors import SymbayesError

_SECONDS = 300
_OPTIONS = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
_INSTALL = (
    "install TeX Live, MacTeX or MiKTeX (on Debian or Ubuntu: apt install texlive-latex-extra "
    "texlive-pictures lmodern latexmk), or write a .tex file and compile it elsewhere"
)


def _command() -> list[str]:
    pdflatex, latexmk = shutil.which("pdflatex"), shutil.which("latexmk")
    if not pdflatex:
        raise SymbayesError(f"a PDF needs pdflatex, which was not found; {_INSTALL}")
    return [latexmk, "-norc", "-pdf", *_OPTIONS] if latexmk else [pdflatex, *_OPTIONS]


def compile_pdf(latex: str) -> bytes:
    command = _command()
    with tempfile.TemporaryDirectory(prefix="symbayes-") as folder:
        Path(folder, "solution.tex").write_text(latex, encoding="utf-8")
        # TeX may read and write only in its own folder.
        environment = os.environ | {"openin_any": "p", "openout_any": "p", "max_print_line": "1000"}
        try:
            done = subprocess.run(
                [*command, "solution.tex"],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise SymbayesError(
                f"TeX did not finish within {_SECONDS} seconds; compile fewer problems at once"
            ) from None
        if done.returncode or not Path(folder, "solution.pdf").exists():
            found = re.search(r"^! (.*)", done.stdout, re.MULTILINE)
            cause = found[1] if found else done.stderr.strip()[-300:]
            advice = (
                _INSTALL if "not found" in cause else "write a .tex file and compile it to see the whole log"
            )
            raise SymbayesError(f"TeX failed: {cause.rstrip('.')}; {advice}")
        return Path(folder, "solution.pdf").read_bytes()
