/* SPDX-License-Identifier: GPL-2.0-only */
/* Stencil, LZ4 or nothing, page by page. Include a stencil_isa_*.h first. */
#ifndef TZ_ADAPTIVE_H
#define TZ_ADAPTIVE_H

#include "lz4_compress.h"
#include "lz4_decompress.h"
#include "stencil_compress.h"
#include "stencil_decompress.h"

/* A page with fewer zero bytes is taken for text. */
#define ADAPTIVE_MIN_ZEROS	1000

static size_t adaptive_compress(const u8 *page, u8 *dst, size_t room, int level, void *scratch)
{
	struct stencil_work *work = scratch;

	stencil_survey(&work->survey, page);
	if (stencil_is_noise(&work->survey, page))
		return 0;
	if (work->survey.count >= ADAPTIVE_MIN_ZEROS) {
		size_t len = stencil_make_plan(work, page, level);

		if (len < TZ_PAGE_SIZE)
			return stencil_pack(work, page, len, dst, room);
	}
	return lz4_compress(page, dst, room, 0, scratch);
}

static bool adaptive_decompress(const u8 *src, size_t len, u8 *page)
{
	if (len && src[0] >= TZ_FIRST_LZ4_TOKEN)
		return lz4_decompress(src, len, page);
	return stencil_decompress(src, len, page);
}

#endif /* TZ_ADAPTIVE_H */
