/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stencil, LZ4 or nothing, page by page. Include a stencil_isa_*.h first.
 *
 * The choice rests on what stencil has to work out anyway, its survey and its plan, and never on
 * the room: a page has one block for each level.
 */
#ifndef TZ_ADAPTIVE_H
#define TZ_ADAPTIVE_H

#include "adaptive_text.h"
#include "lz4_decompress.h"
#include "stencil_compress.h"
#include "stencil_decompress.h"

/* Pointers and integers bring at least this many zero bytes. */
#define ADAPTIVE_MIN_ZEROS	800
/* Arrays without zeros still have columns: this many bytes of the sample rows recur. */
#define ADAPTIVE_MIN_RECURRING	80
/* A block suggests text if this share of it is in pairs of words that are all literals. */
#define ADAPTIVE_TEXT_PERCENT	35

struct adaptive_work {
	struct stencil_work stencil;
	struct text_search text;
};

static_assert(sizeof(struct adaptive_work) <= TZ_SCRATCH_SIZE, "the work lives in the scratch");

static __always_inline bool adaptive_looks_like_text(const struct stencil_survey *survey,
						     const u8 *page)
{
	return survey->count < ADAPTIVE_MIN_ZEROS &&
	       stencil_count_recurring(page) < ADAPTIVE_MIN_RECURRING;
}

static __always_inline bool adaptive_plan_has_text(const struct stencil_plan *plan, size_t len)
{
	size_t at, whole = 0;

	for (at = 0; at < STENCIL_PAIRS; at += STENCIL_ROW)
		whole += stencil_popcount(stencil_byte_mask(plan->pairs + at, STENCIL_WHOLE_PAIR));
	return 100 * whole * 2 * STENCIL_WORD > ADAPTIVE_TEXT_PERCENT * len;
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
		return text_compress(&work->text, page, dst, room);

	planned = stencil_make_plan(&work->stencil, page, level);
	if (planned >= STENCIL_STORED_BYTES)
		return text_compress(&work->text, page, dst, room);
	if (thorough || adaptive_plan_has_text(&work->stencil.plan, planned)) {
		/* With no more room than it needs to win, LZ4 stops as soon as it has lost. */
		size_t len = text_compress(&work->text, page, dst, tz_min(room, planned - 1));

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
