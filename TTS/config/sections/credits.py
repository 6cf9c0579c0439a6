"""Whose voice it is. Every checkpoint and export carries this."""

from dataclasses import asdict, dataclass

from TTS.config.option import option


@dataclass(frozen=True, kw_only=True)
class Credits:
    """Credits"""

    speaker: str | None = option(None, "The speaker's name.", shapes_training=False)
    licence: str | None = option(None, "The terms of the voice's use.", shapes_training=False)
    consent: str | None = option(
        None, "When and how the speaker agreed to it.", shapes_training=False
    )

    def given(self) -> dict[str, str]:
        return {key: value for key, value in asdict(self).items() if value}
