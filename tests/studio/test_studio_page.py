"""From an empty folder to a voice that speaks, in Chromium, with a file as the microphone."""

import time
import zipfile

import numpy as np
import pytest
import soundfile
from browser import chromium
from helpers import SHARED, posix_only, wait_for
from preparation.test_prepare import MARKUP, listed
from recognizers import needs_recognizer
from selenium.webdriver import ActionChains, Keys
from studio.studio_process import RATE, running_studio, take_of

import TTS

pytestmark = [pytest.mark.slow, posix_only]


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, element_id):
        return self.browser.find_element("id", element_id)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def wait(self, element_id, words):
        wait_for(lambda: words in self[element_id].text, seconds=120)

    def go_to(self, step):
        self.browser.find_element("link text", step).click()

    def record(self):
        sentence = self["sentence"].text
        self.press(Keys.SPACE)
        self.wait("take", "Stop")
        time.sleep(2)
        self.press(Keys.SPACE)
        return sentence


@pytest.fixture
def microphone(tmp_path):
    """Real speech if it is at hand. Chromium plays the file in a loop."""
    real = sorted(SHARED.glob("kathleen/wavs/*"))[:1]
    wave, rate = soundfile.read(real[0]) if real else (take_of("Something else entirely."), RATE)
    soundfile.write(tmp_path / "microphone.wav", np.pad(wave, rate // 10), rate)
    return [
        "use-fake-device-for-media-stream",
        f"use-file-for-fake-audio-capture={tmp_path}/microphone.wav",
    ]


def test_from_an_empty_folder_to_a_voice(tmp_path, microphone):
    needs_recognizer()
    folder = tmp_path / "mine"
    with chromium(tmp_path, microphone) as browser:
        page = Page(browser)
        with running_studio(folder) as studio:
            browser.get(studio.url)
            page.wait("position", "Sentence 1 of 300")
            permission = {"permission": {"name": "microphone"}, "origin": studio.url}
            browser.execute_cdp_cmd("Browser.setPermission", permission | {"setting": "denied"})
            page.press(Keys.SPACE)
            page.wait("problems", "may not use the microphone")
            browser.execute_cdp_cmd("Browser.setPermission", permission | {"setting": "granted"})
            first = page.record()
            page.wait("take-faults", "may be misread")
            assert list(listed(folder).values()) == [first] and not page["problems"].text

        second = page.record()
        page.wait("problems", "does not answer")
        browser.get("about:blank")
        with running_studio(folder, port=studio.port) as studio:
            browser.get(studio.url)
            page.wait("amount-text", "in 2 clips")
            assert list(listed(folder).values()) == [first, second]
            page.go_to("Review")
            wait_for(lambda: browser.find_elements("tag name", "article"))[0].send_keys("d")
            page.press(Keys.DOWN, Keys.ENTER, Keys.END, MARKUP, Keys.ENTER, "d")
            wait_for(lambda: not listed(folder))
            browser.refresh()
            texts = wait_for(lambda: browser.find_elements("css selector", "article textarea"))
            assert any(text.get_property("value").endswith(MARKUP) for text in texts)
            assert not browser.find_elements("css selector", "img, b")

            for sentence in studio.about["script"][:6]:
                studio.put_take(sentence, take_of(sentence))
            page.go_to("Build and try")
            page.wait("amount-text", "in 6 clips")
            wait_for(page["minutes"].is_displayed)
            page["minutes"].clear()
            page["minutes"].send_keys("0.1", Keys.TAB, "--A & B", Keys.TAB, Keys.SPACE, Keys.ENTER)
            page.wait("build-status", "Stage 1 of 4")
            page["stop"].click()
            page.wait("start", "Go on")
            page["start"].click()
            page.wait("build-status", "Stage")

        with running_studio(folder, port=studio.port) as studio:  # The build goes on by itself.
            page.wait("judgement", "The voice")
            page["words"].send_keys("Hello there.", Keys.TAB, Keys.ENTER)
            wait_for(lambda: (page["speech"].get_property("duration") or 0) > 0.4)
            browser.find_element("css selector", "[data-format=safetensors]").click()
            wait_for((tmp_path / "voice-safetensors.zip").exists)
    export = zipfile.ZipFile(tmp_path / "voice-safetensors.zip").extract(
        "voice.safetensors", tmp_path
    )
    credits = TTS.Voice.load(export).spec.config.credits
    assert credits.speaker == "--A & B" and credits.consent
