"""Write the network as ONNX with 8-bit weights. The graph is built by hand, so that the LSTMs can skip padding."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from training.network import HIDDEN, Network

_SLOTS = 9


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | torch.Tensor | list[int] | int, **attributes: object) -> str:
        name = f"{operator}_{len(self.nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def _constant(self, value: torch.Tensor | list[int] | int) -> str:
        array = value.detach().numpy() if isinstance(value, torch.Tensor) else np.array(value, np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, values: str, layer: torch.nn.Linear) -> str:
        return self.add("Add", self.add("MatMul", values, layer.weight.T), layer.bias)

    def lstm(self, values: str, layer: torch.nn.LSTM) -> str:
        def stacked(name: str) -> torch.Tensor:
            # torch orders the gates input, forget, cell, output; ONNX input, output, forget, cell.
            both = torch.stack([getattr(layer, f"{name}_l0{direction}") for direction in ("", "_reverse")])
            return both.unflatten(1, (4, HIDDEN))[:, [0, 3, 1, 2]].flatten(1, 2)

        weights = stacked("weight_ih"), stacked("weight_hh"), torch.cat([stacked("bias_ih"), stacked("bias_hh")], 1)
        output = self.add("LSTM", values, *weights, "lengths", hidden_size=HIDDEN, direction="bidirectional")
        return self.add("Reshape", self.add("Transpose", output, perm=[0, 2, 1, 3]), [0, 0, -1])


@torch.no_grad()
def export(network: Network, path: Path) -> None:
    graph = _Graph()
    table = network.eval().table(torch.arange(network.table.size))
    scales = table.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
    stored = graph.add("Mul", graph.add("Cast", (table / scales).round().to(torch.int8), to=TensorProto.FLOAT), scales)
    slots = [graph.add("Gather", stored, graph.add("Gather", "rows", slot, axis=2)) for slot in range(_SLOTS)]
    padded = graph.add("Pad", graph.add("Sum", *slots), [1, 0, 0, 1, 0, 0])
    shifted = [graph.add("Slice", padded, [start], [end], [0]) for start, end in ((0, -2), (1, -1), (2, 2**31))]
    near = graph.add("Relu", graph.linear(graph.add("Concat", *shifted, axis=2), network.convolution))
    first = graph.lstm(near, network.lstms[0])
    scores = graph.linear(graph.add("Add", first, graph.lstm(first, network.lstms[1])), network.output)
    output = graph.add("Softmax", scores, axis=-1)

    inputs = [
        helper.make_tensor_value_info("rows", TensorProto.INT64, ["time", "batch", _SLOTS]),
        helper.make_tensor_value_info("lengths", TensorProto.INT32, ["batch"]),
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["time", "batch", network.output.out_features])]
    transitions = graph.add("Identity", network.transitions())
    outputs.append(helper.make_tensor_value_info(transitions, TensorProto.FLOAT, network.is_allowed.shape))
    body = helper.make_graph(graph.nodes, "tagger", inputs, outputs, graph.constants)
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    # Seven bits keep the sums from saturating on processors without VNNI.
    quantize_dynamic(model, path, ["MatMul", "LSTM"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
