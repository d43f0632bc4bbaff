# SPDX-License-Identifier: GPL-2.0-only
trueno_test(ptx_test SOURCES instruction_test.cpp launch_test.cpp parser_test.cpp
  LIBRARIES trueno_ptx)
