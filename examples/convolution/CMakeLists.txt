# A project outside exactq, with a convolution to judge.
cmake_minimum_required(VERSION 3.21)
project(conv2d C)
find_package(exactq REQUIRED)

# For --kernel kernel.so, which judges what this build made. --source needs no build at all.
add_library(kernel MODULE conv2d.c adapter.c)
set_target_properties(kernel PROPERTIES PREFIX "")
target_link_libraries(kernel PRIVATE exactq::adapter m)

# For `make fuzz`
exactq_add_fuzz(conv2d SOURCES conv2d.c adapter.c TARGETS native neon z15)
