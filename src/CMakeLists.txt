# NVRTC gets its headers from inside the library, so that they always match it.
set(include_root "${PROJECT_SOURCE_DIR}/include")
file(GLOB kernel_headers CONFIGURE_DEPENDS RELATIVE "${include_root}" "${include_root}/shoal/*/*.hpp")
list(APPEND kernel_headers shoal/matrix.hpp shoal/team.hpp)
list(TRANSFORM kernel_headers PREPEND "${include_root}/" OUTPUT_VARIABLE kernel_header_paths)
add_custom_command(
  OUTPUT embedded_headers.cpp
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${include_root}" "-DHEADERS=${kernel_headers}"
          -DOUTPUT=embedded_headers.cpp -P "${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake"
  DEPENDS ${kernel_header_paths} "${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake"
  VERBATIM)

# What one thread or one team calls. It needs no library.
add_library(shoal_headers INTERFACE)
add_library(shoal::headers ALIAS shoal_headers)
set_target_properties(shoal_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(shoal_headers INTERFACE
  "$<BUILD_INTERFACE:${include_root}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(shoal_headers INTERFACE cxx_std_17)

add_library(shoal
  api/backend.cpp
  api/device_batch.cpp
  api/execute.cpp
  api/lists.cpp
  api/pointers.cpp
  api/shoal.cpp
  api/sort.cpp
  batch/array.cpp
  batch/call_inputs.cpp
  batch/call_lists.cpp
  batch/call_outputs.cpp
  batch/call_types.cpp
  batch/gufunc.cpp
  batch/job.cpp
  batch/overlap.cpp
  batch/product.cpp
  batch/promotion.cpp
  batch/scatter.cpp
  batch/schedule.cpp
  batch/sort.cpp
  cpu/convert.cpp
  cpu/driver.cpp
  cpu/gufunc.cpp
  cpu/instruction_set.cpp
  cpu/task.cpp
  cpu/threads.cpp
  cuda/api.cpp
  cuda/banks.cpp
  cuda/block_shape.cpp
  cuda/constant.cpp
  cuda/cublas.cpp
  cuda/device.cpp
  cuda/disk_cache.cpp
  cuda/driver.cpp
  cuda/function.cpp
  cuda/gufunc.cpp
  cuda/kernel_cache.cpp
  cuda/ledger.cpp
  cuda/memory.cpp
  cuda/module.cpp
  cuda/nvrtc.cpp
  cuda/plan.cpp
  cuda/request.cpp
  cuda/sort.cpp
  cuda/source.cpp
  cuda/stream.cpp
  cuda/tiling.cpp
  cuda/tuning.cpp
  embedded_headers.cpp)
add_library(shoal::shoal ALIAS shoal)
shoal_configure(shoal)
target_link_libraries(shoal INTERFACE shoal_headers PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The CPU's kernels, once for each instruction set and type.
set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(PREPEND instruction_sets avx512 avx2)
endif()
set(avx2_flags -mavx2 -mfma)
set(avx512_flags -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
foreach(set IN LISTS instruction_sets)
  foreach(dtype IN ITEMS float32 float64 complex64 complex128)
    set(kernels shoal_${set}_${dtype})
    add_library(${kernels} OBJECT cpu/builtin_kernels.cpp)
    shoal_configure(${kernels})
    target_compile_definitions(${kernels} PRIVATE SHOAL_INSTRUCTION_SET=${set} SHOAL_DTYPE=${dtype})
    # The loops that pay to unroll say so, and -O3 only takes longer over the rest. Scheduling
    # before registers are allocated interleaves the long chains of dependent instructions.
    target_compile_options(${kernels} PRIVATE ${${set}_flags} -O2
                           $<$<CXX_COMPILER_ID:GNU>:-fschedule-insns -fsched-pressure>)
    target_sources(shoal PRIVATE $<TARGET_OBJECTS:${kernels}>)
  endforeach()

  set(kernels shoal_${set}_products)
  add_library(${kernels} OBJECT cpu/product_kernels.cpp)
  shoal_configure(${kernels})
  target_compile_definitions(${kernels} PRIVATE SHOAL_INSTRUCTION_SET=${set})
  # Their conversions are plain loops for the compiler to vectorise.
  target_compile_options(${kernels} PRIVATE ${${set}_flags} -O2
                         $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic -fno-trapping-math>)
  target_sources(shoal PRIVATE $<TARGET_OBJECTS:${kernels}>)
endforeach()

if(SHOAL_PYTHON)
  add_subdirectory(python)
endif()
