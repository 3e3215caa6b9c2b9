"""Every built page, opened from disk in headless Chromium with the network cut off, on a desktop and on a phone."""

import os
import shutil
from pathlib import Path
from urllib.parse import quote, unquote, urlparse

import pytest

from derivations.paper.ledger import LEDGER

pytestmark = pytest.mark.browser

SITE = Path(__file__).parents[2] / "book" / "_build" / "html"
SCREENSHOTS = SITE.parent / "screenshots"
PAGES = sorted(
    str(page.relative_to(SITE))
    for page in SITE.rglob("*.html")
    if not page.relative_to(SITE).parts[0].startswith("_")
)

INSPECT = r"""async () => {
    if (window.MathJax?.startup) await MathJax.startup.promise;
    const opened = [...document.querySelectorAll("details:not([open])")].map(box =>
        new Promise(done => { box.addEventListener("toggle", () => setTimeout(done)); box.open = true; }));
    await Promise.all(opened);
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
    return {problems, links: [...document.querySelectorAll("a[href]")].map(link => link.href)};
}"""

# On a phone, what is too wide may scroll in a frame of its own.
MEASURE = r"""phone => {
    const article = document.querySelector("article") ?? document.body, problems = [];
    const edge = article.getBoundingClientRect().right, words = node => node.textContent.trim().slice(0, 80);
    const scrolls = node => node !== article && (getComputedStyle(node).overflowX === "auto" || scrolls(node.parentElement));
    if (document.documentElement.scrollWidth > innerWidth + 1) problems.push("too wide: the page");
    for (const drawn of article.querySelectorAll("mjx-container > svg, table, img")) {
        const box = drawn.getBoundingClientRect(), frame = drawn.closest("div.math")?.getBoundingClientRect();
        const sticksOut = box.right > edge + 1 || box.width > (frame?.width ?? Infinity) + 1;
        if (sticksOut && !((phone || drawn.matches("table")) && scrolls(drawn.parentElement)))
            problems.push(`too wide (${Math.round(box.width)}px): ` + words(drawn.parentElement));
        if (frame && box.width && box.width < (phone ? 0.61 : 0.9) * drawn.width.baseVal.value)
            problems.push("too small: " + words(drawn.parentElement));
    }
    for (const table of article.querySelectorAll("table:has(thead)")) {
        const lefts = row => [...row.cells].map(cell => Math.round(cell.getBoundingClientRect().left));
        const head = lefts(table.rows[0]);
        const isBroken = cell => {
            const range = document.createRange();
            range.selectNodeContents(cell);
            return /^[-+\d.e]{1,20}$/.test(cell.textContent) && new Set([...range.getClientRects()].map(r => r.bottom | 0)).size > 2;
        };
        if (new Set(head).size < head.length || [...table.rows].some(row => `${lefts(row)}` !== `${head}`)
            || [...table.querySelectorAll("td")].some(isBroken))
            problems.push("lost columns: " + words(table));
    }
    for (const text of article.querySelectorAll(".cell_output pre"))
        if ((text.textContent.match(/\S {2,}\S.*\n/g) ?? []).length > 1) problems.push("lost columns: " + words(text));
    for (const picture of article.querySelectorAll("img"))
        if (picture.alt.split(" ").length < 5) problems.push("no alt text: " + picture.src);
    return problems;
}"""
WIDTHS = {"desktop": 1280, "phone": 390}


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


def opened(browser, address, problems, width=1280):
    page = browser.new_context(viewport={"width": width, "height": 850}, offline=True).new_page()
    page.on("requestfailed", lambda request: problems.append(f"not loaded: {request.url}"))
    page.on("pageerror", lambda error: problems.append(f"console error: {error}"))
    page.on("console", lambda said: problems.extend([f"console error: {said.text}"] * (said.type == "error")))
    page.goto(address)
    return page


