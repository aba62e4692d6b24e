"""Times the whole `symbayes solve` process on each example, beside `python -c "import sympy"`."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
RUNS = 7
# Without compiled bytecode every import is several times slower, on both sides.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
BASELINE = [sys.executable, "-c", "import sympy"]
SYMBAYES = [sys.executable, "-m", "symbayes"]


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT)
    return time.perf_counter() - start


def main() -> None:
    compileall.compile_dir(ROOT / "symbayes", quiet=1)
    examples = sorted(ROOT.glob("derivations/*/*.bayes"))
    commands = {path.stem: [*SYMBAYES, "solve", str(path), "--format", "latex"] for path in examples}
    ratios = []
    print(f"{'median of ' + str(RUNS):28}{'symbayes':>12}{'import sympy':>15}{'ratio':>8}")
    for name, command in {**commands, "--help": [*SYMBAYES, "--help"]}.items():
        _, *times = [(seconds(command), seconds(BASELINE)) for _ in range(RUNS + 1)]
        ours, theirs = map(statistics.median, zip(*times, strict=True))
        ratios.append(ours / theirs)
        print(f"{name:28}{ours * 1000:9.0f} ms{theirs * 1000:12.0f} ms{ratios[-1]:8.2f}")
    print(f"examples: median ratio {statistics.median(ratios[:-1]):.2f}, worst {max(ratios[:-1]):.2f}")


if __name__ == "__main__":
    main()
