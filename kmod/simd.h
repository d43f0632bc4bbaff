/* SPDX-License-Identifier: GPL-2.0-only */
/* Which vector units may be used, and the section within which they may. */
#ifndef TZ_SIMD_H
#define TZ_SIMD_H

#include "codec/codec.h"

int tz_simd_init(void);
bool tz_simd_available(enum tz_simd simd);
enum tz_simd tz_simd_best(void);

/*
 * Returns the variant to run until tz_simd_end(), which takes that same value: @wanted, or
 * scalar if the FPU is not to be had. The caller must not sleep, and handles one page at most.
 */
enum tz_simd tz_simd_begin(enum tz_simd wanted);
void tz_simd_end(enum tz_simd granted);

#endif /* TZ_SIMD_H */
