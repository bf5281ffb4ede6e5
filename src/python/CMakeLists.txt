find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

# Where a build requirement is installed, found without importing it.
function(find_python_package variable name)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE location OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${location}" PARENT_SCOPE)
endfunction()

find_python_package(nanobind_package nanobind)
find_python_package(tvm_ffi_package tvm_ffi) # for the official dlpack.h
find_python_package(jaxlib_package jaxlib) # for the C header of XLA's FFI
find_package(nanobind CONFIG REQUIRED HINTS "${nanobind_package}/cmake")

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  arguments/aggregates.cpp
  arguments/numbers.cpp
  arguments/packer.cpp
  arguments/pointers.cpp
  arguments/type.cpp
  call.cpp
  device_memory.cpp
  dlpack.cpp
  gufunc/binding.cpp
  gufunc/stepwise.cpp
  host/caller.cpp
  host/function.cpp
  import.cpp
  keep_alive.cpp
  launch/compiler.cpp
  launch/kernel.cpp
  library.cpp
  list.cpp
  module.cpp
  numpy.cpp
  primitives.cpp
  products.cpp
  result.cpp
  sort.cpp
  stream_order.cpp
  variant.cpp
  xla.cpp)
shoal_configure(_core)
target_include_directories(_core SYSTEM PRIVATE
  "${tvm_ffi_package}/include" "${jaxlib_package}/include")
target_compile_definitions(_core PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE shoal Python::NumPy)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION shoal)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/include" DESTINATION shoal) # for get_include()
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/src/batch" "${PROJECT_SOURCE_DIR}/src/cpu"
          DESTINATION shoal/src FILES_MATCHING PATTERN "*.hpp") # for gufuncs' CPU kernels
else()
  # Beside the sources, so that PYTHONPATH=python imports this checkout.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_SOURCE_DIR}/python/shoal")
endif()
