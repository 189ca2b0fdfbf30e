"""Reports as a reader gets them: in Chromium, from a file, on a phone."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

PHONE = {"width": 360, "height": 740}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]

# For each figure: its size, how many shapes it draws, and what is wrong with its text.
MEASURE = """() => [...document.querySelectorAll("figure")].map(figure => {
  const svg = figure.querySelector("svg"), frame = svg.getBoundingClientRect();
  const scale = frame.width / svg.viewBox.baseVal.width;
  const texts = [...svg.querySelectorAll("text")].filter(text => text.textContent.trim())
    .map(text => ({
      words: text.textContent,
      box: text.getBoundingClientRect(),
      size: scale * parseFloat(getComputedStyle(text).fontSize),
    }));
  const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
  const overlap = (a, b) =>
    shared(a, b, "left", "right") > 0 && shared(a, b, "top", "bottom") > 2.5;
  return {
    heading: figure.querySelector("h4").textContent,
    visible: svg.checkVisibility() && frame.left >= 0 && frame.right <= innerWidth,
    height: frame.height,
    shapes: svg.querySelectorAll("path, use").length,
    smallest: Math.min(...texts.map(text => text.size)),
    cut: texts.filter(({box}) => box.left < frame.left - 1 || box.right > frame.right + 1
      || box.top < frame.top - 1 || box.bottom > frame.bottom + 1).map(text => text.words),
    overlaps: texts.flatMap((a, i) =>
      texts.slice(0, i).filter(b => overlap(a.box, b.box)).map(b => [a.words, b.words])),
  };
})"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.mark.parametrize(
    ("runs", "n_figures"), [("one_run", 7), ("nineteen", 9), ("hostile_log", 19)]
)
def test_a_report_is_whole_offline_and_readable_on_a_phone(
    browser, request, tmp_path, runs, n_figures
):
    path = tmp_path / "report.html"
    request.getfixturevalue(runs).report(path)
    page, events, requests = browser.new_page(viewport=PHONE), [], []
    for event in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(event, lambda happened: events.append(str(happened)))
    page.on("request", lambda request: requests.append(request.url))

    page.goto(path.as_uri())
    figures = page.evaluate(MEASURE)

    assert (events, requests) == ([], [path.as_uri()])
    assert page.locator("script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert len(figures) == n_figures
    for figure in figures:
        assert figure["visible"] and figure["height"] > 80 and figure["shapes"] > 5, figure
        assert figure["smallest"] >= 10, figure
        assert figure["cut"] == figure["overlaps"] == [], figure
    page.close()
