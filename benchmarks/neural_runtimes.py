"""Our 8-bit matrix products against ONNX Runtime's, on those of one step of t5-small's decoder.

    pip install '.[neural]' onnx onnxruntime
    python benchmarks/neural_runtimes.py

Each of ONNX Runtime's two operators gets all the products in one graph, on one thread. A runtime
is batch invariant if a row's result is the same alone as beside others, which runs need to repeat.
"""

from collections.abc import Callable
from statistics import median
from time import process_time

import numpy as np
import onnxruntime
from figures import machine, table
from onnx import TensorProto, helper, numpy_helper

from onlinemt.arrays.kernels import Array
from onlinemt.neural.int8.linear import ZERO, Linear

# Outputs and inputs: six layers of attention and feed-forward matrices, and the logits.
SHAPES = [*[(512, 512)] * 4, (1024, 512), (2048, 512), (512, 2048)] * 6 + [(32128, 512)]
ROWS = 4, 32  # Of one sentence's beam, and of a batch.
REPEATS = 30
BLOCK = 128  # The inputs that share a scale in `MatMulNBits`.

Runtime = Callable[[dict[str, Array]], list[Array]]  # From the inputs, which their widths name.


def ours(matrices: list[Array]) -> Runtime:
    products = [(Linear.of(matrix), str(matrix.shape[1])) for matrix in matrices]
    return lambda inputs: [linear(inputs[width]) for linear, width in products]


def onnx(operator: str, matrices: list[Array]) -> Runtime:
    def declared(name: str) -> object:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)

    nodes, constants = [], []
    for k, matrix in enumerate(matrices):
        (outputs, inputs), options = matrix.shape, {}
        weights, scales = matrix.T.astype(np.int8), np.ones(outputs, np.float32)
        if operator == "MatMulNBits":
            weights = (matrix + ZERO).astype(np.uint8).reshape(outputs, -1, BLOCK)
            scales = np.ones(weights.shape[:2], np.float32)
            options = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK}
            options["accuracy_level"] = 4  # Rounds the inputs to 8 bits too.
        constants += map(numpy_helper.from_array, (weights, scales), (f"w{k}", f"s{k}"))
        names = [str(inputs), f"w{k}", f"s{k}"], [f"y{k}"]
        nodes.append(helper.make_node(operator, *names, domain="com.microsoft", **options))
    ends = [declared("512"), declared("2048")], [declared(node.output[0]) for node in nodes]
    versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "step", *ends, constants)
    model = helper.make_model(graph, opset_imports=versions, ir_version=10)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    return lambda inputs: session.run(None, inputs)


def main() -> None:
    chance = np.random.default_rng(0)
    matrices = [chance.integers(-127, 128, shape).astype(np.float32) for shape in SHAPES]
    for matrix in matrices:
        matrix[:, 0] = 127  # Makes every scale 1.
    whole = {str(n): chance.standard_normal((max(ROWS), n), np.float32) for n in (512, 2048)}
    batches = {rows: {name: x[:rows] for name, x in whole.items()} for rows in (1, *ROWS)}
    runtimes = {"Ours": ours(matrices)}
    runtimes |= {name: onnx(name, matrices) for name in ("DynamicQuantizeMatMul", "MatMulNBits")}
    times: dict[tuple[str, int], list[float]] = {(n, rows): [] for n in runtimes for rows in ROWS}
    for _ in range(REPEATS):
        for (name, rows), own in times.items():
            start = process_time()
            runtimes[name](batches[rows])
            own.append(1000 * (process_time() - start))
    found, exact = [], whole["512"] @ matrices[0].T
    for name, run in runtimes.items():
        alone, together = run(batches[1])[0], run(whole)[0]
        error = float(100 * np.linalg.norm(together - exact) / np.linalg.norm(exact))
        is_invariant = bool((alone == together[:1]).all())
        found.append([name, *(median(times[name, rows]) for rows in ROWS), error, is_invariant])
    print(machine())
    table(["Runtime", *(f"ms for {n} rows" for n in ROWS), "Error, %", "Batch invariant"], found)


if __name__ == "__main__":
    main()
