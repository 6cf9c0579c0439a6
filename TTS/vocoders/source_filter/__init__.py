"""The vocoder that a voice trains for itself.

1. A ConvNeXt reads the mel. For each frame it gives a pitch, a voicing, and the gains of three
   filters. The gains are corrections to the mel's own envelope, so a new network already speaks.
2. One filter shapes a train of pulses, and the other two shape noise, in the frame's first and
   second half. The filters have minimum phase, and their outputs overlap and add.
3. When speaking, bands that are faint beside the recordings' mean are lowered further, and a share
   of each pulse's upper harmonics is replaced by a puff of noise. Speed stretches the controls and
   pitch moves only the pulses, so neither moves the formants.

Shapes use B for the batch, T for frames, M for mel bands, N for samples and D for features.
"""
