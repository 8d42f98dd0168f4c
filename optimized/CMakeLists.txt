include(CheckCSourceCompiles)
include(CheckSymbolExists)
include(GNUInstallDirs)

option(EXACTQ_SCALAR_ONLY "Leave out the vector kernels" OFF)

# These come after a parent project's flags, so that none of those changes a result. Link-time
# optimisation could move arithmetic out of the floating-point mode that it needs.
set(exact_flags -fno-fast-math -ffp-contract=off -fno-lto
                $<$<C_COMPILER_ID:GNU>:-fexcess-precision=fast -fno-single-precision-constant>)

set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_REQUIRED_QUIET ON)
# Compilers move plain float loops to Helium's vector unit, though it flushes subnormals.
check_symbol_exists(__ARM_FEATURE_MVE stddef.h EXACTQ_HAS_MVE)
if(EXACTQ_HAS_MVE)
  list(APPEND exact_flags -fno-tree-vectorize -fno-tree-slp-vectorize)
endif()

# Ask the compiler: CMAKE_SYSTEM_PROCESSOR has many spellings, and misses -m32.
set(isas scalar)
set(definitions)
if(NOT EXACTQ_SCALAR_ONLY)
  foreach(architecture ${EXACTQ_ARCHITECTURES})
    set(macro ${exactq_architecture_${architecture}_macro})
    list(JOIN exactq_architecture_${architecture}_condition " " condition)
    check_c_source_compiles("#if !(${condition})\n#error\n#endif\nint probe;" ${macro})
    if(${macro})
      list(APPEND isas ${exactq_architecture_${architecture}_isas})
      list(APPEND definitions ${macro})
      break()
    endif()
  endforeach()
endif()

set(portable_sources
  api/apply.c api/choose.c api/dynamic_quantize.c api/info.c api/lookup.c api/plan.c api/ranges.c
  api/short_call.c api/small.c plan/small_job.c
  blocks/api.c blocks/formats.c
  isa/detect.c isa/isa.c
  plan/binary.c plan/choosers.c plan/dequantize.c plan/dialects.c plan/direct.c plan/execute.c
  plan/execute_binary.c plan/fixed_point.c plan/float_requantize.c plan/geometry.c plan/ops.c
  plan/pipeline.c plan/quantize.c plan/split.c plan/strided.c plan/table.c plan/tabulate.c
  plan/types.c plan/validate.c)
add_library(exactq_objects OBJECT ${portable_sources})
# Otherwise gcc loads two fields that were just stored as one vector, which stalls a short call.
set_source_files_properties(${portable_sources} PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
foreach(isa ${isas})
  target_sources(exactq_objects PRIVATE isa/${isa}.c blocks/isa/${isa}.c)
  exactq_isa_flags(${isa} flags)
  set_source_files_properties(isa/${isa}.c blocks/isa/${isa}.c PROPERTIES COMPILE_OPTIONS "${flags}")
endforeach()

target_compile_options(exactq_objects PRIVATE ${exact_flags})
# A table that lacks a row, or a row that lacks a field, does not build: see plan/rows.h.
target_compile_options(exactq_objects PRIVATE -Werror=switch -Werror=missing-field-initializers)
# With these, a linker can drop all but the small calls that a program makes.
target_compile_options(exactq_objects PRIVATE -ffunction-sections -fdata-sections)
target_compile_definitions(exactq_objects PRIVATE ${definitions})
target_include_directories(exactq_objects PRIVATE . include)

get_property(has_shared GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
set_target_properties(exactq_objects PROPERTIES
  C_VISIBILITY_PRESET hidden
  INTERPROCEDURAL_OPTIMIZATION OFF
  POSITION_INDEPENDENT_CODE ${has_shared}
  UNITY_BUILD OFF)

function(exactq_add_library target kind alias)
  add_library(${target} ${kind} $<TARGET_OBJECTS:exactq_objects>)
  add_library(exactq::${alias} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME exactq EXPORT_NAME ${alias})
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # Architectures that isa/fp_mode.h does not know go through fenv.h.
  if(UNIX AND isas STREQUAL "scalar")
    target_link_libraries(${target} PRIVATE m)
  endif()
endfunction()

exactq_add_library(exactq STATIC exactq)
if(has_shared)
  exactq_add_library(exactq_shared SHARED shared)
  set_target_properties(exactq_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  # With -ffast-math at link time, gcc 12 adds start-up code that makes the process flush to zero.
  target_link_options(exactq_shared PRIVATE -O2 -fno-fast-math -fno-unsafe-math-optimizations)
endif()
