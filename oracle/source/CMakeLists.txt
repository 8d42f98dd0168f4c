file(GLOB sources CONFIGURE_DEPENDS *.c)

# The program carries the worker's sources, so it builds one wherever it is copied to, and always
# one that speaks its own protocol.
set(worker ${PROJECT_SOURCE_DIR}/oracle/worker)
file(GLOB_RECURSE carried CONFIGURE_DEPENDS ${worker}/*.[ch] ${worker}/*.ld
     ${PROJECT_SOURCE_DIR}/optimized/include/*.h)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/worker_files.c)
add_custom_command(OUTPUT ${generated} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DFILES=${carried}" -DOUTPUT=${generated}
          "-DCOMMON=$<TARGET_PROPERTY:exactq_adapter,WORKER_SOURCES>"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${carried} embed.cmake ${worker}/CMakeLists.txt ${worker}/instrumentation.cmake)
add_library(worker_files OBJECT ${generated})
target_include_directories(worker_files PRIVATE ..)

target_sources(oracle PRIVATE ${sources} $<TARGET_OBJECTS:worker_files>)
