"""The findings as one HTML page that needs no network: formulas in MathML, and no script."""

from __future__ import annotations

import html
import re
from xml.etree import ElementTree

from derivations.reading.findings import Finding, Review

_STYLE = """
:root { color-scheme: light dark; --good: #1a7f37; --bad: #cf222e; --open: #9a6700; --plain: #6e7781; }
@media (prefers-color-scheme: dark) { :root { --good: #4ac26b; --bad: #ff8182; --open: #e3b341; --plain: #9198a1; } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
section { border-left: 5px solid var(--tone); margin: 1.4rem 0; padding-left: 0.9rem; --tone: var(--open); }
.equal { --tone: var(--good); } .different { --tone: var(--bad); } .definition { --tone: var(--plain); }
h1 { font-size: 1.5rem; } h2 { font-size: 1rem; margin: 0; } h2 b { color: var(--tone); } p { margin: 0.3rem 0; }
.formula { overflow-x: auto; padding: 0.6rem 0.2rem; font-size: 1.15rem; } math { display: inline math; math-style: normal; }
.wrong { color: var(--bad); outline: 2px solid var(--bad); outline-offset: 2px; border-radius: 3px; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.1rem 0.8rem; margin: 0; font-size: 0.9rem; }
dt { color: var(--plain); } dd { margin: 0; min-width: 0; }
"""
_MARKS = {"equal": "✓", "different": "✗", "definition": "≡", "undecided": "?", "unread": "!"}


def _mathml(latex: str) -> str:
    from latex2mathml.converter import convert_to_element

    try:
        root = convert_to_element(latex)
    except Exception:  # its errors have no common class
        return f"<code>{html.escape(latex)}</code>"
    for element in root.iter():
        # It leaves entities as text, and its own writer would unescape everything.
        element.text = element.text and html.unescape(element.text)
        if element.attrib.pop("mathcolor", None):
            element.set("class", "wrong")
    del root.attrib["xmlns"]
    return ElementTree.tostring(root, "unicode", method="html")


def _section(place: int, finding: Finding) -> str:
    reason = re.sub(r"^[a-z](?=[a-z])", lambda first: first[0].upper(), finding.reason)
    details = "".join(f"<dt>{label}</dt><dd>{html.escape(text)}</dd>" for label, text in finding._details)
    return (
        f'<section class="{finding.outcome}" id="r{place}">'
        f"<h2><b>{_MARKS[finding.outcome]} {finding.outcome}</b>, {html.escape(finding._heading)}</h2>"
        + (f'<div class="formula">{_mathml(finding._latex)}</div>' if finding._latex else "")
        + f"<p>{html.escape(reason)}.</p><dl>{details}</dl></section>"
    )


def page(review: Review, title: str) -> str:
    links = ", ".join(
        f'<a href="#r{place}">line {finding.line} ({finding.outcome})</a>'
        for place, finding in enumerate(review)
        if not finding
    )
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Check of {html.escape(title)}</title><style>{_STYLE}</style></head><body>",
            f"<h1>Check of {html.escape(title)}</h1><p>{review.summary}.</p>"
            + f"<p>To look at: {links}.</p>" * bool(links),
            *(_section(place, finding) for place, finding in enumerate(review)),
            "</body></html>\n",
        ]
    )
