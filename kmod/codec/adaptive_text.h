/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The search for LZ4 matches on the pages that adaptive takes for text. Include an isa_*.h first.
 *
 * That of lz4_compress.h passes over short matches, which costs heaps little and text several
 * percent. This one enters every position. It affords that by working in two steps, a stretch at a
 * time: one notes where matches start, and the other hops between those, so that neither has to
 * branch on whether a position matches.
 *
 * The page may change under us: the table holds only positions already passed, and every length
 * is limited by positions alone.
 */
#ifndef TZ_ADAPTIVE_TEXT_H
#define TZ_ADAPTIVE_TEXT_H

#include "lz4_compress.h"

#define TEXT_HASH_BYTES		5
#define TEXT_HASH_BITS		12
/* 2^64 over the golden ratio, shifted so that the bytes past TEXT_HASH_BYTES drop out. */
#define TEXT_HASH_FACTOR	(0x9e3779b97f4a7c15ULL << (64 - 8 * TEXT_HASH_BYTES))
/* In bytes. Every second position is tested, so a stretch's hits fill a word. */
#define TEXT_STRETCH		128
/* A match may be given up for a longer one that starts up to this much later. */
#define TEXT_PATIENCE		2
/* Positions before this may be tested. */
#define TEXT_END		(LZ4_LAST_MATCH_START - TEXT_PATIENCE)

/**
 * struct text_search - the scratch of the search
 * @latest:  by hash, the latest position that had it
 * @sources: for each position of the stretch, what @latest held; then the page's start
 */
struct text_search {
	u16 latest[1 << TEXT_HASH_BITS];
	u16 sources[TEXT_STRETCH + TEXT_PATIENCE];
};

static __always_inline size_t text_exchange(struct text_search *search, u64 word, size_t pos)
{
	size_t slot = word * TEXT_HASH_FACTOR >> (64 - TEXT_HASH_BITS);
	size_t earlier = search->latest[slot];

	search->latest[slot] = pos;
	return earlier;
}

/* Enters @pairs of positions from @base. Returns a bit for each that matches, the first on top. */
static __always_inline u64 text_scan(struct text_search *search, const u8 *page, size_t base,
				     size_t pairs)
{
	size_t at;
	u64 hits = 0;

#pragma GCC unroll 4
	for (at = 0; at < 2 * pairs; at += 2) {
		u64 word = tz_load64(page + base + at);
		size_t source = text_exchange(search, word, base + at);

		search->sources[at] = source;
		search->sources[at + 1] = text_exchange(search, word >> 8, base + at + 1);
		hits = 2 * hits + ((u32)word == tz_load32(page + source));
	}
	search->sources[2 * pairs] = 0;
	return hits << (TEXT_STRETCH / 2 - pairs);
}

/* The longest match at @pos or just after it, and the first among equals. */
static __always_inline struct lz4_match text_choose(const u8 *page, size_t pos, const u16 *sources)
{
	size_t delay, best = 0;

#pragma GCC unroll 4
	for (delay = 0; delay <= TEXT_PATIENCE; delay++) {
		size_t len = tz_settle(lz4_measure(page, pos + delay, sources[delay]));
		size_t score = len << 24 | (TEXT_PATIENCE - delay) << 16 | sources[delay];

		best = score > best ? score : best;
	}
	best = tz_settle(best);
	return (struct lz4_match) {
		.start = pos + TEXT_PATIENCE - (u8)(best >> 16),
		.source = (u16)best,
		.len = best >> 24,
	};
}

/* Writes an LZ4 block. Returns its length, or 0 if that would exceed @room. */
static size_t text_compress(struct text_search *search, const u8 *page, u8 *dst, size_t room)
{
	const u8 *end = dst + tz_min(room, TZ_COMPRESS_BOUND);
	size_t anchor = 0, base = 1;
	u8 *out = dst;

	/* Of its header, only the parts that grow and write a match are wanted here. */
	(void)lz4_compress;

	__builtin_memset(search->latest, 0, sizeof(search->latest));

	while (base < TEXT_END) {
		size_t pairs = tz_min(TEXT_STRETCH, TEXT_END - base + 1) / 2;
		u64 hits = text_scan(search, page, base, pairs);

		while (hits) {
			size_t at = 2 * (size_t)__builtin_clzll(hits);
			struct lz4_match match = text_choose(page, base + at, search->sources + at);
			size_t next, passed;

			/* Shorter only if the page has just changed. */
			if (unlikely(match.len < LZ4_MIN_MATCH))
				break;
			lz4_grow_forwards(page, &match);
			next = match.start + match.len;
			passed = (next - base + 1) / 2;
			hits = passed < TEXT_STRETCH / 2 ? hits & ~0ULL >> passed : 0;

			lz4_grow_backwards(page, &match, anchor);
			out = lz4_put_sequence(out, end, page, anchor, &match);
			if (unlikely(!out))
				return 0;
			anchor = next;
		}
		base += TEXT_STRETCH;
		base = anchor > base ? anchor : base;
	}

	if (lz4_literal_bytes(TZ_PAGE_SIZE - anchor) > (size_t)(end - out))
		return 0;
	return lz4_put_literals(out, page + anchor, TZ_PAGE_SIZE - anchor, 0) - dst;
}

#endif /* TZ_ADAPTIVE_TEXT_H */
