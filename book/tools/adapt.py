"""A Sphinx extension: sources are written to read on GitHub and in JupyterLab, and get their MyST here."""

import json
import re
from typing import Any

_PROMPTS = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
_OF_A_PLOT = {"code_prompt_show": "Show the code of this plot", "code_prompt_hide": "Hide the code"}
# The build writes these files: see downloads.py.
_DOWNLOADS = ", ".join(
    rf"{{download}}`{kind} <_build/tables/\1.{end}>`"
    for kind, end in (("CSV", "csv"), ("JSON", "json"), ("LaTeX", "tex"), ("BibTeX", "bib"))
)
_DIRECTIVES = {
    r'<a id="(eq-\w+)"></a>\n': r"(\1)=",
    r"\]\(equations\.md#eq-": "](#eq-",
    # On the site, such a link goes to the step itself: see landings.py.
    r'\]\(\.\./notebooks/[^ ]+ "eq\. \((\w+)\)"\)': lambda link: f"](#step-{link[1].lower()})",
    r"\[JSON\]\(\.\./numerics/reference/tables/([\w-]+)\.json\)": _DOWNLOADS,
}


def slug(heading: str) -> str:
    """Jupyter's anchor is the heading with hyphens for spaces; MyST's is in lower case, without punctuation."""
    return re.sub(r"[^\w-]", "", heading.replace(" ", "-").lower())


def book_links(text: str) -> str:
    """On the site, the chapters are a folder among the pages."""
    text = re.sub(r"(\]\((?:[\w./]+\.(?:ipynb|md))?#)([^)]+)", lambda link: link[1] + slug(link[2]), text)
    return text.replace("](../book/", "](../").replace("](../notebooks/", "](notebooks/")


def page(text: str) -> str:
    for plain, myst in _DIRECTIVES.items():
        text = re.sub(plain, myst, text)  # type: ignore[call-overload]
    return book_links(text)


def chapter(text: str) -> str:
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = book_links("".join(cell["source"]))
        is_solution = "hide-cell" in cell["metadata"].get("tags", ())
        if is_solution:
            cell["metadata"]["mystnb"] = _PROMPTS
        for output in cell.get("outputs", ()):
            if picture := output.get("metadata", {}).get("image/png"):
                image = {"alt": picture["alt"], "width": f"{picture['width']}px"}
                cell["metadata"] |= {"tags": ["hide-input"], "mystnb": {"image": image, **_OF_A_PLOT}}
            if is_solution and (answer := output.get("data", {}).get("text/markdown")):
                output["data"]["text/markdown"] = "".join(answer).replace("<details>", "<details open>", 1)
    return json.dumps(notebook)


def adapt(app: Any, name: str, source: list[str]) -> None:
    source[0] = chapter(source[0]) if name.startswith("notebooks/") else page(source[0])


def scripts_once(app: Any, name: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """The theme adds some of them again, and a script that declares a constant fails the second time."""
    once = {
        (script.filename or "", script.attributes.get("body", "")): script
        for script in context["script_files"]
    }
    context["script_files"][:] = once.values()


def setup(app: Any) -> dict[str, bool]:
    app.connect("source-read", adapt)
    app.connect("html-page-context", scripts_once, priority=900)
    return {"parallel_read_safe": True}
