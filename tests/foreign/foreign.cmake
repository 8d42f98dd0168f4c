if(NOT TARGET foreign_tests)
  add_custom_target(foreign_tests ALL)
endif()

# exactq_foreign_test(NAME [SKIP test]) runs test_NAME.c, which may use only libexactq and the
# cmocka.h beside this file, under qemu on each other architecture, as FOLDER/NAME-ARCHITECTURE.
function(exactq_foreign_test name)
  cmake_parse_arguments(ARG "" SKIP "" ${ARGN})
  file(GLOB headers *.h ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.h)
  foreach(architecture ${EXACTQ_ARCHITECTURES})
    exactq_find_gcc(${architecture} gcc)
    if(NOT gcc OR NOT EXACTQ_FOREIGN_WORKERS OR architecture STREQUAL EXACTQ_HOST_ARCHITECTURE)
      continue()
    endif()
    set(workers ${PROJECT_BINARY_DIR}/workers/gcc)
    set(program ${CMAKE_CURRENT_BINARY_DIR}/${name}-${architecture})
    add_custom_command(OUTPUT ${program}
      COMMAND ${gcc} -std=c11 -O1 -ffp-contract=off -fexcess-precision=fast -static -o ${program}
              -I${CMAKE_CURRENT_FUNCTION_LIST_DIR} -I${PROJECT_SOURCE_DIR}/optimized/include
              ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.c
              ${workers}/${architecture}/optimized/libexactq.a -lm -lgcov
      DEPENDS test_${name}.c ${headers} ${workers}/exactq-worker-${architecture}
      VERBATIM)
    add_custom_target(foreign_${name}_${architecture} DEPENDS ${program})
    add_dependencies(foreign_${name}_${architecture} worker_gcc_${architecture})
    add_dependencies(foreign_tests foreign_${name}_${architecture})
    set(emulator ${exactq_architecture_${architecture}_emulator})
    exactq_register_test(${name}-${architecture} FALSE
                         env EXACTQ_SKIP_TEST=${ARG_SKIP} ${emulator} ${program})
  endforeach()
endfunction()
