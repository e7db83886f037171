"""Headless Chromium and Firefox, found on the PATH with their drivers."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait


def _find(*names):
    return next(filter(None, map(shutil.which, names)), None)


BROWSERS = {
    "chromium": (_find("chromium", "chromium-browser", "google-chrome"), _find("chromedriver")),
    "firefox": (_find("firefox", "firefox-esr"), _find("geckodriver")),
}

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    # Chromium will not start its sandbox as root.
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]


class Tab:
    """A browser's tab. `faults` gathers the errors that its pages throw or log."""

    def __init__(self, driver):
        self.driver, self.faults = driver, []
        driver.script.add_javascript_error_handler(lambda entry: self.faults.append(entry.text))
        driver.script.add_console_message_handler(lambda entry: self.faults.append(entry.text))

    def open(self, path):
        self.resize(1280)
        self.driver.get(path.as_uri())

    def resize(self, width, height=800):
        size = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, size)

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        nodes = "[...document.querySelectorAll(arguments[0])]"
        return self.value(f"{nodes}.map((node) => node.textContent)", selector)

    def click(self, selector):
        self.value("arguments[0].scrollIntoView({ block: 'center' })", self.one(selector))
        self.one(selector).click()

    def fill(self, selector, text):
        change = "Object.assign(arguments[0], { value: arguments[1] })"
        events = "['input', 'change'].map((name) => arguments[0].dispatchEvent(new Event(name)))"
        self.value(f"{change}, {events}", self.one(selector), text)

    def wait_until(self, condition):
        WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def overflows(self, width):
        self.resize(width)
        return self.value("document.documentElement.scrollWidth") > width


@contextmanager
def launch(name):
    program, driver_path = BROWSERS[name]
    browser, options, service = {
        "chromium": (webdriver.Chrome, webdriver.ChromeOptions(), webdriver.ChromeService),
        "firefox": (webdriver.Firefox, webdriver.FirefoxOptions(), webdriver.FirefoxService),
    }[name]
    options.binary_location, options.enable_bidi = program, True
    for flag in ["--headless", *CHROMIUM_FLAGS * (name == "chromium")]:
        options.add_argument(flag)
    with browser(options, service(driver_path)) as driver:
        yield Tab(driver)
