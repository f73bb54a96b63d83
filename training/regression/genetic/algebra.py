"""Arithmetic on formulas that simplifies as it goes: constants fold, and like terms merge."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from plumegrid.regression.expression import Call, Column, Factor, Function, Sum, Term, evaluate


def add(left: Sum, right: Sum) -> Sum:
    weights: dict[tuple[tuple[Factor, ...], ...], float] = defaultdict(float)
    for term in left + right:
        weights[term.factors, term.divisors] += term.weight
    terms = [Term(weight, *parts) for parts, weight in weights.items() if weight]
    return tuple(sorted(terms, key=_is_constant))


def subtract(left: Sum, right: Sum) -> Sum:
    return add(left, multiply((Term(-1.0),), right))


def multiply(left: Sum, right: Sum) -> Sum:
    """A number is multiplied out. Anything else keeps a sum in its brackets."""
    if all(map(_is_constant, left)) or all(map(_is_constant, right)):
        return add((), tuple(_product(one, other) for one in left for other in right))
    return (_product(_single(left), _single(right)),)


def divide(left: Sum, right: Sum) -> Sum:
    """Raises ZeroDivisionError for a divisor that is zero everywhere."""
    term = _single(right)
    return multiply(left, (Term(1 / term.weight, term.divisors, term.factors),))


def call(function: Function, argument: Sum) -> Sum:
    terms = (Term(1.0, (Call(function, argument),)),)
    return (Term(float(evaluate(terms, ()))),) if all(map(_is_constant, argument)) else terms


def rounded(terms: Sum, digits: int) -> Sum:
    def inside(factors: Sequence[Factor]) -> tuple[Factor, ...]:
        return tuple(
            each
            if isinstance(each, Column)
            else Call(each.function, rounded(each.argument, digits))
            for each in factors
        )

    return tuple(
        Term(float(f"{term.weight:.{digits}g}"), inside(term.factors), inside(term.divisors))
        for term in terms
    )


def complexity(terms: Sum) -> float:
    """In parameters. A weighted input is one, and a function two more: it extrapolates worst."""
    factors = [factor for term in terms for factor in term.factors + term.divisors]
    calls = [factor for factor in factors if isinstance(factor, Call)]
    inside = sum(2 * bool(each.function) + complexity(each.argument) for each in calls)
    return (len(terms) + len(factors)) / 2 + inside


def _is_constant(term: Term) -> bool:
    return not (term.factors or term.divisors)


def _single(terms: Sum) -> Term:
    if len(terms) <= 1:
        return terms[0] if terms else Term(0.0)
    first = terms[0].weight
    inside = tuple(Term(term.weight / first, term.factors, term.divisors) for term in terms)
    return Term(first, (Call("", inside),))


def _product(one: Term, other: Term) -> Term:
    above, below = Counter(one.factors + other.factors), Counter(one.divisors + other.divisors)
    factors, divisors = (
        tuple(sorted(left.elements(), key=lambda factor: (isinstance(factor, Call), repr(factor))))
        for left in (above - below, below - above)
    )
    return Term(one.weight * other.weight, factors, divisors)
