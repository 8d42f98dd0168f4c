# Included by the planted workers' builds. Optimizing an ISA's kernels takes far longer than the few
# hundred cases that find a fault in them.
cmake_language(DEFER CALL target_compile_options exactq_objects PRIVATE -O0)
