cmake_minimum_required(VERSION 3.21)
project(exactq VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Bit-exact quantize, dequantize and requantize")

option(EXACTQ_TOOLS "Build the reference, the oracle and the tests" ${PROJECT_IS_TOP_LEVEL})
option(EXACTQ_BENCH "Build the benchmark, which needs C++ and the peers" OFF)
option(EXACTQ_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(EXACTQ_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set_property(CACHE CMAKE_BUILD_TYPE PROPERTY VALUE Release)
endif()

if(EXACTQ_TOOLS AND NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "exactq's tools need Linux, and this build is for ${CMAKE_SYSTEM_NAME}. "
                      "For the library alone, pass -DEXACTQ_TOOLS=OFF.")
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/targets.ini)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${EXACTQ_WERROR}>:-Werror>)

add_subdirectory(optimized)
if(TARGET exactq_shared AND NOT PROJECT_IS_TOP_LEVEL AND NOT EXACTQ_INSTALL)
  set_target_properties(exactq_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(EXACTQ_WORKER)
  add_subdirectory(oracle/worker)
endif()

if(EXACTQ_TOOLS)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  # The last two make a missing op, or a missing part of a dialect's row, an error in every build.
  add_compile_options(-ffp-contract=off -Werror=switch -Werror=missing-field-initializers)
  add_compile_definitions(_GNU_SOURCE)
  find_package(PkgConfig REQUIRED)
  add_subdirectory(reference)
  add_subdirectory(oracle)
  add_subdirectory(fuzz)
  # `pip install` sets SKBUILD, and must not need the tests' packages.
  if(NOT SKBUILD)
    enable_testing()
    include(cmake/testing.cmake)
    add_subdirectory(adapters)
    add_subdirectory(tests)
  endif()

  # What `make install` copies: `all`, less the tests and adapters.
  add_custom_target(products)
  add_dependencies(products exactq exactq_shared exactq_cli)
  if(EXACTQ_FOREIGN_WORKERS)
    add_dependencies(products workers_gcc)
  endif()
  if(TARGET fuzz_kernel)
    add_dependencies(products fuzz_kernel)
  endif()
endif()

if(EXACTQ_INSTRUMENT)
  include(reports/instrument.cmake)
endif()

if(EXACTQ_BENCH)
  add_subdirectory(bench)
endif()

if(EXACTQ_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/package.cmake)
  endif()
endif()
