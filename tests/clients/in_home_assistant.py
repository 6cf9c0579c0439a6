"""Runs in Home Assistant's environment: its own classes call our server, and JSON is printed.

python in_home_assistant.py PORT WYOMING_PORT VOICE FOLDER <MESSAGE
"""

import asyncio
import json
import sys
from pathlib import Path
from types import SimpleNamespace

from homeassistant.components import tts
from homeassistant.components.marytts import tts as marytts
from homeassistant.components.wyoming.data import WyomingService
from homeassistant.components.wyoming.tts import WyomingTtsProvider
from homeassistant.util import language

HOST = "127.0.0.1"


async def whole(message):
    yield message


async def main(port, wyoming_port, voice, folder):
    message, options = sys.stdin.read(), {"voice": voice}
    service = await WyomingService.create(HOST, int(wyoming_port))
    entry = SimpleNamespace(
        entry_id="test",
        async_create_background_task=lambda hass, work, name: asyncio.create_task(work),
    )
    provider = WyomingTtsProvider(entry, None, service)
    (locale,) = language.matches("en-US", provider.supported_languages)
    response = await provider.async_stream_tts_audio(
        tts.TTSAudioRequest(locale, options, whole(message))
    )
    Path(folder, "wyoming.wav").write_bytes(b"".join([part async for part in response.data_gen]))

    config = marytts.PLATFORM_SCHEMA({"platform": "marytts", "host": HOST, "port": int(port)})
    mary = marytts.get_engine(None, config)
    _, audio = mary.get_tts_audio(message[:100], mary.default_language, mary.default_options)
    Path(folder, "mary.wav").write_bytes(audio)
    print(json.dumps([each.voice_id for each in provider.async_get_supported_voices(locale)]))


asyncio.run(main(*sys.argv[1:]))
