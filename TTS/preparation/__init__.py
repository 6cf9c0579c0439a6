"""`tts prepare`: from long recordings, with or without their text, to a dataset of short clips.

`run` composes the stages. `pauses` finds where a recording is quiet, `listening` gathers timed
words, `alignment` lays the user's text on them (or `transcription` judges them as they are),
`cutting` chooses the clips, `quality` listens for faults, and `output` writes the folder.
"""
