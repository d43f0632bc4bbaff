# SPDX-License-Identifier: GPL-2.0-only
# The user-space build of the codecs. Kbuild compiles the same files into the module.
set(sources codec.c lz4_scalar.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND sources lz4_avx2.c)
  set_source_files_properties(lz4_avx2.c PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mbmi;-mbmi2;-mpopcnt")
endif()

add_library(trueno_codec STATIC ${sources})
target_include_directories(trueno_codec PUBLIC .)

# Whatever links this is built with the sanitizers too.
if(TRUENO_TESTS)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_library(trueno_codec_sanitized STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(trueno_codec_sanitized PUBLIC .)
  target_compile_options(trueno_codec_sanitized PUBLIC ${sanitizers})
  target_link_options(trueno_codec_sanitized PUBLIC ${sanitizers})
  set_target_properties(trueno_codec_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
