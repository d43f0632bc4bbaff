// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <linux/string.h>

#include "drain.h"
#include "spread.h"

enum verdict {
	NO_RESULTS,
	DECLINED,	/* the helper found the page incompressible */
	REJECTED,
	ACCEPTED,
};

/*
 * The helper can rewrite its memory at any moment. The descriptor and the bytes are each read
 * once, and only those copies are checked, decoded and stored. An accepted result is left in the
 * stream's buffer, whose second page receives the trial decoding.
 */
static enum verdict check_result(struct tz_store *store, struct tz_stream *stream,
				 const struct tz_batch *batch, unsigned int entry,
				 unsigned int *len)
{
	u8 *decoded = stream->buffer + PAGE_SIZE;
	u32 offset, length;

	if (batch->answer != TZ_ANSWER_RESULTS)
		return NO_RESULTS;

	offset = READ_ONCE(batch->results[entry].offset);
	length = READ_ONCE(batch->results[entry].length);
	if (!length)
		return DECLINED;
	if (length > store->compressor.max_length ||
	    (u64)offset + length > (u64)batch->count * PAGE_SIZE)
		return REJECTED;

	memcpy(stream->buffer, batch->data + offset, length);
	if (tz_decompress(&store->compressor, stream, stream->buffer, length, decoded) ||
	    memcmp(decoded, tz_batch_page(batch, entry), PAGE_SIZE))
		return REJECTED;

	*len = length;
	return ACCEPTED;
}

static int drain_entry(struct tz_drain *drain, unsigned int entry, unsigned int *stored)
{
	const struct tz_batch *batch = drain->batch;
	struct tz_store *store = drain->store;
	struct tz_stats __percpu *stats = store->slots.stats;
	const void *page = tz_batch_page(batch, entry);
	unsigned long index = batch->slots[entry];
	struct tz_content content;
	struct tz_stream *stream;
	enum verdict verdict;
	unsigned int len;
	int err;

	if (READ_ONCE(*drain->cancelled)) {
		tz_slot_settle(&store->slots, index, page, (struct tz_content){});
		return 0;
	}
	if (!tz_slot_holds_staged(&store->slots, index, page))
		return 0;

	/* No slot lock here: a sealed batch's pages do not change, and readers need not wait. */
	stream = tz_stream_get(&store->compressor);
	verdict = check_result(store, stream, batch, entry, &len);
	if (verdict != ACCEPTED)
		len = tz_compress(&store->compressor, stream, page);
	err = tz_store_make_object(store, stream, len, page, &content);
	tz_stream_put(&store->compressor);
	if (err)
		return err;

	/* Counted first, so that the counters are final once staged_pages reads 0. */
	if (verdict == ACCEPTED || (verdict == DECLINED && content.kind == TZ_RAW))
		tz_stat_inc(stats, TZ_STAT_HELPER_PAGES);
	else if (batch->pool->shared)
		tz_stat_inc(stats, TZ_STAT_FALLBACK_PAGES);
	if (verdict == REJECTED) {
		tz_stat_inc(stats, TZ_STAT_REJECTED_PAGES);
		atomic_inc(&drain->rejected);
	}
	tz_slot_settle(&store->slots, index, page, content);
	++*stored;
	return 0;
}

static int drain_entries(void *arg, unsigned int first, unsigned int count)
{
	struct tz_drain *drain = arg;
	unsigned int stored = 0;
	int err = 0;

	for (unsigned int entry = first; !err && entry < first + count; entry++) {
		err = drain_entry(drain, entry, &stored);
		cond_resched();
	}
	atomic_add(stored, &drain->stored);
	return err;
}

int tz_drain(struct tz_drain *drain)
{
	return tz_spread(drain->batch->count, drain_entries, drain);
}
