/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Choosing each row's reference. Include a stencil_isa_*.h first.
 *
 * Objects of one type have their zero bytes in the same places. So besides zeros and the last two
 * references used, a row tries the latest place that had its shapes. The one with the most equal
 * bytes wins, without a branch.
 *
 * The page may change under us: it only ever picks among candidates that are all in bounds.
 */
#ifndef TZ_STENCIL_SEARCH_H
#define TZ_STENCIL_SEARCH_H

#include "stencil_survey.h"

#define STENCIL_SHAPE_BITS	10
#define STENCIL_VALUE_BITS	11

/*
 * The search names a reference by its negative, modulo 256, which rises with its address. That
 * is the low byte of a score; above it are the equal bytes, in halves, and a bonus.
 */
#define STENCIL_NEAREST		(STENCIL_REFERENCES - 1)
#define STENCIL_REACH		(STENCIL_REFERENCES + STENCIL_BIAS)
#define STENCIL_HALF_BYTE	256

enum stencil_effort {
	STENCIL_BY_SHAPE = 1,
	STENCIL_BY_VALUE,	/* also where each word's value was last seen */
	STENCIL_EVERYWHERE,
};

/**
 * struct stencil_search - a page's references
 * @equal:    for each row, the mask of the bytes that equal its reference
 * @by_shape: by a hash of four shapes, the latest word at which they began, modulo 256
 * @by_value: by a hash of a word, the latest that had it
 */
struct stencil_search {
	u32 equal[STENCIL_ROWS];
	u8 by_shape[1 << STENCIL_SHAPE_BITS];
	u16 by_value[1 << STENCIL_VALUE_BITS];
};

static __always_inline size_t stencil_max(size_t a, size_t b)
{
	return a > b ? a : b;
}

static __always_inline const u8 *stencil_candidate(const u8 *row, size_t name)
{
	return row + ((ptrdiff_t)name - STENCIL_REACH) * STENCIL_WORD;
}

static __always_inline size_t stencil_score(size_t equal, size_t bonus, size_t name)
{
	return (2 * equal + bonus) * STENCIL_HALF_BYTE + name;
}

static __always_inline size_t stencil_try(const u8 *row, size_t name, size_t bonus)
{
	return stencil_score(stencil_equal_count(row, stencil_candidate(row, name)), bonus, name);
}

static __always_inline u8 *stencil_shape_slot(struct stencil_search *search, const u8 *shapes,
					      size_t word)
{
	return &search->by_shape[stencil_hash32(tz_load32(shapes + word), STENCIL_SHAPE_BITS)];
}

static __always_inline size_t stencil_try_shape(struct stencil_search *search, const u8 *shapes,
						const u8 *row, size_t word)
{
	size_t back, name;

	/* Enter the places that this row is the first to have wholly behind it. */
	STENCIL_UNROLL
	for (back = 2 * STENCIL_ROW_WORDS - 1; back >= STENCIL_ROW_WORDS; back--)
		if (likely(word >= 2 * STENCIL_ROW_WORDS) || back == STENCIL_ROW_WORDS)
			*stencil_shape_slot(search, shapes, word - back) = word - back;

	/* An entry that is too old names some other place, and an empty one the page's start. */
	name = (u8)(*stencil_shape_slot(search, shapes, word) - word + STENCIL_REACH);
	return stencil_try(row, name + !name, 0);
}

static __always_inline size_t stencil_try_values(struct stencil_search *search, const u8 *row,
						 size_t word)
{
	size_t at, best = 0;

	STENCIL_UNROLL
	for (at = 0; at < STENCIL_ROW_WORDS; at++) {
		u64 value = tz_load64(row + at * STENCIL_WORD);
		u16 *slot = &search->by_value[stencil_hash32(value ^ value >> 32, STENCIL_VALUE_BITS)];
		size_t back = word + at - *slot - STENCIL_ROW_WORDS;
		size_t reach = tz_min(word - STENCIL_ROW_WORDS, STENCIL_NEAREST - 1);

		*slot = word + at;
		best = stencil_max(best, stencil_try(row, STENCIL_NEAREST - tz_min(back, reach), 0));
	}
	return best;
}

static __always_inline size_t stencil_try_all(const u8 *row, size_t word)
{
	size_t name = STENCIL_REACH - tz_min(word, STENCIL_REACH - 1);
	size_t best = 0;

	STENCIL_UNROLL
	for (; name <= STENCIL_NEAREST; name++)
		best = stencil_max(best, stencil_try(row, name, 0));
	return best;
}

/* Fills in @search->equal and the @changes of a plan. */
static __always_inline void stencil_search(struct stencil_search *search, u8 *changes,
					   const struct stencil_survey *survey, const u8 *page,
					   enum stencil_effort effort)
{
	size_t recent = STENCIL_NEAREST, older = STENCIL_NEAREST, previous = 0, index;

	__builtin_memset(search->by_shape, 0, sizeof(search->by_shape));
	if (effort == STENCIL_BY_VALUE)
		__builtin_memset(search->by_value, 0, sizeof(search->by_value));
	search->equal[0] = survey->zeros[0];
	changes[0] = 0;

	for (index = 1; index < STENCIL_ROWS; index++) {
		const u8 *row = page + index * STENCIL_ROW;
		size_t word = index * STENCIL_ROW_WORDS;
		u32 zeros = survey->zeros[index], equal;
		size_t best, name, use;

		if (effort == STENCIL_EVERYWHERE)
			best = stencil_try_all(row, word);
		else
			best = stencil_try_shape(search, stencil_shapes(survey), row, word);
		if (effort == STENCIL_BY_VALUE)
			best = stencil_max(best, stencil_try_values(search, row, word));
		best = stencil_max(best, stencil_try(row, older, 0));
		best = stencil_max(best, stencil_try(row, recent, 2));

		name = (u8)best;
		older = tz_settle(name == recent ? older : recent);
		recent = name;

		equal = stencil_equal_mask(row, stencil_candidate(row, name));
		use = tz_settle(-(size_t)(best > stencil_score(stencil_popcount(zeros), 1, 255)));
		search->equal[index] = zeros ^ ((zeros ^ equal) & use);
		name = -name & use;
		changes[index] = name ^ previous;
		previous = name;
	}
}

#endif /* TZ_STENCIL_SEARCH_H */
