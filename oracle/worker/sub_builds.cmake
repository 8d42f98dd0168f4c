# Builds this project again for each architecture whose toolchain is here, giving
# workers/FLAVOUR/exactq-worker-ARCHITECTURE. The targets are worker_FLAVOUR_ARCHITECTURE, and
# workers_FLAVOUR for all the foreign ones. Only workers_gcc is built by default.
option(EXACTQ_FOREIGN_WORKERS "Build the foreign workers by default" ON)
find_program(EXACTQ_WORKER_CLANG NAMES clang-19 clang)

file(GLOB_RECURSE worker_inputs CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/optimized/* ${PROJECT_SOURCE_DIR}/cmake/toolchains/*
     ${PROJECT_SOURCE_DIR}/cmake/targets.*
     ${CMAKE_CURRENT_SOURCE_DIR}/*.[ch])
list(APPEND worker_inputs program.cmake instrumentation.cmake)

function(add_worker flavour architecture compiler)
  set(folder ${PROJECT_BINARY_DIR}/workers/${flavour}/${architecture})
  set(name exactq-worker-${architecture})
  set(program ${PROJECT_BINARY_DIR}/workers/${flavour}/${name})
  # The flags are set so that the host's CFLAGS and LDFLAGS stay out of it.
  add_custom_command(OUTPUT ${program}
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${folder} -G ${CMAKE_GENERATOR}
            --log-level=WARNING --no-warn-unused-cli
            --toolchain ${PROJECT_SOURCE_DIR}/cmake/toolchains/${architecture}.cmake
            -DCMAKE_C_COMPILER=${compiler} -DCMAKE_C_FLAGS= -DCMAKE_EXE_LINKER_FLAGS=
            -DCMAKE_BUILD_TYPE=Release -DEXACTQ_TOOLS=OFF -DEXACTQ_WORKER=${flavour}
            -DEXACTQ_INSTRUMENT=${EXACTQ_INSTRUMENT} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
            -DEXACTQ_WERROR=${EXACTQ_WERROR} > ${flavour}-${architecture}.log
    COMMAND ${CMAKE_COMMAND} --build ${folder} --target worker --parallel 1
    COMMAND ${CMAKE_COMMAND} -E rm -f ${program}
    COMMAND ${CMAKE_COMMAND} -E copy ${folder}/${name} ${program}
    DEPENDS ${worker_inputs}
    COMMENT "Building the ${architecture} worker (${flavour})"
    VERBATIM)
  add_custom_target(worker_${flavour}_${architecture} DEPENDS ${program})
  if(NOT architecture STREQUAL EXACTQ_HOST_ARCHITECTURE)
    add_dependencies(workers_${flavour} worker_${flavour}_${architecture})
  endif()
endfunction()

add_custom_target(workers_gcc)
add_custom_target(workers_clang)
add_custom_target(workers_fuzz)
if(EXACTQ_FOREIGN_WORKERS)
  set_target_properties(workers_gcc PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()

foreach(architecture ${EXACTQ_ARCHITECTURES})
  exactq_find_compiler(${architecture} command)
  if(NOT command)
    message(STATUS "No ${architecture} worker: `exactq targets` names the packages to install")
    continue()
  endif()
  list(GET command 0 compiler)
  add_worker(gcc ${architecture} ${compiler})
  if(EXACTQ_WORKER_CLANG)
    add_worker(clang ${architecture} ${EXACTQ_WORKER_CLANG})
    add_worker(fuzz ${architecture} ${EXACTQ_WORKER_CLANG})
  endif()
  if(EXACTQ_FOREIGN_WORKERS AND NOT architecture STREQUAL EXACTQ_HOST_ARCHITECTURE)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/workers/gcc/exactq-worker-${architecture}
            DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/exactq/gcc COMPONENT tools)
  endif()
endforeach()
