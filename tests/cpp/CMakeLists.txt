# The C++ tests: one self-contained program, and two checks of what the build makes.
find_package(GTest 1.12 CONFIG QUIET)
if(NOT GTest_FOUND)
  include(FetchContent)
  if(POLICY CMP0135)
    cmake_policy(SET CMP0135 NEW)
  endif()
  set(BUILD_GMOCK OFF)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(googletest
    URL https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz
    URL_HASH SHA256=7b42b4d6ed48810c5362c265a17faebe90dc2373c885e5216439d37927f02926)
  FetchContent_MakeAvailable(googletest)
endif()

add_executable(shoal_tests
  main.cpp
  support/backends.cpp
  support/host_team.cpp
  support/jobs.cpp
  support/process.cpp
  support/reference.cpp
  test_api.cpp
  test_api_cuda.cpp
  test_api_misuse.cpp
  test_batch.cpp
  test_composition.cpp
  test_decompositions.cpp
  test_disk_cache.cpp
  test_matrix.cpp
  test_nvrtc.cpp
  test_plan.cpp
  test_pointers.cpp
  test_products.cpp
  test_signature.cpp
  test_sort.cpp
  test_team_decompositions.cpp
  test_teams.cpp
  test_threads.cpp
  test_tilings.cpp
  test_triangular.cpp
  test_tuning.cpp)
shoal_configure(shoal_tests)
target_include_directories(shoal_tests PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(shoal_tests PRIVATE shoal GTest::gtest Threads::Threads ${CMAKE_DL_LIBS})
# Optimising the tests would take far longer than it saves.
target_compile_options(shoal_tests PRIVATE -O0)

# So that the program can be copied to a machine that has a GPU and an older compiler.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ SHOAL_HAS_STATIC_LIBSTDCXX)
if(SHOAL_HAS_STATIC_LIBSTDCXX)
  target_link_options(shoal_tests PRIVATE -static-libstdc++ -static-libgcc)
endif()

# NVRTC gets the composed operation's header as a string.
file(READ inverse_of_gram.hpp header)
file(CONFIGURE OUTPUT inverse_of_gram.inc CONTENT "R\"header(@header@)header\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inverse_of_gram.hpp)

find_path(SHOAL_CUDA_INCLUDE_DIR cuda.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(SHOAL_CUDA_INCLUDE_DIR)
  target_sources(shoal_tests PRIVATE check_cuda_constants.cpp)
  if(EXISTS "${SHOAL_CUDA_INCLUDE_DIR}/cublas_api.h")
    target_sources(shoal_tests PRIVATE check_cublas_constants.cpp)
  endif()
  set_source_files_properties(check_cuda_constants.cpp check_cublas_constants.cpp PROPERTIES
    COMPILE_OPTIONS "-idirafter${SHOAL_CUDA_INCLUDE_DIR}")
endif()

include(GoogleTest)
gtest_discover_tests(shoal_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES TIMEOUT 300)

foreach(set IN ITEMS avx2 avx512)
  foreach(dtype IN ITEMS float32 float64 complex64 complex128 products)
    if(TARGET shoal_${set}_${dtype})
      add_test(NAME Symbols.BelongToTheirInstructionSet/${set}_${dtype}
        COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" -DSET=${set}
                "-DOBJECT=$<TARGET_OBJECTS:shoal_${set}_${dtype}>"
                -P "${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake")
    endif()
  endforeach()
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME Package.BuildsAndRunsTheExample
    COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DCONFIG=$<CONFIG>"
            "-DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/cmake"
            "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/package"
            "-DGENERATOR=${CMAKE_GENERATOR}" "-DMAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
            "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${CMAKE_CXX_FLAGS}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/check_package.cmake")
endif()
