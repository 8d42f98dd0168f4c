enable_language(CXX)
set(CMAKE_CXX_STANDARD 20)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "-prototypes$") # C++ has no such warnings
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
add_compile_definitions(_GNU_SOURCE)

# The peers that are built here get every instruction of this CPU.
include(CheckCCompilerFlag)
check_c_compiler_flag(-march=native EXACTQ_HAS_MARCH_NATIVE)
set(this_cpu $<$<BOOL:${EXACTQ_HAS_MARCH_NATIVE}>:-march=native>)
set_source_files_properties(limit.c gemmlowp.cc PROPERTIES
  COMPILE_OPTIONS "${this_cpu}")

foreach(loop plain plain_native)
  add_library(bench_${loop} OBJECT plain.c)
  target_compile_definitions(bench_${loop} PRIVATE OPEN_PLAIN=open_${loop})
endforeach()
target_compile_options(bench_plain_native PRIVATE ${this_cpu} -fno-trapping-math)

find_library(EXACTQ_PTHREADPOOL pthreadpool REQUIRED)
add_library(exactq_bench MODULE
  ../job.c blocks.c contender.c expected.c gemmlowp.cc library.c limit.c)
target_link_libraries(exactq_bench PRIVATE
  bench_plain bench_plain_native exactq_reference ${EXACTQ_PTHREADPOOL} m)

# XNNPACK has no port to some hosts, such as s390x. Its goals are then reported as not run.
if(TARGET xnnpack_convert)
  target_sources(exactq_bench PRIVATE xnnpack.c)
  target_link_libraries(exactq_bench PRIVATE xnnpack_convert)
endif()
