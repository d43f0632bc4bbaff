# SPDX-License-Identifier: GPL-2.0-only
trueno_test(cli_test SOURCES bench_test.cpp LIBRARIES trueno_cli trueno_test_support PkgConfig::LZ4)
add_dependencies(cli_test trueno-zram)
