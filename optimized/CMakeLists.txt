include(CheckCSourceCompiles)
include(GNUInstallDirs)

option(EXACTQ_SCALAR_ONLY "Leave out the vector kernels" OFF)

include(isa/isas.cmake)

# Ask the compiler: CMAKE_SYSTEM_PROCESSOR has many spellings, and misses -m32.
set(test_X86 "defined(__x86_64__)")
set(test_AARCH64 "defined(__aarch64__) && !defined(__ARM_BIG_ENDIAN)")
set(test_ARMV7 "defined(__arm__) && defined(__linux__) && __ARM_ARCH >= 7 && defined(__ARM_FP) \
&& !defined(__ARM_BIG_ENDIAN)")
set(test_S390X "defined(__s390x__) && defined(__linux__)")
set(isas scalar)
set(definitions)
if(NOT EXACTQ_SCALAR_ONLY)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_QUIET ON)
  foreach(architecture X86 AARCH64 ARMV7 S390X)
    check_c_source_compiles("#if !(${test_${architecture}})\n#error\n#endif\nint probe;"
                            EXACTQ_FOR_${architecture})
    if(EXACTQ_FOR_${architecture})
      list(APPEND isas ${isas_${architecture}})
      list(APPEND definitions EXACTQ_FOR_${architecture})
      break()
    endif()
  endforeach()
endif()

add_library(exactq_objects OBJECT
  api/apply.c api/choose.c api/info.c api/plan.c api/ranges.c
  isa/detect.c isa/isa.c
  plan/dequantize.c plan/dialects.c plan/execute.c plan/fixed_point.c plan/float_requantize.c
  plan/geometry.c plan/quantize.c plan/recipe.c plan/table.c plan/types.c plan/validate.c)
foreach(isa ${isas})
  target_sources(exactq_objects PRIVATE isa/${isa}.c)
  set_source_files_properties(isa/${isa}.c PROPERTIES COMPILE_OPTIONS "${flags_${isa}}")
endforeach()

target_compile_options(exactq_objects PRIVATE ${exact_flags})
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
