pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(oracle STATIC)
target_include_directories(oracle PUBLIC .)
target_link_libraries(oracle PUBLIC exactq_reference exactq::exactq PkgConfig::JANSSON m)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
