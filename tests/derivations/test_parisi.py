import pytest
import sympy as sp

from derivations import ParisiMatrix

r, x1, x2 = sp.symbols("r x1 x2", positive=True)
CASES = [((r,), (1,)), ((r,), (5,)), ((r, x1), (6, 2)), ((r, x1), (6, 3)), ((r, x1, x2), (12, 6, 2))]


@pytest.fixture(params=CASES, ids=str)
def pair(request):
    """Two matrices of symbolic size, and the integer sizes at which to write them out."""
    symbols, sizes = request.param
    count = len(symbols) + 1
    first = ParisiMatrix.from_entries(symbols, [sp.Rational(k + 1, 7) ** 2 for k in range(count)])
    second = ParisiMatrix.from_entries(symbols, [sp.Rational(3 - 5 * k, 11) for k in range(count)])
    return first, second, dict(zip(symbols, sizes, strict=True))


def test_algebra_matches_explicit_matrices(pair):
    first, second, sizes = pair
    a, b = first.subs(sizes).as_explicit(), second.subs(sizes).as_explicit()
    assert (first @ second).subs(sizes).as_explicit() == a * b
    assert (3 * first - second).subs(sizes).as_explicit() == 3 * a - b
    assert first.inverse().subs(sizes).as_explicit() == a.inv()
    assert first.trace().subs(sizes) == a.trace()
    assert first.det().subs(sizes) == a.det()


def test_spectrum_matches_explicit_eigenvalues(pair):
    first, _, sizes = pair
    spectrum = {value.subs(sizes): sp.S(count).subs(sizes) for value, count in first.spectrum()}
    assert {value: count for value, count in spectrum.items() if count} == first.subs(
        sizes
    ).as_explicit().eigenvals()


def test_entries_are_placed_by_block():
    matrix = ParisiMatrix.from_entries([6, 2], [7, 8, 9]).as_explicit()
    assert list(matrix[2, :]) == [7, 7, 9, 8, 7, 7]


def test_inverse_is_regular_at_zero_replicas():
    q = sp.Symbol("q")
    inverse = ParisiMatrix.from_entries([r], [q, 1]).inverse().subs(r, 0)
    assert sp.cancel(inverse.entries[0] + q / (1 - q) ** 2) == 0


def test_misuse_is_refused():
    with pytest.raises(ValueError, match="multiple"):
        ParisiMatrix.from_entries([6, 4], [1, 2, 3]).as_explicit()
    with pytest.raises(ValueError, match="integers"):
        ParisiMatrix.from_entries([r], [1, 2]).as_explicit()
    with pytest.raises(ValueError, match="differ"):
        ParisiMatrix.from_entries([6, 2], [1, 2, 3]) @ ParisiMatrix.from_entries([6, 3], [1, 2, 3])
    with pytest.raises(ValueError, match="coefficient for each"):
        ParisiMatrix.from_entries([6, 2], [1, 2])
