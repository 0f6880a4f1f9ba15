"""The HTML report in Chromium and in Firefox, where they are installed."""

import io

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from report.firefox import firefox
from report.studies import AWKWARD, frame

import reportgen
from reportgen.report.folder.write import write_folder
from reportgen.settings import Settings

PHONE = {"width": 390, "height": 800}
LONG = "Median income of the households in the district"
COEFFICIENTS = "#table-coefficients"


@pytest.fixture(scope="module")
def study():
    names = [LONG, *AWKWARD, *(f"x{index}" for index in range(40))]
    settings = {"degrees": [1], "folds": 3, "l1_ratios": [0.5], "family": "ridge", "rule": "1se"}
    return reportgen.study(frame(rows=200, names=names), **settings)


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    return study.save(tmp_path_factory.mktemp("html"), format="html")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def any_browser(request):
    if request.param == "chromium":
        yield request.getfixturevalue("browser")
    else:
        with firefox() as started:
            yield started


@pytest.fixture
def open_in(folder):
    """Opens a report, and afterwards checks that it made no request and raised no error."""
    trouble, pages = [], []

    def open_in(browser, report=folder, **options):
        page = browser.new_page(**options)
        own = (report.as_uri(), "data:", "about:")
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(own) or trouble.append(sent))
        page.goto((report / "report.html").as_uri())
        pages.append(page)
        return page

    yield open_in
    for page in pages:
        page.close()
    assert trouble == []


def number(text):
    return float(text.split()[0].replace(",", "").replace("−", "-"))


def reading(page, name):
    return number(page.inner_text(f"#explorer-{name}"))


def column(page, table, place):
    return page.locator(f"{table} tbody tr:not([hidden]) td:nth-child({place})").all_text_contents()


def test_the_smallest_coefficient_can_be_found_and_the_table_sorted_whole(
    open_in, any_browser, study
):
    page, chosen = open_in(any_browser), study.results.chosen
    stated = column(page, COEFFICIENTS, 1)
    assert set(stated) == set(chosen.coefficients)
    smallest = min(stated[9:], key=lambda term: abs(chosen.standardized[term]))
    page.fill(f"{COEFFICIENTS} input", smallest.upper())
    found = dict(zip(column(page, COEFFICIENTS, 1), column(page, COEFFICIENTS, 2), strict=True))
    assert all(smallest in term for term in found)
    assert number(found[smallest]) == pytest.approx(chosen.coefficients[smallest], rel=1e-2)
    page.fill(f"{COEFFICIENTS} input", "")
    ascending = sorted(stated, key=chosen.coefficients.get)
    for expected in (ascending, ascending[::-1], stated):
        page.press(f"{COEFFICIENTS} th:nth-child(2) button", "Enter")
        assert column(page, COEFFICIENTS, 1) == expected


def test_sorting_leaves_a_summary_row_and_a_download_is_the_csv(open_in, browser, folder):
    page = open_in(browser)
    page.click("details:has(#table-folds) summary")
    *folds, summary = column(page, "#table-folds", 1)
    for expected in (folds, folds[::-1]):
        page.click("#table-folds th:nth-child(1) button")
        assert column(page, "#table-folds", 1) == [*expected, summary]
    with page.expect_download() as download:
        page.click(f"{COEFFICIENTS} .download")
    assert download.value.suggested_filename == "coefficients.csv"
    assert download.value.path().read_bytes() == (folder / "tables/coefficients.csv").read_bytes()


def test_the_explorer_opens_at_the_chosen_model_and_is_true_after_back(
    open_in, any_browser, study, folder
):
    page, results = open_in(any_browser), study.results
    assert results.sweeps["ridge"].one_se != results.sweeps["ridge"].minimum
    assert reading(page, "value") == pytest.approx(results.chosen.alpha, rel=1e-3)
    labels = page.locator("#explorer-coefficients text").all_text_contents()
    assert {LONG, "<b>x</b>", "{{ 7*7 }}"} <= set(labels)

    page.select_option("#explorer-family", "lasso")
    path = results.sweeps["lasso"].paths[0]
    for key, index in (("End", 0), ("Home", -1), ("ArrowRight", -2)):
        page.press("#explorer-alpha", key)
        shown = [reading(page, name) for name in ("value", "kept", "cv")]
        expected = [path.alphas[index], path.nonzero[index], path.cv_loss[index]]
        assert shown == pytest.approx(expected, rel=1e-3)

    page.goto((folder / "figures/summary.svg").as_uri())
    page.evaluate("history.back()")
    page.wait_for_selector("#explorer")
    page.wait_for_timeout(200)  # a browser restores the controls after the page has loaded
    alphas = results.sweeps[page.input_value("#explorer-family")].paths[0].alphas
    alpha = alphas[-1 - int(page.input_value("#explorer-alpha"))]
    assert reading(page, "value") == pytest.approx(alpha, rel=1e-3)


