# SPDX-License-Identifier: GPL-2.0-only
# trueno-zram, and a library of all of it but main() for the tests.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET liblz4 libzstd lzo2)

add_library(trueno_cli STATIC
  batches.cpp bench.cpp contender.cpp measure.cpp page_file.cpp program.cpp report_json.cpp
  report_text.cpp)
target_compile_definitions(trueno_cli PRIVATE TRUENO_VERSION="${PROJECT_VERSION}")
target_link_libraries(trueno_cli
  PUBLIC trueno_codec trueno_library nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 fmt::fmt PkgConfig::PEERS)
# These run once, and optimising them takes longer than all the rest.
set_source_files_properties(program.cpp report_json.cpp report_text.cpp PROPERTIES
  COMPILE_OPTIONS -O0)

add_executable(trueno-zram main.cpp)
target_link_libraries(trueno-zram PRIVATE trueno_cli)
install(TARGETS trueno-zram COMPONENT tools)
