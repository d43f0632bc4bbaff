# SPDX-License-Identifier: GPL-2.0-only
add_library(trueno_test_emulated STATIC emulated.cpp)
target_include_directories(trueno_test_emulated PUBLIC ..)
target_compile_definitions(trueno_test_emulated PRIVATE TRUENO_EMULATOR="${TRUENO_OUTPUT}/emu")
target_link_libraries(trueno_test_emulated PRIVATE ${CMAKE_DL_LIBS})

if(NOT TRUENO_CUDA_ROOT)
  trueno_test(gpu_test SOURCES skipped_test.cpp)
  return()
endif()

trueno_test(gpu_test
  SOURCES program_test.cpp
  LIBRARIES trueno_gpu_check trueno_test_emulated trueno_test_support PkgConfig::LZ4)
target_compile_definitions(gpu_test PRIVATE TRUENO_PTXAS="${TRUENO_CUDA_ROOT}/bin/ptxas")
add_dependencies(gpu_test gpu-check trueno_emu_cuda)

trueno_test(kernel_test
  SOURCES kernel_test.cpp interpreted.cpp
  LIBRARIES trueno_kernels trueno_ptx trueno_codec trueno_test_support PkgConfig::LZ4)
