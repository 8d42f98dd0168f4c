"""Explains, runs, compares, inspects and proves quantized .tflite and .onnx models."""

from exactq.models.explaining import Explanation, explain
from exactq.models.graph import ModelError
from exactq.models.inspecting import Inspection, inspect
from exactq.models.proving import Proof, prove
from exactq.models.running import Comparison, Run, diff, dump, run

__all__ = [
    "Comparison",
    "Explanation",
    "Inspection",
    "ModelError",
    "Proof",
    "Run",
    "diff",
    "dump",
    "explain",
    "inspect",
    "prove",
    "run",
]
