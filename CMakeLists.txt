cmake_minimum_required(VERSION 3.21)
project(exactq VERSION 0.1.0 LANGUAGES C)

option(EXACTQ_TOOLS "Build the reference, the oracle and the tests" ${PROJECT_IS_TOP_LEVEL})
option(EXACTQ_BENCH "Build the benchmark, which needs C++ and the peers" OFF)
option(EXACTQ_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${EXACTQ_WERROR}>:-Werror>)

if(EXISTS ${PROJECT_SOURCE_DIR}/optimized/CMakeLists.txt)
  add_subdirectory(optimized)
endif()

if(EXACTQ_WORKER AND EXISTS ${PROJECT_SOURCE_DIR}/oracle/worker/CMakeLists.txt)
  add_subdirectory(oracle/worker)
endif()

if(EXACTQ_TOOLS)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_compile_options(-ffp-contract=off)
  add_compile_definitions(_GNU_SOURCE)
  find_package(PkgConfig REQUIRED)
  enable_testing()
  include(cmake/testing.cmake)
  foreach(part reference oracle fuzz adapters tests)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
      add_subdirectory(${part})
    endif()
  endforeach()
endif()

if(EXACTQ_BENCH AND EXISTS ${PROJECT_SOURCE_DIR}/bench/CMakeLists.txt)
  add_subdirectory(bench)
endif()

# Lets `make fuzz` and the like work inside a Ninja build folder too.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_GENERATOR STREQUAL "Ninja"
   AND NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(WRITE ${PROJECT_BINARY_DIR}/Makefile "all:\n.DEFAULT all:\n\t@ninja $@\n.PHONY: $(MAKECMDGOALS)\n")
endif()
