# Writes the C file OUTPUT, which defines what worker_files.h declares from the lists FILES and
# COMMON.
include(${CMAKE_CURRENT_LIST_DIR}/../worker/instrumentation.cmake)
set(rows "")
foreach(file IN LISTS FILES)
  string(REGEX REPLACE ".*/oracle/" "" name "${file}")
  string(REGEX REPLACE ".*/include/exactq/" "include/exactq/" name "${name}")
  set(is_common false)
  list(FIND COMMON "${file}" place)
  if(place GREATER -1 AND NOT name MATCHES "/platform_")
    set(is_common true)
  endif()
  file(READ "${file}" bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", ${is_common}, \"${bytes}\"},\n")
endforeach()
string(SHA256 digest "${rows}")
list(JOIN EXACTQ_COVERAGE_FLAGS " " flags)
file(WRITE "${OUTPUT}" "#include \"source/worker_files.h\"
const worker_file worker_files[] = {\n${rows}    {0}};
const char worker_files_digest[] = \"${digest}\";
const char fuzzer_feedback_flags[] = \"${flags}\";\n")
