"""The site that `make docs` builds, opened as a file in Chromium with no network."""

import pytest
from cases import ROOT

pytestmark = pytest.mark.slow
SITE = ROOT / "build/site"
PHONE = 390


@pytest.fixture
def visit(browser):
    """Opens a page at a phone's width. No script may fail, and each request must find a file."""
    assert (SITE / "index.html").exists(), "these tests need the site: run `make docs`"
    context = browser.new_context(viewport={"width": PHONE, "height": 800}, offline=True)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))

    def opened(name):
        page.goto((SITE / name).as_uri())
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.mark.parametrize(
    ("query", "definition"),
    [
        ("--max-devices", "At most so many devices take part."),
        ("wflopt.solve", "Run a method on an instance"),
        ("load", "A number that sets the weights."),
        ("min-participation", "this share of the rounds"),
        ("wflopt replay", "make one of its runs again"),
    ],
)
def test_the_search_finds_a_definition_first(visit, query, definition):
    page = visit("index.html")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.get_by_placeholder("Search").fill(query)
    page.keyboard.press("Enter")
    page.locator("ul.search a").first.click()
    assert definition in page.locator("dl:has(> :target), tr:has(:target)").inner_text()


def test_the_python_page_links_its_names_and_shows_values(visit):
    page = visit("docs/api.html")
    signature = page.locator("[id='wflopt.solve']")
    assert "time_limit: float = 60.0" in signature.inner_text()
    for place, name in [
        (signature, "Instance"),
        (signature.locator("+ dd"), "METHODS"),
        (page.locator("table"), "evaluate"),
    ]:
        assert (
            place.get_by_role("link", name=name, exact=True).get_attribute("href")
            == f"#wflopt.{name}"
        )
    text = page.locator("article").inner_text()
    assert "The built-in methods, by the names" in text
    assert [raw for raw in ("<factory>", "<function", "_SupportsArray") if raw in text] == []


def test_formulas_are_drawn_and_fit_a_phone(visit):
    page = visit("docs/models-iid.html")
    source = (ROOT / "docs/models-iid.md").read_text("utf-8")
    assert page.locator("math").count() == source.count("```math") + source.count("$`")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
