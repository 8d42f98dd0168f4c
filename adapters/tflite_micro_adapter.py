"""tflite-micro's own kernels for conversions and layers, for `exactq check --command`."""

from importlib.metadata import version

from layers import LAYER_KEYS
from protocol import Case, Result, axis_of, require, serve
from tflite_micro.python.tflite_micro.runtime import Interpreter
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema
from tflite_models import CONVERSIONS, LAYERS, model_of, serialize

ARENA_BYTES = 1 << 22


def run(case: Case) -> Result:
    require("u8" not in (case["in"], case["out"]), "signed types")
    require(axis_of(case) is None, "one scale")
    model = model_of(case)
    interpreter = Interpreter.from_bytes(serialize(schema, model), arena_size=ARENA_BYTES)
    for index, values in enumerate(model.feeds):
        interpreter.set_input(values, index)
    interpreter.invoke()
    return {"y": interpreter.get_output(0).reshape(-1)}


if __name__ == "__main__":
    source = f"tflite-micro {version('tflite-micro')}"
    serve(source, dict.fromkeys([*CONVERSIONS, *LAYERS], run), LAYER_KEYS)
