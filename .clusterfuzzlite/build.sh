#!/bin/bash
# Builds the harnesses and their seed archives for ClusterFuzzLite or OSS-Fuzz. Run it from the top
# of the checkout. They judge the ISAs of the CPU that runs them: a fleet has no qemu.
set -euo pipefail
: "${CC:?}" "${CFLAGS?}" "${LIB_FUZZING_ENGINE:?}" "${OUT:?}"
build=${WORK:-build}/fleet
mkdir -p "$OUT"
out=$(realpath "$OUT")

# The engine is C++, so the fleets ask that $CXX link it.
linker="${CXX:-$CC --driver-mode=g++} ${CXXFLAGS:-$CFLAGS}"
# The last run may have had another compiler or sanitizer.
rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
cmake -S . -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=None -DEXACTQ_FUZZ_HOST_ONLY=ON \
    -DEXACTQ_FUZZ_ENGINE="${LIB_FUZZING_ENGINE// /;}" \
    -DCMAKE_PROJECT_INCLUDE="$PWD/.clusterfuzzlite/static.cmake" \
    -DCMAKE_C_LINK_EXECUTABLE="$linker <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>"
cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target fuzz_harnesses

for program in "$build"/fuzz_*; do
    name=$(basename "$program")
    cp "$program" "$out"
    (cd "corpus/seeds/${name#fuzz_}" && cmake -E tar cf "$out/${name}_seed_corpus.zip" --format=zip -- *)
done
