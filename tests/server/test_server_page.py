"""The server's page in a real browser, at a phone's width and with the keyboard alone."""

import numpy as np
import pytest
import soundfile
from browser import chromium
from helpers import wait_for
from selenium.webdriver import ActionChains, Keys
from serving import expected_samples, serving

PHONE = {"deviceMetrics": {"width": 360, "height": 740, "pixelRatio": 1}}

pytestmark = pytest.mark.slow


@pytest.fixture
def browser(tmp_path):
    with chromium(tmp_path, mobileEmulation=PHONE) as driver:
        yield driver


def test_a_text_is_unlocked_typed_heard_and_downloaded_by_keyboard(browser, trained, tmp_path):
    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()

    def value(expression):
        return browser.execute_script(f"return {expression}")

    def wait_for_status(text):
        wait_for(lambda: text in browser.find_element("id", "status").text)

    def focus():
        return value("document.activeElement.id")

    voice = trained.voice()
    with serving({"first": voice, "<b>second": voice}, api_key="secret") as server:
        browser.get(server.url)
        wait_for_status("needs its API key")
        press("secret", Keys.ENTER)
        wait_for(lambda: focus() == "text")
        press("Hi. You.", Keys.TAB, Keys.DOWN)
        assert value("document.activeElement.selectedOptions[0].text") == "<b>second"
        press(Keys.TAB, Keys.RIGHT * 5, Keys.TAB, Keys.LEFT * 2, Keys.TAB, Keys.ENTER)
        wait_for_status("Ready")
        expected = expected_samples(voice, "Hi. You.", speed=1.25, pitch=-1)
        seconds = wait_for(lambda: value("document.querySelector('audio').duration"))
        assert seconds == pytest.approx(len(expected) / 22050, abs=0.01)
        assert value("document.documentElement.scrollWidth") <= 360
        assert value("[...document.querySelectorAll('input, select, textarea')]"
                     ".every(control => control.labels.length)")  # fmt: skip

        wait_for(lambda: press(Keys.TAB) or focus() == "download")
        press(Keys.ENTER)
        wait_for((tmp_path / "speech.wav").exists)
        saved, _ = soundfile.read(tmp_path / "speech.wav", dtype="int16")
        np.testing.assert_array_equal(saved, expected)

        text = browser.find_element("id", "text")
        text.clear()
        text.send_keys('<speak><break time="&lt;i>"/></speak>', Keys.CONTROL, Keys.ENTER)
        wait_for_status("time='<i>' cannot be read")
        loaded = value("performance.getEntriesByType('resource').map(entry => entry.name)")
        assert loaded and all(address.startswith(server.url) for address in loaded)
