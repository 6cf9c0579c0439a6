"""Which voice a new one starts from, and which settings it must take over with the weights."""

from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import NamedTuple

from TTS import base_voice
from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.opening import open_weights
from TTS.config.schema import Cleaner, Config, ModelConfig, TextConfig
from TTS.data.survey import Survey
from TTS.languages import base_code
from TTS.plan.machine import Keys

# These shape training and change no weight's meaning, so the earlier voice does not decide them.
_NOT_INHERITED = (
    "conv_dropout_rate rnn_dropout_rate stopnet_dropout_rate prenet_noise use_listener"
).split()
# The base voice's weights still serve if the user changes one of these.
_FREE_KEYS = {
    *_NOT_INHERITED,
    *"r stop_threshold question_tune windowing separate_stopnet use_speaker_embedding".split(),
    *"prenet_dropout_rate prenet_dropout_at_inference phoneme_language phoneme_input".split(),
    *"text_cleaner audio.sample_rate audio.resample audio.do_trim_silence audio.trim_db".split(),
    *"audio.do_sound_norm audio.power audio.griffin_lim_iters audio.griffin_lim_momentum".split(),
    *"audio.remove_hum audio.noise_reduction_db".split(),
}


class StartingVoice(NamedTuple):
    checkpoint: Checkpoint
    is_the_base: bool

    @classmethod
    def open(cls, path: str | Path) -> "StartingVoice":
        place = base_voice.located(Path(path))
        return cls(open_weights(place, new_run=True), place == base_voice.WEIGHTS)

    @property
    def config(self) -> Config:
        return self.checkpoint.spec.config

    def keys_that_do_not_fit(self, overrides: Keys) -> list[str]:
        """The user's keys that would change what its weights mean."""
        own = asdict(self.config.model) | asdict(self.config.text)
        own |= self.config.model.widths._asdict()
        own |= {f"audio.{key}": value for key, value in asdict(self.config.audio).items()}
        shaping = {
            "audio",
            *(key.name for kind in (ModelConfig, TextConfig) for key in fields(kind)),
        }
        return [
            key
            for key, value in overrides.items()
            if key.partition(".")[0] in shaping and key not in _FREE_KEYS and own.get(key) != value
        ]

    def inherited_keys(self, survey: Survey, batch_size: int) -> Keys:
        """Its audio, text and model settings, without which its weights do not fit."""
        spec, config, r = self.checkpoint.spec, self.config, self.checkpoint.r
        text = replace(config.text, phoneme_language=survey.language, phoneme_input=survey.is_ipa)
        if base_code(survey.language) != base_code(config.text.phoneme_language):
            cleaner: Cleaner = "phoneme_cleaners" if text.use_phonemes else "multilingual_cleaners"
            text = replace(text, text_rules=None, text_cleaner=cleaner)  # they may be English
        # One speaker needs no vector of the base's, and then starts as the mean of its many.
        keeps_speakers = bool(spec.speakers) and not self.is_the_base
        model = replace(
            config.model,
            use_speaker_embedding=survey.speakers > 1 or keeps_speakers,
            # Its file has no vectors for the new clips, so vectors of the same size are learned.
            use_external_speaker_embedding_file=False,
            external_speaker_embedding_file=None,
            speaker_embedding_dim=spec.speaker_dim or config.model.speaker_embedding_dim,
            gst=replace(config.model.gst, gst_style_input=None),
        )
        keys = {key: value for key, value in asdict(model).items() if key not in _NOT_INHERITED}
        # The weights are sized for the config's r, but speak at the r that training reached.
        keys["gradual_training"] = None if r == model.r else [[0, r, batch_size]]
        return keys | asdict(text) | {"audio": asdict(replace(config.audio, resample=True))}
