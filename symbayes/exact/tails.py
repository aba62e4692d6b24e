"""Error-bounded tail probabilities and quantiles of the beta and gamma distributions, in Arb."""

from collections.abc import Callable

from flint import arb, ctx

from symbayes import limits

_NEWTON_STEPS = 400
_MOST_TERMS = 500_000


def _best_of(*routes: Callable[[], arb]) -> arb:
    """The first route that gives most of the wanted precision, with more to work in if need be."""
    wanted, best = ctx.prec, arb.nan()
    for route in routes:
        for bits in (wanted + 32, 2 * wanted + 256, 4 * wanted + 2048):
            with ctx.workprec(bits):
                value = route()
            if value.is_finite() and not (best.is_finite() and best.rad() <= value.rad()):
                best = value
            if best.is_finite() and best.rel_accuracy_bits() >= wanted * 3 // 4:
                return best
    return best


def beta_cdf(a: arb, b: arb, x: arb) -> arb:
    routes = [lambda: x.beta_lower(a, b, regularized=1), lambda: 1 - (1 - x).beta_lower(b, a, regularized=1)]
    return _best_of(*(routes if x * (a + b) < a else reversed(routes)))


def gamma_cdf(shape: arb, x: arb) -> arb:
    # Arb's own lower function is slow and loose for a large shape.
    if x < 8 or x < shape - 6 * shape.sqrt():
        return _gamma_series(shape, x)
    return _best_of(lambda: 1 - x.gamma_upper(shape, regularized=1))


def _gamma_series(shape: arb, x: arb) -> arb:
    """x^a e^-x / Γ(a + 1) times the sum over k of x^k / ((a + 1) ... (a + k))."""
    total, term, next_shape, negligible = arb(0), arb(1), shape + 1, arb(2) ** -ctx.prec
    for _ in range(_MOST_TERMS):
        total, term, next_shape = total + term, term * x / next_shape, next_shape + 1
        if term < negligible and x < next_shape:
            # The terms from here on fall faster than a geometric series.
            rest = arb(0).union(term / (1 - x / next_shape))
            return (shape * x.log() - x - (shape + 1).lgamma()).exp() * (total + rest)
    return arb.nan()


def gamma_tail(shape: arb, x: arb) -> arb:
    return _best_of(lambda: x.gamma_upper(shape, regularized=1), lambda: 1 - gamma_cdf(shape, x))


def _root(tail: Callable[[arb], arb], slope: Callable[[arb], arb], level: arb, start: arb) -> arb:
    """A ball that is proved to hold the u with tail(u) = level, or NaN.

    The tail rises with u and its logarithm is concave, so Newton's method on the logarithm converges
    from anywhere. The proof does not rest on that: the tail is bounded at both ends of the ball.
    """
    radius = arb(2) ** -min(ctx.prec // 2, limits.PRECISION_BITS // 16)
    u = start.mid()
    for _ in range(_NEWTON_STEPS):
        mass = tail(u)
        step = ((mass / level).log() * mass / slope(u)).mid()
        if not step.is_finite():
            break
        u = (u - step).mid()
        if abs(step) < radius:
            if tail((u - radius).mid()) < level < tail((u + radius).mid()):
                return u + arb(0, 2 * radius)
            break
    return arb.nan()


def beta_quantile(a: arb, b: arb, level: arb) -> arb:
    log_constant = (a + b).lgamma() - a.lgamma() - b.lgamma()

    def logistic(u: arb) -> arb:
        return 1 / (1 + (-u).exp())

    def below(u: arb) -> arb:
        near_one = u > 30
        return 1 - beta_cdf(b, a, logistic(-u)) if near_one else beta_cdf(a, b, logistic(u))

    def slope(u: arb) -> arb:
        return (log_constant + a * logistic(u).log() + b * logistic(-u).log()).exp()

    return logistic(_root(below, slope, level, (a / b).log()))


def gamma_quantile(shape: arb, level: arb) -> arb:
    def slope(u: arb) -> arb:
        return (shape * u - u.exp() - shape.lgamma()).exp()

    if level > 0.5:
        start = -(shape + 1).log()
        return (-_root(lambda u: gamma_tail(shape, (-u).exp()), lambda u: slope(-u), 1 - level, start)).exp()
    return _root(lambda u: gamma_cdf(shape, u.exp()), slope, level, shape.log()).exp()