def problems_of(browser, path, screenshots=False):
    page = opened(browser, path.as_uri(), problems := [])
    found = page.evaluate(INSPECT)
    for name, width in WIDTHS.items():
        page.set_viewport_size({"width": width, "height": 850})
        page.wait_for_timeout(250)  # the sidebars slide
        problems += [f"{problem} ({name})" for problem in page.evaluate(MEASURE, name == "phone")]
        if screenshots:
            page.screenshot(path=SCREENSHOTS / f"{path.stem}-{name}.png")
    page.context.close()
    return (
        problems
        + found["problems"]
        + [f"broken link: {link}" for link in set(found["links"]) if is_broken(link)]
    )


def test_every_chapter_was_built():
    chapters = {f"notebooks/{source.stem}.html" for source in (SITE.parents[2] / "notebooks").glob("*.py")}
    assert chapters and chapters <= set(PAGES)


@pytest.mark.parametrize("name", PAGES)
def test_page_reads_offline(browser, name):
    assert problems_of(browser, SITE / name, screenshots=True) == []


@pytest.mark.parametrize(
    ("planted", "complaint"),
    [
        (r"<p>so $x^2$ grows</p>", "raw TeX"),
        (r'<div class="math">\[\frac{1}\]</div>', "MathJax error"),
        (r'<div class="math">\[\nosuchmacro\]</div>', "MathJax error"),
        (r'<div class="math">\[' + "x+" * 60 + r"x\]</div>", "too "),
        ('<a href="nowhere.html">link</a>', "broken link"),
        ('<a href="21_rs.html#nowhere">link</a>', "broken link"),
        ('<img src="nowhere.png">', "not loaded"),
        ('<img src="../_static/complexity.png" alt="complexity.png">', "no alt text"),
        ("<script>nothing()</script>", "console error"),
        ('<script>console.error("no")</script>', "console error"),
        ('<div class="cell_output"><pre>a   b\n1   2\n</pre></div>', "lost columns"),
        (
            "<style>@media (width < 600px) {td {display: block}}</style>"
            "<table><thead><tr><th>a</th><th>b</th></tr></thead><tr><td>1</td><td>2</td></tr></table>",
            "lost columns",
        ),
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


LANDED = """() => {
    const target = document.querySelector(":target"), top = target?.getBoundingClientRect().top;
    return 0 <= top && top < 400 && target.closest("p").textContent;
}"""


@pytest.mark.parametrize(
    ("query", "equation"),
    [("62", "62"), ("(62)", "62"), ("eq. 6", "6"), ("A7", "A7"), ("equation (74)", "74")],
)
def test_a_search_for_an_equation_reaches_its_step(browser, query, equation):
    page = opened(
        browser, f"{(SITE / 'search.html').as_uri()}?q={quote(query)}", problems := [], WIDTHS["phone"]
    )
    page.locator("ul.search a").first.click()
    assert f"({equation})" in page.wait_for_function(LANDED).json_value()
    assert page.url.endswith(f"#step-{equation.lower()}") and not problems
    page.context.close()


def test_the_index_is_in_order_and_typesets_next_to_nothing(browser):
    page = opened(browser, (SITE / "equations.html").as_uri(), [])
    page.evaluate("MathJax.startup.promise")
    links = page.eval_on_selector_all(
        "article a[href*='#step-']", "links => links.map(a => [a.textContent, a.href])"
    )
    assert [text for text, _ in links[: len(LEDGER)]] == [f"({name})" for name in LEDGER]
    assert page.locator("mjx-container").count() < 5
    for text, link in links[: len(LEDGER)]:
        target = urlparse(link)
        after = Path(unquote(target.path)).read_text("utf-8").partition(f'id="{target.fragment}"')[2]
        assert text in after.partition("</p>")[0]
    page.context.close()


def test_the_drawer_closes_and_the_copy_button_takes_commands_alone(browser):
    page = opened(browser, (SITE / "reference.html").as_uri(), [], WIDTHS["phone"])
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open] a[href^='#']").nth(3).click()
    assert not page.locator("dialog[open]").count()
    page.evaluate("() => { document.execCommand = () => (window.copied = document.activeElement.value); }")
    page.locator(".copybtn").first.dispatch_event("click")
    copied = page.evaluate("copied")
    assert copied == "rademacher energy --alpha 4 --ansatz 1rsb --digits 10"
    page.context.close()
