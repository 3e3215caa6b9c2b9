"""A Sphinx extension: each equation of the paper gets an anchor where the book derives it, for the index and the search."""

from typing import Any

from docutils import nodes
from sphinx.domains import ObjType
from sphinx.util.logging import getLogger

from derivations.paper.ledger import LEDGER


def _is_caption(paragraph: Any) -> bool:
    """Of a step, as against the text around it."""
    return bool(paragraph.parent.get("nb_element") == "cell_code_output")


def landing(doctree: Any, equation: str, heading: str) -> Any:
    """In its section, the last step that carries the number; or if there is none, the first paragraph that names it."""
    sections = (section for section in doctree.findall(nodes.section) if section.get("slug") == heading)
    naming = [
        text for part in sections for text in part.findall(nodes.paragraph) if f"({equation})" in _words(text)
    ]
    if not naming:
        getLogger(__name__).warning(f"the section {heading} does not name eq. ({equation})")
        return doctree
    return next(filter(_is_caption, reversed(naming)), naming[0])


def _words(paragraph: Any) -> str:
    return "".join(text for text in paragraph.findall(nodes.Text) if not isinstance(text.parent, nodes.math))


def mark(app: Any, doctree: Any) -> None:
    domain, page = app.env.get_domain("std"), app.env.docname
    for equation, record in LEDGER.items():
        chapter, heading = record.place.split("#")
        if page == f"notebooks/{chapter}":
            anchor = f"step-{equation.lower()}"
            landing(doctree, equation, heading)["ids"].append(anchor)
            domain.anonlabels[anchor] = page, anchor
            domain.note_object("equation", f"({equation}) {record.title}", anchor)


def setup(app: Any) -> dict[str, bool]:
    # The search drops a word that is all digits, but not from the name of an object.
    app.registry.domain_object_types.setdefault("std", {})["equation"] = ObjType("equation")
    app.connect("doctree-read", mark)
    return {"parallel_read_safe": True}
