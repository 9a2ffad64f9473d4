"""Taking the weights out of an exported graph, so that one small file serves every model of the same design."""

from collections.abc import Container, Mapping
from typing import Any

from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper

from mlbt_convlab.model.stored_weights import PRODUCT_MATRIX, PRODUCT_SCALE

_RUNTIME_DOMAIN = "com.microsoft"


def _placeholder(name: str, data_type: int, shape: list[int]) -> TensorProto:
    """A weight whose numbers are handed to the session that loads the graph."""
    tensor = TensorProto(name=name, data_type=data_type, dims=shape, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="weights")
    return tensor


def _weights_as_placeholders(graph: GraphProto, weights: Container[str]) -> None:
    for at in reversed(range(len(graph.input))):
        if graph.input[at].name in weights:
            value = graph.input.pop(at)
            shape = [axis.dim_value for axis in value.type.tensor_type.shape.dim]
            graph.initializer.append(_placeholder(value.name, value.type.tensor_type.elem_type, shape))


def _linear_weight(node: NodeProto, transposed: Mapping[str, str]) -> str | None:
    """The `[outputs, inputs]` matrix that `node` multiplies by, if it is a linear layer."""
    if node.op_type == "MatMul":
        return transposed.get(node.input[1])
    is_linear = node.op_type == "Gemm" and any(one.name == "transB" and one.i for one in node.attribute)
    return node.input[1] if is_linear else None


def _multiply_in_eight_bits(graph: GraphProto, quantised: Container[str]) -> None:
    """A product that no input reaches stays in floats, because the runtime works it out only once."""
    shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    transposed = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Transpose"}
    varying, matrices = {value.name for value in graph.input}, {}
    for node in graph.node:
        if varying.intersection(node.input):
            varying.update(node.output)
        matrix = _linear_weight(node, transposed)
        if matrix is not None and matrix in quantised and node.input[0] in varying:
            inputs = [node.input[0], matrix + PRODUCT_MATRIX, matrix + PRODUCT_SCALE, "", *node.input[2:]]
            node.CopyFrom(helper.make_node("DynamicQuantizeMatMul", inputs, node.output, domain=_RUNTIME_DOMAIN))
            matrices[matrix] = shapes[matrix]
    for matrix, (outputs, inputs_count) in matrices.items():
        graph.initializer.append(_placeholder(matrix + PRODUCT_MATRIX, TensorProto.INT8, [inputs_count, outputs]))
        graph.initializer.append(_placeholder(matrix + PRODUCT_SCALE, TensorProto.FLOAT, [outputs]))


def _fold_biases(graph: GraphProto) -> None:
    """The 8-bit product adds a bias as it writes its result."""
    vectors = {tensor.name for tensor in graph.initializer if len(tensor.dims) == 1}
    products = {node.output[0]: node for node in graph.node if node.domain == _RUNTIME_DOMAIN}
    for node in graph.node:
        product = products.get(node.input[0]) if node.op_type == "Add" and node.input[1] in vectors else None
        if product and not any(product.input[4:]):
            inputs = [*product.input[:4], node.input[1]]
            node.CopyFrom(helper.make_node(product.op_type, inputs, node.output, domain=_RUNTIME_DOMAIN))


def _drop_unused(graph: GraphProto) -> None:
    needed = {value.name for value in graph.output}
    for at in reversed(range(len(graph.node))):
        if needed.intersection(graph.node[at].output):
            needed.update(graph.node[at].input)
        else:
            del graph.node[at]
    for values in (graph.initializer, graph.input):
        for at in reversed(range(len(values))):
            if values[at].name not in needed:
                del values[at]


def _drop_notes(model: ModelProto) -> None:
    """The exporter's notes quote the source files, with their paths. The runtime works out shapes by itself."""
    graph = model.graph
    graph.ClearField("value_info")
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")


def detach(model: ModelProto, weights: Container[str], quantised: Container[str]) -> list[str]:
    """Replace the inputs of `model` that are `weights` with placeholders.

    Args:
        model: The exported graph, which is changed in place.
        weights: The names of the weights that a bundle stores.
        quantised: Those of them to multiply by in eight bits.

    Returns:
        The placeholders' names.
    """
    graph = model.graph
    _weights_as_placeholders(graph, weights)
    _multiply_in_eight_bits(graph, quantised)
    _fold_biases(graph)
    _drop_unused(graph)
    model.opset_import.append(helper.make_opsetid(_RUNTIME_DOMAIN, 1))
    _drop_notes(model)
    return [tensor.name for tensor in graph.initializer if tensor.data_location == TensorProto.EXTERNAL]
