"""A stand-in `cuda` device for a CPU-only torch: real values, CUDA's rules and counted launches.

Inside `stand_in()`, a tensor on "cuda" is a `Cuda`, which wraps an ordinary one. Every operator
passes through `dispatch`, which

- refuses what CUDA refuses: mixed devices, a CPU's generator, and waiting during a capture;
- counts launches, waits and copies from unpinned memory, in `state`;
- records operators during a capture, so that a graph replays them on the same addresses;
- keeps what was allocated in a cache, which a capture cannot free, and a plan for each FFT's shape;
- refuses all work after a bad address, such as a graph's use of a workspace that has been freed.

Autocast follows CUDA's lists. Triton's kernels run in its interpreter. Nothing here knows of NCCL,
cuDNN, the order of streams or speed. It changes torch for good and uses its private parts, so it
needs a process of its own and the version of torch that `tests/gpu/test_gpu.py` names.
"""

import contextlib
import ctypes
import weakref
from collections import Counter
from types import SimpleNamespace
from unittest import mock

import torch
import torch._dynamo  # It lists torch.cuda's functions on import, so before they are replaced.
from cuda_kernels import CUDA_ONLY
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
CUDA = torch.device("cuda", 0)

COPIES = {aten._to_copy.default, aten.copy_.default}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
WAITS = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal, aten._unique2}
FFTS = {aten._fft_r2c, aten._fft_c2r, aten._fft_c2c}
NO_KERNEL = {
    *(aten.empty, aten.empty_like, aten.new_empty, aten.empty_strided, aten.new_empty_strided),
    *(aten._unsafe_view, aten.unsafe_split, aten.is_same_size, aten.set_, aten.resize_),
}


class Stream:
    """`torch.cuda.Stream`. All graphs that are recorded on one share its cuBLAS workspace."""

    def __init__(self, _device=None):
        self.workspace = object()

    def wait_stream(self, _other):
        pass


class State:
    """What the device is and what it has done. Tests read it, and set it to cause faults."""

    def __init__(self):
        self.pinned = weakref.WeakSet()
        self.reset()

    def reset(self):
        self.capability = (9, 0)
        self.architectures = ["sm_75", "sm_80", "sm_90"]  # that torch was built for
        self.memory = 2**34
        self.used_by_others = 0  # bytes that other programs hold
        self.memory_fraction = 1.0
        self.cached = 0  # bytes that have been allocated since the cache was emptied
        self.cache_fills_the_card = False  # Then a capture finds no memory beside it.
        self.fft_plans = SimpleNamespace(max_size=4096, shapes=[])
        self.driver_suits = True  # Else the driver lists the card, and CUDA does not start.
        self.ruined = False
        self.stream = Stream()  # the current one
        self.watch = lambda operator, arguments: None  # It sees each operator, and may raise.
        self.interpret_triton = True  # A test that only counts launches saves time without.
        self.in_backward = False
        self.tape = None  # the kernels of the capture that is under way
        self.capture_spoiled = False
        self.generator_captured = False
        self.reset_counts()

    def reset_counts(self):
        self.launches = Counter()  # by operator; a whole graph is one launch
        self.replayed = 0  # kernels inside graphs
        self.waits = Counter()  # by cause
        self.unpinned_copies = 0

    @property
    def kernels(self):
        return self.launches.total() - self.launches["graph"] + self.replayed


state = State()


