/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The LZ4 compressor. Include an isa_*.h first.
 *
 * Each sequence costs a mispredicted branch and a chain of dependent loads, here and again in the
 * decoder, so the search aims at few, long matches. It hashes more bytes than the shortest match
 * has, and takes positions in pairs: both go into the table, only the first is tested, and on a
 * hit the longer of their two matches wins, without a branch.
 *
 * The page may change under us. So no bound rests on two reads of it agreeing: the table holds
 * only positions already passed, and every length is limited by positions alone.
 */
#ifndef TZ_LZ4_COMPRESS_H
#define TZ_LZ4_COMPRESS_H

#include "lz4_block.h"

#define LZ4_HASH_BYTES		6
#define LZ4_HASH_BITS		12
#define LZ4_TABLE_BYTES		(sizeof(u16) << LZ4_HASH_BITS)
/* 2^64 over the golden ratio, shifted so that the bytes past LZ4_HASH_BYTES drop out. */
#define LZ4_HASH_FACTOR		(0x9e3779b97f4a7c15ULL << (64 - 8 * LZ4_HASH_BYTES))
/* The stride grows by one for this many bytes without a match, which soon gives up on noise. */
#define LZ4_PATIENCE		64
/* How far a match grows backwards: a word, less one byte that stops the count. */
#define LZ4_MAX_BACK		7

static_assert(LZ4_TABLE_BYTES <= TZ_SCRATCH_SIZE, "the hash table lives in the scratch");
static_assert(LZ4_HASH_BYTES <= 7, "one word serves a pair of positions");

struct lz4_match {
	size_t start;
	size_t source;
	size_t len;
};

/* Enters @pos, where @word starts. Returns the last position that had the same hash, or 0. */
static __always_inline size_t lz4_exchange(u16 *table, u64 word, size_t pos)
{
	size_t slot = word * LZ4_HASH_FACTOR >> (64 - LZ4_HASH_BITS);
	size_t earlier = table[slot];

	table[slot] = pos;
	return earlier;
}

/* The length of a match, up to 32. */
static __always_inline size_t lz4_measure(const u8 *page, size_t start, size_t source)
{
	if (likely(start + 32 <= LZ4_LAST_MATCH_END))
		return tz_count_equal32(page + start, page + source);
	return tz_count_equal(page + start, page + source, LZ4_LAST_MATCH_END - start);
}

/* The longer of the matches of @pos with @first and of @pos + 1 with @second. */
static __always_inline struct lz4_match lz4_choose(const u8 *page, size_t pos, size_t first,
						   size_t second)
{
	size_t first_len = tz_settle(lz4_measure(page, pos, first));
	size_t second_len = tz_settle(lz4_measure(page, pos + 1, second));
	/* A mask, because compilers turn a condition into a branch, and this one is a coin toss. */
	size_t later = tz_settle(-(size_t)(second_len > first_len));

	return (struct lz4_match) {
		.start = pos - later,
		.source = first ^ ((first ^ second) & later),
		.len = second_len > first_len ? second_len : first_len,
	};
}

/* Finds the next match at or after @pos. Returns false if the page has no more. */
static __always_inline bool lz4_search(u16 *table, const u8 *page, size_t pos, size_t stride,
				       struct lz4_match *match)
{
	size_t effort = stride * LZ4_PATIENCE;

	while (pos < LZ4_LAST_MATCH_START) {
		u64 word = tz_load64(page + pos);
		size_t first = lz4_exchange(table, word, pos);
		size_t second = lz4_exchange(table, word >> 8, pos + 1);

		if ((u32)word == tz_load32(page + first)) {
			*match = lz4_choose(page, pos, first, second);
			/* Shorter only if the page has just changed. */
			if (likely(match->len >= LZ4_MIN_MATCH))
				return true;
		}
		stride = effort / LZ4_PATIENCE;
		effort += stride;
		pos += stride;
	}
	return false;
}

static __always_inline void lz4_grow_forwards(const u8 *page, struct lz4_match *match)
{
	size_t more = match->len;

	while (unlikely(more == 32)) {
		more = lz4_measure(page, match->start + match->len, match->source + match->len);
		more = tz_settle(more);
		match->len += more;
	}
}

