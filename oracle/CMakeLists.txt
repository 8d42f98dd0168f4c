pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(oracle STATIC)
target_include_directories(oracle PUBLIC .)
target_link_libraries(oracle PUBLIC exactq_reference exactq::exactq PkgConfig::JANSSON m)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# Without this, gcc keeps each comparison of floats a branch, and does not vectorize the loops.
set_source_files_properties(run/statistics.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
