import pytest

from reportgen.report.folder.write import write_folder
from reportgen.settings import Settings


@pytest.fixture
def visit(browser):
    """Opens a report, and afterwards checks that it made no request and raised no error."""
    trouble, pages = [], []

    def visit(folder, **options):
        page = browser.new_page(**options)
        address = (folder / "report.html").as_uri()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on(
            "request", lambda sent: sent.url.startswith((address, "data:")) or trouble.append(sent)
        )
        page.goto(address)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert trouble == []


def reading(page, name):
    return float(page.inner_text(f"#explorer-{name}").split()[0].replace(",", ""))


def test_the_explorer_follows_the_keyboard(visit, report, outcome):
    page = visit(report)
    page.select_option("#explorer-family", "lasso")
    sweep = outcome.results.sweeps["lasso"]
    path = sweep.paths[0]
    for key, index in (("Shift", sweep.minimum), ("End", 0), ("ArrowLeft", 1), ("Home", -1)):
        page.press("#explorer-alpha", key)
        shown = [reading(page, name) for name in ("value", "kept", "train", "cv")]
        series = (path.alphas, path.nonzero, path.train_mse, path.cv_mse)
        assert shown == pytest.approx([each[index] for each in series], rel=1e-3)
    bars = page.inner_html("#explorer-coefficients")
    page.press("[data-choice=oneSe]", "Enter")
    assert reading(page, "value") == pytest.approx(path.alphas[sweep.one_se], rel=1e-3)
    assert page.inner_html("#explorer-coefficients") != bars


def test_with_one_feature_the_fitted_curve_moves(visit, outcome_of, tmp_path):
    write_folder(outcome_of("one feature"), tmp_path, Settings(format=("html",)))
    page = visit(tmp_path)
    before = page.inner_html("#explorer-curve")
    page.press("#explorer-alpha", "End")
    assert page.inner_html("#explorer-curve") != before


def test_awkward_names_stay_text(visit, outcome_of, tmp_path):
    write_folder(outcome_of("awkward"), tmp_path, Settings(format=("html",)))
    page = visit(tmp_path)
    labels = page.locator("#explorer-coefficients text").all_text_contents()
    assert {"<b>x</b>", "{{ 7*7 }}", "</script>"} <= set(labels)


def test_tables_sort_by_value(visit, report):
    page = visit(report)
    cells = page.locator("#table-models td:nth-child(6)")
    for descending in (False, True):
        page.press("#table-models th:nth-child(6) button", "Enter")
        values = [float(text) for text in cells.all_inner_texts()]
        assert len(set(values)) > 2 and values == sorted(values, reverse=descending)


def test_the_navigation_leads_to_a_section_and_marks_it(visit, report):
    page = visit(report)
    page.click(".side a[href='#comparison']")
    page.wait_for_selector(".side a[href='#comparison'][aria-current]", timeout=5000)
    assert 0 <= page.locator("#comparison h2").bounding_box()["y"] < 100


def test_it_fits_a_phone_and_is_whole_without_scripts(visit, report):
    page = visit(report, viewport={"width": 360, "height": 700}, java_script_enabled=False)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.is_hidden("#explorer") and page.is_visible("#methods")
