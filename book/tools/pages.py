"""Write the generated pages of the book. A test fails if the stored pages differ."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import adapt
import interface
import offered

from derivations.notation.folding import details
from derivations.notation.layout import display
from derivations.paper.ledger import LEDGER
from derivations.paper.record import Finding, Record
from derivations.paper.report import SCOPES, steps_summary
from numerics.reference import layout, storage
from numerics.reference.entries import shortened

BOOK = Path(__file__).resolve().parents[1]
GENERATED = (
    "<!-- Written by book/tools/pages.py from derivations/paper: edit those, then run `make pages`. -->"
)

INDEX = r"""# The paper, equation by equation

Every numbered equation of arXiv:1912.02729 is here, and the eight displays of its Appendix A as A1 to A8. A number takes you to
the step of the book that derives it. You can also type the number into the search box."""

VERDICTS = r"""Below, each equation has its verdict, and its formula and evidence in a fold. Formulas are set in
[this book's notation](../notebooks/01_notation.ipynb), with their terms possibly in another order. To compute the evidence again, run
`rademacher verify 74`. To test a line of your own, use [`check_line`](reference.md#check-the-paper).

| verdict | meaning | how many |
|---|---|---|"""

MEANINGS = {
    "definition": "it introduces a name",
    "cited": "a result from elsewhere",
    "assumption": "a hypothesis of the replica method, or a heuristic",
    "verified": "it agrees with the derivation",
    "misprint": "it does not, and the [corrected form](errata.md) does",
}

SCOPE_NOTE = """A comparison with the derived form is *exact for all sizes* if the difference cancels symbolically, *exact at
listed sizes* if it was done in exact arithmetic at some integer sizes, and otherwise *numerical*. The steps that lead to the
derived form have [checks of their own](methods.md#how-the-steps-are-checked), most of them numerical."""

ERRATA = r"""# Errata

These notes concern a text transcription of arXiv:1912.02729. The typeset paper was not at hand, so a slip may be the
transcription's and not the authors'. The link between the Rademacher complexity and the ground-state energy is untouched
by all of them, and most are of the kind that any long calculation collects.

For each one, a check shows that the printed form fails and that the corrected form holds. `rademacher verify` re-runs this."""

TABLES = r"""<!-- Written by book/tools/pages.py from numerics/reference: edit that, then run `make tables`. -->

# Tables

These values ship with the package, and [`rademacher table`](reference.md#look-up-a-value) looks them up. They are shown here to at most
{digits} digits; open *All digits* for the rest. Every digit is right to one unit in the last place, for the ansatz named.
[A chapter](../notebooks/50_reference_values.ipynb) compares them with published values.

A *certified* entry has an enclosure, proved in ball arithmetic, that implies all its digits. The CSV and JSON files hold
the enclosures. A certificate concerns the solution of the saddle-point equations, and does not prove the replica method
right.

The energy $e$ is the number of errors per dimension, and $R = 1 - 2e/\alpha$ is the Rademacher complexity. The status is
`stable` if the ansatz passes its stability test, `bound` if it is known not to be exact, and otherwise `undetermined`."""

REMARKS = {
    "spherical-2rsb": "The order parameters are known to fewer digits than the energy. The CSV file counts the "
    "entries of a list from 1, so its `q_1` is $q_0$.",
    "spherical-full": "The error estimate is that of the energy. The order parameters are known to fewer digits, and "
    "a solve also gives $y(q)$.",
    "injectivity": r"The $\alpha$ at which $e = 1$: see [the chapter](../notebooks/47_true_complexity.ipynb#Who-was-first).",
    "orthogonal": r"On the sphere at $\kappa = 0$, the energies equal those of i.i.d. data. The order parameters are "
    "[variances of the fields](../notebooks/24_rotational.ipynb#Zero-temperature).",
    "teacher": r"The student is Bayes-optimal and has $K$ hidden units. At $K = \infty$, $\alpha$ stands for $\alpha/K$.",
    "constant": r"$C$ is the limit of $\sqrt\alpha\,R$, and $b^*$ that of $\sqrt\alpha\,\beta^*$.",
    "thresholds": r"First come the thresholds in $\alpha$ of the learning curves (in $\alpha/K$ at $K = \infty$), and "
    r"the limits of $\alpha$ times the error. Then comes the de Almeida–Thouless line: at each $\beta$, the $\alpha$ "
    "beyond which RS is unstable.",
}
SHOWN_DIGITS = 6
TABLE_WIDTH = 73  # characters that fit the page


def _math(latex: str) -> str:
    return f"$$\n{latex}\n$$"


def _link(record: Record) -> str:
    """With the heading as JupyterLab spells it. By the title, the site finds the step itself."""
    chapter, place = record.place.split("#")
    headings = re.findall(r"(?m)^# #+ (.*)", (BOOK.parent / "notebooks" / f"{chapter}.py").read_text("utf-8"))
    (heading,) = (heading for heading in headings if adapt.slug(heading) == place)
    return f'../notebooks/{chapter}.ipynb#{heading.replace(" ", "-")} "eq. ({record.equation})"'


def _in_index(record: Record) -> str:
    return f"[({record.equation})](equations.md#eq-{record.equation.lower()})"


def _finding(finding: Finding) -> Iterator[str]:
    claim = finding.claim
    yield _math(display(claim.name, claim.printed, claim.relation))
    if finding.corrected is not None:
        assert finding.as_recorded
        yield "should read"
        yield _math(display(claim.name, claim.corrected, claim.relation))
        evidence = f"The printed form fails: {finding.against_it}. The corrected form holds: {finding.corrected.method}."
        yield evidence.replace("*", r"\*")


def _entry(record: Record) -> Iterator[str]:
    yield f'<a id="eq-{record.equation.lower()}"></a>\n\n### ({record.equation}) {record.title}'
    scope = f", {SCOPES[record.check.scope]}" if record.check else ""
    yield f"**{record.verdict.capitalize()}**{scope}. [In the book]({_link(record)})."
    yield details("The formula" + " and the evidence" * bool(record.check), "\n\n".join(_evidence(record)))


def _evidence(record: Record) -> Iterator[str]:
    if record.note:
        yield record.note
    if record.erratum:
        yield f"**[Erratum](errata.md).** {record.erratum}"
    if record.latex:
        yield _math(record.latex) + ("\n\nThe check compares:" if record.findings else "")
    for finding in record.findings:
        yield from _finding(finding)
    methods = dict.fromkeys(
        finding.printed.method for finding in record.findings if finding.corrected is None
    )
    if methods or record.step_checks:
        checks = f"Check: {'; '.join(methods)}." if methods else ""
        yield f"{checks} {steps_summary(record)}".strip()


def equations() -> str:
    headings = {"1": "The main text", "39": "Appendix B.1", "75": "Appendix B.2", "A1": "Appendix A"}
    numbers, entries = "", list[str]()
    for name, record in LEDGER.items():
        if name in headings:
            numbers += f"\n\n**{headings[name]}**"
            entries.append(f"## {headings[name]}")
        numbers += f"\n[({name})]({_link(record)})"
        entries += _entry(record)
    counts = Counter(str(record.verdict) for record in LEDGER.values())
    rows = [f"| {verdict} | {meaning} | {counts[verdict]} |" for verdict, meaning in MEANINGS.items()]
    return (
        "\n\n".join([GENERATED, INDEX + numbers, "\n".join([VERDICTS, *rows]), SCOPE_NOTE, *entries]) + "\n"
    )


def errata() -> str:
    # Equations with the same note repeat one slip, and are told together.
    slips: dict[str, list[Record]] = {}
    for record in LEDGER.values():
        if record.verdict == "misprint":
            slips.setdefault(record.note, []).append(record)
    parts = [GENERATED, ERRATA, "## Conclusions that do not hold"]
    for record in (record for record in LEDGER.values() if record.erratum):
        parts += [f"### Under ({record.equation}): {record.title}", record.erratum]
        wrong = [finding for finding in record.findings if finding.corrected is not None]
        parts += [part for finding in wrong for part in _finding(finding)]
        parts.append(f"See {_in_index(record)} in the index, and [the derivation]({_link(record)}).")
    for matters, heading in ((True, "Misprints that change a result"), (False, "Misprints that do not")):
        parts.append(f"## {heading}")
        # The shortest list first: an isolated wrong sign is the one that most needs finding.
        for note, records in sorted(slips.items(), key=lambda slip: len(slip[1]) if matters else 0):
            if records[0].matters != matters:
                continue
            numbers = ", ".join(f"({record.equation})" for record in records)
            links = ", ".join(map(_in_index, records))
            parts += [f"### {numbers} {records[0].title}", note]
            parts += [_math(records[0].latex)] if records[0].latex else []
            wrong = [finding for finding in records[0].findings if finding.corrected is not None]
            parts += [part for finding in wrong for part in _finding(finding)]
            parts.append(f"See {links} in the index, and [the derivation]({_link(records[0])}).")
    return "\n\n".join(parts) + "\n"


def _markdown(block: dict[str, list[str]]) -> str:
    head = [layout.symbol(name) or name.replace("_", " ") for name in block]
    rows = [head, ["---"] * len(block), *zip(*block.values(), strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _section(whole: layout.Section, short: layout.Section) -> Iterator[str]:
    model = ", ".join(
        f"{layout.symbol(name)} = {value}" if layout.symbol(name) else f"{name}: {value}"
        for name, value in whole.inputs.items()
    )
    yield f"**{model}.** {whole.note}" if model else whole.note
    yield from map(_markdown, short.blocks(TABLE_WIDTH))
    if whole.columns != short.columns:
        longer = {name: cells for name, cells in whole.columns.items() if name not in ("status", "branch")}
        yield details(
            "All digits", "\n\n".join(map(_markdown, replace(whole, columns=longer).blocks(TABLE_WIDTH)))
        )


def tables() -> str:
    parts = [TABLES.format(digits=SHOWN_DIGITS)]
    for name, title in storage.TITLES.items():
        entries = storage.shipped(name)
        # With the same `digits`, the short entries fall into the same sections.
        short = [shortened(entry, SHOWN_DIGITS) | {"digits": entry["digits"]} for entry in entries]
        download = f"[JSON](../numerics/reference/tables/{name}.json)"
        parts += [f"## {title}", f"`rademacher table {name}`, or download {download}."]
        parts += [REMARKS[name]] if name in REMARKS else []
        for pair in zip(layout.sections(entries), layout.sections(short), strict=True):
            parts += _section(*pair)
    return "\n\n".join(parts) + "\n"


PAGES = {
    "equations.md": equations,
    "errata.md": errata,
    "tables.md": tables,
    "offers.md": offered.page,
    "commands.md": interface.commands,
    "api.md": interface.api,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (BOOK / name).write_text(page(), encoding="utf-8")
