"""Every built page, opened from disk in headless Chromium with the network cut off."""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

pytestmark = pytest.mark.browser

SITE = Path(__file__).parents[2] / "book" / "_build" / "html"
SCREENSHOTS = SITE.parent / "screenshots"
PAGES = sorted(
    str(page.relative_to(SITE))
    for page in SITE.rglob("*.html")
    if not page.relative_to(SITE).parts[0].startswith("_")
)

INSPECT = r"""async () => {
    document.querySelectorAll("details").forEach(box => box.open = true);
    if (window.MathJax?.startup) await MathJax.startup.promise;
    const article = document.querySelector("article") ?? document.body;
    const problems = [];
    const walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const text = walker.currentNode;
        if (text.parentElement.closest("pre, code, script, style, mjx-container")) continue;
        if (/\$|\\[A-Za-z(\[]/.test(text.data)) problems.push("raw TeX: " + text.data.trim().slice(0, 80));
    }
    // An unknown macro is no error to MathJax: it is only set in red.
    for (const bad of article.querySelectorAll('[data-mjx-error], mjx-container [fill="red"]'))
        problems.push("MathJax error: " + (bad.dataset.mjxError ?? "unknown macro"));
    const edge = article.getBoundingClientRect().right;
    for (const drawn of article.querySelectorAll("mjx-container > svg, table, img")) {
        const frame = drawn.parentElement.closest("div.math")?.getBoundingClientRect();
        const box = drawn.getBoundingClientRect();
        if (box.right > edge + 1 || box.width > (frame?.width ?? Infinity) + 1)
            problems.push(`too wide (${Math.round(box.width)}px): ` + drawn.parentElement.textContent.slice(0, 80));
    }
    return {problems, links: [...document.querySelectorAll("a[href]")].map(link => link.href)};
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


def is_broken(link):
    target = urlparse(link)
    if target.scheme != "file":
        return False
    path = Path(unquote(target.path))
    return not path.is_file() or bool(
        target.fragment and f'id="{unquote(target.fragment)}"' not in path.read_text()
    )


def problems_of(browser, path, screenshot=None):
    page = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True).new_page()
    problems = []
    page.on("requestfailed", lambda request: problems.append(f"not loaded: {request.url}"))
    page.goto(path.as_uri())
    found = page.evaluate(INSPECT)
    if screenshot:
        page.screenshot(path=screenshot, full_page=True)
    page.context.close()
    return (
        problems + found["problems"] + [f"broken link: {link}" for link in found["links"] if is_broken(link)]
    )


def test_every_chapter_was_built():
    chapters = {f"notebooks/{source.stem}.html" for source in (SITE.parents[2] / "notebooks").glob("*.py")}
    assert chapters and chapters <= set(PAGES)


@pytest.mark.parametrize("name", PAGES)
def test_page_reads_offline(browser, name):
    assert problems_of(browser, SITE / name, SCREENSHOTS / f"{Path(name).stem}.png") == []


@pytest.mark.parametrize(
    ("planted", "complaint"),
    [
        (r"<p>so $x^2$ grows</p>", "raw TeX"),
        (r'<div class="math">\[\frac{1}\]</div>', "MathJax error"),
        (r'<div class="math">\[\nosuchmacro\]</div>', "MathJax error"),
        (r'<div class="math">\[' + "x+" * 60 + r"x\]</div>", "too wide"),
        ('<a href="nowhere.html">link</a>', "broken link"),
        ('<a href="21_rs.html#nowhere">link</a>', "broken link"),
        ('<img src="nowhere.png">', "not loaded"),
    ],
)
def test_a_planted_fault_is_seen(browser, planted, complaint):
    page = SITE / "notebooks" / "01_notation.html"
    spoilt = page.with_name(f"spoilt-{os.getpid()}.htm")
    spoilt.write_text(page.read_text().replace("</h1>", f"</h1>{planted}"))
    try:
        assert any(problem.startswith(complaint) for problem in problems_of(browser, spoilt))
    finally:
        spoilt.unlink()
