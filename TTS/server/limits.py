"""What one client may ask of the server, and how it is refused."""

import logging
from dataclasses import dataclass
from http import HTTPStatus

from TTS.errors import ConfigError, DataError
from TTS.synthesis.render import VoiceFailure
from TTS.system.nvidia import gpu_is_lost, lost_gpu_message

log = logging.getLogger(__name__)

_LONGEST_MESSAGE = 1000  # characters: a message may quote what the client sent
_SECONDS_PER_CHARACTER = 0.15  # over twice what prose takes


@dataclass(frozen=True)
class Limits:
    characters: int = 4096  # in one text, as in OpenAI's API
    queue: int = 32  # requests that one voice has begun or keeps waiting
    patience: float = 60.0  # seconds for a client to send its request, or to take some audio
    grace: int = 120  # seconds to finish what has begun, after SIGTERM
    trust: float = 5.0  # seconds after a voice has spoken in which /health does not try it

    @property
    def body_bytes(self) -> int:
        """Room for the longest text and some fields. An escaped character takes up to 12 bytes."""
        return 12 * self.characters + 16 * 1024

    def require_length(self, text: str) -> None:
        if len(text) > self.characters:
            raise Refusal(
                f"The text has {len(text)} characters, and the limit is {self.characters}. "
                "Send it in parts.",
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                "text_too_long",
            )

    def require_audio_length(self, seconds: float) -> None:
        """Digits, breaks and a low speed can make hours of a text that is within its limit."""
        most = max(self.characters, Limits.characters) * _SECONDS_PER_CHARACTER
        if seconds > most:
            raise Refusal(
                f"The speech would last about {seconds:.0f} s, not counting any speed above 1, and "
                f"the limit is {most:.0f} s. Send it in parts.",
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                "audio_too_long",
            )

    def require_size(self, size: int, most: int | None = None) -> None:
        most = most or self.body_bytes
        if size > most:
            raise Refusal(
                f"The request is over the limit of {most} bytes. Send less text.",
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                "request_too_large",
            )


class Refusal(Exception):
    """Why a request gets no speech. Each protocol puts this into its own form."""

    def __init__(
        self, message: str, status: int = HTTPStatus.BAD_REQUEST, code: str = "bad_request"
    ) -> None:
        # JSON can carry half of a surrogate pair, which no response could then encode.
        self.message = message[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
        self.status, self.code = status, code
        super().__init__(self.message)

    @classmethod
    def of(cls, error: Exception) -> "Refusal":
        """The client learns what was wrong with its request. Our own faults go to the log."""
        if isinstance(error, Refusal):
            return error
        if is_fault_of_request(error):
            return cls(str(error))
        log.error("A request failed: %s: %s", type(error).__name__, error)
        if gpu_is_lost():
            log.error(lost_gpu_message(error, "Restart the server, if need be with --device cpu"))
        return cls(
            "The voice failed on this text. The server's log says why.",
            HTTPStatus.INTERNAL_SERVER_ERROR,
            "voice_failed",
        )


def is_fault_of_request(error: Exception) -> bool:
    is_bad_input = isinstance(error, Refusal | ConfigError | DataError)
    return is_bad_input and not isinstance(error, VoiceFailure)
