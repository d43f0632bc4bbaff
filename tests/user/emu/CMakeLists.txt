# SPDX-License-Identifier: GPL-2.0-only
if(NOT TRUENO_CUDA_ROOT)
  trueno_test(emu_test SOURCES missing_test.cpp)
  return()
endif()

trueno_test(emu_test SOURCES driver_test.cpp knob_test.cpp
  LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(emu_test SYSTEM PRIVATE ${TRUENO_CUDA_ROOT}/include)
add_dependencies(emu_test trueno_emu_cuda)
