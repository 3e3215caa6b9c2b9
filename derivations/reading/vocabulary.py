"""The commands that the reader knows, each under one name."""

from __future__ import annotations


def _commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


GREEK = _commands(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu xi pi varpi rho
    varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
    ell hbar"""
)
ELEMENTARY = _commands(
    """exp log sin cos tan cot sec csc sinh cosh tanh coth sech csch arcsin arccos arctan arsinh arcosh artanh
    erf erfc sign Re Im"""
)
OPERATORS = _commands("int sum prod lim min max argmin extr Tr det partial")
NAMED = (ELEMENTARY | OPERATORS) - _commands("int sum prod partial")  # those that are written as words
TIMES = frozenset({r"\cdot", r"\times", "*"})
JOINS = TIMES | {"/", r"\otimes"}
COMMANDS = ELEMENTARY | OPERATORS | JOINS | _commands("infty dots top at step") | {"!"}
SIGNS = frozenset({"+", "-", r"\pm", r"\mp"})
EQUALITIES = frozenset({"=", r"\equiv", "=:", r"\simeq", r"\propto"})
RELATIONS = EQUALITIES | {"<", ">"} | _commands("le ge ne ll gg sim in to")
CHANGE = "\\Delta "  # in Δq, which is one name
ACCENTS = _commands("hat tilde bar check dot ddot breve underline") | {CHANGE}
MARKS = ACCENTS | _commands("mathbf mathbb mathcal mathrm mathsf mathfrak overline")
BRACKETS = {
    "(": ")",
    "[": "]",
    r"\{": r"\}",
    r"\langle": r"\rangle",
    r"\lvert": r"\rvert",
    r"\lVert": r"\rVert",
}

SIZES = _commands("big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm middle")
SPACES = frozenset({r"\,", r"\;", r"\:", "\\ ", "\\\n", "~", r"\>"}) | _commands(
    "thinspace medspace thickspace enspace"
)
IGNORED = frozenset({r"\!", r"\/", "$"}) | _commands(
    """displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag allowbreak displaybreak
    negthinspace mathstrut strut relax qedhere hfill small footnotesize mathit mathnormal"""
)
TEXTS = _commands(
    "text textrm textnormal textit textbf textsf textup textsc mbox hbox operatorname mathrm mathbf mathsf"
)
SWITCHES = {
    r"\rm": r"\mathrm",
    r"\bf": r"\mathbf",
    r"\cal": r"\mathcal",
    r"\sf": r"\mathsf",
    r"\it": r"\mathit",
}

_SPELLINGS = """
    log: ln | Tr: tr trace | sign: sgn | arctan: atan | arcsin: asin | arccos: acos | artanh: atanh arctanh argth ath
    | arsinh: asinh arcsinh | arcosh: acosh arccosh | tanh: th | cosh: ch | sinh: sh | extr: ext Extr Ext extremum SP
    | det: Det | min: inf | max: sup | erf: Erf | erfc: Erfc | frac: dfrac tfrac cfrac | binom: dbinom tbinom
    | dots: ldots cdots vdots ddots dotsb dotsc | top: intercal dagger | hat: widehat | tilde: widetilde
    | mathbf: boldsymbol bm vec pmb mathbold | mathbb: mathds mathbbm Bbb | mathcal: mathscr
    | le: leq leqslant | ge: geq geqslant | ne: neq | simeq: approx cong asymp approxeq | equiv: coloneqq triangleq defeq
    | to: rightarrow longrightarrow downarrow searrow | implies: Rightarrow Longrightarrow iff Leftrightarrow Longleftrightarrow
    | quad: qquad | {: lbrace | }: rbrace | |: Vert | \\: cr newline"""
SYNONYMS = {
    f"\\{other}": f"\\{name.strip()}"
    for name, others in (entry.rsplit(":", 1) for entry in _SPELLINGS.split(" | "))
    for other in others.split()
} | {
    **{
        ":=": r"\equiv",
        r"\eqqcolon": "=:",
        r"\lt": "<",
        r"\gt": ">",
        r"\vert": "|",
        "...": r"\dots",
        "..": r"\dots",
    },
    **{
        r"\lbrack": "[",
        r"\rbrack": "]",
        r"\llbracket": "[",
        r"\rrbracket": "]",
        r"\prime": "'",
        r"\div": "/",
    },
}
CONNECTIVES = frozenset(
    [
        "and",
        "for",
        "as",
        "if",
        "when",
        "with",
        "where",
        "while",
        "whenever",
        "so",
        "hence",
        "thus",
        "then",
        "or",
        "i.e.",
        "by",
        "all",
    ]
)  # noqa: SIM905
CONDITIONS = frozenset("for as if when whenever at".split())  # noqa: SIM905
