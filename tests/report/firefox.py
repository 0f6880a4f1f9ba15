"""Playwright cannot drive a stock Firefox. This gives Selenium's the calls that our tests make."""

import base64
import shutil
import time
from contextlib import contextmanager

import pytest


@contextmanager
def firefox():
    """It is always in the dark scheme."""
    webdriver = pytest.importorskip("selenium.webdriver")
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    if not (program and (driver := shutil.which("geckodriver"))):
        pytest.skip("firefox and geckodriver are not both on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as started:
        started.implicitly_wait(5)
        yield Page(started, webdriver.Keys)


class Page:
    def __init__(self, driver, keys):
        self._driver, self._keys, self._on_error = driver, keys, None
        driver.script.add_javascript_error_handler(lambda error: self._on_error(error.text))

    def new_page(self, viewport=None, color_scheme="dark"):
        assert color_scheme == "dark"
        self._driver.browsing_context.set_viewport(
            context=self._driver.current_window_handle,
            viewport=viewport or {"width": 1280, "height": 720},
        )
        return self

    def on(self, event, handler):
        if event == "pageerror":
            self._on_error = handler

    def goto(self, address):
        self._driver.get(address)

    def close(self):
        self.goto("about:blank")

    def evaluate(self, expression):
        return self._driver.execute_script(f"return {expression}")

    def locator(self, selector):
        return Locator(self._driver, selector)

    def wait_for_selector(self, selector):
        return self._driver.find_element("css selector", selector)

    def wait_for_timeout(self, milliseconds):
        time.sleep(milliseconds / 1000)

    def click(self, selector):
        self.wait_for_selector(selector).click()

    def select_option(self, selector, value):
        self.click(f"{selector} [value={value}]")

    def press(self, selector, key):
        key = getattr(self._keys, key.upper().removeprefix("ARROW"))
        self.wait_for_selector(selector).send_keys(key)

    def fill(self, selector, text):
        erased = self._keys.BACKSPACE * len(self.input_value(selector))
        self.wait_for_selector(selector).send_keys(erased + text)

    def input_value(self, selector):
        return self.wait_for_selector(selector).get_property("value")

    def inner_text(self, selector):
        return self.wait_for_selector(selector).text

    def pdf(self):
        return base64.b64decode(self._driver.print_page())


class Locator:
    def __init__(self, driver, selector):
        self._driver, self._selector = driver, selector

    def evaluate_all(self, function):
        script = f"return ({function})([...document.querySelectorAll(arguments[0])])"
        return self._driver.execute_script(script, self._selector)

    def all_text_contents(self):
        return self.evaluate_all("all => all.map(each => each.textContent)")

    def screenshot(self):
        return self._driver.find_element("css selector", self._selector).screenshot_as_png
