/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stencil, LZ4 or nothing, page by page. Include a stencil_isa_*.h first.
 *
 * The choice rests on what stencil has to work out anyway, its survey and its plan, and never on
 * the room: a page has one block for each level.
 */
#ifndef TZ_ADAPTIVE_H
#define TZ_ADAPTIVE_H

#include "lz4_compress.h"
#include "lz4_decompress.h"
#include "stencil_compress.h"
#include "stencil_decompress.h"

/* Pointers and integers bring at least this many zero bytes. */
#define ADAPTIVE_MIN_ZEROS	800
/* Arrays without zeros still have columns: this many bytes of the sample rows recur. */
#define ADAPTIVE_MIN_RECURRING	80
/* A block suggests text if this share of it is in pairs of words that are all literals. */
#define ADAPTIVE_TEXT_PERCENT	35
/* With this many zeros it is a heap with strings in it, where LZ4 wins less often and by less. */
#define ADAPTIVE_HEAP_ZEROS	1200
#define ADAPTIVE_HEAP_PERCENT	65
/* Text needs the short matches that lz4 passes over, which costs heaps little. */
#define ADAPTIVE_TEXT_KEY_BITS	34

struct adaptive_work {
	struct stencil_work stencil;
	u16 table[1 << LZ4_HASH_BITS];
};

static_assert(sizeof(struct adaptive_work) <= TZ_SCRATCH_SIZE, "the work lives in the scratch");

static __always_inline bool adaptive_looks_like_text(const struct stencil_survey *survey,
						     const u8 *page)
{
	return survey->count < ADAPTIVE_MIN_ZEROS &&
	       stencil_count_recurring(page) < ADAPTIVE_MIN_RECURRING;
}

static __always_inline bool adaptive_plan_has_text(const struct stencil_work *work, size_t len)
{
	size_t percent = work->survey.count < ADAPTIVE_HEAP_ZEROS ? ADAPTIVE_TEXT_PERCENT :
								    ADAPTIVE_HEAP_PERCENT;
	const u8 *pairs = work->plan.pairs;
	size_t at, whole = 0;

	for (at = 0; at < STENCIL_PAIRS; at += STENCIL_ROW)
		whole += stencil_popcount(stencil_byte_mask(pairs + at, STENCIL_WHOLE_PAIR));
	return 100 * whole * 2 * STENCIL_WORD > percent * len;
}

static size_t adaptive_lz4(struct adaptive_work *work, const u8 *page, u8 *dst, size_t room)
{
	/* Noise does not get here, so the search passes over nothing. */
	struct lz4_search search = {
		.factor = LZ4_FACTOR(ADAPTIVE_TEXT_KEY_BITS),
		.stride = 2,
		.patience = TZ_PAGE_SIZE,
	};

	return lz4_write_block(page, dst, room, search, work->table);
}

static size_t adaptive_compress(const u8 *page, u8 *dst, size_t room, int level, void *scratch)
{
	struct adaptive_work *work = scratch;
	struct stencil_survey *survey = &work->stencil.survey;
	bool thorough = level > STENCIL_BY_SHAPE;
	size_t planned;

	stencil_survey(survey, page);
	if (stencil_is_noise(survey, &work->stencil.seen, page))
		return 0;
	if (!thorough && adaptive_looks_like_text(survey, page))
		return adaptive_lz4(work, page, dst, room);

	planned = stencil_make_plan(&work->stencil, page, level);
	if (planned >= STENCIL_STORED_BYTES)
		return adaptive_lz4(work, page, dst, room);
	if (thorough || adaptive_plan_has_text(&work->stencil, planned)) {
		/* With no more room than it needs to win, LZ4 stops as soon as it has lost. */
		size_t len = adaptive_lz4(work, page, dst, tz_min(room, planned - 1));

		if (len)
			return len;
	}
	return stencil_pack(&work->stencil, page, planned, dst, room);
}

/* Stencil's decoder refuses TZ_ZSTD_MARK, with every other first byte that is not its own. */
static bool adaptive_decompress(const u8 *src, size_t len, u8 *page)
{
	if (len && src[0] >= TZ_FIRST_LZ4_TOKEN)
		return lz4_decompress(src, len, page);
	return stencil_decompress(src, len, page);
}

#endif /* TZ_ADAPTIVE_H */
