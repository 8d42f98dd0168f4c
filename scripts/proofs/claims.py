"""What is proved of the library, what that assumes, and what it leaves out."""

from dataclasses import dataclass

ISA_FLAGS = {"scalar": [], "neon": ["--target=aarch64-linux-gnu"]}
ROUNDINGS = ("once_up", "once_away", "twice_up", "twice_away")
FLOAT_CORES = ("fixed_point_wide", "fixed_point_biased", "whole_and_fraction")


@dataclass(frozen=True)
class Job:
    """Its x, multiplier, output zero point and clamp take every value that the library accepts."""

    in_bits: int
    out_bits: int
    shifts: range
    operands: str
    has_bias: bool = False
    has_long_runs: bool = False  # of elements that share parameters, as the direct kernels need

    @property
    def name(self) -> str:
        kind = " with a bias" * self.has_bias + ", long runs" * self.has_long_runs
        return f"i{self.in_bits} to i{self.out_bits}{kind}"


# The first job has every dialect's shifts, and one more at each end. The next three have the right
# shifts, for which they have cores of their own. The last has the left shifts that cannot saturate.
WORDS = Job(32, 32, range(-33, 33), "an input zero point of 0")
BYTES = Job(32, 8, range(-33, 3), "an input zero point of 0")
BIASED = Job(32, 8, range(-33, 3), "any bias, and an input zero point of 0", has_bias=True)
LONG = Job(32, 16, range(-33, 3), "an input zero point of 0", has_long_runs=True)
HALVES = Job(16, 16, range(-2, 18), "any input zero point", has_long_runs=True)
JOBS = (WORDS, BYTES, BIASED, LONG, HALVES)

ASSUMED = [
    "The planner's own tests, as they are written. Nothing else is assumed of the parameters.",
    "clang reads the source as the compiler that builds it does, and z3 is right.",
    "The integer formulas are the reference's. Tests hold them to it on aimed inputs.",
    "On NEON, each instruction does what scripts/proofs/vectors.py says. Tests hold that to qemu.",
]
LEFT_OUT = [
    "The machine code, and the primitives of every other ISA.",
    f"Calls for which the planner picks a core that uses floats: {', '.join(FLOAT_CORES)}.",
    "Other types and shifts, and the splitting of a scale into a multiplier and a shift.",
    "The checks of a descriptor, and the table that gives each dialect its rounding.",
    "More than one parameter set, tails, and lanes that hold different values.",
]
