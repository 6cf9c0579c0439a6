"""One module for each protocol. Each hands the `SpeechService` a `SynthesisRequest`."""
