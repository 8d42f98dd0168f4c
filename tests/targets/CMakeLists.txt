include(../foreign/foreign.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(target_probe STATIC probe.c)
target_link_libraries(target_probe PUBLIC oracle PkgConfig::CMOCKA)

add_library(misbehaving MODULE misbehaving.c)
add_library(modest MODULE misbehaving.c)
add_library(outdated MODULE outdated.c)
add_library(without_adapter MODULE ${PROJECT_SOURCE_DIR}/examples/rescale/rescale.c)
target_compile_definitions(modest PRIVATE MODEST)
target_link_libraries(misbehaving PRIVATE exactq::adapter m)
target_link_libraries(modest PRIVATE exactq::adapter m)

foreach(name adapter command dialects launchers layer_adapter library_rules)
  exactq_c_test(${name})
  target_link_libraries(test_targets_${name} PRIVATE target_probe)
endforeach()
add_dependencies(test_targets_adapter misbehaving modest outdated without_adapter)
target_compile_definitions(test_targets_adapter PRIVATE
  MISBEHAVING_KERNEL="$<TARGET_FILE:misbehaving>" MODEST_KERNEL="$<TARGET_FILE:modest>"
  OUTDATED_KERNEL="$<TARGET_FILE:outdated>"
  KERNEL_WITHOUT_ADAPTER="$<TARGET_FILE:without_adapter>")
target_link_options(test_targets_library_rules PRIVATE
  LINKER:--wrap=exactq_plan_init,--wrap=exactq_run_range)

foreach(name dispatch guards)
  add_executable(test_targets_${name} test_${name}.c)
  target_link_libraries(test_targets_${name} PRIVATE target_probe)
endforeach()
exactq_register_test(guards-native NO test_targets_guards native $<TARGET_FILE:misbehaving>)

exactq_script_test(your_kernel LONG)

# What only these tests need is built when they first run, which keeps a plain `make` short.
add_custom_target(target_test_programs)
add_dependencies(target_test_programs workers_gcc workers_clang)
exactq_register_test(build NO ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR}
                     --target target_test_programs)
set_tests_properties(targets/build PROPERTIES FIXTURES_SETUP workers RUN_SERIAL ON TIMEOUT 1800)
set_tests_properties(targets/launchers PROPERTIES FIXTURES_REQUIRED workers)

function(add_worker_test name)
  exactq_register_test(${name} NO ${ARGN})
  set_tests_properties(targets/${name} PROPERTIES FIXTURES_REQUIRED workers SKIP_RETURN_CODE 77)
endfunction()

function(add_misbehaving_worker program architecture compile)
  get_target_property(sources exactq::adapter WORKER_SOURCES)
  list(FILTER sources EXCLUDE REGEX /platform_linux.c$)
  list(TRANSFORM exactq_architecture_${architecture}_platform
       PREPEND ${PROJECT_SOURCE_DIR}/oracle/worker/ OUTPUT_VARIABLE platform)
  list(APPEND sources ${platform})
  get_target_property(includes exactq::adapter INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM includes PREPEND -I)
  list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/misbehaving.c)
  add_custom_command(OUTPUT ${program} DEPENDS ${sources} VERBATIM
    COMMAND ${compile} -O1 -static -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR}/oracle ${includes} ${sources}
            -lm -o ${program})
  target_sources(target_test_programs PRIVATE ${program})
endfunction()

foreach(architecture ${EXACTQ_ARCHITECTURES})
  exactq_find_compiler(${architecture} compile)
  exactq_foreign_compiler(${architecture} can_run)
  if(NOT can_run AND exactq_architecture_${architecture}_optional)
    continue()
  endif()
  set(misbehaving ${CMAKE_CURRENT_BINARY_DIR}/misbehaving-${architecture})
  if(compile)
    add_dependencies(target_test_programs worker_gcc_${architecture})
  endif()
  add_worker_test(dispatch-${architecture} test_targets_dispatch ${architecture}
                  ${PROJECT_BINARY_DIR}/workers/gcc/exactq-worker-${architecture})
  if(architecture STREQUAL EXACTQ_HOST_ARCHITECTURE)
    continue()
  endif()
  if(compile)
    add_misbehaving_worker(${misbehaving} ${architecture} "${compile}")
  endif()
  foreach(isa ${exactq_architecture_${architecture}_isas})
    if(exactq_isa_${isa}_emulator)
      set(best_emulated ${isa})
    endif()
  endforeach()
  add_worker_test(guards-${architecture} test_targets_guards ${best_emulated} ${misbehaving})
endforeach()

add_worker_test(replay ${CMAKE_CURRENT_SOURCE_DIR}/replay)
