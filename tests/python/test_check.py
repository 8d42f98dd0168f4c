"""`exactq.check`, on sound functions and on each kind of faulty one."""

import json
import sys
import threading
import time

import gguf
import numpy as np
import pytest

import exactq

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
ONNX = {"dialect": "onnx", "in_type": "f32", "out_type": np.int8, "cases": 100, "max_elements": 40}


def quantize(x, scale, zero_point):
    with np.errstate(over="ignore"):
        return np.clip(np.rint(x / scale) + zero_point, -128, 127).astype(np.int8)


def finding_of(function, **options):
    with pytest.raises(AssertionError) as caught:
        exactq.check(function, "quantize", **ONNX | options)
    return caught.value


def test_a_sound_function_passes_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert exactq.check(quantize, "quantize", **ONNX, seed=5) == (100, 0, 5)
    finding_of(lambda x: x)
    assert not list(tmp_path.iterdir())


def test_a_wrong_rounding_is_shrunk_explained_and_saved(tmp_path):
    def ties_up(x, scale):
        with np.errstate(over="ignore"):
            return quantize(np.floor(x / scale + 0.5), 1, 0)

    error = finding_of(ties_up, save=tmp_path / "found.jsonl", min_scale=1e-3, max_scale=1e3)
    assert len(error.case["x"]) == 1
    assert "steps of onnx" in str(error) and "ties_up(array([" in str(error)
    assert "relay" not in str(error)
    args, kwargs = error.call.args, error.call.kwargs
    assert ties_up(*args, **kwargs) != quantize(*args, 0)
    assert json.loads((tmp_path / "found.jsonl").read_text())["x"] == error.case["x"]


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda y: y.astype(np.int32), "it returned int32, where out_type is int8"),
        (lambda y: y.astype(np.float32), "it returned float32"),
        (lambda y: y.tolist(), "where out_type is int8"),
        (lambda y: y.ravel(), "it returned the shape"),
        (lambda y: y[None], "it returned the shape"),
        (lambda y: None, "it returned NoneType"),
        (lambda y: {"skip": "not today"}, "it returned dict"),
        (lambda y: sys.exit(0), "SystemExit"),
        (lambda y: pytest.skip("not today"), "Skipped"),
        (lambda y: y if y.size < 20 else 1 / 0, "ZeroDivisionError"),
    ],
)
def test_right_values_do_not_excuse_anything_else(spoil, said):
    error = finding_of(lambda x, scale, zero_point: spoil(quantize(x, scale, zero_point)))
    assert said in str(error)
    assert said.split()[0] in f"{type(error.__cause__).__name__} {error.__cause__}"


def test_a_hang_is_a_finding_that_shows_where_and_is_stopped():
    stopped = threading.Event()

    def hangs(x, scale, zero_point):
        try:
            while x.size > 8:
                time.sleep(0.01)
        except SystemExit:
            stopped.set()
            raise
        return quantize(x, scale, zero_point)

    error = finding_of(hangs, timeout=2)
    assert "no answer in time" in str(error) and "in hangs" in str(error)
    assert stopped.wait(10)


def test_a_function_that_skips_everything_has_not_passed():
    def skips(x):
        raise exactq.UnsupportedError("nothing")

    with pytest.raises(exactq.ExactqError, match="skip"):
        exactq.check(skips, "quantize", **ONNX)


def test_the_signature_says_which_cases_come():
    seen = set()

    def per_channel(data, scale, zero_point, axis, out_max, *, unrelated=3):
        seen.add((axis is None, out_max == 127, unrelated))
        return exactq.quantize(
            data, scale, zero_point, dialect="onnx", out_type="i8", axis=axis, out_max=out_max
        )

    with pytest.raises(exactq.ExactqError, match="names only one of out_min and out_max"):
        exactq.check(per_channel, "quantize", **ONNX)

    def clamps(data, scale, zero_point, axis, out_min, out_max):
        return np.maximum(per_channel(data, scale, zero_point, axis, out_max), np.int8(out_min))

    exactq.check(clamps, "quantize", **ONNX)
    assert len(seen) == 4
    exactq.check(lambda x: quantize(x, np.float32(0.1), 0), "quantize", **ONNX, scale=0.1)
    # Naming a field, even through **, claims it.
    assert (
        "axis"
        in finding_of(lambda x, **rest: quantize(x, rest["scale"].flat[0], 0), zero_point=0).case
    )


def test_a_layer_gets_arrays_and_owes_its_own_shape():
    def dense(x, w, bias, scale, zero_point, w_scale, out_scale, out_zero_point):
        sums = (x.astype(np.int64) - zero_point) @ w.T.astype(np.int64) + bias
        return exactq.requantize(
            sums.astype(np.int32),
            scale,
            out_scale,
            dialect="tflite",
            out_type="i8",
            w_scale=w_scale,
            out_zero_point=out_zero_point,
            axis=-1,
        )

    options = {"in_type": "i8", "out_type": "i8", "cases": 60, "max_elements": 200}
    assert exactq.check(dense, "fully_connected", runtime="tflite-micro", **options).cases == 60
    with pytest.raises(exactq.CheckError, match="wrong answer"):
        exactq.check(dense, "fully_connected", dialect="tflite-single", **options)


def test_blocks_come_and_go_as_arrays_of_bytes():
    q4_0 = gguf.GGMLQuantizationType.Q4_0
    options = {"dialect": "ggml", "format": "q4_0", "cases": 40, "max_elements": 256}

    def by_rows(bytes, shape):
        return gguf.dequantize(bytes.reshape(-1, 18), q4_0).reshape(shape)

    assert exactq.check(by_rows, "block_dequantize", **options).cases == 40
    with pytest.raises(exactq.CheckError, match="wrong answer"):
        exactq.check(lambda x: gguf.quantize(-x.ravel(), q4_0), "block_quantize", **options)


def test_a_block_s_elements_and_scales_are_shaped():
    def scaled(x, scale):
        return (x.reshape(*scale.shape, 32) * scale[..., None]).reshape(x.shape)

    options = {"dialect": "ocp", "format": "mxfp4", "cases": 40, "max_elements": 256}
    assert exactq.check(scaled, "block_dequantize", **options).cases == 40


@pytest.mark.parametrize(
    ("function", "op", "options", "said"),
    [
        (lambda x, s: x, "quantize", ONNX, "the parameter s, which is not one of quantize's"),
        (quantize, "quantise", ONNX, "'quantise' is not one of quantize"),
        (quantize, "quantize", {}, "dialect"),
        (quantize, "quantize", ONNX | {"max_element": 3}, "max-element"),
        (quantize, "quantize", ONNX | {"target": "scalar"}, "target"),
        (7, "quantize", ONNX, "not a callable"),
    ],
)
def test_a_bad_set_up_is_no_assertion(function, op, options, said):
    with pytest.raises(exactq.ExactqError, match=said):
        exactq.check(function, op, **options)
