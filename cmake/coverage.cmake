# SPDX-License-Identifier: GPL-2.0-only
# scripts/coverage gives this as CMAKE_PROJECT_INCLUDE. Only the product's own lines are counted.
add_compile_options(--coverage "-fprofile-filter-files=/(helper|kmod)/" -fprofile-update=atomic)
add_link_options(--coverage)

# Atomic counters would slow these inner loops many times over.
foreach(target trueno_codec trueno_codec_sanitized trueno_ptx)
  cmake_language(EVAL CODE
    "cmake_language(DEFER CALL target_compile_options ${target} PRIVATE -fprofile-update=single)")
endforeach()
