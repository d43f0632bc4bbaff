# SPDX-License-Identifier: GPL-2.0-only
# User space. The top Makefile drives this; the module is built by kbuild alone.
cmake_minimum_required(VERSION 3.25)
file(STRINGS dkms.conf version REGEX "^PACKAGE_VERSION=")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(trueno_zram VERSION ${version} LANGUAGES C CXX)

option(TRUENO_TESTS "Build the tests and the emulated CUDA driver" ON)
option(TRUENO_WERROR "Treat warnings as errors" OFF)
set(TRUENO_OUTPUT ${CMAKE_BINARY_DIR} CACHE PATH "Receives bin/, emu/ and tests/")
set(TRUENO_CUDA_ROOT "" CACHE PATH "The CUDA Toolkit; empty builds without the GPU kernels")

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${TRUENO_OUTPUT}/bin)

add_compile_options(-O2 -g1 -Wall -Wextra $<$<BOOL:${TRUENO_WERROR}>:-Werror>)
include_directories(helper include/uapi)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# Scaffold: folders are optional until each has its CMakeLists.txt.
macro(part dir)
  if(EXISTS ${CMAKE_SOURCE_DIR}/${dir}/CMakeLists.txt)
    add_subdirectory(${dir})
  endif()
endmacro()

part(kmod/codec)
part(helper/kernels)
part(helper/batch)
part(helper/daemon)
part(helper/gpu-check)
part(helper/ptx)

if(TRUENO_TESTS)
  include(cmake/tests.cmake)
  part(tests/emu)
  part(tests/user/support)
  part(tests/user/codec)
  part(tests/user/ptx)
  part(tests/user/emu)
  part(tests/user/gpu)
  part(tests/user/batch)
  part(tests/user/daemon)
  part(tests/vm/swap-load)
  part(tests/vm/guest)
endif()
