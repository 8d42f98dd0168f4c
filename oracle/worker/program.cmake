# One static worker. Configure with a file from cmake/toolchains/, -DEXACTQ_TOOLS=OFF and
# -DEXACTQ_WORKER=gcc, clang or fuzz.
add_executable(worker ${shared_sources} ${sweep_sources} coverage.c rows.c run_library.c main_library.c)
set_target_properties(worker PROPERTIES OUTPUT_NAME exactq-worker-${EXACTQ_HOST_ARCHITECTURE}
                                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(worker PRIVATE .. include)
target_compile_definitions(worker PRIVATE _GNU_SOURCE)
target_link_libraries(worker PRIVATE exactq::exactq)
target_link_options(worker PRIVATE -static)
set_source_files_properties(${sweep_sources} PROPERTIES COMPILE_OPTIONS -O3)

# It is always built, so that the compilers and the lint see it.
target_sources(worker PRIVATE ${exactq_architecture_${EXACTQ_HOST_ARCHITECTURE}_coverage})

if(EXACTQ_WORKER STREQUAL fuzz)
  get_directory_property(parts DIRECTORY ${PROJECT_SOURCE_DIR}/optimized BUILDSYSTEM_TARGETS)
  foreach(part ${parts})
    set_property(TARGET ${part} APPEND PROPERTY COMPILE_OPTIONS
                 ${EXACTQ_COVERAGE_FLAGS} ${EXACTQ_UBSAN_FLAGS})
  endforeach()
  # Reporting a comparison is a call, which is slow under qemu. These files compare loop bounds,
  # UBSan's addresses and the limits of a valid call, none of which steers. They keep their counters.
  file(GLOB unsteering ${PROJECT_SOURCE_DIR}/optimized/isa/*.c
       ${PROJECT_SOURCE_DIR}/optimized/blocks/isa/*.c)
  foreach(name table validate)
    list(APPEND unsteering ${PROJECT_SOURCE_DIR}/optimized/plan/${name}.c)
  endforeach()
  set_property(SOURCE ${unsteering} TARGET_DIRECTORY exactq_objects
               APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()
