file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(oracle PRIVATE ${sources})
target_link_libraries(oracle PUBLIC ${CMAKE_DL_LIBS})

# What route.c needs of cmake/targets.ini, and of the installation's layout.
set(rows "")
foreach(isa ${EXACTQ_ISAS})
  set(architecture ${exactq_isa_${isa}_architecture})
  if(architecture)
    list(JOIN exactq_isa_${isa}_emulator " " emulator)
    list(JOIN exactq_architecture_${architecture}_packages " " packages)
    string(APPEND rows " \\\n    ROW(\"${isa}\", \"${architecture}\", \"${emulator}\", "
           "\"${exactq_architecture_${architecture}_emulator_package}\", \"${packages}\")")
  endif()
endforeach()
file(RELATIVE_PATH installed_workers
     ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/exactq)
file(CONFIGURE OUTPUT target_table.inc @ONLY CONTENT [[
#define HOST_ARCHITECTURE "@EXACTQ_HOST_ARCHITECTURE@"
#define INSTALLED_WORKERS "@installed_workers@"
#define EACH_ISA(ROW)@rows@
]])
target_include_directories(oracle PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
