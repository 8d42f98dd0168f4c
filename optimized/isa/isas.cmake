# Each architecture's ISAs, from the least to the best, and the flags that each one needs.
set(isas_X86 sse41 avx2 avx512)
set(isas_AARCH64 neon)
set(isas_ARMV7 armv7)
set(isas_S390X z14 z15)
set(flags_scalar -fno-tree-vectorize -fno-tree-slp-vectorize)
# A copy of each loop for each outcome of its tests costs 10 KiB, and measured no faster.
set(one_copy $<$<C_COMPILER_ID:GNU>:-fno-unswitch-loops>)
set(flags_sse41 -msse4.1 ${one_copy})
set(flags_avx2 -mavx2 -mfma -mf16c ${one_copy})
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
set(flags_armv7 -mfpu=neon)
set(flags_z14 -march=z14 -mzvector)
set(flags_z15 -march=z15 -mzvector)

# These come after a parent project's flags, so that none of those changes a result. Link-time
# optimisation could move arithmetic out of the floating-point mode that it needs.
set(exact_flags -fno-fast-math -ffp-contract=off -fno-lto
                $<$<C_COMPILER_ID:GNU>:-fexcess-precision=fast -fno-single-precision-constant>)
