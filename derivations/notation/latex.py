"""LaTeX for one formula on one line: coefficients first, averages last, signs where a person would put them."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter

from derivations import symbols
from derivations.objects.averages import (
    Average,
    CorrelatedAverage,
    DualAverage,
    PriorAverage,
    SpectralAverage,
)
from derivations.objects.covariance import Entry
from derivations.objects.nodes import (
    Binder,
    Folded,
    Moreau,
    OrderIntegral,
    OverlapIntegral,
    ReplicaMatrix,
    SlopeAtZero,
    Tr,
    as_latex,
)
from derivations.objects.parisi import ParisiMatrix

# These act on everything to their right, so they stand last in a product.
_OPERATORS = (Average, sp.Sum, sp.Product, sp.Integral, OverlapIntegral, OrderIntegral, SlopeAtZero)
_HEAVY = (Folded, sp.Function, sp.Sum, sp.Product, sp.Integral, sp.Derivative)
_VARIABLE = re.compile(r"xi\d|[huwz]")
_SUBSCRIPTS = re.compile(r"[{\\]*(i\d?|j\d?|mu|nu)['}]*")


@lru_cache(maxsize=4096)
def latex(expr: sp.Basic) -> str:
    return _Printer().fresh(expr)


as_latex.register(Folded, latex)


def is_negative(term: sp.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_extended_negative)


def unsigned(term: sp.Expr) -> sp.Expr:
    """The term without its minus sign, and with no number multiplied into a bracket."""
    number, rest = term.as_coeff_Mul()
    factors = [factor for factor in (abs(number), *sp.Mul.make_args(rest)) if factor != 1]
    return sp.Mul(*factors, evaluate=False)


def ordered_terms(expr: sp.Expr) -> list[sp.Expr]:
    """Light terms before heavy ones; among the light, added before subtracted, and shared noise before private."""

    def rank(term: sp.Expr) -> tuple[Any, ...]:
        weight = _weight(term)
        names = {symbol.name for symbol in term.free_symbols}
        noise = max((name.replace("u", "xj") for name in names if re.fullmatch(r"xi\d|u", name)), default="")
        text = latex(unsigned(term))
        return weight, not weight and is_negative(term), noise, not term.is_Number, len(text), text

    return sorted(sp.Add.make_args(expr), key=rank)


def _weight(term: sp.Expr) -> int:
    of_samples = term.has(symbols.constraint, symbols.V, symbols.v, symbols.alpha)
    return term.has(*_HEAVY) * (1 + term.has(Average) + of_samples)


def _is_heavy(factor: sp.Expr) -> bool:
    return factor.has(*_HEAVY)


def _place_in_product(factor: sp.Expr) -> tuple[Any, ...]:
    """Numbers, parameters, brackets, integration variables, exponentials, other functions, averages."""
    text = latex(factor) if _is_heavy(factor) or factor.has(sp.Add) else str(factor)
    if _is_heavy(factor) or factor.is_Dummy:
        return 3, isinstance(factor, _OPERATORS), factor.has(Average), not isinstance(factor, sp.exp), text
    if _VARIABLE.fullmatch(re.split(r"\W", text)[0]):
        return 2, text.startswith("w"), text
    return 1, factor.has(sp.Add), not factor.is_Number, not factor.has(symbols.r), "hat" in text, text


class _Printer(LatexPrinter):
    def _print(self, expr: Any, **options: Any) -> str:
        # Fitting a formula to the page prints its parts many times over.
        return latex(expr) if isinstance(expr, sp.Expr) and not options else super()._print(expr, **options)

    def fresh(self, expr: sp.Basic) -> str:
        # A folded node's `_latex` leads back here, so it must not be consulted.
        if isinstance(expr, Folded):
            methods = (getattr(self, f"_print_{kind.__name__}", None) for kind in type(expr).__mro__)
            return next(filter(None, methods))(expr)
        return super()._print(expr)

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        if isinstance(symbol, ReplicaMatrix):
            return self._matrix_name(symbol.name)
        if symbol.name.startswith("{"):  # already LaTeX
            return symbol.name
        if hat := re.fullmatch(r"([A-Za-z]+)(\d*|_[a-z])_hat", symbol.name):
            stem, index = hat[1], hat[2].lstrip("_")
            return rf"\hat{{{self._print(sp.Symbol(stem))}}}" + (f"_{{{index}}}" if index else "")
        return super()._print_Symbol(symbol, style)

    @staticmethod
    def _matrix_name(name: str, *more: str) -> str:
        letter, *marks = name.replace("matrix", "").split("_")
        letter = "\\" * (len(letter) > 1) + letter
        bold = rf"\hat{{\mathbf{{{letter}}}}}" if "hat" in marks else rf"\mathbf{{{letter}}}"
        below = ",".join(mark for mark in (*marks, *more) if mark != "hat")
        return f"{bold}_{{{below}}}" if below else bold

    def _matrix(self, matrix: sp.Basic) -> str:
        if isinstance(matrix, ParisiMatrix) and matrix.name:
            ansatz = f"{matrix.steps}rsb" if matrix.steps else "rs"
            return self._matrix_name(matrix.name, rf"\mathrm{{{ansatz}}}")
        if isinstance(matrix, sp.Add) and matrix.as_coeff_Add()[0] == 1:
            return "I" + self._print(matrix)[1:]
        if isinstance(matrix, sp.Lambda):
            return self._print(matrix.expr)
        return self._print(matrix)

    def _print_Indexed(self, member: sp.Indexed) -> str:
        is_below = [bool(_SUBSCRIPTS.fullmatch(str(index))) for index in member.indices]
        below, above = (
            " ".join(
                self._print(index)
                for index, low in zip(member.indices, is_below, strict=True)
                if low == wanted
            )
            for wanted in (True, False)
        )
        return (
            self._print(member.base.label)
            + (f"_{{{below}}}" if below else "")
            + (f"^{{{above}}}" if above else "")
        )

    def _print_Add(self, expr: sp.Expr, order: Any = None) -> str:
        signed = [
            ("- " if is_negative(term) else "+ ") + self._print(unsigned(term))
            for term in ordered_terms(expr)
        ]
        return re.sub(r"^\+ |(?<=^-) ", "", " ".join(signed))

    def _print_Mul(self, expr: sp.Expr) -> str:
        if is_negative(expr):
            rest = unsigned(expr)
            return "-" + (self._factor(rest) if rest.is_Add else self._print(rest))
        number, rest = expr.as_coeff_Mul()
        factors = []
        for factor in sp.Mul.make_args(rest):
            # SymPy multiplies numbers into brackets: (a − b)/2 becomes a/2 − b/2.
            base, power = factor.as_base_exp()
            if (
                base.is_Add
                and power in (1, -1)
                and all(not term.as_coeff_Mul()[0].is_Integer for term in base.args)
            ):
                content, base = base.primitive()
                number, factor = number * content**power, base**power
            factors += [factor] if factor != 1 else []
        over, under = ([] if part == 1 else [part] for part in sp.fraction(number))
        heavy: list[sp.Expr] = []
        for factor in factors:
            if factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
                under.append(sp.Pow(factor.base, -factor.exp))
            else:
                (heavy if _is_heavy(factor) or factor.is_Dummy else over).append(factor)
        if sp.sqrt(2) in over and under and under[0].is_Integer and under[0] % 2 == 0:
            # SymPy keeps 1/√2 as √2/2.
            over.remove(sp.sqrt(2))
            under = [part for part in (under[0] / 2, sp.sqrt(2), *under[1:]) if part != 1]
        if any(map(_is_heavy, under)):
            over, heavy = over + heavy, []
        front = rf"\frac{{{self._product(over)}}}{{{self._product(under)}}}" if under else ""
        return (
            (front + " " + self._product(heavy, alone=False) if heavy else front)
            if under
            else self._product(over + heavy)
        )

    def _product(self, factors: list[sp.Expr], alone: bool = True) -> str:
        if len(factors) == 1 and alone:
            return self._print(factors[0])
        roots = [f for f in factors if f.is_Pow and f.exp == sp.S.Half and f.base.is_Atom]
        if len(roots) > 1:
            merged = sp.Pow(sp.Mul(*(root.base for root in roots)), sp.S.Half, evaluate=False)
            factors = [merged, *(factor for factor in factors if factor not in roots)]
        *leading, last = sorted(factors, key=_place_in_product) or [sp.S.One]
        texts = [self._bracket(f) if isinstance(f, _OPERATORS) else self._factor(f) for f in leading]
        return r"\, ".join([*texts, self._factor(last)])

    def _factor(self, factor: sp.Expr) -> str:
        return self._bracket(factor) if factor.is_Add else self._print(factor)

    def _bracket(self, expr: sp.Expr) -> str:
        opening, closing = "[]" if expr.has(Average) else "()"
        return rf"\left{opening}{self._print(expr)}\right{closing}"

    def _inline(self, expr: sp.Expr) -> str:
        """For exponents and limits, where a built-up fraction would be too small to read."""
        if expr.is_Add:
            return re.sub(
                r"^\+",
                "",
                "".join(
                    ("-" if is_negative(t) else "+") + self._inline(unsigned(t)) for t in ordered_terms(expr)
                ),
            )
        over, under = sp.fraction(expr)
        return self._print(expr) if under == 1 else f"{self._factor(over)}/{self._factor(under)}"

    def _print_Pow(self, power: sp.Pow) -> str:
        base, exponent = power.args
        if exponent.is_Rational and exponent < 0:
            return rf"\frac{{1}}{{{self._print(sp.Pow(base, -exponent))}}}"
        if exponent == sp.S.Half:
            return rf"\sqrt{{{self._print(base)}}}"
        bare = base.is_Symbol or base.is_Integer or isinstance(base, AppliedUndef | Entry)
        return f"{self._print(base) if bare else self._bracket(base)}^{{{self._inline(exponent)}}}"

    def _print_exp(self, function: sp.exp, exp: str | None = None) -> str:
        text = self._print(function.exp)
        short = not function.exp.has(Binder, sp.Sum, sp.Piecewise) and r"\frac" not in text and len(text) < 90
        return f"e^{{{text}}}" if short else rf"\exp\!\left({text}\right)"

    def _print_log(self, function: sp.log, exp: str | None = None) -> str:
        (argument,) = function.args
        bare = argument.is_Atom or isinstance(argument, Folded)
        return rf"\log {self._print(argument)}" if bare else rf"\log\!{self._bracket(argument)}"

    def _print_Function(self, function: sp.Function, exp: str | None = None) -> str:
        if function.func in (symbols.V, symbols.constraint):
            name = "V" if function.func == symbols.V else r"\mathcal{I}"
            label, field = map(self._print, function.args)
            return rf"{name}\!\left({label} \,\middle|\, {field}\right)"
        text = super()._print_Function(function, exp)
        return text.replace("{a", "{arc", 1) if function.func in (sp.asin, sp.acos) else text

    def _print_Piecewise(self, expr: sp.Piecewise) -> str:
        if len(expr.args) == 2 and [branch.expr for branch in expr.args] == [1, 0]:
            return rf"\mathbf{{1}}\!\left[{self._print(expr.args[0].cond)}\right]"
        rows = (
            self._print(formula)
            + (r" & \text{otherwise}" if cond == sp.true else rf" & \text{{if }} {self._print(cond)}")
            for formula, cond in expr.args
        )
        return (
            r"\begin{cases} " + r" \\[4pt] ".join(rf"\displaystyle {row}" for row in rows) + r" \end{cases}"
        )

    def _print_Relational(self, condition: Any) -> str:
        """With the field on the left, whichever way SymPy has turned it."""
        fields = [symbol for symbol in condition.free_symbols if _VARIABLE.fullmatch(symbol.name)]
        edge, field = (condition.lhs - condition.rhs).as_independent(*fields, as_Add=True)
        if field == 0:
            return super()._print_Relational(condition)
        turned = condition.func(field, -edge, evaluate=False)
        flip = all(map(is_negative, sp.Add.make_args(field)))
        return super()._print_Relational(turned.reversedsign if flip else turned)

    def _print_Sum(self, expr: sp.Sum | sp.Product) -> str:
        sign = r"\sum" if isinstance(expr, sp.Sum) else r"\prod"
        heads = (
            rf"{sign}_{{{self._print(index)}={self._print(first)}}}^{{{self._inline(last)}}}"
            for index, first, last in reversed(expr.limits)
        )
        return f"{' '.join(heads)} {self._operand(expr.function)}"

    _print_Product = _print_Sum

    def _operand(self, expr: sp.Expr) -> str:
        return self._bracket(expr) if expr.is_Add or is_negative(expr) else self._print(expr)

    def _print_Average(self, average: Average) -> str:
        variable = self._print(average.variable)
        if isinstance(average, CorrelatedAverage):
            variable = (
                rf"{self._print(average.label)} \sim \mathcal{{N}}(0,\, {self._matrix(average.covariance)})"
            )
        elif average.ranges:
            variable = rf"\{{{variable}\}}"
        if isinstance(average, SpectralAverage):
            return rf"\left\langle {self._print(average.integrand)} \right\rangle_\rho"
        if isinstance(average, DualAverage):
            return rf"\int\! d\hat{{\mathcal{{I}}}}_y({variable})\, {self._operand(average.integrand)}"
        head = (
            rf"\int\! dP_w({variable})"
            if isinstance(average, PriorAverage)
            else rf"\mathbb{{E}}_{{{variable}}}"
        )
        return rf"{head}\, {self._operand(average.integrand)}"

    def _print_FiniteSum(self, total: Average) -> str:
        variable = self._print(total.variable)
        (values, masses), name = (
            zip(*total.args[3], strict=True),
            rf"\{{{variable}\}}" if total.ranges else variable,
        )
        listed = r"= \pm 1" if set(values) == {-1, 1} else rf"\in \{{{', '.join(map(self._print, values))}\}}"
        sign = r"\sum" if set(masses) == {1} else r"\mathbb{E}"
        return rf"{sign}_{{{name} {listed}}} {self._operand(total.integrand)}"

    def _print_GenericAverage(self, average: Average) -> str:
        variable = self._print(average.variable)
        return rf"\int\! d{self._print(sp.Symbol(average.args[3].name))}({variable})\, {self._operand(average.integrand)}"

    def _print_Lebesgue(self, integral: Average) -> str:
        lower, upper = map(self._print, integral.args[3:])
        return rf"\int_{{{lower}}}^{{{upper}}} d\{{{self._print(integral.variable)}\}}\, {self._operand(integral.integrand)}"

    def _print_Tr(self, trace: Tr) -> str:
        return r"\operatorname{Tr} " + " ".join(map(self._matrix, trace.args))

    def _print_MatrixProduct(self, product: Folded) -> str:
        texts = ((self._matrix(factor), factor.is_Add) for factor in product.args)
        return " ".join(rf"\left({text}\right)" if is_sum else text for text, is_sum in texts)

    def _print_TraceOf(self, trace: Folded) -> str:
        function, *matrices = trace.args
        names = (sp.Symbol(f"{{{self._matrix(matrix)}}}") for matrix in matrices)
        return rf"\operatorname{{Tr}} {self._operand(function(*names))}"

    def _print_SlopeAtZero(self, slope: Binder) -> str:
        variable = self._print(slope.args[1])
        return rf"\lim_{{{variable} \to 0}} \partial_{{{variable}}} {self._operand(slope.args[0])}"

    def _print_Det(self, determinant: Folded) -> str:
        (matrix,) = determinant.args
        return (
            rf"\det\!\left({self._matrix(matrix)}\right)"
            if matrix.is_Add or matrix.is_Mul
            else rf"\det {self._matrix(matrix)}"
        )

    def _print_QuadraticForm(self, form: Binder) -> str:
        matrix, member, _ = form.args
        sites = " ".join(self._print(index) for index in member.indices if index not in form.bound)
        vector = rf"\mathbf{{{member.base.label}}}" + (f"_{{{sites}}}" if sites else "")
        is_sum = matrix.is_Add or (isinstance(matrix, ParisiMatrix) and not matrix.name)
        text = rf"\left({self._matrix(matrix)}\right)" if is_sum else self._matrix(matrix)
        return rf"{vector}^\top {text}\, {vector}"

    def _print_OverlapIntegral(self, integral: Binder) -> str:
        measure = r"\,".join(f"d{self._print(matrix)}" for matrix in integral.args[1:3])
        return rf"\int\! {measure}\; {self._operand(integral.args[0])}"

    _print_OrderIntegral = _print_OverlapIntegral

    def _print_Extremum(self, extremum: Binder) -> str:
        variables = ", ".join(map(self._print, extremum.bound))
        return rf"\mathop{{\mathrm{{extr}}}}_{{{variables}}} \left\{{{self._print(extremum.args[0])}\right\}}"

    def _print_Minimum(self, minimum: Binder) -> str:
        return rf"\min_{{{self._print(minimum.args[1])}}} \left[{self._print(minimum.args[0])}\right]"

    def _print_Smoothed(self, average: Any) -> str:
        return self._print(average.unfold())

    def _print_Cascade(self, cascade: Binder) -> str:
        function, field, (first, *variances), exponents = cascade.args
        levels = [
            rf"\mathcal{{T}}_{{{self._print(power)}}}^{{\,{self._inline(variance)}}}"
            for power, variance in zip(exponents, variances, strict=True)
        ]
        chain = " ".join(levels if len(levels) < 4 else [levels[0], r"\cdots", levels[-1]])
        law = rf"{self._print(field)} \sim \mathcal{{N}}(0,\, {self._print(first)})"
        return rf"\mathbb{{E}}_{{{law}}}\, {chain} \left[{self._print(function)}\right]"

    def _print_Tilted(self, average: Folded) -> str:
        text = re.sub(r"He_", r"\\mathrm{He}_", self._print(average.args[0]))
        return rf"\left\langle {text} \right\rangle"

    def _print_Proximal(self, point: Binder) -> str:
        return rf"z_*\!\left({self._print(point.args[2])}\right)"

    def _print_Moreau(self, envelope: Moreau) -> str:
        cost, variable, field, susceptibility = envelope.args
        penalty = (
            rf"\frac{{\left({self._print(variable - field)}\right)^2}}{{{self._print(2 * susceptibility)}}}"
        )
        return rf"\min_{{{self._print(variable)}}} \left[{self._print(cost)} + {penalty}\right]"
