"""Faster forms of the teacher-forced pass, equal to the plain ones in outputs and gradients.

The decoder's two recurrences are built in three layers, which can be read in this order:

- `lstm` and `attention_loop` are autograd functions. They allocate a tape for all steps, and
  compute what needs no recurrence as large products before and after the loop.
- `chunks` and `graphs` hold the runners, which walk over that tape 16 steps at a time.
- `kernels` lists the code that can compute such a chunk: torch's operators or Triton's kernels.

`TTS.model.paths` names the combinations, and `parity` holds each of them to the plain pass.
"""
