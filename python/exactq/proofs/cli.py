"""`exactq prove rescale --all-parameters`."""

import argparse
import json
import re
import shlex
import tempfile
import time
from pathlib import Path
from typing import Any, NoReturn

from exactq import native
from exactq.errors import ExactqError
from exactq.proofs.compiler import Clang, Subject
from exactq.proofs.dialects import DIALECTS, MULTIPLIERS, Range, as_ranges
from exactq.proofs.rescale import Claim, Counterexample, Prover, Verdict
from exactq.saving import check_outputs, save_case

Options = argparse.Namespace
BOUNDED = ("shift", "multiplier", "x")
NOT_COVERED = "the machine code of any build, or the code that calls the function"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ExactqError(f"{message}; see exactq prove --all-parameters --help")


def whole_number(text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,20}", text.strip()):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole decimal number')
    return int(text)


def make_parser() -> Parser:
    parser = Parser(
        "exactq prove",
        usage="%(prog)s rescale --dialect D --source FILE --function NAME --all-parameters "
        "[OPTION...]",
        description="Prove a scalar C function for every input, multiplier and shift",
        epilog="The function is int32_t NAME(int32_t x, int32_t multiplier, int32_t shift). It may "
        "be static, or return int64_t. For tflite-16x8, x is an int64_t. Exit status: 0 proved, 1 "
        "a counterexample, 2 unknown or refused. Example: exactq prove rescale --dialect "
        "tvm-upward --source rescale.c --function multiply --all-parameters --max-shift 0",
        allow_abbrev=False,
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=96),
    )
    add = parser.add_argument
    add("op", type=str.lower, help=argparse.SUPPRESS)
    add("--all-parameters", action="store_true", required=True, help=argparse.SUPPRESS)
    naming = parser.add_mutually_exclusive_group(required=True)
    naming.add_argument("--dialect", metavar="D", help="a dialect of rescale")
    naming.add_argument("--as", dest="runtime", help="in place of --dialect: a runtime's")
    add(
        "--source", metavar="FILE", action="append", required=True, help="a C file; may be repeated"
    )
    add("--function", metavar="NAME", required=True, help="the function to prove")
    add("--cflags", metavar="FLAGS", action="append", default=[], help="more flags for clang")
    for name in BOUNDED:
        add(f"--min-{name}", metavar="N", type=whole_number, help=f"claim no smaller {name}")
        add(f"--max-{name}", metavar="N", type=whole_number, help=f"claim no larger {name}")
    add(
        "--effort",
        metavar="N",
        type=whole_number,
        default=1,
        help="give the solver N times the steps",
    )
    add("--save", metavar="FILE", help="add a counterexample to this file (default: a new one)")
    add("--json", action="store_true", help="print JSON in place of text")
    return parser


def parse(words: list[str]) -> Options:
    # argparse would take the -DX of `--cflags -DX` for an option.
    rest = iter(words)
    words = [f"{word}={next(rest, '')}" if word == "--cflags" else word for word in rest]
    options = make_parser().parse_args(words)
    flags = [word.partition("=")[0] for word in words if word.startswith("--")]
    for flag in flags:
        if flags.count(flag) > 1 and flag not in ("--source", "--cflags"):
            raise ExactqError(f"{flag}: given more than once")
    if options.op != "rescale":
        raise ExactqError(f"--all-parameters proves only rescale, not {options.op}")
    if not re.fullmatch(r"[A-Za-z_]\w*", options.function, re.ASCII):
        raise ExactqError(f'--function: "{options.function}" is not the name of a C function')
    if not 1 <= options.effort <= 1000:
        raise ExactqError("--effort: must be from 1 to 1000")
    for source in map(Path, options.source):
        if not source.is_file():
            raise ExactqError(f"--source: {source} is not a file")
        if source.suffix not in (".c", ".h", ".inc"):
            raise ExactqError(
                f"--source: --all-parameters reads C only, and {source} is no .c or .h"
            )
    check_outputs([options.save], options.source)
    return options


def dialect_name(options: Options) -> str:
    names = {name: name for name in DIALECTS}
    flag, given = "--dialect", options.dialect
    if given is None:
        runtimes = native.ask("runtimes")["runtimes"]
        names = {
            r["name"]: r["dialects"]["rescale"] for r in runtimes if "rescale" in r["dialects"]
        }
        flag, given = "--as", options.runtime
    if found := names.get(given.strip().lower().replace("_", "-")):
        return found
    raise ExactqError(f'{flag}: "{given}" has no rescale; these do: {", ".join(names)}')


def narrowed(options: Options, name: str, whole: Range) -> Range:
    least, most = getattr(options, f"min_{name}"), getattr(options, f"max_{name}")
    low = whole[0] if least is None else max(whole[0], least)
    high = whole[1] if most is None else min(whole[1], most)
    if low > high:
        raise ExactqError(
            f"nothing to prove: --min-{name} and --max-{name} leave none of {whole[0]}..{whole[1]}"
        )
    return low, high


