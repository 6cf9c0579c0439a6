"""Telling a shortage of memory from any other error, for those who then split a batch."""

import torch

# Only torch's GPU allocator has an error type for it. The others raise a RuntimeError with these.
_SIGNS = (
    "out of memory",  # the CUDA driver, Triton and Apple's allocator
    "alloc_failed",  # cuBLAS, cuFFT and cuDNN 8
    "allocation_failed",  # cuDNN 9
    "unable to find an engine",  # cuDNN, when no algorithm's workspace fits
    "unable to find a valid cudnn algorithm",
    "can't allocate memory",  # torch's CPU allocator
    "not enough memory",  # the same on Windows
)


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and any(sign in str(error).lower() for sign in _SIGNS)
