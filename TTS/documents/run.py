"""Speaking a document, or a long text, into its files."""

from contextlib import closing
from dataclasses import replace

from TTS.documents.blocks import Document
from TTS.documents.narration import Narrator
from TTS.documents.output import Destination, require_room, stream_narration, write_narration
from TTS.synthesis.options import LOUDNESS, SpeakOptions
from TTS.synthesis.voice import Voice


def speak_document(
    voice: Voice, document: Document, options: SpeakOptions, destination: Destination | None
) -> None:
    """With no destination, WAV goes to standard output."""
    options = replace(options, ssml=False, loudness=options.loudness or LOUDNESS)
    with closing(Narrator(voice, options).read_document(document)) as narration:
        if destination is None:
            stream_narration(narration)
            return
        require_room(destination.audio, document.characters, voice, options.speed)
        title, author = document.title, document.author
        write_narration(narration, destination, voice.sample_rate, title=title, author=author)


def speak_long_text(
    voice: Voice, text: str, name: str, options: SpeakOptions, destination: Destination
) -> None:
    """The file that `Voice.speak` and `Speech.save` would give, in flat memory."""
    require_room(destination.audio, len(text), voice, options.speed)
    with closing(Narrator(voice, options).read_text(text, name)) as narration:
        full_scale = options.loudness is None
        write_narration(narration, destination, voice.sample_rate, full_scale=full_scale)
