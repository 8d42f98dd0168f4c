file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(oracle PRIVATE ${sources})
target_link_libraries(oracle PUBLIC ${CMAKE_DL_LIBS})

# The rows of cmake/targets.ini as table.h declares them, and the installation's layout.
set(rows "")
function(add_row kind name has_kernels)
  set(architecture ${exactq_${kind}_${name}_architecture})
  if(NOT architecture)
    set(architecture ${EXACTQ_HOST_ARCHITECTURE})
  endif()
  string(COMPARE EQUAL ${architecture} ${EXACTQ_HOST_ARCHITECTURE} is_host)
  string(APPEND rows " \\\n    {\"${name}\", \"${architecture}\", ${is_host}, ${has_kernels}")
  list(JOIN exactq_${kind}_${name}_emulator " " emulator)
  string(APPEND rows ", \"exec ${emulator}${exactq_${kind}_${name}_vector_option} \\\"$1\\\"\"")
  foreach(key emulator vector_bits user_flags)
    list(JOIN exactq_${kind}_${name}_${key} " " value)
    string(APPEND rows ", .${key} = \"${value}\"")
  endforeach()
  foreach(key triple compiler flags gcc_flags clang_flags link_flags cxx_link_flags
              platform coverage emulator_package packages cxx_packages optional)
    list(JOIN exactq_architecture_${architecture}_${key} " " value)
    string(APPEND rows ", .${key} = \"${value}\"")
  endforeach()
  set(rows "${rows}}," PARENT_SCOPE)
endfunction()
foreach(name ${EXACTQ_ISAS})
  add_row(isa ${name} true)
endforeach()
foreach(name ${EXACTQ_USER_ISAS})
  add_row(user_isa ${name} false)
endforeach()

file(RELATIVE_PATH installed_workers
     ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/exactq)
file(CONFIGURE OUTPUT target_table.inc @ONLY CONTENT [[
#define INSTALLED_WORKERS "@installed_workers@"
#define TARGET_ROWS@rows@
]])
target_include_directories(oracle PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
