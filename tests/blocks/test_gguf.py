"""`exactq explain` on GGUF files that the `gguf` package quantized and wrote."""

import json
import re
import subprocess

import gguf
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import exactq as package
from exactq.blocks import cli

Type = gguf.GGMLQuantizationType
EXPLAIN = "explain m.gguf w.safetensors"
MEASURED = """
import sys
from exactq.blocks.cli import main
assert main(sys.argv[1:]) == 0
print(open("/proc/self/status").read())
"""


def normal(*shape, dtype=ml_dtypes.bfloat16):
    """bf16 lands on ties often enough to tell the dialects apart."""
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32).astype(dtype)


def quantized(x, name):
    return gguf.quants.quantize(x.astype(np.float32), Type[name.upper()]), name


def write(folder, tensors, weights, architecture="test", **settings):
    writer = gguf.GGUFWriter(folder / "m.gguf", architecture)
    for key, value in settings.items():
        getattr(writer, f"add_{key}")(value)
    for name, (data, format_name) in tensors.items():
        writer.add_tensor(name, data, raw_dtype=Type[format_name.upper()])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    save_file(weights, folder / "w.safetensors")


@pytest.fixture
def explain(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, which spares the imports, and gives its JSON."""
    monkeypatch.chdir(tmp_path)

    def run(status, words=EXPLAIN):
        assert cli.main([*words.split(), "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return run


def by_name(report, *keys):
    return {row["name"]: tuple(row.get(key) for key in keys) for row in report["tensors"]}


def test_each_tensor_gets_its_dialects_or_the_reason_why_it_is_not_judged(explain, tmp_path):
    x = normal(256, 256)
    formats = ["q8_0", "q4_0", "q5_0", "mxfp4"]
    tensors = {name: quantized(x, name) for name in formats}
    for dialect, name in ("ggml-avx2", "q8_0"), ("ggml-fma", "q4_0"):
        ours = package.block_quantize(x.astype(np.float32), format=name, dialect=dialect)
        tensors[dialect] = ours.bytes.reshape(256, -1), name
    codes = package.block_quantize(x.astype(np.float32), format="mxfp4", dialect="nvidia")
    halves = np.stack([codes.bytes & 15, codes.bytes >> 4], axis=-1).reshape(-1, 2, 16)
    repacked = np.hstack([codes.scales.reshape(-1, 1), halves[:, 0] | halves[:, 1] << 4])
    tensors |= {"nvidia": (repacked.reshape(256, -1), "mxfp4"), "norm": (x[0].astype("f4"), "f32")}
    tensors |= {
        "k": (np.zeros((256, 144), np.uint8), "q4_K"),
        "other shape": quantized(x[1:], "q8_0"),
    }
    weights = dict.fromkeys(tensors, x)
    write(tmp_path, tensors | {"alone": tensors["q8_0"]}, weights)
    report = explain(0)
    found = by_name(report, "matches", "reason")
    assert [found[name] for name in formats] == [(["ggml"], None)] * 4
    assert [found[name][0][0] for name in ("ggml-avx2", "ggml-fma", "nvidia")] == [
        "ggml-avx2",
        "ggml-fma",
        "nvidia",
    ]
    assert found["norm"] == ([], "it is not quantized")
    assert found["k"] == ([], "no dialect quantizes to this q4_K")
    assert found["alone"] == ([], "no weights have its name")
    assert "its shape is [255, 256]" in found["other shape"][1]
    assert report["first_unexplained"] is None
    assert report["dialects"] == {"q8_0": [], "q4_0": [], "q5_0": ["ggml"], "mxfp4": []}


def test_the_converters_names_and_rearrangements_are_followed(explain, tmp_path):
    layer = "model.layers.0."
    weights = {
        f"{layer}self_attn.k_proj.weight": normal(32, 64),
        f"{layer}mlp.up_proj.weight": normal(2080, 1100),
        f"{layer}mlp.down_proj.weight": normal(64, 64, dtype=np.float32),
        "experts": normal(3, 1, 4, 64, dtype=np.float16),
    }
    k, up, down, experts = weights.values()
    tensors = {
        "blk.0.attn_k.weight": quantized(
            k.reshape(2, 2, 8, 64).swapaxes(1, 2).reshape(k.shape), "q8_0"
        ),
        "blk.0.ffn_up.weight": quantized(up.T, "q4_0"),
        "blk.0.ffn_down.weight": quantized(down.T.astype(np.float16), "q8_0"),
        "stated": quantized(experts[:, 0], "q4_1"),
    }
    write(tmp_path, tensors, weights, "llama", block_count=1, head_count=4, head_count_kv=2)
    (tmp_path / "map.json").write_text(json.dumps({"stated": "experts"}), encoding="utf-8-sig")
    for words in f"{EXPLAIN} --map stated=experts", "explain m.gguf . --map map.json":
        steps = [row["conversion"] for row in explain(0, words)["tensors"]]
        assert steps == [["permuted"], ["transposed"], ["transposed", "rounded to f16"], []]


@pytest.mark.parametrize("is_transposed", [False, True])
def test_one_wrong_bit_in_the_last_tile_is_found_and_confirmed(
    explain, exactq, capsys, tmp_path, is_transposed
):
    x = normal(1030, 1056)
    blocks, name = quantized(x, "q4_0")
    blocks[1029, -1] ^= 16
    weights = {"w": np.ascontiguousarray(x.T) if is_transposed else x, "v": x[:1]}
    write(tmp_path, {"v": quantized(x[0], "q8_0"), "w": (blocks, name)}, weights)
    report = explain(1)
    assert report["first_unexplained"] == 1
    assert by_name(report, "nearest", "differing", "place")["w"] == ("ggml", 1, [1029, 1024])
    assert "element 31; the scale is right" in report["tensors"][1]["explanation"]
    assert exactq.run("replay --target native", report["saved"]).returncode == 0
    assert cli.main(EXPLAIN.split()) == 1
    assert "UNEXPLAINED: 1 of 33,990 blocks differ from ggml" in capsys.readouterr().out


def test_only_blocks_outside_the_domain_are_excused(explain, tmp_path):
    x = normal(4, 64)
    x[0, 0] = np.nan
    blocks, name = quantized(np.nan_to_num(x.astype("f4"), nan=9), "q8_0")
    write(tmp_path, {"w": (blocks, name)}, {"w": x})
    assert by_name(explain(0), "outside_domain") == {"w": (1,)}
    blocks[3, 0] ^= 1
    write(tmp_path, {"w": (blocks, name)}, {"w": x})
    assert by_name(explain(1), "place") == {"w": ([3, 0],)}
    write(tmp_path, {"w": (blocks, name)}, {"w": x * np.nan})
    with pytest.raises(package.ExactqError, match=r"nothing could be judged.*outside the domain"):
        explain(2)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (EXPLAIN, "--map pairs tensors whose names differ"),
        (f"{EXPLAIN} --map b=a", "the GGUF file has no tensor 'b'"),
        (f"{EXPLAIN} --map a=c", "the weights have no tensor 'c'"),
        (f"{EXPLAIN} --map a=b --save m.gguf", "reads or writes that file already"),
        ("explain cut.gguf w.safetensors", "cut.gguf: not a whole GGUF file"),
        ("explain m.gguf m.gguf", "m.gguf: not a whole safetensors file"),
        ("explain m.gguf gone.safetensors", "gone.safetensors"),
    ],
)
def test_bad_input_is_refused_by_name(explain, tmp_path, words, cause):
    x = normal(8, 32)
    write(tmp_path, {"a": quantized(x, "q8_0")}, {"b": x})
    (tmp_path / "cut.gguf").write_bytes((tmp_path / "m.gguf").read_bytes()[:-100])
    with pytest.raises((package.ExactqError, OSError), match=cause):
        explain(2, words)


def test_memory_does_not_grow_with_a_tensor(exactq_package, tmp_path):
    def peak_megabytes(rows):
        x = np.zeros((rows, 4096), np.float32)
        write(tmp_path, {"w": (np.zeros((rows, 4352), np.uint8), "q8_0")}, {"w": x})
        command = [exactq_package.command[0], "-c", MEASURED, *EXPLAIN.split()]
        output = subprocess.check_output(command, cwd=tmp_path, text=True)
        return int(re.search(r"VmHWM:\s*(\d+)", output)[1]) / 1024

    assert peak_megabytes(8192) < peak_megabytes(1024) + 24
