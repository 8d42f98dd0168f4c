include(instrumentation.cmake)

set(shared_sources arena.c float_state.c job.c members.c protocol.c run_adapter.c
                   serve.c stage.c wire.c)
set(platform_sources ${exactq_architecture_${EXACTQ_HOST_ARCHITECTURE}_platform})
if(NOT platform_sources)
  set(platform_sources platform_linux.c)
endif()
list(APPEND shared_sources ${platform_sources})
file(GLOB sweep_sources CONFIGURE_DEPENDS sweep/*.c)

if(EXACTQ_WORKER)
  include(program.cmake)
  return()
endif()

add_library(exactq_adapter INTERFACE)
add_library(exactq::adapter ALIAS exactq_adapter)
target_include_directories(exactq_adapter INTERFACE include ${PROJECT_SOURCE_DIR}/optimized/include)

target_sources(oracle PRIVATE ${shared_sources} ${sweep_sources} rows.c run_library.c)
target_link_libraries(oracle PUBLIC exactq::adapter)

include(sub_builds.cmake)

# With an adapter, these make a worker.
set(adapter_sources ${shared_sources} coverage.c main_adapter.c)
list(TRANSFORM adapter_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_target_properties(exactq_adapter PROPERTIES WORKER_SOURCES "${adapter_sources};${sweep_sources}")

# What a user's project needs to fuzz its own kernel.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/exactq)
string(JOIN " " user_targets ${EXACTQ_ISAS} ${EXACTQ_USER_ISAS})
include(CMakePackageConfigHelpers)
configure_package_config_file(package/exactqFuzz.cmake.in exactqFuzz.cmake
  INSTALL_DESTINATION ${package_folder} NO_CHECK_REQUIRED_COMPONENTS_MACRO NO_SET_AND_CHECK_MACRO
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBEXECDIR)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/exactqFuzz.cmake DESTINATION ${package_folder}
        COMPONENT tools)
install(PROGRAMS package/run-fuzz DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/exactq COMPONENT tools)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT tools)
