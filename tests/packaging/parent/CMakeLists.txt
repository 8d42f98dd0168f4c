# A parent project with flags that would change results, if they reached the arithmetic.
cmake_minimum_required(VERSION 3.21)
project(parent C)

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
set(CMAKE_C_FLAGS_RELEASE "-Ofast -march=native")
add_compile_options(-ffast-math -ffp-contract=fast)

# The worker lets the oracle judge the library as this project builds and links it.
set(EXACTQ_WORKER gcc)
add_subdirectory(${EXACTQ_SOURCE} exactq)
