# SPDX-License-Identifier: GPL-2.0-only
# A project of its own, built against the installed library.
cmake_minimum_required(VERSION 3.16)
project(round_trip LANGUAGES CXX)

find_package(trueno_zram 0.1 REQUIRED)

add_executable(round-trip main.cpp)
target_link_libraries(round-trip PRIVATE trueno_zram::batch)
