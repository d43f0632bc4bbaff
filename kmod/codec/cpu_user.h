/* SPDX-License-Identifier: GPL-2.0-only */
/* Which variants this CPU can run, for user space. The kernel has its own feature flags. */
#ifndef TZ_CPU_USER_H
#define TZ_CPU_USER_H

#include "codec.h"

/* A codec may still lack the variant. The builtin also checks that the OS saves the registers. */
static inline bool tz_simd_usable(enum tz_simd simd)
{
#ifdef __x86_64__
	__builtin_cpu_init();
	if (simd == TZ_SIMD_AVX2)
		return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
		       __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
	if (simd == TZ_SIMD_AVX512)
		return tz_simd_usable(TZ_SIMD_AVX2) && __builtin_cpu_supports("avx512f") &&
		       __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
		       __builtin_cpu_supports("avx512vbmi") &&
		       __builtin_cpu_supports("avx512vbmi2");
#endif
#ifdef __aarch64__
	/* Linux's ABI for arm64 includes it. */
	if (simd == TZ_SIMD_NEON)
		return true;
#endif
	return simd == TZ_SIMD_SCALAR;
}

#endif /* TZ_CPU_USER_H */