@pytest.mark.usefixtures("blank_figures")
def test_with_one_feature_the_fitted_curve_moves(open_in, browser, outcome_of, tmp_path):
    write_folder(outcome_of("one feature"), tmp_path, Settings(format=("html",)))
    page = open_in(browser, tmp_path)
    before = page.inner_html("#explorer-curve")
    page.press("#explorer-alpha", "End")
    assert page.inner_html("#explorer-curve") != before


WORDS = """images => images.flatMap(image => {
  const [head, body] = image.src.split(",");
  const text = head.endsWith("base64") ? decodeURIComponent(escape(atob(body))) : decodeURIComponent(body);
  return [...new DOMParser().parseFromString(text, "image/svg+xml").querySelectorAll("text")].map(each => each.textContent);
})"""  # noqa: E501
BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"


def test_on_a_phone_nothing_is_cut_and_the_navigation_follows(open_in, any_browser):
    page = open_in(any_browser, viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    boxes = page.locator(".panels img").evaluate_all(BOXES)
    assert all(0 <= box["left"] <= box["right"] <= 390 for box in boxes)
    error, paths = page.locator("#figure-lasso .panels > img").evaluate_all(BOXES)
    assert error["bottom"] <= paths["top"] and min(error["width"], paths["width"]) > 280
    whole = page.locator(".stacked-below").evaluate_all(WORDS)
    labels = [text[2:] for text in page.locator(".key span").all_text_contents()]
    assert set(whole) == {*page.locator(".panels img").evaluate_all(WORDS), *labels}

    scroll = "([box]) => (box.scrollLeft = 999, box.scrollLeft)"
    scrolled = page.locator("#table-test .scrolls").evaluate_all(scroll)
    first = page.locator("#table-test td").evaluate_all(BOXES)[0]
    assert scrolled > 20 and first["left"] >= 0

    for id in ("split", "explorer", "baseline", "methods"):
        page.evaluate(f"location.hash = '{id}'")
        page.wait_for_selector(link := f".side a[href='#{id}'][aria-current]")
        [box] = page.locator(link).evaluate_all(BOXES)
        assert 0 <= box["left"] < box["right"] <= 390


def test_it_is_whole_without_scripts(open_in, browser, study):
    page = open_in(browser, viewport=PHONE, java_script_enabled=False)
    boxes = page.locator("figure img").evaluate_all(BOXES)
    assert boxes and all(box["height"] > 0 and box["right"] <= 390 for box in boxes)
    assert len(column(page, COEFFICIENTS, 1)) == study.results.chosen.nonzero
    assert page.is_hidden("#explorer") and page.is_hidden(".note p")


def assert_light_on_dark(page):
    for part in ("#figure-summary img", "#table-test table", "#explorer-errors"):
        grey = np.asarray(Image.open(io.BytesIO(page.locator(part).screenshot())).convert("L"))
        assert np.median(grey) < 50 and (grey > 130).mean() > 0.002, part


def test_the_dark_scheme(open_in, any_browser):
    assert_light_on_dark(open_in(any_browser, color_scheme="dark"))


def test_chromes_automatic_dark_theme(open_in, browser):
    page = open_in(browser)
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    page.reload()
    assert_light_on_dark(page)


def test_paper_gets_the_stated_order_whatever_the_reader_did(open_in, any_browser):
    page = open_in(any_browser, color_scheme="dark")
    stated = column(page, COEFFICIENTS, 1)
    page.click(f"{COEFFICIENTS} th:nth-child(1) button")
    page.fill(f"{COEFFICIENTS} input", "x3")
    on_screen = column(page, COEFFICIENTS, 1)
    pages = PdfReader(io.BytesIO(page.pdf())).pages
    text = "".join("".join(each.extract_text() for each in pages).split())
    table = text.partition("thelargest")[2].partition("Shown:")[2]
    places = [table.index(name.replace(" ", "")) for name in stated[:3]]
    assert places == sorted(places) and places[-1] < 400
    assert "Howtoread" not in text and "Download" not in text
    assert column(page, COEFFICIENTS, 1) == on_screen != stated
