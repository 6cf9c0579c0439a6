"""Joining traced torch functions into one ONNX graph with loops.

Tracing follows one example, so it cannot record a loop that ends when the data says so. Here each
stretch between loops is traced alone, and the stretches pass their results to each other by name.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from TTS.exporting.tracing import OPSET, trace

Value = Tensor | tuple[Tensor, ...]
Results = dict[str, Value]

_IR_VERSION = 8  # the oldest that goes with the opset, so that older runtimes open the file


class _Wire(NamedTuple):
    """A tensor of the graph, and what it held for the example."""

    name: str
    example: Tensor

    def declared(self, shape: Sequence[int | str] | None = None) -> onnx.ValueInfoProto:
        """By default every size is left open, since a loop may change it."""
        kind = helper.np_dtype_to_tensor_dtype(self.example.numpy().dtype)
        return helper.make_tensor_value_info(self.name, kind, shape or [None] * self.example.ndim)


_Wires = _Wire | list[_Wire]  # a list stands for a tuple of tensors


def _listed(wires: _Wires) -> list[_Wire]:
    return wires if isinstance(wires, list) else [wires]


def _tensors(results: Results) -> list[Tensor]:
    groups = (value if isinstance(value, tuple) else (value,) for value in results.values())
    return [tensor for group in groups for tensor in group]


class OnnxGraph:
    """Values by name, and the nodes that made them. A loop's body is a `OnnxGraph` too."""

    def __init__(self, inputs: Mapping[str, Tensor]) -> None:
        self._inputs = [_Wire(name, example) for name, example in inputs.items()]
        self._values: dict[str, _Wires] = {wire.name: wire for wire in self._inputs}
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []
        self._numbers = count()

    def run(
        self,
        function: Callable[..., Results],
        model: nn.Module | None = None,
        rewrite: Callable[[onnx.ModelProto], onnx.ModelProto] | None = None,
    ) -> None:
        """Add a function, whose parameters name its inputs and whose result names its outputs."""
        arguments = [self._values[name] for name in inspect.signature(function).parameters]

        def called_with(*tensors: Tensor) -> Results:
            given = iter(tensors)
            values = [
                tuple(next(given) for _ in wires) if isinstance(wires, list) else next(given)
                for wires in arguments
            ]
            return function(*values)

        inputs = {wire.name: wire.example for wires in arguments for wire in _listed(wires)}
        outputs: list[_Wire] = []
        for name, value in called_with(*inputs.values()).items():
            made = [self._new_wire(name, tensor) for tensor in _tensors({name: value})]
            self._values[name] = made if isinstance(value, tuple) else made[0]
            outputs += made
        axes = {
            name: {axis: f"{name}_{axis}" for axis in range(example.ndim)}
            for name, example in (*inputs.items(), *outputs)
        }
        names = [wire.name for wire in outputs]
        part = trace(lambda *given: _tensors(called_with(*given)), inputs, names, axes, model)
        self._include((rewrite(part) if rewrite else part).graph)

    @contextmanager
    def loop(
        self, *, while_true: str, carried: Sequence[str], stacked: Sequence[str] = ()
    ) -> Iterator["OnnxGraph"]:
        """Repeat what is run on the body, for as long as the boolean `while_true` holds.

        The `carried` values pass from each round to the next, and out of the loop. The `stacked`
        ones come out with a new first axis, which has a row for each round.
        """
        body = OnnxGraph({})
        body._numbers, body._values = self._numbers, dict(self._values)
        changing = [while_true, *carried]
        first = self._wires_of(changing)
        body._rename(changing)
        body._inputs = [self._new_wire("round", torch.tensor(0)), *body._wires_of(changing)]
        yield body

        self._rename(carried)
        for name, wire in zip(stacked, body._wires_of(stacked), strict=True):
            self._values[name] = self._new_wire(name, torch.stack([wire.example] * 3))
        returned = [wire.declared() for wire in body._wires_of([*changing, *stacked])]
        taken = [wire.declared() for wire in body._inputs]
        inner = helper.make_graph(
            body._nodes, f"while_{while_true}", taken, returned, body._weights
        )
        no_round_limit = ""
        inputs = [no_round_limit, *(wire.name for wire in first)]
        outputs = [wire.name for wire in self._wires_of([*carried, *stacked])]
        self._nodes.append(helper.make_node("Loop", inputs, outputs, body=inner))

    def finished(self, output: str, shapes: Mapping[str, Sequence[int | str]]) -> onnx.ModelProto:
        """The whole model. `shapes` has those of the inputs, and that of the one output."""
        (wire,) = self._wires_of([output])
        nodes = [*self._nodes, helper.make_node("Identity", [wire.name], [output])]
        inputs = [given.declared(shapes[given.name]) for given in self._inputs]
        outputs = [wire._replace(name=output).declared(shapes[output])]
        graph = helper.make_graph(nodes, "voice", inputs, outputs, self._weights)
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _new_wire(self, name: str, example: Tensor) -> _Wire:
        return _Wire(f"{name}#{next(self._numbers)}", example)

    def _wires_of(self, names: Sequence[str]) -> list[_Wire]:
        return [wire for name in names for wire in _listed(self._values[name])]

    def _rename(self, names: Sequence[str]) -> None:
        """Give these values new wires, since ONNX assigns each name only once."""
        for name in names:
            old = self._values[name]
            new = [self._new_wire(name, wire.example) for wire in _listed(old)]
            self._values[name] = new if isinstance(old, list) else new[0]

    def _include(self, part: onnx.GraphProto) -> None:
        """Take in a traced graph, whose inputs and outputs already bear our wires' names."""
        prefix = f"{next(self._numbers)}/"
        inner = onnx.compose.add_prefix_graph(part, prefix)
        self._nodes += [
            *(helper.make_node("Identity", [x.name], [prefix + x.name]) for x in part.input),
            *inner.node,
            *(helper.make_node("Identity", [prefix + x.name], [x.name]) for x in part.output),
        ]
        self._weights += inner.initializer
