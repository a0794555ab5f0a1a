# A project of its own, which scripts/fuzz builds with Clang. Only the folders of the readers, and
# those that they use, are compiled.
cmake_minimum_required(VERSION 3.25)
project(ptxgate_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(sanitizers address,undefined,float-cast-overflow)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,${sanitizers})

add_subdirectory(../.. ptxgate EXCLUDE_FROM_ALL)

file(GLOB targets CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE $<IF:$<STREQUAL:${name},ptx>,ptxgate_sim,ptxgate_toolkit>)
endforeach()
