/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * AVX-512 for a CPU that has only AVX2, included ahead of each *_avx512.c. SIMDe has most of it.
 * The rest is here, with the masked loads and stores, which must not touch a byte that is masked off.
 */
#ifndef TZ_CROSS_AVX512_H
#define TZ_CROSS_AVX512_H

#include <immintrin.h>
#include <stdint.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* Defines emulated_NAME() for vectors of @type, where NAME starts with @prefix. */
#define EMULATE_BYTE_MASKS(prefix, type)							\
static inline type emulated##prefix##_mask_loadu_epi8(type old, uint64_t mask, const void *src)	\
{												\
	for (size_t i = 0; i < sizeof(type); i++)						\
		if (mask >> i & 1)								\
			((uint8_t *)&old)[i] = ((const volatile uint8_t *)src)[i];		\
	return old;										\
}												\
												\
static inline void emulated##prefix##_mask_storeu_epi8(void *dst, uint64_t mask, type value)	\
{												\
	for (size_t i = 0; i < sizeof(type); i++)						\
		if (mask >> i & 1)								\
			((volatile uint8_t *)dst)[i] = ((uint8_t *)&value)[i];			\
}

EMULATE_BYTE_MASKS(_mm256, __m256i)

#undef _mm256_maskz_loadu_epi8
#define _mm256_maskz_loadu_epi8(...)	emulated_mm256_mask_loadu_epi8((__m256i){}, __VA_ARGS__)
#undef _mm256_mask_storeu_epi8
#define _mm256_mask_storeu_epi8		emulated_mm256_mask_storeu_epi8

#endif /* TZ_CROSS_AVX512_H */
