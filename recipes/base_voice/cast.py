"""Who reads how much of which language, in the synthetic part of the corpus."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

Teacher = Literal["kokoro", "piper", "espeak"]

# The speakers that the finished base offers, by the names that it gives them. The first is its own.
# They are those with the best predicted scores on a development list, three of each sex.
OFFERED = {
    "am_michael": "michael",
    "af_kore": "kore",
    "af_aoede": "aoede",
    "af_heart": "heart",
    "am_fenrir": "fenrir",
    "am_puck": "puck",
}
# These read the most. The vocoder is finished and calibrated on them.
LEADING = "af_heart af_bella af_sarah am_michael am_fenrir am_puck".split()
_OTHER_ENGLISH = "af_aoede af_kore bf_emma bf_isabella bm_george bm_daniel"
_LEADING_MINUTES, _OTHER_MINUTES = 3.5, 0.7
_NATIVE = {
    "es": ("ef_dora em_alex", 2),
    "fr-fr": ("ff_siwis em_alex", 3),
    "it": ("if_sara im_nicola", 1.5),
    "pt-br": ("pf_dora pm_alex", 1.5),
    "hi": ("hf_alpha hm_omega", 1),
}
# Kokoro has no voice for these. Those that know the most sounds read them, with an accent.
_POLYGLOTS = "ff_siwis em_alex if_sara im_nicola"
_BORROWED = {"de": 9, "nl": 1.5, "ru": 1.5, "pl": 1}
_PIPER_MINUTES = {"john": 35, "ljspeech": 35}
# Played faster or slower, a voice has the pitch and formants of a smaller or larger person.
_SIZES = (0.84, 0.89, 0.94, 1.0, 1.06, 1.12, 1.18)
_ROBOT_LANGUAGES = (
    "ar bg bn ca cs da de el es fa fi fr-fr hi hr hu id is it ko lt lv mk ms nb nl pl pt ro ru sk "
    "sl sv ta tr uk ur vi"
)
ROBOT_VARIANTS = ("m3", "f2")
_ROBOT_MINUTES = 0.25


class Part(NamedTuple):
    teacher: Teacher
    voice: str
    language: str
    minutes: float
    speed: float = 1.0  # at which the audio is played back

    @property
    def speaker(self) -> str:
        return self.voice if self.speed == 1 else f"{self.voice}-{self.speed:g}"


def parts() -> Iterator[Part]:
    for voice in LEADING:
        yield Part("kokoro", voice, "en-us", _LEADING_MINUTES)
    for voice in _OTHER_ENGLISH.split():
        language = "en-gb" if voice.startswith("b") else "en-us"
        yield Part("kokoro", voice, language, _OTHER_MINUTES)
    borrowed = {language: (_POLYGLOTS, minutes) for language, minutes in _BORROWED.items()}
    for language, (voices, minutes) in (_NATIVE | borrowed).items():
        for voice in voices.split():
            yield Part("kokoro", voice, language, minutes / len(voices.split()))
    for voice, minutes in _PIPER_MINUTES.items():
        for speed in _SIZES:
            yield Part("piper", voice, "en-us", minutes / len(_SIZES), speed)
    for language in _ROBOT_LANGUAGES.split():
        for variant in ROBOT_VARIANTS:
            yield Part("espeak", variant, language, _ROBOT_MINUTES)
