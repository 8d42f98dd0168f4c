add_executable(bench_guest ../job.c main.c)
target_link_options(bench_guest PRIVATE -static)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL s390x)
  target_sources(bench_guest PRIVATE narrowing.c)
  target_compile_definitions(bench_guest PRIVATE WITH_NARROWING)
  set_source_files_properties(narrowing.c PROPERTIES
    COMPILE_OPTIONS "-march=z15;-mzvector;-ffp-contract=off")
endif()
