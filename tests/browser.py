"""A real browser, for the tests of the pages."""

import shutil

import pytest
from selenium import webdriver

_FLAGS = "headless=new no-sandbox disable-dev-shm-usage disable-gpu disable-background-networking"


def chromium(downloads, flags=(), **experimental_options):
    """A driver to use in a `with` block. It skips the test if Chromium is not installed."""
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in [*_FLAGS.split(), *flags]:
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    for name, value in experimental_options.items():
        options.add_experimental_option(name, value)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))
