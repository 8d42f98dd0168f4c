"""`exactq run` with the block ops."""

import block_kernel
import numpy as np
import pytest
from kernels import line_of

QUANTIZE, DEQUANTIZE = "run block_quantize x.npy", "run block_dequantize q.npy"
# More than one piece, whose edge falls inside a row.
SHAPE = (3, 96_000)


@pytest.fixture
def x(tmp_path):
    values = np.random.default_rng(1).standard_normal(SHAPE).astype(np.float32)
    values[-1, -1] = 9
    np.save(tmp_path / "x.npy", values)
    return values


def test_ggml_blocks_go_to_rows_of_bytes_and_back(exactq, tmp_path, x):
    flags = "--dialect ggml --format q4_0"
    assert exactq.json(0, f"{QUANTIZE} -o q.npy {flags}")["blocks"] == 9000
    blocks = np.hstack(block_kernel.q4_0(x.reshape(-1, 32)))
    assert np.array_equal(np.load(tmp_path / "q.npy"), blocks.reshape(3, -1))
    exactq.json(0, f"{DEQUANTIZE} -o y.npy {flags}")
    y = np.load(tmp_path / "y.npy")
    assert (y.shape, y.tobytes()) == (SHAPE, block_kernel.q4_0_values(blocks).tobytes())


def test_nvfp4_computes_its_tensor_scale_from_every_piece(exactq, tmp_path, x):
    flags = "--dialect torchao --format nvfp4"
    report = exactq.json(0, f"{QUANTIZE} -o q.npy --save-params p {flags}")
    wanted = block_kernel.nvfp4(x.reshape(-1, 16), None)
    q, s, t = (np.load(tmp_path / f"{name}.npy") for name in ("q", "p.scale", "p.tensor_scale"))
    assert report["tensor_scale"] == t == np.float32(9) / np.float32(2688)
    assert np.array_equal(q, wanted["y"].reshape(SHAPE))
    assert np.array_equal(s, wanted["scale"].reshape(3, -1))
    exactq.json(
        0, f"{DEQUANTIZE} -o y.npy --scale p.scale.npy --tensor-scale p.tensor_scale.npy {flags}"
    )
    assert np.load(tmp_path / "y.npy").tobytes() == (q * np.repeat(s * t, 16, axis=1)).tobytes()
    s[2, 5999] *= 2
    np.save(tmp_path / "s.npy", s)
    report = exactq.json(1, f"{QUANTIZE} --compare q.npy --scale s.npy {flags}")
    assert (report["differing"], report["first_differing"]) == (1, 17_999)


def test_a_narrow_file_is_widened_for_a_dialect_that_lacks_its_type(exactq, tmp_path):
    x = np.linspace(-3, 5, 64).astype(np.float16)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "q.npy", np.hstack(block_kernel.q4_0(x.astype("f4").reshape(2, 32))).ravel())
    assert exactq.json(0, f"{QUANTIZE} --compare q.npy --dialect ggml --format q4_0")["in"] == "f32"


def test_compare_explains_a_block_and_excuses_one_outside_the_domain(exactq, tmp_path):
    x = np.zeros((3, 32), np.float32)
    x[:, :2] = [[np.nan, 1], [127, 1], [127, 0.5]]
    np.save(tmp_path / "x.npy", x)
    exactq.json(0, f"{QUANTIZE} -o q.npy --dialect ggml-neon --format q8_0")
    theirs = np.load(tmp_path / "q.npy")
    theirs[0, 2] = 128
    np.save(tmp_path / "q.npy", theirs)
    words = f"{QUANTIZE} --compare q.npy --dialect ggml --format q8_0"
    done = exactq.run(words)
    assert done.returncode == 1
    assert done.stdout.startswith("block 2, from element 64 on:")
    assert line_of(done.stdout, "same block in") == "ggml-neon, ggml-avx2"
    assert exactq.json(1, words)["outside_domain"] == 1
    assert exactq.json(1, f"{words} --everywhere")["differing"] == 2


FLOATS, BYTES = np.ones((2, 32), np.float32), np.zeros((2, 18), np.uint8)
GGML, OCP = "--dialect ggml --format q4_0", "--dialect ocp --format mxfp4"


@pytest.mark.parametrize(
    ("words", "given", "cause"),
    [
        ("block_quantize --dialect ggml", FLOATS, "--format: missing"),
        ("block_quantize --dialect ggml --format q2_K", FLOATS, '--format: "q2_K" is not one of'),
        (f"block_quantize {GGML}", FLOATS.T, "shape: the last dimension must be a multiple"),
        (f"block_quantize {GGML}", BYTES, "does not take u8"),
        (f"block_quantize {GGML} --axis 0", FLOATS, "--axis: not a field"),
        (f"block_quantize {GGML} --save-params p", FLOATS, "ggml's bytes hold their scales"),
        (f"block_quantize {GGML} --compare in.npy", FLOATS, "its shape is not that of the result"),
        (f"block_quantize {OCP} --compare in.npy", FLOATS, "give their scales too"),
        (f"block_quantize {OCP} --compare in.npy --scale 1,1", FLOATS * np.nan, "next to nothing"),
        (
            "block_quantize --dialect torchao --format nvfp4 --tensor-scale -1",
            FLOATS[:0],
            "positive",
        ),
        (f"block_dequantize {GGML}", BYTES[:, 1:], "no multiple of the 18 bytes of a q4_0 block"),
        (f"block_dequantize {GGML}", FLOATS, "must hold ggml's bytes as uint8"),
        (f"block_dequantize {OCP}", FLOATS, "--scale: missing"),
        (f"block_dequantize {OCP} --scale 1", FLOATS, "--scale: needs 2 values"),
        (f"block_dequantize {OCP} --scale 1,0.3", FLOATS, "scale[1] is 0.3"),
        (f"block_dequantize {OCP} --scale 1,0.5", FLOATS * 5, "x[0] is 5"),
        (f"block_dequantize {OCP} --scale 1,0.5", FLOATS.astype("u1"), "not their codes"),
        (f"block_dequantize {OCP} --scale 1,0.5", FLOATS.astype("f8") + 1e-12, "not values of f32"),
    ],
)
def test_bad_input_is_refused_by_name_and_nothing_is_written(exactq, tmp_path, words, given, cause):
    np.save(tmp_path / "in.npy", given)
    op, _, flags = words.partition(" ")
    done = exactq.run(f"run {op} in.npy -o out.npy {flags}")
    assert done.returncode == 2
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]