class Cuda(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_cuda, is_meta = CUDA, True, False

    def __new__(cls, values):
        self = torch.Tensor._make_wrapper_subclass(
            cls,
            values.shape,
            values.stride(),
            values.storage_offset(),
            dtype=values.dtype,
            device=CUDA,
            dispatch_device=True,
            storage_size=values.untyped_storage().nbytes(),
        )
        self.values_ = values
        return self

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"Cuda({self.values_})"

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return dispatch(func, args, kwargs or {})


class Mode(TorchDispatchMode):
    """Catches the operators that make a "cuda" tensor without being given one."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        composite = torch._C.DispatchKey.CompositeImplicitAutograd
        if (
            torch.is_inference_mode_enabled()  # It skips the layer that splits such operators.
            and func.namespace == "aten"
            and torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), composite)
        ):
            with self:
                return func._op_dk(composite, *args, **kwargs or {})
        return dispatch(func, args, kwargs or {})


def unwrap(tree):
    return tree_map_only(Cuda, lambda tensor: tensor.values_, tree)


def refuse_if_ruined():
    if state.ruined:
        raise RuntimeError("CUDA error: an illegal memory access was encountered")


def wait(cause):
    refuse_if_ruined()
    if state.tape is not None:
        state.capture_spoiled = True
        raise RuntimeError(f"CUDA error: {cause} is not permitted when stream is capturing")
    state.waits[cause] += 1


def dispatch(func, args, kwargs):
    if func is torch.ops.prim.device.default:
        # Autograd's engine would ask a "cuda" tensor for its stream, and there are none.
        return torch.device("meta") if state.in_backward else CUDA
    if func.overloadpacket in (aten._use_cudnn_ctc_loss, aten._use_miopen_ctc_loss):
        return False  # There is neither library, so torch takes its own kernel.
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    on_device = [tensor for tensor in tensors if isinstance(tensor, Cuda)]
    on_host = [tensor for tensor in tensors if not isinstance(tensor, Cuda)]
    if kwargs.get("device"):
        ends_on_device = kwargs["device"].type != "cpu"
    else:
        ends_on_device = isinstance(args[0], Cuda) if func in COPIES else bool(on_device)
    if not (on_device or ends_on_device):
        return func(*args, **kwargs)
    _apply_rules(func, args, kwargs, on_device, on_host, ends_on_device)

    plain_args, plain_kwargs = unwrap((args, kwargs))
    if kwargs.get("device"):
        plain_kwargs["device"] = torch.device("cpu")
    state.watch(func, plain_args)
    refuse_if_ruined()

    def run():
        return CUDA_ONLY.get(func, func)(*plain_args, **plain_kwargs)

    kind, in_place = func.overloadpacket, func._schema.is_mutable
    is_kernel = not (func.is_view or kind in NO_KERNEL or torch.Tag.inplace_view in func.tags)
    if is_kernel and in_place and state.tape is not None:  # A capture changes no values.
        state.tape.append(run)
        return next((value for value in kwargs.values() if isinstance(value, Cuda)), args[0])
    result = run()
    if is_kernel and state.tape is not None:
        state.tape.append(lambda: _overwrite(result, run()))
    elif is_kernel:
        state.launches[kind.__name__] += 1
        if isinstance(result, torch.Tensor) and not in_place:
            state.cached += result.nbytes
    if kind in FFTS and args[0].shape not in (plans := state.fft_plans).shapes:
        plans.shapes = [*plans.shapes, args[0].shape][-plans.max_size :]

    if in_place:
        return _same_wrappers(result, tensors)
    if kind is aten._pack_padded_sequence:  # Its batch sizes stay on the host.
        return Cuda(result[0]), result[1]
    if not ends_on_device:
        return result
    view_mode = torch.inference_mode(args[0].is_inference()) if func.is_view else None
    with view_mode or contextlib.nullcontext():
        return tree_map_only(torch.Tensor, Cuda, result)


def _apply_rules(func, args, kwargs, on_device, on_host, ends_on_device):
    kind = func.overloadpacket
    if func in COPIES and (on_host or not ends_on_device):
        non_blocking = kwargs.get("non_blocking") or args[2:3] == (True,)
        if not non_blocking or state.tape is not None:
            wait("copy to device" if ends_on_device else "copy to host")
        elif ends_on_device and on_host[0].untyped_storage() not in state.pinned:
            state.unpinned_copies += 1
    elif on_host and kind in INDEXING and isinstance(args[0], Cuda):
        wait("index from host")
    elif on_host and not kwargs.get("device") and kind is not aten._pack_padded_sequence:
        scalars = all(tensor.ndim == 0 for tensor in on_host) and torch.Tag.pointwise in func.tags
        if not scalars or (func._schema.is_mutable and not isinstance(args[0], Cuda)):
            raise RuntimeError(f"{func}: expected all tensors to be on the same device")
    by_mask = kind in INDEXING and any(tensor.dtype == torch.bool for tensor in on_device[1:])
    if kind in WAITS or by_mask:
        wait(str(kind))
    if kwargs.get("generator") is not None:
        raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
    random = torch.Tag.nondeterministic_seeded in func.tags
    if random and state.generator_captured and state.tape is None:
        raise RuntimeError("Offset increment outside graph capture encountered unexpectedly.")


def _overwrite(old, new):
    for target, source in zip(tree_leaves(old), tree_leaves(new), strict=True):
        if target is not None:
            target.copy_(source)


def _same_wrappers(result, tensors):
    """An in-place operator returns the wrappers that it was given, in their new shapes."""
    for tensor in tensors:
        values = unwrap(tensor)
        if (tensor.shape, tensor.stride()) != (values.shape, values.stride()):
            with torch._C._DisableTorchDispatch(), torch.no_grad():
                tensor.data = Cuda(values)
    given = {id(unwrap(tensor)): tensor for tensor in tensors}
    return tree_map_only(
        torch.Tensor, lambda x: given[id(x)] if id(x) in given else Cuda(x), result
    )


class Graph:
    """`torch.cuda.CUDAGraph`, with a fault of torch 2.6 and one of later versions.

    A spoiled capture keeps hold of the generator, and a graph's end frees its stream's workspace.
    """

    stream = None

    def __del__(self):
        if self.stream:
            self.stream.workspace = object()

    def capture_begin(self, pool=None, capture_error_mode="global"):
        wait("capture")
        self.stream, self.workspace = state.stream, state.stream.workspace
        if state.cache_fills_the_card and state.cached:
            raise torch.OutOfMemoryError("CUDA out of memory")
        self.tape = state.tape = []
        state.generator_captured, state.capture_spoiled = True, False

    def capture_end(self):
        state.tape = None
        if state.capture_spoiled:
            raise RuntimeError("CUDA error: operation failed due to a previous error in capture")
        state.generator_captured = False

    def replay(self):
        state.ruined |= self.workspace is not self.stream.workspace
        refuse_if_ruined()
        state.launches["graph"] += 1
        state.replayed += len(self.tape)
        with torch._C._DisableTorchDispatch():
            for kernel in self.tape:
                kernel()


def _pin(tensor):
    assert not isinstance(tensor, Cuda), "only dense CPU tensors can be pinned"
    pinned = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype).copy_(tensor)
    state.pinned.add(pinned.untyped_storage())
    return pinned


def _triton_on_the_device():
    """Makes Triton's interpreter take `Cuda` tensors, and count and record its launches."""
    try:
        from triton.runtime.interpreter import GridExecutor
    except ImportError:
        return contextlib.nullcontext()
    interpret = GridExecutor.__call__

    def launch(executor, **arguments):
        if any(type(value) is torch.Tensor for value in arguments.values()):
            raise ValueError("Pointer argument cannot be accessed from Triton (cpu tensor?)")
        plain = unwrap(arguments)
        state.watch(executor.fn, plain)

        def run():
            if state.interpret_triton:
                with torch._C._DisableTorchDispatch():
                    interpret(executor, **plain)

        if state.tape is not None:
            state.tape.append(run)
        else:
            state.launches[executor.fn.__name__] += 1
            run()

    return mock.patch.object(GridExecutor, "__call__", launch)


def _cuda_functions():
    def nothing(*_, **__):
        return None

    def empty_cache():
        refuse_if_ruined()
        if state.tape is None:
            state.cached = 0

    def init():
        if not state.driver_suits:
            raise RuntimeError("The NVIDIA driver on your system is too old (found version 11040).")

    def free_and_total(_=None):
        return state.memory - state.used_by_others - state.cached, state.memory

    def properties(_=None):
        major, minor = state.capability
        return SimpleNamespace(name="stand-in", total_memory=state.memory, major=major, minor=minor)

    return {
        "is_available": lambda: state.driver_suits,
        "is_initialized": lambda: state.driver_suits,
        "init": init,
        "manual_seed_all": nothing,
        "device_count": lambda: 1,
        "current_device": lambda: 0,
        "_lazy_init": nothing,
        "set_device": nothing,
        "synchronize": lambda _=None: wait("synchronize"),
        "get_device_properties": properties,
        "get_arch_list": lambda: state.architectures,
        "is_bf16_supported": lambda including_emulation=True: (
            including_emulation or state.capability >= (8, 0)
        ),
        "memory_reserved": lambda _=None: state.cached,
        "mem_get_info": free_and_total,
        "empty_cache": empty_cache,
        "max_memory_allocated": lambda _=None: 0,
        "reset_peak_memory_stats": nothing,
        "set_per_process_memory_fraction": lambda fraction, _=None: setattr(
            state, "memory_fraction", fraction
        ),
        "Stream": Stream,
        "current_stream": lambda _=None: state.stream,
        "stream": lambda stream: mock.patch.object(state, "stream", stream),
        "graph_pool_handle": nothing,
        "CUDAGraph": Graph,
    }


@contextlib.contextmanager
def stand_in():
    run_backward = torch.autograd._engine_run_backward

    def flagged_backward(*args, **kwargs):
        with mock.patch.object(state, "in_backward", True):
            return run_backward(*args, **kwargs)

    # A CPU wheel has no device guard for CUDA, and aborts without one. It gets the meta device's.
    c10 = ctypes.CDLL(f"{torch.__path__[0]}/lib/libc10.so")
    guards = (ctypes.c_void_p * 21).in_dll(c10, "_ZN3c104impl26device_guard_impl_registryE")
    cuda_type, meta_type = 1, 14
    guards[cuda_type] = guards[meta_type]
    torch._C._set_only_lift_cpu_tensors(True)  # Else torch.tensor(..., device=) bypasses `Mode`.
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    torch.utils._foreach_utils._foreach_supported_types.append(Cuda)
    with (
        mock.patch.multiple(torch.cuda, **_cuda_functions()),
        mock.patch.object(
            type(torch.backends.cuda.cufft_plan_cache), "__getitem__", lambda *_: state.fft_plans
        ),
        mock.patch.object(torch.Tensor, "pin_memory", _pin),
        mock.patch.object(torch.autograd, "_engine_run_backward", flagged_backward),
        torch.autograd.set_multithreading_enabled(False),
        _triton_on_the_device(),
        Mode(),
    ):
        yield state
