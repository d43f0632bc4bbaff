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

/* How much of a position is hashed. More finds fewer and longer matches, and is faster. */
#define LZ4_KEY_BITS		51
#define LZ4_HASH_BITS		12
#define LZ4_TABLE_BYTES		(sizeof(u16) << LZ4_HASH_BITS)
/* 2^64 over the golden ratio, shifted so that all but the key drops out. */
#define LZ4_FACTOR(key_bits)	(0x9e3779b97f4a7c15ULL << (64 - (key_bits)))
/* See struct lz4_search. So short a patience soon gives up on noise. */
#define LZ4_PATIENCE		64
/* Up to here, a pair's matches can be measured with no thought for the page's end. */
#define LZ4_LAST_EASY_PAIR	(LZ4_LAST_MATCH_END - 32 - 1)
#define LZ4_LAST_PAIR		(LZ4_LAST_MATCH_START - 1)

static_assert(LZ4_TABLE_BYTES <= TZ_SCRATCH_SIZE, "the hash table lives in the scratch");

struct lz4_match {
	size_t start;
	size_t source;
	size_t len;
};

/**
 * struct lz4_search - how hard to look
 * @factor:   LZ4_FACTOR()
 * @stride:   from one pair to the next after a match; at least 2, or a position would find itself
 * @patience: the stride grows by one for this many bytes without a match
 */
struct lz4_search {
	u64 factor;
	size_t stride;
	size_t patience;
};

/**
 * struct lz4_encoder - a page on its way
 * @page:   the input
 * @table:  by hash, the last position that had it
 * @search: its settings
 * @pos:    the next pair
 * @anchor: the first byte that is not written yet
 * @out:    where it will go
 * @end:    of the room
 */
struct lz4_encoder {
	const u8 *page;
	u16 *table;
	struct lz4_search search;
	size_t pos;
	size_t anchor;
	u8 *out;
	const u8 *end;
};

