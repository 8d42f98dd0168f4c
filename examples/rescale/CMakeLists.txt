# A project outside exactq, with a kernel to judge. See docs/guide/2-your-kernel.md.
cmake_minimum_required(VERSION 3.21)
project(rescale C)
find_package(exactq REQUIRED)

# For --kernel kernel.so, which judges what this build made. --source needs no build at all.
add_library(kernel MODULE rescale.c adapter.c)
set_target_properties(kernel PROPERTIES PREFIX "")
target_link_libraries(kernel PRIVATE exactq::adapter)

# For `make fuzz`
exactq_add_fuzz(rescale SOURCES rescale.c adapter.c DIALECT tvm-upward TARGETS native neon z15)
