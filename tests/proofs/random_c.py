"""Writes random C with every integer operator and type, some of it undefined."""

import random

TYPES = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 32, 64, 64)]
TYPES += ["__int128", "_Bool"]
NUMBERS = ["1", "3", "-1", "255", "0x8000", "0xffff0000U", "INT32_MAX", "INT32_MIN", "(1LL << 40)"]
FORMS = [
    *(f"{{a}} {op} {{b}}" for op in ["+", "-", "&", "|", "^", "&&", "||"]),
    *(f"{{a}} {op} {{b}}" for op in ["<", "<=", ">", ">=", "==", "!="]),
    *(f"{{a}} {op} {{n}}" for op in ["*", "/", "%", "&", "|", "^", "+"]),
    *("{a} << {k}", "{a} >> {k}", "{a} >> ({b} & 3)", "(uint32_t){a} << (m >> 26)"),
    *("-{a}", "~{a}", "!{a}", "{a} * (int64_t)m", "{a} > {n} ? {b} : {n}"),
    *("abs((int){a})", "__builtin_clz((unsigned){a})", "__builtin_ctz((unsigned){a} | 256)"),
    *("__builtin_popcount((uint8_t){a})", "__builtin_bswap16((uint16_t){a})"),
    "__builtin_rotateleft32((uint32_t){a}, {k})",
    "__builtin_rotateright32((uint32_t){a}, {k})",
    "__builtin_add_overflow((int64_t){a}, (uint32_t){b}, &u.word[0])",
    "__builtin_sub_overflow((uint32_t){a}, (uint32_t){b}, (uint32_t *)&u.word[1])",
    "__builtin_mul_overflow((int32_t){a}, m, &u.word[1])",
    "__builtin_elementwise_sub_sat((int32_t){a}, (int32_t){b})",
    "__builtin_elementwise_min((uint32_t){a}, (uint32_t){b})",
    *("u.whole", "u.word[1]", "u.half[1]", "u.byte[5]", "swapped(pair_of({a}, {b})).first"),
]
STATEMENTS = [
    "{v} = {e};",
    "if ({a} > {b}) {v} = {e};",
    "if ({a} & 2) u.half[2] = {e}; else {v} = {b};",
    "if ({a} < {n} && {b} % 3 == 1) return {e};",
    "switch ({a} & 3) {{ case 0: {v} = {e}; case 2: u.byte[1] = {b}; break; default: {v} ^= 5; }}",
]
PRELUDE = """
#include <stdint.h>
#include <stdlib.h>
typedef union { int64_t whole; int32_t word[2]; uint16_t half[4]; int8_t byte[8]; } parts;
typedef struct { int8_t first; int32_t second; } pair;
static pair pair_of(int8_t first, int32_t second) {
    pair p; p.first = first; p.second = second; return p;
}
static pair swapped(pair p) { if (p.first < 0) return p; return pair_of(p.second, p.first); }
"""


def function(number):
    chance = random.Random(number)
    names = ["x", "m"]

    def filled(form, **more):
        a, b, n = chance.choice(names[-2:]), chance.choice(names), chance.choice(NUMBERS)
        return form.format(a=a, b=b, n=n, k=chance.randrange(32), v=names[-1], **more)

    lines = ["parts u = {x * 65537LL + m};"]
    for index in range(3):
        # Taking the forms in turn makes sure that each is used.
        value = filled(FORMS[(3 * number + index) % len(FORMS)])
        lines.append(f"{chance.choice(TYPES)} v{index} = {value};")
        names.append(f"v{index}")
        lines.append(filled(chance.choice(STATEMENTS), e=f"({filled(chance.choice(FORMS))})"))
    lines.append("return (uint64_t)v0 * 3 + (uint64_t)v1 * 5 + (uint64_t)v2 * 7 + u.whole;")
    return f"static int64_t f{number}(int32_t x, int32_t m) {{\n" + "\n".join(lines) + "\n}\n"


def program(numbers):
    """Its function `chosen` takes the shift as the number of the function to call."""
    cases = "".join(f"case {n}: return f{n}(x, m);\n" for n in numbers)
    chosen = (
        f"int64_t chosen(int32_t x, int32_t m, int32_t n) {{ switch (n) {{ {cases} }} abort(); }}"
    )
    return PRELUDE + "".join(map(function, numbers)) + chosen
