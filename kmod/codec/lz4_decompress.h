/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The LZ4 decoder. Include an isa_*.h first.
 *
 * Most sequences in memory have a few literals and a short match that does not overlap itself.
 * Away from the buffers' ends, those take two copies of fixed size and no branch that depends on
 * a length; what a copy writes in excess, later ones overwrite.
 *
 * It enforces the end-of-block rules, so whatever it accepts, any LZ4 decoder does.
 */
#ifndef TZ_LZ4_DECOMPRESS_H
#define TZ_LZ4_DECOMPRESS_H

#include "lz4_block.h"

/* A short sequence that starts by here may copy 32 bytes of match and breaks no rule. */
#define LZ4_LAST_SHORT_START	(LZ4_LAST_MATCH_END - 32 - (LZ4_FIELD_MAX - 1))

struct lz4_decoder {
	const u8 *in;
	const u8 *end;
	u8 *page;
	size_t pos;
};

/* Adds length bytes to @len. Gives up past a page, so that endless ones are refused quickly. */
static __always_inline bool lz4_get_length(struct lz4_decoder *dec, size_t *len)
{
	u8 byte;

	do {
		if (unlikely(dec->in == dec->end || *len > TZ_PAGE_SIZE))
			return false;
		byte = *dec->in++;
		*len += byte;
	} while (byte == LZ4_LENGTH_MORE);
	return true;
}

/* Copies at least one byte, and may touch 31 more than @len. */
static __always_inline void lz4_copy_match_loosely(u8 *dst, size_t offset, size_t len)
{
	const u8 *src = dst - offset;
	size_t at;

	if (offset < 16) {
		tz_repeat(dst, offset, len);
	} else if (offset < 32) {
		for (at = 0; at < len; at += 16)
			tz_copy16(dst + at, src + at);
	} else {
		for (at = 0; at < len; at += 32)
			tz_copy32(dst + at, src + at);
	}
}

static __always_inline void lz4_copy_match_exactly(u8 *dst, size_t offset, size_t len)
{
	const u8 *src = dst - offset;
	size_t at = 0;

	if (offset >= 8)
		for (; at + 8 <= len; at += 8)
			tz_copy8(dst + at, src + at);
	for (; at < len; at++)
		dst[at] = src[at];
}

static __always_inline bool lz4_offset_valid(const struct lz4_decoder *dec, size_t offset)
{
	/* Zero wraps around. */
	return offset - 1 < dec->pos;
}

/* Any match with a valid offset, from a position no later than LZ4_LAST_MATCH_START. */
static __always_inline bool lz4_take_match(struct lz4_decoder *dec, size_t offset, size_t len)
{
	const size_t loose_end = TZ_PAGE_SIZE - 31;
	size_t end = dec->pos + len;

	if (unlikely(end > LZ4_LAST_MATCH_END))
		return false;
	if (likely(dec->pos < loose_end)) {
		len = tz_min(end, loose_end) - dec->pos;
		lz4_copy_match_loosely(dec->page + dec->pos, offset, len);
		dec->pos += len;
	}
	if (unlikely(dec->pos < end))
		lz4_copy_match_exactly(dec->page + dec->pos, offset, end - dec->pos);
	dec->pos = end;
	return true;
}

static __always_inline bool lz4_next_is_short(const struct lz4_decoder *dec)
{
	if (unlikely(dec->end - dec->in < LZ4_SHORT_SEQUENCE))
		return false;
	if (unlikely(dec->pos > LZ4_LAST_SHORT_START))
		return false;
	return likely(*dec->in < LZ4_FIELD_MAX << LZ4_FIELD_BITS);
}

/* A whole sequence, where lz4_next_is_short(). It cannot be the last: more input follows. */
static __always_inline bool lz4_take_short(struct lz4_decoder *dec)
{
	size_t token = *dec->in;
	size_t count = token >> LZ4_FIELD_BITS;
	size_t field = token & LZ4_FIELD_MAX;
	size_t extended = (field + 1) >> LZ4_FIELD_BITS;
	size_t offset = tz_load16(dec->in + 1 + count);
	size_t extra = dec->in[1 + count + LZ4_OFFSET_BYTES] & -extended;
	size_t len = LZ4_MIN_MATCH + field + extra;

	tz_copy16(dec->page + dec->pos, dec->in + 1);
	dec->in += 1 + count + LZ4_OFFSET_BYTES + extended;
	dec->pos += count;
	if (unlikely(!lz4_offset_valid(dec, offset)))
		return false;

	if (likely(len <= tz_min(offset, 32))) {
		tz_copy32(dec->page + dec->pos, dec->page + dec->pos - offset);
		dec->pos += len;
		return true;
	}
	if (unlikely(extra == LZ4_LENGTH_MORE) && !lz4_get_length(dec, &len))
		return false;
	return lz4_take_match(dec, offset, len);
}

/* The first half of any sequence, after its token. */
static __always_inline bool lz4_take_literals(struct lz4_decoder *dec, size_t count)
{
	if (count == LZ4_FIELD_MAX && !lz4_get_length(dec, &count))
		return false;
	if (unlikely(count > (size_t)(dec->end - dec->in) || count > TZ_PAGE_SIZE - dec->pos))
		return false;
	lz4_copy_literals(dec->page + dec->pos, dec->in, count);
	dec->in += count;
	dec->pos += count;
	return true;
}

/* The second half of any sequence but the last. */
static __always_inline bool lz4_take_reference(struct lz4_decoder *dec, size_t field)
{
	size_t offset;

	if (unlikely(dec->end - dec->in < LZ4_OFFSET_BYTES || dec->pos > LZ4_LAST_MATCH_START))
		return false;
	offset = tz_load16(dec->in);
	dec->in += LZ4_OFFSET_BYTES;
	if (field == LZ4_FIELD_MAX && !lz4_get_length(dec, &field))
		return false;
	return lz4_offset_valid(dec, offset) && lz4_take_match(dec, offset, LZ4_MIN_MATCH + field);
}

static bool lz4_decompress(const u8 *src, size_t len, u8 *page)
{
	struct lz4_decoder dec = { .in = src, .end = src + len, .page = page };
	size_t token;

	tz_prefetch(src, tz_min(len, TZ_PAGE_SIZE));

	for (;;) {
		while (lz4_next_is_short(&dec))
			if (unlikely(!lz4_take_short(&dec)))
				return false;

		if (unlikely(dec.in == dec.end))
			return false;
		token = *dec.in++;
		if (!lz4_take_literals(&dec, token >> LZ4_FIELD_BITS))
			return false;
		if (dec.in == dec.end)
			return dec.pos == TZ_PAGE_SIZE;
		if (!lz4_take_reference(&dec, token & LZ4_FIELD_MAX))
			return false;
	}
}

#endif /* TZ_LZ4_DECOMPRESS_H */
