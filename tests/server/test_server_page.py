"""The server's pages in a real browser, at a phone's width."""

import numpy as np
import pytest
import soundfile
from browser import chromium
from helpers import wait_for
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from serving import expected_samples, serving

PHONE = {"deviceMetrics": {"width": 360, "height": 560, "pixelRatio": 1}}
STYLES = {"bright": {"0": 2.0}}

pytestmark = pytest.mark.slow


class Page:
    def __init__(self, browser, downloads):
        self.browser, self._download = browser, downloads / "speech.wav"

    def __getitem__(self, element_id):
        return self.browser.find_element("id", element_id)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def focus(self):
        return self.value("document.activeElement.id")

    def wait_for_status(self, text):
        wait_for(lambda: text in self["status"].text)

    def speak(self, text):
        self["text"].clear()
        self["text"].send_keys(text, Keys.CONTROL, Keys.ENTER)

    def offered(self, element_id):
        if not self[element_id].is_displayed():
            return []
        return [option.text for option in Select(self[element_id]).options]

    def downloaded_by_keyboard(self):
        wait_for(self["download"].is_displayed)
        wait_for(lambda: self.press(Keys.TAB) or self.focus() == "download")
        self.press(Keys.ENTER)
        wait_for(self._download.exists)
        return soundfile.read(self._download, dtype="int16")[0]

    def loads_only_from(self, server):
        loaded = self.value("performance.getEntriesByType('resource').map(entry => entry.name)")
        return loaded and all(address.startswith(server.url) for address in loaded)


@pytest.fixture
def page(tmp_path):
    with chromium(tmp_path, mobileEmulation=PHONE) as browser:
        yield Page(browser, tmp_path)


def test_a_text_is_unlocked_typed_heard_and_downloaded_by_keyboard(page, trained):
    voice = trained.voice()
    with serving({"first": voice, "<b>second": voice}, api_key="secret") as server:
        page.browser.get(server.url)
        page.wait_for_status("needs its API key")
        page.press("пароль", Keys.ENTER)
        page.wait_for_status("not the server's API key")
        page.press(Keys.BACKSPACE * 6, "secret", Keys.ENTER)
        wait_for(lambda: page.focus() == "text")
        page.press("Hi. You.", Keys.TAB, Keys.DOWN)
        assert page.value("document.activeElement.selectedOptions[0].text") == "<b>second"
        page.press(Keys.TAB, Keys.RIGHT * 5, Keys.TAB, Keys.LEFT * 2, Keys.TAB, Keys.ENTER)
        expected = expected_samples(voice, "Hi. You.", speed=1.25, pitch=-1)
        seconds = wait_for(lambda: page["player"].get_property("duration"))
        assert seconds == pytest.approx(len(expected) / 22050, abs=0.01)
        assert page.value("document.documentElement.scrollWidth") <= 360
        controls = "[...document.querySelectorAll('input, select, textarea')]"
        assert page.value(f"{controls}.every(control => control.labels.length)")
        np.testing.assert_array_equal(page.downloaded_by_keyboard(), expected)

        page.speak('<speak><break time="&lt;i>"/></speak>')
        page.wait_for_status("time='<i>' cannot be read")
        assert not page["download"].is_displayed()
        bottom = page.value("document.getElementById('status').getBoundingClientRect().bottom")
        assert page.value("scrollY") > 0 and bottom <= page.value("innerHeight") + 1
        page.speak("?")
        page.wait_for_status("nothing to say")
        assert "Ready" not in page["status"].text and page.loads_only_from(server)


def test_speakers_and_styles_are_offered_heard_remembered_and_kept_current(page, trained, duo):
    voice = trained.voice()
    with serving({"mine": voice, "duo": duo}, styles=STYLES) as server:
        page.browser.get(server.url)
        wait_for(page["text"].is_displayed)
        assert page.offered("speaker") == page.offered("style") == []
        page["voice"].send_keys(Keys.DOWN)
        assert page.offered("speaker") == ["high", "low"]
        assert page.offered("style") == ["Usual", "bright"]
        page.press(Keys.TAB, Keys.DOWN, Keys.TAB, Keys.DOWN, Keys.TAB, Keys.RIGHT * 5)
        page["text"].send_keys("Hallo.")

        page.browser.find_element("link text", "API documentation").send_keys(Keys.ENTER)
        wait_for(lambda: "API" in page.browser.title)
        page.browser.back()
        page.browser.refresh()
        wait_for(lambda: page.focus() == "text")
        page["submit"].send_keys(Keys.ENTER)
        expected = expected_samples(
            duo, "Hallo.", speaker="low", style=STYLES["bright"], speed=1.25
        )
        np.testing.assert_array_equal(page.downloaded_by_keyboard(), expected)

    page.speak("Hi.")
    page.wait_for_status("does not answer")
    with serving({"new": voice}, port=server.port):
        page.speak("Hi.")
        page.wait_for_status("no longer has “duo”")
        assert (page.offered("voice"), page.offered("speaker")) == (["new"], [])
        assert page["text"].get_property("value") == "Hi."


def test_the_documentation_needs_no_internet_takes_the_key_and_every_example_works(page, trained):
    def answer_of(route):
        route.find_element("tag name", "button").send_keys(Keys.ENTER)
        return wait_for(lambda: route.find_element("tag name", "pre").text)

    with serving({"mine": trained.voice()}, api_key="secret") as server:
        page.browser.get(f"{server.url}/docs")
        routes = wait_for(lambda: page.browser.find_elements("tag name", "details"))
        for route in routes:
            route.find_element("tag name", "summary").send_keys(Keys.ENTER)
        assert "speaker_id" in routes[0].text and "needs its API key" in answer_of(routes[0])
        page.press("secret")
        answers = [answer_of(route).split()[:2] for route in routes[1:]]
        assert {status for status, _ in answers} == {"200"} and ["200", "audio/mpeg"] in answers
        assert page.value("document.documentElement.scrollWidth") <= 360
        assert page.loads_only_from(server)
