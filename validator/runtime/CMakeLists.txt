# The libraries that go into a user's program. They are at ../lib/ptxgate from ptxgate itself, in the
# build tree as when installed.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${build_prefix}/lib/ptxgate)
# A project that fetches ptxgate may have set these, but the loader needs our files' and symbols' names.
set(CMAKE_DEBUG_POSTFIX "")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
if(CMAKE_CXX_VISIBILITY_PRESET)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()
add_link_options(LINKER:--as-needed LINKER:-z,nodelete)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${generated})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${generated}/runtime SYMBOLIC)

# One library holds the state and the calls of all the CUDA libraries that ptxgate stands in for.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp calls/*.cpp blas/*.cpp capture/*.cpp)
add_library(ptxgate_runtime SHARED ${sources} loader/exports.cpp loader/formatting.cpp)
set_source_files_properties(loader/formatting.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
target_include_directories(ptxgate_runtime PRIVATE ${generated})
target_link_libraries(ptxgate_runtime PRIVATE Eigen3::Eigen ptxgate_pose ptxgate_sim ptxgate_image
                      ptxgate_ptx ptxgate_arch ptxgate_support)
target_precompile_headers(ptxgate_runtime REUSE_FROM ptxgate_support)
ptxgate_compile_by_folder(ptxgate_runtime core calls blas capture)

# The program may have other versions of the libraries that we use. So we take private copies where
# the system has static ones, and it sees none of our symbols. libelf.a cannot go into a library.
foreach(name lz4 xxhash zstd)
  find_library(ptxgate_static_${name} lib${name}.a)
  if(ptxgate_static_${name})
    target_link_libraries(ptxgate_runtime PRIVATE ${ptxgate_static_${name}})
  endif()
endforeach()
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ ptxgate_has_static_libstdcxx)
target_link_options(ptxgate_runtime PRIVATE $<$<BOOL:${ptxgate_has_static_libstdcxx}>:-static-libstdc++>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map)
target_link_options(ptxgate_runtime PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections
                    LINKER:-z,nostart-stop-gc LINKER:--no-undefined)
set_property(TARGET ptxgate_runtime PROPERTY LINK_DEPENDS ${exports})

add_subdirectory(loader)
