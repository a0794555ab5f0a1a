cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "The architectures to build for")
project(reverse LANGUAGES CUDA)

option(REPAIRED "Choose the tile by the GPU's shared memory" OFF)

add_executable(reverse reverse.cu)
set_target_properties(reverse PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_compile_options(reverse PRIVATE -lineinfo $<$<BOOL:${REPAIRED}>:-DREPAIRED>)

enable_testing()
add_test(NAME reverse COMMAND reverse)

find_package(ptxgate 0.1 REQUIRED)
ptxgate_add_as_tests(TESTS reverse AS H100 "RTX 5090")
