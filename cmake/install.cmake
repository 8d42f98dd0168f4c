# Components: `library` is all that a product needs, and `tools` is the command with its workers.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/exactq)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)

set(libraries exactq)
if(TARGET exactq_shared)
  list(APPEND libraries exactq_shared)
endif()
install(TARGETS ${libraries} EXPORT exactq)
install(DIRECTORY optimized/include/exactq TYPE INCLUDE)

install(EXPORT exactq NAMESPACE exactq:: FILE exactqTargets.cmake DESTINATION ${package_dir})
# Before 1.0, a new minor version may change the interface.
write_basic_package_version_file(exactqConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/exactqConfig.cmake ${PROJECT_BINARY_DIR}/exactqConfigVersion.cmake
        DESTINATION ${package_dir})

# Paths relative to the .pc file let the prefix be chosen, or moved, after the build.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE libdir_to_includedir)
configure_file(cmake/exactq.pc.in exactq.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/exactq.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(EXACTQ_TOOLS)
  install(TARGETS exactq_cli COMPONENT tools)
  install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC COMPONENT tools)
  install(DIRECTORY docs TYPE DOC COMPONENT tools)
endif()
