"""The network. Needs only torch.

Shapes: B batch, L tokens, T frames, S decoder steps, M mel bands, and for features
E (encoder output), H (LSTM), A (attention) and D (any). Lengths stay on the CPU, so that
building masks and indices never waits for a GPU.
"""
