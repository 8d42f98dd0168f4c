# The harnesses build wherever libFuzzer is installed. In an ordinary build only workers report
# coverage. fuzz/run builds them again with sanitizers and coverage in CMAKE_C_FLAGS.
set(EXACTQ_FUZZ_ENGINE "" CACHE STRING "What the harnesses link for their main; default libFuzzer")
option(EXACTQ_FUZZ_HOST_ONLY "The harnesses leave out emulated targets unless they are named" OFF)

add_custom_target(fuzz
  COMMAND scripts/install-packages fuzz/packages.txt
  COMMAND ${CMAKE_COMMAND} -E env EXACTQ_BUILD=${PROJECT_BINARY_DIR} fuzz/run
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} USES_TERMINAL VERBATIM)
# For the command that replays a finding.
add_dependencies(fuzz exactq_cli workers_gcc)

add_library(fuzz_engine STATIC
  engine/damage.c engine/input.c engine/mutate.c engine/report.c engine/steering.c
  engine/target_list.c engine/undefined.c engine/version_1.c)
target_include_directories(fuzz_engine PUBLIC .)
target_link_libraries(fuzz_engine PUBLIC oracle)
target_compile_definitions(fuzz_engine PRIVATE HOST_ONLY=$<BOOL:${EXACTQ_FUZZ_HOST_ONLY}>)

add_executable(fuzz_decode decode.c)
set_target_properties(fuzz_decode PROPERTIES OUTPUT_NAME exactq-fuzz-decode)
target_link_libraries(fuzz_decode PRIVATE fuzz_engine)

add_executable(fuzz_uniform planted/uniform.c)
target_link_libraries(fuzz_uniform PRIVATE fuzz_engine)

set(engine ${EXACTQ_FUZZ_ENGINE})
if(NOT engine AND EXACTQ_WORKER_CLANG)
  execute_process(COMMAND ${EXACTQ_WORKER_CLANG} --rtlib=compiler-rt -print-libgcc-file-name
                  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE clang_rt.builtins clang_rt.fuzzer archive "${builtins}")
  if(EXISTS "${archive}")
    set(engine ${archive} stdc++ pthread)
  endif()
endif()
if(NOT engine)
  message(STATUS "No fuzz harnesses: they need the packages in fuzz/packages.txt")
  return()
endif()

# The code that collects coverage must not report any.
add_library(fuzz_compare_hooks OBJECT engine/compare_hooks.c)
target_link_libraries(fuzz_compare_hooks PRIVATE fuzz_engine)
target_link_options(fuzz_compare_hooks INTERFACE
  LINKER:--wrap=__sanitizer_cov_trace_const_cmp4,--wrap=__sanitizer_cov_trace_const_cmp8)
set_source_files_properties(engine/compare_hooks.c engine/steering.c
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

add_custom_target(fuzz_harnesses)

function(add_harness name source)
  add_executable(fuzz_${name} harness/${source})
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN} fuzz_engine ${engine})
  add_dependencies(fuzz_harnesses fuzz_${name})
endfunction()

add_library(fuzz_op_harness OBJECT harness/op.c)
target_link_libraries(fuzz_op_harness PRIVATE fuzz_engine)

add_harness(kernel op_name.c fuzz_op_harness fuzz_compare_hooks)
target_sources(fuzz_kernel PRIVATE engine/without_sanitizer.c)
target_compile_definitions(fuzz_kernel PRIVATE FUZZ_OP=NULL)
set_target_properties(fuzz_kernel PROPERTIES OUTPUT_NAME exactq-fuzz-kernel)
install(TARGETS fuzz_kernel DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/exactq COMPONENT tools)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ops.txt)
file(STRINGS ops.txt ops REGEX "^[a-z]")
list(TRANSFORM ops REPLACE " .*" "")
foreach(op ${ops})
  add_harness(${op} op_name.c fuzz_op_harness fuzz_compare_hooks)
  target_compile_definitions(fuzz_${op} PRIVATE FUZZ_OP="${op}")
endforeach()
add_harness(api api.c fuzz_compare_hooks)
target_sources(fuzz_api PRIVATE harness/api_blocks.c)
add_harness(case_reader case_reader.c)
add_harness(npy_reader npy_reader.c)
