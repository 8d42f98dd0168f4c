include(GNUInstallDirs)
include(../worker/architectures.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(oracle PRIVATE ${sources})
target_link_libraries(oracle PUBLIC ${CMAKE_DL_LIBS})

file(RELATIVE_PATH installed_workers
     ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/exactq)
set_source_files_properties(route.c TARGET_DIRECTORY oracle PROPERTIES COMPILE_DEFINITIONS
  "EXACTQ_HOST_ARCHITECTURE=\"${EXACTQ_HOST_ARCHITECTURE}\";EXACTQ_INSTALLED_WORKERS=\"${installed_workers}\"")