/* Takes from the literals that began at @anchor. */
static __always_inline void lz4_grow_backwards(const u8 *page, struct lz4_match *match,
					       size_t anchor)
{
	size_t limit = tz_min(tz_min(match->start - anchor, match->source), LZ4_MAX_BACK);
	u64 diff = tz_load64(page + match->start - limit) ^ tz_load64(page + match->source - limit);
	size_t back;

	/* Leaves the @limit bytes before the match at the top, and a set bit just below them. */
	diff = (diff << 1 | 1) << (63 - 8 * limit);
	back = tz_settle(__builtin_clzll(diff) / 8U);

	match->start -= back;
	match->source -= back;
	match->len += back;
}

static __always_inline size_t lz4_length_bytes(size_t field)
{
	return (field + LZ4_LENGTH_MORE - LZ4_FIELD_MAX) / LZ4_LENGTH_MORE;
}

static __always_inline u8 *lz4_put_length(u8 *out, size_t field)
{
	if (field < LZ4_FIELD_MAX)
		return out;
	for (field -= LZ4_FIELD_MAX; field >= LZ4_LENGTH_MORE; field -= LZ4_LENGTH_MORE)
		*out++ = LZ4_LENGTH_MORE;
	*out++ = field;
	return out;
}

/* The bytes that lz4_put_literals() writes. */
static __always_inline size_t lz4_literal_bytes(size_t count)
{
	return 1 + lz4_length_bytes(count) + count;
}

/* Writes a sequence up to its offset. */
static __always_inline u8 *lz4_put_literals(u8 *out, const u8 *literals, size_t count,
					    size_t match_field)
{
	*out++ = tz_min(count, LZ4_FIELD_MAX) << LZ4_FIELD_BITS |
		 tz_min(match_field, LZ4_FIELD_MAX);
	out = lz4_put_length(out, count);
	lz4_copy_literals(out, literals, count);
	return out + count;
}

/* Writes @match and the literals from @anchor up to it. Returns NULL if they do not fit. */
static __always_inline u8 *lz4_put_sequence(u8 *out, const u8 *end, const u8 *page, size_t anchor,
					    const struct lz4_match *match)
{
	size_t count = match->start - anchor;
	size_t field = match->len - LZ4_MIN_MATCH;
	size_t offset = match->start - match->source;
	size_t room = end - out;

	if (likely(count < LZ4_FIELD_MAX && field < LZ4_FIELD_MAX + LZ4_LENGTH_MORE &&
		   room >= LZ4_SHORT_SEQUENCE && anchor + 16 <= TZ_PAGE_SIZE)) {
		out[0] = count << LZ4_FIELD_BITS | tz_min(field, LZ4_FIELD_MAX);
		tz_copy16(out + 1, page + anchor);
		out += 1 + count;
		tz_store16(out, offset);
		out[LZ4_OFFSET_BYTES] = field - LZ4_FIELD_MAX;
		return out + LZ4_OFFSET_BYTES + (field >= LZ4_FIELD_MAX);
	}

	if (lz4_literal_bytes(count) + LZ4_OFFSET_BYTES + lz4_length_bytes(field) > room)
		return NULL;
	out = lz4_put_literals(out, page + anchor, count, field);
	tz_store16(out, offset);
	return lz4_put_length(out + LZ4_OFFSET_BYTES, field);
}

static size_t lz4_compress(const u8 *page, u8 *dst, size_t room, int level, void *scratch)
{
	/* At least 2, or a position would find itself in the table. */
	size_t stride = 1 + (level < 1 ? 1 : tz_min(level, TZ_PAGE_SIZE));
	const u8 *end = dst + tz_min(room, TZ_COMPRESS_BOUND);
	size_t anchor = 0, pos = 1;
	struct lz4_match match;
	u16 *table = scratch;
	u8 *out = dst;

	tz_prefetch(page, TZ_PAGE_SIZE);
	__builtin_memset(table, 0, LZ4_TABLE_BYTES);

	while (lz4_search(table, page, pos, stride, &match)) {
		lz4_grow_forwards(page, &match);
		/* Taken here, so that the next search need not wait for the rest. */
		pos = match.start + match.len;
		lz4_grow_backwards(page, &match, anchor);
		out = lz4_put_sequence(out, end, page, anchor, &match);
		if (unlikely(!out))
			return 0;
		anchor = pos;
	}

	if (lz4_literal_bytes(TZ_PAGE_SIZE - anchor) > (size_t)(end - out))
		return 0;
	return lz4_put_literals(out, page + anchor, TZ_PAGE_SIZE - anchor, 0) - dst;
}

#endif /* TZ_LZ4_COMPRESS_H */
