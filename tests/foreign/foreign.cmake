if(NOT TARGET foreign_tests)
  add_custom_target(foreign_tests ALL)
endif()

# Gives the start of a command that builds a static program for the architecture, or nothing if a
# tool is missing. On bare metal, the worker's platform gives the program its vector table.
function(exactq_foreign_compiler architecture result)
  exactq_find_compiler(${architecture} command)
  set(row exactq_architecture_${architecture})
  list(GET ${row}_emulator 0 emulator)
  find_program(emulator_path ${emulator} NO_CACHE)
  if(${row}_optional AND NOT emulator_path)
    set(command "")
  endif()
  if(command AND ${row}_link_flags)
    list(TRANSFORM ${row}_platform PREPEND ${PROJECT_SOURCE_DIR}/oracle/worker/)
    list(APPEND command -I${PROJECT_SOURCE_DIR}/oracle ${${row}_platform})
  endif()
  if(command)
    list(APPEND command -static)
  endif()
  set(${result} "${command}" PARENT_SCOPE)
endfunction()

# exactq_foreign_test(NAME [EVERYWHERE] [SKIP test]) runs test_NAME.c, which may use only libexactq
# and the cmocka.h beside this file, under qemu on each other architecture, as
# FOLDER/NAME-ARCHITECTURE. The optional architectures run it only with EVERYWHERE.
function(exactq_foreign_test name)
  cmake_parse_arguments(ARG EVERYWHERE SKIP "" ${ARGN})
  file(GLOB headers *.h ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.h)
  foreach(architecture ${EXACTQ_ARCHITECTURES})
    set(row exactq_architecture_${architecture})
    exactq_foreign_compiler(${architecture} compile)
    if(NOT compile OR NOT EXACTQ_FOREIGN_WORKERS OR architecture STREQUAL EXACTQ_HOST_ARCHITECTURE
       OR (${row}_optional AND NOT ARG_EVERYWHERE))
      continue()
    endif()
    set(counters "")
    if(${row}_coverage)
      set(counters -D_GNU_SOURCE ${PROJECT_SOURCE_DIR}/oracle/worker/${${row}_coverage})
    endif()
    set(workers ${PROJECT_BINARY_DIR}/workers/gcc)
    set(program ${CMAKE_CURRENT_BINARY_DIR}/${name}-${architecture})
    add_custom_command(OUTPUT ${program}
      COMMAND ${compile} -std=c11 -O1 -ffp-contract=off -fexcess-precision=fast -o ${program}
              -DSKIPPED_TEST="${ARG_SKIP}"
              -I${CMAKE_CURRENT_FUNCTION_LIST_DIR} -I${PROJECT_SOURCE_DIR}/optimized/include
              ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.c
              ${workers}/${architecture}/optimized/libexactq.a ${counters} -lm -lgcov
      DEPENDS test_${name}.c ${headers} ${workers}/exactq-worker-${architecture}
      VERBATIM)
    add_custom_target(foreign_${name}_${architecture} DEPENDS ${program})
    add_dependencies(foreign_${name}_${architecture} worker_gcc_${architecture})
    add_dependencies(foreign_tests foreign_${name}_${architecture})
    exactq_register_test(${name}-${architecture} FALSE ${${row}_emulator} ${program})
  endforeach()
endfunction()
