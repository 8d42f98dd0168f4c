"""Opens a model."""

import importlib
from pathlib import Path

from exactq.models.graph import Model, ModelError
from exactq.saving import FilePath


def read_model(source: FilePath | Model) -> Model:
    if isinstance(source, Model):
        return source
    path = Path(source)
    with path.open("rb") as file:
        is_tflite = file.read(8)[4:] == b"TFL3"
    if not is_tflite and path.suffix.lower() != ".onnx":
        raise ModelError(f"{path}: not a model: it lacks TFLite's mark TFL3, and is no .onnx file")
    # Each reader needs its format's library, and a user may have only one.
    reader = "tflite_reader" if is_tflite else "onnx_reader"
    model: Model = importlib.import_module(f"exactq.models.{reader}").read(path)
    if not any(layer.call for layer in model.layers):
        others = [
            f"; {layer.label}: {layer.not_judged}" for layer in model.layers if not layer.move
        ]
        raise ModelError(
            f"{path}: a float model, or one with no quantized layer that exactq knows"
            + "".join(others[:1])
        )
    return model
