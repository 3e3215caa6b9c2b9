"""From the tree of a side to its SymPy expression."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from derivations.notation.text import plain_text
from derivations.objects.nodes import Binder, Extremum
from derivations.objects.ranges import Spin
from derivations.reading import calculus, functions, integrals, matrices, sums
from derivations.reading import vocabulary as words
from derivations.reading.errors import Unknown, Unread
from derivations.reading.functions import Remainder, raised
from derivations.reading.names import Name, base_of, is_bold, is_named, letters_in, name_of
from derivations.reading.scope import Items, Read, Scope, free_in
from derivations.reading.scripts import scripts_of
from derivations.reading.syntax import NOTHING, Node, product

PLUS_OR_MINUS = Spin(r"{\pm}", real=True)
_SIGNS = {"+": 1, "-": -1, r"\pm": PLUS_OR_MINUS, r"\mp": -PLUS_OR_MINUS}
_OPERATORS: dict[str, Callable[[Scope, Node, Items], Read]] = {
    r"\int": integrals.integration,
    r"\prod": integrals.multiplication,
    r"\sum": sums.total,
    r"\lim": calculus.limit,
    r"\extr": calculus.extremum,
    **dict.fromkeys((r"\min", r"\max", r"\argmin"), calculus.optimum),
    **dict.fromkeys((r"\Tr", r"\det"), functions.of_a_matrix),
    **dict.fromkeys(words.ELEMENTARY, functions.elementary),
}


class Reader(Scope):
    def value(self, node: Node) -> sp.Expr:
        if node.kind != "sum":
            raise Unread("a list or a relation stands where a number is expected")
        terms = [self._term(self.swap.get(term, term)) for term in node.kids]
        for place, (term, found) in enumerate(zip(node.kids, terms, strict=True)):
            if any(item.text in (r"\int", r"\sum") for item in term.kids) and terms[place + 1 :]:
                self._require_closed(found, terms[place + 1 :])
        return sp.Add(*terms)

    def _require_closed(self, term: sp.Expr, later: list[sp.Expr]) -> None:
        binders = (node for node in sp.Mul.make_args(term) if isinstance(node, Binder | sp.Sum | sp.Integral))
        bound = {
            s.name for node in binders for s in (node.bound if isinstance(node, Binder) else node.variables)
        }
        outside = {*map(str, self.bound), *self.counting, *(s.name for s in free_in(term))}
        loose = {s.name: s for s in free_in(sp.Tuple(*later)) if not s.is_positive}
        for name in sorted((bound - outside) & {*loose}):
            raise Unread(
                f"{plain_text(loose[name])} is bound in one term and free in a later one, so the sum or integral may "
                "end with its term, or take the later one too: put brackets around what it acts on"
            )

    def _term(self, term: Node) -> sp.Expr:
        first = term.kids[0]
        if first.kind == "group" and term.text == "+" and not (term.kids[1:] or first.sup or first.sub):
            return self.value(first.inside)
        factors = self._with_blocks(term.kids)
        self.terms[term] = factors
        return _SIGNS[term.text] * matrices.multiplied(factors)

    def _with_blocks(self, items: Items) -> list[sp.Expr]:
        """Beside I or J, a plain letter is a number."""
        has_block = self.matrix_letters and any(
            matrices.starts_a_block(self, items[k:]) for k in range(len(items))
        )
        with self.having(matrix_letters=frozenset({""}) if has_block else self.matrix_letters):
            return self.factors(items)

    def product(self, items: Items) -> sp.Expr:
        return matrices.multiplied(self._with_blocks(items))

    def factors(self, items: Items) -> list[sp.Expr]:
        bars = [k for k, item in enumerate(items) if item.text == r"\at"]
        if bars and not any(
            item.text in (r"\int", r"\sum") or functions.is_expectation(item) for item in items[: bars[-1]]
        ):
            return [
                calculus.evaluated(self, items[bars[-1]], items[: bars[-1]]),
                *self.factors(items[bars[-1] + 1 :]),
            ]
        found: list[sp.Expr] = []
        previous = NOTHING
        while items:
            if items[0].text in words.TIMES and found and items[1:]:
                items = items[1:]
            if items[0].text == "/" and found and items[1:]:
                value, rest = self._denominator(previous, items[0], items[1:])
                value = 1 / value
            else:
                value, rest = self.factor(items)
            found.append(value)
            previous, items = items[0] if len(items) - len(rest) == 1 else NOTHING, rest
        return found

    def _denominator(self, numerator: Node, slash: Node, items: Items) -> Read:
        """a/bc has two readings, but for the Gaussian's −x²/2q in an exponent."""
        value, rest = self.factor(items)
        end = next((k for k, item in enumerate(rest) if item.text in (*words.JOINS, r"\at")), len(rest))
        if not end:
            return value, rest
        is_plain = not any(
            item.spaced or functions.is_operator(item) or item.text in words.ELEMENTARY for item in rest[:end]
        )
        is_gaussian = (
            self.in_exponent
            and is_plain
            and items[0].kind == "number"
            and numerator.kind != "number"
            and numerator.sup
        )
        if is_gaussian or self.either(slash, r"write a/bc as \frac{a}{bc} or as \frac{a}{b} c"):
            return value * self.product(rest[:end]), rest[end:]
        return value, rest

    def factor(self, items: Items) -> Read:
        item, rest = items[0], items[1:]
        if calculus.is_derivative(item):
            return calculus.differentiation(self, item, rest)
        if item.kind == "command" and item.text in _OPERATORS:
            return _OPERATORS[item.text](self, item, rest)
        if functions.is_expectation(item) or self._is_plain_expectation(item, rest):
            if rest and functions.is_expectation(rest[0]):
                rest = [replace(rest[0], value="inner"), *rest[1:]]
            return sums.expectation(self, item, rest)
        if matrices.starts_a_block(self, items):
            return matrices.block(self, items)
        if item.is_("number", "1") and item.marks:
            holds = functions.condition_of(self, item.sub or rest[0].inside)
            return sp.Piecewise((1, holds), (0, True)), rest[0 if item.sub else 1 :]
        if matrices.is_vector(self, item):
            return matrices.inner_product(self, items, self._matrix)
        value, rest = functions.call(self, item, rest) or (self._atom(item), rest)
        marks = next((k for k, other in enumerate(rest) if other.text != "!"), len(rest))
        if marks and (
            marks > 2 or (value.is_Number and abs(value) > 1000) or any(mark.sup for mark in rest[:marks])
        ):
            raise Unread("a factorial is read up to 1000!, and with no power on it")
        return (
            value if not marks else sp.factorial(value) if marks == 1 else _double_factorial(value)
        ), rest[marks:]

    def _is_plain_expectation(self, item: Node, rest: Items) -> bool:
        return (
            item.is_("letter", "E")
            and not item.marks
            and bool(rest)
            and rest[0].is_("fence", "[")
            and not self.definitions(name_of(item))
        )

    def _matrix(self, items: Items) -> sp.Expr:
        with self.having(matrix_letters=matrices.letters_for(self, items)):
            return self.product(items)

    def _atom(self, item: Node) -> sp.Expr:
        if is_named(item):
            return self._letter(item)
        if item.text == r"\step" and item.sub and self.own:
            return self._letter(Node("word", f"step{item.sub.lone.text}")).replace(
                Extremum, lambda body, *_: body
            )
        if item.primes or (item.sup and item.sup.lone.text in (r"\top", "T")):
            raise Unread("a prime or a transpose on a bracket is not read; for the power T, write ^{1T}")
        value = self._bare(item)
        if item.sub and not (item.kind == "fence" and item.text in (r"\langle", "[", r"\lVert")):
            if not matrices.is_matrix(value):
                raise Unread("a subscript stands on what is no letter and no matrix")
            parts = item.sub.parts if item.sub.kind == "list" else map(product, item.sub.items)
            value = matrices.entry(self, value, tuple(map(self.index, parts)))
        return raised(value, self.scalar(item.sup)) if item.sup else value

    def _bare(self, item: Node) -> sp.Expr:
        match item.kind, item.text:
            case "number", _:
                return sp.Rational(item.text)
            case "fraction", r"\frac":
                return self.value(item.kids[0]) / self.value(item.kids[1])
            case "fraction", _:
                total, chosen = map(self.value, item.kids)
                if total.is_Number and abs(total) > 1000:
                    raise Unread("a binomial coefficient is read up to 1000")
                return sp.binomial(total, chosen)
            case "root", _:
                return raised(
                    self.value(item.inside), 1 / self.scalar(item.kids[1]) if item.kids[1:] else sp.S.Half
                )
            case "group", _:
                if item.inside.kind == "sum" and item.inside.kids[1:] and not self.own:
                    raise Unread(
                        "braces are not printed, so {a + b}c may be (a + b)c or a + bc: use brackets"
                    )
                return self.value(item.inside)
            case "fence", _:
                return self._fence(item)
            case "table", "cases":
                return sp.Piecewise(*(self._case(row) for row in item.kids))
            case "table", "vmatrix" if (explicit := matrices.written_out(self, item)) is not None:
                return explicit.det("berkowitz")
            case "table", _:
                matrix = matrices.displayed(self, item)
                return matrices.determinant(self, matrix) if item.text == "vmatrix" else matrix
            case "command", r"\infty":
                return sp.oo
            case "command", r"\dots":
                return Remainder(0)
            case "sympy", _:
                return item.value(*map(self.value, item.kids)) if item.kids else item.value
        raise Unread(f"{item.text} cannot stand where it does")

    def _case(self, row: Node) -> tuple[sp.Expr, sp.Basic]:
        if len(row.kids) != 2:
            raise Unread("each row of the cases needs a formula, an &, and a condition")
        return self.value(row.inside), functions.condition_of(self, row.kids[1])

    def _fence(self, item: Node) -> sp.Expr:
        inside = item.inside
        if item.text != r"\overline" and item.marks and words.BRACKETS[item.text] != item.marks[0]:
            raise Unread(f"{item.text} is closed by {item.marks[0]}")
        if item.text in (r"\lvert", r"\lVert"):
            if matrices.is_vector(self, inside.lone):
                return sp.sqrt(
                    matrices.inner_product(
                        self,
                        [replace(inside.lone, sup=None), Node("command", r"\cdot"), inside.lone],
                        self._matrix,
                    )[0]
                )
            if item.text == r"\lVert":
                raise Unread("a norm is read of a bold vector only")
            value = self.value(inside)
            return matrices.determinant(self, value) if matrices.is_matrix(value) else sp.Abs(value)
        is_entry = len(letters_in(item.sub)) == 2 and {*letters_in(item.sub)} <= self.usage.indices
        if item.text in (r"\langle", r"\overline") or (item.text == "[" and item.sub and not is_entry):
            return sums.in_brackets(self, item)
        if item.sub:
            with self.having(matrix_letters=matrices.letters_for(self, [item])):
                return self.value(inside)
        return self.value(inside)

    def _letter(self, item: Node) -> sp.Expr:
        if (
            item.text == "e"
            and not item.sub
            and not {*item.marks} - {r"\mathrm"}
            and (item.sup or not self._has_a_value(Name("e")))
        ) and not (
            item.sup
            and scripts_of(self, item).name.labels
            and item.sup.lone.kind in ("word", "fence")
            and not letters_in(item.sup)
        ):
            return sp.exp(self.scalar(item.sup, in_exponent=True)) if item.sup else sp.E
        if item.text == r"\delta" and item.sub and (pair := self._kronecker(item.sub)) is not None:
            return raised(pair, self.scalar(item.sup)) if item.sup else pair
        if item.kind == "word" and item.text.lower().strip(". ") in ("const", "constant", "cst", "cte"):
            raise Unknown("it holds up to a constant that is not given")
        name, indices, power, transposed = scripts_of(self, item)
        if power and power.lone.is_("letter", "T"):
            raise Unread(r"it has two readings: write ^\top for a transpose, or ^{1T} for a power")
        if transposed and not self.definitions(name):
            matrices.require_symmetric(self, matrices.general(self, name))
        if self.own and item.value == "braced" and item.text in "xy" and not item.sub:
            name = Name(name.stem, ("",))
        if len(indices) == 2 and power and power.kids[0].text == "-":
            raise Unread(
                f"write ({item.text}^{{-1}})_{{ab}} for an entry of the inverse, or 1/{item.text}_{{ab}}"
            )
        value = functions.member(self, name, indices) if indices else self._plain(item, name)
        return raised(value, self.scalar(power)) if power else value

    def _has_a_value(self, name: Name) -> bool:
        return name in self.bound or bool(self.definitions(name)) or str(name) in self.known.bounds

    def _kronecker(self, script: Node) -> sp.Expr | None:
        parts = script.parts if script.kind == "list" else [product(item) for item in script.items]
        return sp.KroneckerDelta(*map(self.index, parts)) if len(parts) == 2 else None

    def _plain(self, item: Node, name: Name) -> sp.Expr:
        text = str(name)
        is_parameter = text in ("alpha", "beta") and not self.in_index
        if text in self.counting and not is_parameter:
            return self.counting[text]
        if name in self.bound:
            return self.variable(name) if (value := self.bound[name]) is None else value
        kind = self.known.kinds.get(name)
        is_capital = name.stem[0].isupper()
        in_place = name.stem in self.matrix_letters and not any(label.isdigit() for label in name.labels)
        as_matrix = kind == "matrix" or (kind != "number" and (in_place or (is_bold(item) and is_capital)))
        for defined in self.definitions(name):
            # In Q = (Q − q)I + qJ, and under an ansatz, one letter is both the matrix and its diagonal.
            is_shared = (
                defined.name != name
                or name in defined.usage.values
                and name in {base_of(n) for n in defined.body.walk() if is_named(n)}
            )
            if (as_matrix or not is_shared) if defined.is_matrix else not (as_matrix and is_bold(item)):
                return functions.expanded(self, defined)
        if as_matrix:
            return self._by_entries(name) or matrices.general(self, name)
        if (
            text in self.usage.indices
            and (self.in_index or name not in self.usage.values)
            and not is_parameter
        ):
            return sp.Symbol(text, integer=True)
        if text in ("pi", "i") and not self._has_a_value(name):
            return sp.pi if text == "pi" else sp.I
        return self.symbol(name)

    def _by_entries(self, name: Name) -> sp.Expr | None:
        """The matrix whose entries have been defined."""
        if not self.definitions(name, 2):
            return None
        row, column = sp.symbols("row column", integer=True)
        entry = functions.member(self, name, (row, column))
        diagonal = entry.xreplace({column: row})
        off = entry.xreplace({row: 1, column: 2})
        if diagonal.has(row, sp.Indexed) or off.has(sp.Indexed) or off != entry.xreplace({row: 7, column: 3}):
            raise Unread("a matrix that is given by its entries must be replica symmetric; use I and J")
        return off * matrices.ones(self) + (diagonal - off) * matrices.IDENTITY


def _double_factorial(odd: sp.Expr) -> sp.Expr:
    """Of 2k − 1, by a formula that the checks can evaluate."""
    if odd.is_Number:
        return sp.factorial2(odd)
    if not ((odd + 1) / 2).is_integer:
        raise Unknown("a double factorial is read of 2k - 1, for a k that is declared whole")
    return sp.factorial(odd + 1) / (2 ** ((odd + 1) / 2) * sp.factorial((odd + 1) / 2))
