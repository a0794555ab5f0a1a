# The libraries that go into a user's program. They are at ../lib/ptxgate from ptxgate itself, in the
# build tree as when installed.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ptxgate)
if(CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/$<CONFIG>/../lib/ptxgate)
endif()
add_link_options(LINKER:--as-needed LINKER:-z,nodelete)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${generated})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${generated}/runtime SYMBOLIC)

# One library holds the state and the calls of all the CUDA libraries that ptxgate stands in for.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp calls/*.cpp blas/*.cpp capture/*.cpp)
add_library(ptxgate_runtime SHARED ${sources} loader/exports.cpp)
target_include_directories(ptxgate_runtime PRIVATE ${generated})
target_link_libraries(ptxgate_runtime PRIVATE ptxgate_pose ptxgate_sim Eigen3::Eigen)
target_precompile_headers(ptxgate_runtime REUSE_FROM ptxgate_support)
ptxgate_compile_by_folder(ptxgate_runtime core calls blas capture)

# The program may have other versions of the libraries that we use, so it sees none of our symbols.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map)
target_link_options(ptxgate_runtime PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections)
set_property(TARGET ptxgate_runtime PROPERTY LINK_DEPENDS ${exports})

add_subdirectory(loader)
