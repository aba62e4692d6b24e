"""Times each kind of problem at a small and a large size: to the answers, and on to the LaTeX."""

import random
import time

import symbayes


def trials(size: int) -> str:
    return f"p ~ Beta(2, 4); x ~ Binomial({size}, p); observe x = {size * 2 // 5}; ask interval(p, 95%)"


def readings(size: int) -> str:
    rng = random.Random(size)
    values = ", ".join(f"{rng.gauss(70, 17):.2f}" for _ in range(size))
    return f"m ~ Normal(60, sd = 10); x[i] ~ Normal(m, sd = 17); observe x = [{values}]; ask mean(m)"


def grid(size: int) -> str:
    return f"p ~ Choice(0..1 step 1/{size}); x ~ Binomial(250, p); observe x = 140; ask P(p > 1/2)"


def network(size: int) -> str:
    """Each variable depends on the two before it."""
    rng, lines = random.Random(size), ["P(v0) = 0.3", "P(v1) = 0.6"]
    for k in range(2, size):
        cases = (f"{a}v{k - 1}, {b}v{k - 2}" for a in ("", "not ") for b in ("", "not "))
        lines += [f"P(v{k} | {case}) = 0.{rng.randint(10, 90)}" for case in cases]
    return "\n".join([*lines, f"observe v{size - 1}", "ask P(v0)"])


def main() -> None:
    symbayes.solve(trials(5)).latex()
    print(f"{'':10}{'size':>9}{'answers':>12}{'with LaTeX':>13}")
    for kind, sizes in {
        trials: (50, 500_000),
        readings: (100, 100_000),
        grid: (10, 1000),
        network: (6, 60),
    }.items():
        for size in sizes:
            problem, start = kind(size), time.perf_counter()
            solution = symbayes.solve(problem)
            solution.json()
            answered = time.perf_counter() - start
            solution.latex()
            print(f"{kind.__name__:10}{size:9,}{answered:10.3f} s{time.perf_counter() - start:11.3f} s")


if __name__ == "__main__":
    main()
