include(architectures.cmake)

set(shared_sources arena.c crash.c float_state.c job.c protocol.c run_adapter.c serve.c stage.c wire.c)
file(GLOB sweep_sources CONFIGURE_DEPENDS ../prove/sweep/*.c)

if(EXACTQ_WORKER)
  include(program.cmake)
  return()
endif()

add_library(exactq_adapter INTERFACE)
add_library(exactq::adapter ALIAS exactq_adapter)
target_include_directories(exactq_adapter INTERFACE include ${PROJECT_SOURCE_DIR}/optimized/include)

find_package(Threads REQUIRED)
target_sources(oracle PRIVATE ${shared_sources} run_library.c)
target_link_libraries(oracle PUBLIC exactq::adapter Threads::Threads)

include(sub_builds.cmake)