def claim_of(options: Options) -> Claim:
    name = dialect_name(options)
    return Claim(
        name,
        narrowed(options, "x", DIALECTS[name].inputs),
        narrowed(options, "multiplier", MULTIPLIERS),
        narrowed(options, "shift", DIALECTS[name].shifts),
    )


def compiler_flags(options: Options) -> list[str]:
    try:
        return [word for flags in options.cflags for word in shlex.split(flags)]
    except ValueError as error:
        raise ExactqError(f"--cflags: {error}") from None


def is_whole(claim: Claim) -> bool:
    return claim == Claim(
        claim.dialect_name, claim.dialect.inputs, MULTIPLIERS, claim.dialect.shifts
    )


def evidence(found: Counterexample, claim: Claim, save: str | None) -> dict[str, Any]:
    case = claim.case([found.point]) | {"expect": {"y": [found.expected]}}
    stop = {"error": "the compiled function stopped"}
    record = {"case": case, "got": stop if found.actual is None else {"y": [found.actual]}}
    if found.fault:
        record["undefined"] = {"what": found.fault.what, "where": found.fault.place}
    return record | {"saved": save_case(case, save)}


def print_counterexample(found: Counterexample, saved: str) -> None:
    rows: dict[str, object] = dict(zip(("x", "multiplier", "shift"), found.point, strict=True))
    rows["expected"] = found.expected
    rows["actual"] = "none: the function stopped" if found.actual is None else found.actual
    if found.fault:
        rows["cause"] = f"{found.fault.what}, at {found.fault.place}"
    rows["saved to"] = saved
    print("\nCounterexample, confirmed by the compiled function and the MPFR reference:")
    for name, value in rows.items():
        print(f"  {name:<12}{value}")


def print_verdict(verdict: Verdict, claim: Claim, record: dict[str, Any]) -> None:
    print(f"rescale {claim.dialect_name}, function {record['function']}")
    print(
        "  x {}..{}, multiplier {}..{}, shift {}..{}".format(
            *claim.inputs, *claim.multipliers, *claim.shifts
        )
    )
    print(f"  where {record['domain']}")
    if verdict.counterexample:
        print_counterexample(verdict.counterexample, record["saved"])
        return
    if verdict.is_proved:
        scope = "on the dialect's whole domain" if is_whole(claim) else "in these ranges"
        print(f"\nProved: {scope}, the function gives the reference's result,")
        print("and is free of undefined behaviour.")
    else:
        print(
            f"\nUnknown at shifts {as_ranges(verdict.unknown_shifts)}: the solver ran out of steps."
        )
        print("A fault may lie there. A higher --effort, or narrower ranges, may decide them.")
        if verdict.proved_shifts:
            print(f"The function is right at shifts {as_ranges(verdict.proved_shifts)}.")
    if record["empty_shifts"]:
        print(f"At shifts {as_ranges(record['empty_shifts'])}, the ranges miss the domain.")
    print(f"This is clang's reading of the source ({record['compiler']}, {record['triple']}).")
    print(f"Not proved: {NOT_COVERED}.")


def main(argv: list[str]) -> int:
    options, started = parse(argv[1:]), time.monotonic()
    claim, clang = claim_of(options), Clang(compiler_flags(options))
    sources = [Path(source) for source in dict.fromkeys(options.source)]
    with tempfile.TemporaryDirectory(prefix="exactq-") as folder:
        subject = Subject(sources, options.function, claim.dialect.in_bits, clang, Path(folder))
        try:
            verdict = Prover(subject, claim).prove(options.effort)
        except RecursionError:
            raise ExactqError(f"{options.function} has too long a chain of operations") from None
    shifts = range(claim.shifts[0], claim.shifts[1] + 1)
    record = {
        "kind": "proof",
        "proved": verdict.is_proved,
        "unknown": sorted(verdict.unknown_shifts),
        "proved_shifts": sorted(verdict.proved_shifts),
        "empty_shifts": [shift for shift in shifts if not claim.has_inputs_at(shift)],
        "op": "rescale",
        "dialect": claim.dialect_name,
        "function": options.function,
        "ranges": {"x": claim.inputs, "multiplier": claim.multipliers, "shift": claim.shifts},
        "domain": claim.dialect.condition,
        "whole_domain": is_whole(claim),
        "compiler": clang.version,
        "triple": subject.entry.module.triple,
        "not_covered": NOT_COVERED,
        "seconds": round(time.monotonic() - started, 2),
    }
    if verdict.counterexample:
        record |= evidence(verdict.counterexample, claim, options.save)
    if options.json:
        print(json.dumps(record))
    else:
        print_verdict(verdict, claim, record)
    return 0 if verdict.is_proved else 1 if verdict.counterexample else 2
