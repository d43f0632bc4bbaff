/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The first look at a page: where its zero bytes are, and whether it is noise. Include a
 * stencil_isa_*.h first.
 */
#ifndef TZ_STENCIL_SURVEY_H
#define TZ_STENCIL_SURVEY_H

#include "stencil_format.h"

/* Noise has 16 zero bytes, give or take 4. One page of it in 30,000 lies outside these. */
#define STENCIL_NOISE_MIN_ZEROS	3
#define STENCIL_NOISE_MAX_ZEROS	36
/* It has the top bit set in half of every eighth word's bytes: 256, give or take 11. */
#define STENCIL_NOISE_MIN_HIGH	208
#define STENCIL_NOISE_MAX_HIGH	304
/* The parts of a page that are each searched for a short period. */
#define STENCIL_PART		512

/**
 * struct stencil_survey - where a page has zero bytes
 * @zeros: for each row, their mask; so for each word, a byte that is called its shape
 * @count: how many there are
 */
struct stencil_survey {
	u32 zeros[STENCIL_ROWS];
	size_t count;
};

static __always_inline void stencil_survey(struct stencil_survey *survey, const u8 *page)
{
	size_t row, count = 0;

	STENCIL_UNROLL
	for (row = 0; row < STENCIL_ROWS; row++) {
		u32 zeros = stencil_byte_mask(page + row * STENCIL_ROW, 0);

		survey->zeros[row] = zeros;
		count += stencil_popcount(zeros);
	}
	survey->count = count;
}

static __always_inline const u8 *stencil_shapes(const struct stencil_survey *survey)
{
	return (const u8 *)survey->zeros;
}

static __always_inline u32 stencil_hash32(u32 value, size_t bits)
{
	/* 2^32 over the golden ratio. */
	return value * 0x9e3779b1U >> (32 - bits);
}

/* Text and its encodings, such as base64, are not. */
static __always_inline bool stencil_top_bits_even(const u8 *page)
{
	const u64 ones = 0x0101010101010101;
	size_t at, count;
	u64 sums = 0;

	STENCIL_UNROLL
	for (at = 0; at < TZ_PAGE_SIZE; at += 8 * STENCIL_WORD)
		sums += tz_load64(page + at) >> 7 & ones;
	sums = (sums + (sums >> 8)) & 0x00ff00ff00ff00ff;
	count = sums * 0x0001000100010001 >> 48;
	return count >= STENCIL_NOISE_MIN_HIGH && count <= STENCIL_NOISE_MAX_HIGH;
}

/*
 * What repeats, at whatever distance, repeats its zero bytes and the bytes after them. So compare
 * just those places: the first in each 64 bytes, but for the last 64.
 */
static __always_inline bool stencil_zeros_repeat(const struct stencil_survey *survey,
						 const u8 *page)
{
	u16 places[TZ_PAGE_SIZE / 64], seen[128] = { 0 };
	size_t at, count = 0;
	bool repeat = false;

	STENCIL_UNROLL
	for (at = 0; at < TZ_PAGE_SIZE - 64; at += 64) {
		u64 zeros = tz_load64(stencil_shapes(survey) + at / 8);

		places[count] = at + __builtin_ctzll(zeros | 1ULL << 63);
		count += zeros != 0;
	}
	for (at = 0; at < count; at++) {
		u32 after = tz_load32(page + places[at] + 1);
		u16 *slot = &seen[stencil_hash32(after, 7)];

		repeat |= after == tz_load32(page + *slot);
		*slot = places[at] + 1;
	}
	return repeat;
}

/* A short period may have no zero byte. Look in each part for a second copy of its last bytes. */
static __always_inline bool stencil_parts_repeat(const u8 *page)
{
	const u8 *part, *row;
	u32 found = 0;

	for (part = page; part < page + TZ_PAGE_SIZE; part += STENCIL_PART) {
		const u8 *last = part + STENCIL_PART / 2 + 2;
		u32 wanted = tz_load32(last);

		STENCIL_UNROLL
		for (row = part; row < part + STENCIL_PART / 2; row += STENCIL_ROW)
			found |= stencil_byte_mask(row, wanted) &
				 stencil_byte_mask(row + 1, wanted >> 8) &
				 stencil_byte_mask(row + 2, wanted >> 16);
	}
	return found;
}

/* Whether nothing tells the page from random bytes. It errs towards no. */
static __always_inline bool stencil_is_noise(const struct stencil_survey *survey, const u8 *page)
{
	return survey->count >= STENCIL_NOISE_MIN_ZEROS &&
	       survey->count <= STENCIL_NOISE_MAX_ZEROS && stencil_top_bits_even(page) &&
	       !stencil_zeros_repeat(survey, page) && !stencil_parts_repeat(page);
}

#endif /* TZ_STENCIL_SURVEY_H */