/* Enters @pos. Returns the last position that had the same hash, or 0. */
static __always_inline size_t lz4_exchange(struct lz4_encoder *enc, size_t pos)
{
	size_t slot = tz_load64(enc->page + pos) * enc->search.factor >> (64 - LZ4_HASH_BITS);
	size_t earlier = tz_settle(enc->table[slot]);

	enc->table[slot] = pos;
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
						   size_t second, bool easy)
{
	size_t first_len = tz_settle(easy ? tz_count_equal32(page + pos, page + first) :
					    lz4_measure(page, pos, first));
	size_t second_len = tz_settle(easy ? tz_count_equal32(page + pos + 1, page + second) :
					     lz4_measure(page, pos + 1, second));
	/* A mask, because compilers turn a condition into a branch, and this one is a coin toss. */
	size_t later = tz_settle(-(size_t)(second_len > first_len));

	return (struct lz4_match) {
		.start = pos - later,
		.source = first ^ ((first ^ second) & later),
		.len = second_len > first_len ? second_len : first_len,
	};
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

/* Takes from the literals that began at @anchor: at most a word, less a byte to stop the count. */
static __always_inline void lz4_grow_backwards(const u8 *page, struct lz4_match *match,
					       size_t anchor)
{
	size_t back;
	u64 diff;

	if (unlikely(match->source < 8))
		return;
	diff = tz_load64(page + match->start - 8) ^ tz_load64(page + match->source - 8);
	back = tz_settle(tz_min(__builtin_clzll(diff | 1) / 8U, match->start - anchor));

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

/* For @count under LZ4_FIELD_MAX, with 16 bytes at @literals and LZ4_SHORT_SEQUENCE at @out. */
static __always_inline u8 *lz4_put_short(u8 *out, const u8 *literals, size_t count, size_t offset,
					 size_t field)
{
	out[0] = tz_settle((count << LZ4_FIELD_BITS) + tz_min(field, LZ4_FIELD_MAX));
	tz_copy16(out + 1, literals);
	tz_store16(out + 1 + count, offset);
	out[1 + count + LZ4_OFFSET_BYTES] = field - LZ4_FIELD_MAX;
	return out + 1 + count + LZ4_OFFSET_BYTES + (field >= LZ4_FIELD_MAX);
}

/* Writes @match and the literals from @anchor up to it. Returns NULL if they do not fit. */
static __always_inline u8 *lz4_put_sequence(u8 *out, const u8 *end, const u8 *page, size_t anchor,
					    const struct lz4_match *match)
{
	size_t count = match->start - anchor;
	size_t field = match->len - LZ4_MIN_MATCH;
	size_t offset = match->start - match->source;
	size_t room = end - out;

	if (likely(count < LZ4_FIELD_MAX) && likely(field < LZ4_FIELD_MAX + LZ4_LENGTH_MORE) &&
	    likely(room >= LZ4_SHORT_SEQUENCE) && likely(anchor + 16 <= TZ_PAGE_SIZE))
		return lz4_put_short(out, page + anchor, count, offset, field);

	if (lz4_literal_bytes(count) + LZ4_OFFSET_BYTES + lz4_length_bytes(field) > room)
		return NULL;
	out = lz4_put_literals(out, page + anchor, count, field);
	tz_store16(out, offset);
	return lz4_put_length(out + LZ4_OFFSET_BYTES, field);
}

/* Writes the sequences of all easy pairs, or of all the rest. Returns false if they do not fit. */
static __always_inline bool lz4_encode(struct lz4_encoder *enc, bool easy)
{
	const u8 *page = enc->page;

	while (likely(enc->pos <= (easy ? LZ4_LAST_EASY_PAIR : LZ4_LAST_PAIR))) {
		size_t pos = enc->pos, anchor = enc->anchor;
		/* Loaded as a word, which the hash needs anyway. */
		u32 head = tz_load64(page + pos);
		size_t first = lz4_exchange(enc, pos);
		size_t second = lz4_exchange(enc, pos + 1);
		struct lz4_match match;

		if (head != tz_load32(page + first)) {
			enc->pos += enc->search.stride + (pos - anchor) / enc->search.patience;
			continue;
		}
		match = lz4_choose(page, pos, first, second, easy);

		/* Most matches are of this kind, and need only two of the checks for writing. */
		if (easy && likely(match.len - LZ4_MIN_MATCH < 32 - LZ4_MIN_MATCH)) {
			size_t offset = match.start - match.source;

			/* Taken here, so that the next search need not wait for the rest. */
			enc->pos = match.start + match.len;
			enc->anchor = enc->pos;
			lz4_grow_backwards(page, &match, anchor);
			if (likely(match.start - anchor < LZ4_FIELD_MAX) &&
			    likely(enc->end - enc->out >= LZ4_SHORT_SEQUENCE)) {
				enc->out = lz4_put_short(enc->out, page + anchor,
							 match.start - anchor, offset,
							 match.len - LZ4_MIN_MATCH);
				continue;
			}
		} else if (unlikely(match.len < LZ4_MIN_MATCH)) {
			/* The page has just changed. */
			enc->pos += enc->search.stride;
			continue;
		} else {
			lz4_grow_forwards(page, &match);
			enc->pos = match.start + match.len;
			enc->anchor = enc->pos;
			lz4_grow_backwards(page, &match, anchor);
		}
		enc->out = lz4_put_sequence(enc->out, enc->end, page, anchor, &match);
		if (unlikely(!enc->out))
			return false;
	}
	return true;
}

/* Returns the block's length, or 0 if that would exceed @room. */
static __always_inline size_t lz4_write_block(const u8 *page, u8 *dst, size_t room,
					      struct lz4_search search, u16 *table)
{
	struct lz4_encoder enc = {
		.page = page,
		.table = table,
		.search = search,
		.pos = 1,
		.out = dst,
		.end = dst + tz_min(room, TZ_COMPRESS_BOUND),
	};
	size_t rest;

	__builtin_memset(enc.table, 0, LZ4_TABLE_BYTES);

	if (!lz4_encode(&enc, true) || !lz4_encode(&enc, false))
		return 0;
	rest = TZ_PAGE_SIZE - enc.anchor;
	if (lz4_literal_bytes(rest) > (size_t)(enc.end - enc.out))
		return 0;
	return lz4_put_literals(enc.out, page + enc.anchor, rest, 0) - dst;
}

static inline size_t lz4_compress(const u8 *page, u8 *dst, size_t room, int level, void *scratch)
{
	struct lz4_search search = {
		.factor = LZ4_FACTOR(LZ4_KEY_BITS),
		.stride = 1 + (level < 1 ? 1 : tz_min(level, TZ_PAGE_SIZE)),
		.patience = LZ4_PATIENCE,
	};

	tz_prefetch(page, TZ_PAGE_SIZE);
	return lz4_write_block(page, dst, room, search, scratch);
}

#endif /* TZ_LZ4_COMPRESS_H */
