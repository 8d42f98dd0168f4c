"""What the built libraries and the header promise to a product that links them."""

import re

import pytest
from building import CONSUMER, CONSUMER_OUTPUT, INCLUDE, dynamic_entries, symbols
from helpers import BUILD, run

STATIC = BUILD / "optimized/libexactq.a"
SHARED = BUILD / "optimized/libexactq.so"
REFERENCE = BUILD / "reference/libexactq_reference.a"
HEADER = (INCLUDE / "exactq/exactq.h").read_text()
CALLS = set(re.findall(r"^EXACTQ_API [^(]*?(\w+)\(", HEADER, re.MULTILINE))

# Pure functions only. Hardened compilers add the checked forms, which abort on corruption alone.
HARMLESS_IMPORT = re.compile(r"(__)?(mem(cpy|move|set|cmp)|strlen|getauxval|stack)(_chk(_\w+)?)?")
# Weak references that the compiler puts in every shared library.
START_UP_HOOKS = {
    "_ITM_deregisterTMCloneTable",
    "_ITM_registerTMCloneTable",
    "__cxa_finalize",
    "__gmon_start__",
}


def defined(library):
    return symbols(library, "--defined-only", "--extern-only")


def used(library):
    return symbols(library, "--undefined-only")


def test_shared_library_has_a_soname_and_needs_only_libc():
    (soname,) = dynamic_entries(SHARED, "SONAME")
    assert re.fullmatch(r"libexactq\.so\.[\d.]+", soname)
    assert set(dynamic_entries(SHARED, "NEEDED")) <= {"libc.so.6"}


def test_shared_library_exports_exactly_the_calls_of_the_header():
    assert "exactq_apply" in CALLS
    assert symbols(SHARED, "--dynamic", "--defined-only") == CALLS


def test_static_library_defines_only_names_with_the_prefix():
    assert {name for name in defined(STATIC) if not name.startswith("exactq_")} == set()


def test_library_imports_no_allocation_io_environment_or_abort():
    imports = symbols(SHARED, "--dynamic", "--undefined-only") - START_UP_HOOKS
    assert {name for name in imports if not HARMLESS_IMPORT.fullmatch(name)} == set()


def test_reference_and_library_share_no_symbol():
    assert "mpfr_div" in used(REFERENCE)
    assert defined(STATIC) & (defined(REFERENCE) | used(REFERENCE)) == set()
    assert defined(REFERENCE) & used(STATIC) == set()


@pytest.mark.parametrize(
    "compiler", ["gcc -std=c99", "gcc -std=c11", "g++ -std=c++17 -Wold-style-cast -x c++"]
)
def test_header_serves_strict_c_and_cxx(compiler, tmp_path):
    strict = ["-Wall", "-Wextra", "-Wconversion", "-pedantic-errors", "-Werror"]
    inputs = ["-I", INCLUDE, CONSUMER / "main.c", "-x", "none", STATIC]
    run(*compiler.split(), *strict, *inputs, "-o", tmp_path / "consumer")
    assert run(tmp_path / "consumer") == CONSUMER_OUTPUT


def test_header_documents_every_call():
    assert set(re.findall(r"[.] \*/\n(?:#define .*\n)?EXACTQ_API [^(]*?(\w+)\(", HEADER)) == CALLS


def test_a_program_without_block_calls_links_no_block_code(tmp_path):
    run("gcc", "-I", INCLUDE, CONSUMER / "main.c", STATIC, "-o", tmp_path / "consumer")
    in_blocks = {"exactq_scalar_block_kernels", "exactq_format_info", "exactq_e8m0_bits"}
    assert in_blocks <= defined(STATIC)
    assert "exactq_quantize" in symbols(tmp_path / "consumer")
    assert not in_blocks & symbols(tmp_path / "consumer")
