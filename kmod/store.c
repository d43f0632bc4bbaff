// SPDX-License-Identifier: GPL-2.0-only
#include <linux/string.h>

#include "store.h"

#define GFP_POOL	(__GFP_HIGHMEM | __GFP_MOVABLE)
/* While a stream is held. A writer in reclaim still reaches the reserves, by PF_MEMALLOC. */
#define GFP_WRITE	(GFP_POOL | GFP_NOWAIT | __GFP_NOWARN)
#define GFP_WRITE_SLOW	(GFP_POOL | GFP_NOIO)
/* A drain can try again later, so it leaves the reserves to writers, who cannot. */
#define GFP_DRAIN	(GFP_WRITE | __GFP_NOMEMALLOC)

#define PAGE_WORDS	(PAGE_SIZE / sizeof(unsigned long))

int tz_store_init(struct tz_store *store, const char *name, unsigned long pages,
		  const struct tz_config *config, struct tz_stats __percpu *stats)
{
	struct zs_pool *pool = zs_create_pool(name);
	int err;

	if (!pool)
		return -ENOMEM;
	err = tz_slots_init(&store->slots, pages, pool, stats);
	if (err) {
		pr_err("%s: no memory for the table of %lu pages, at %zu bytes each\n", name, pages,
		       sizeof(struct tz_slot));
		goto destroy_pool;
	}
	/* An object of the huge size takes a whole page, so it may as well be raw. */
	err = tz_compressor_init(&store->compressor, config->algorithm->ops, config->simd,
				 config->level, zs_huge_class_size(pool) - 1);
	if (err)
		goto destroy_slots;

	atomic_long_set(&store->peak_pages, 0);
	return 0;

destroy_slots:
	tz_slots_destroy(&store->slots);
destroy_pool:
	zs_destroy_pool(pool);
	return err;
}

void tz_store_destroy(struct tz_store *store)
{
	tz_compressor_destroy(&store->compressor);
	tz_slots_destroy(&store->slots);
	zs_destroy_pool(store->slots.pool);
}

unsigned long tz_store_spare_pages(struct tz_store *store)
{
	unsigned long limit = READ_ONCE(store->limit_pages);

	return limit ? limit - min(limit, tz_store_used_pages(store)) : ULONG_MAX;
}

static int read_object(struct tz_store *store, struct tz_content content, void *page)
{
	struct tz_stream *stream = tz_stream_get(&store->compressor);
	const void *object = zs_map_object(store->slots.pool, content.value, ZS_MM_RO);
	int err = 0;

	if (content.kind == TZ_RAW)
		memcpy(page, object, PAGE_SIZE);
	else
		err = tz_decompress(&store->compressor, stream, object, content.size, page);
	zs_unmap_object(store->slots.pool, content.value);
	tz_stream_put(&store->compressor);
	return err;
}

int tz_store_read(struct tz_store *store, unsigned long index, void *page)
{
	struct tz_content content;
	int err = 0;

	tz_slot_lock(&store->slots, index);
	content = tz_slot_content(&store->slots, index);
	switch (content.kind) {
	case TZ_EMPTY:
	case TZ_SAME:
		memset_l(page, content.value, PAGE_WORDS);
		break;
	case TZ_STAGED:
		/* The batch cannot finish draining without this slot's lock. */
		memcpy(page, (const void *)content.value, PAGE_SIZE);
		break;
	default:
		err = read_object(store, content, page);
		break;
	}
	tz_slot_unlock(&store->slots, index);
	return err;
}

bool tz_store_write_same(struct tz_store *store, unsigned long index, const void *page)
{
	const unsigned long *words = page;
	unsigned long word = words[0];

	/* From the end: a page that is only partly used tends to differ there at once. */
	for (size_t i = PAGE_WORDS - 1; i; i--) {
		if (words[i] != word)
			return false;
	}
	tz_slot_set(&store->slots, index, (struct tz_content){ .value = word, .kind = TZ_SAME });
	return true;
}

/* Returns 0 if there is no memory. */
static unsigned long alloc_object(struct tz_store *store, unsigned int size, gfp_t gfp)
{
	unsigned long handle = zs_malloc(store->slots.pool, size, gfp);
	long used, peak;

	if (IS_ERR_VALUE(handle))
		return 0;

	used = tz_store_used_pages(store);
	peak = atomic_long_read(&store->peak_pages);
	while (used > peak && !atomic_long_try_cmpxchg(&store->peak_pages, &peak, used))
		;
	return handle;
}

static enum tz_kind kind_of_block(const u8 *block)
{
	if (block[0] >= TZ_FIRST_LZ4_TOKEN)
		return TZ_LZ4;
	return block[0] == TZ_ZSTD_MARK ? TZ_ZSTD : TZ_STENCIL;
}

static struct tz_content fill_object(struct tz_store *store, unsigned long handle,
				     unsigned int size, const void *packed, const void *page)
{
	bool raw = size == PAGE_SIZE;

	memcpy(zs_map_object(store->slots.pool, handle, ZS_MM_WO), raw ? page : packed, size);
	zs_unmap_object(store->slots.pool, handle);
	return (struct tz_content){
		.value = handle,
		.kind = raw ? TZ_RAW : kind_of_block(packed),
		.size = size,
	};
}

static int make_object(struct tz_store *store, struct tz_stream *stream, unsigned int size,
		       const void *page, gfp_t gfp, struct tz_content *content)
{
	unsigned long handle = alloc_object(store, size, gfp);

	if (!handle)
		return -ENOMEM;
	*content = fill_object(store, handle, size, stream->buffer, page);
	return 0;
}

int tz_store_make_object(struct tz_store *store, struct tz_stream *stream, unsigned int len,
			 const void *page, struct tz_content *content)
{
	return make_object(store, stream, len, page, GFP_DRAIN, content);
}

bool tz_store_unstage(struct tz_store *store, unsigned long index)
{
	struct tz_content content;
	bool stored = false;

	tz_slot_lock(&store->slots, index);
	content = tz_slot_content(&store->slots, index);
	if (content.kind == TZ_STAGED) {
		struct tz_stream *stream = tz_stream_get(&store->compressor);
		const void *page = (const void *)content.value;
		unsigned int len = tz_compress(&store->compressor, stream, page);

		stored = !make_object(store, stream, len, page, GFP_WRITE, &content);
		tz_stream_put(&store->compressor);
		if (stored)
			tz_slot_replace(&store->slots, index, content);
	}
	tz_slot_unlock(&store->slots, index);
	return stored;
}

static bool over_limit(struct tz_store *store)
{
	unsigned long limit = READ_ONCE(store->limit_pages);

	return limit && tz_store_used_pages(store) > limit;
}

int tz_store_write(struct tz_store *store, unsigned long index, const void *page)
{
	unsigned int size, allocated = 0;
	struct tz_content content;
	struct tz_stream *stream;
	unsigned long handle = 0;

	/*
	 * Waiting for memory means giving up the stream, and so compressing again. The page
	 * can change meanwhile under O_DIRECT, but each further round needs a larger size.
	 */
	for (;;) {
		stream = tz_stream_get(&store->compressor);
		size = tz_compress(&store->compressor, stream, page);
		if (size <= allocated)
			break;
		zs_free(store->slots.pool, handle);
		handle = alloc_object(store, size, GFP_WRITE);
		if (handle)
			break;
		tz_stream_put(&store->compressor);

		tz_stat_inc(store->slots.stats, TZ_STAT_WRITESTALL);
		handle = alloc_object(store, size, GFP_WRITE_SLOW);
		if (!handle)
			return -ENOMEM;
		allocated = size;
	}
	content = fill_object(store, handle, size, stream->buffer, page);
	tz_stream_put(&store->compressor);

	if (over_limit(store)) {
		zs_free(store->slots.pool, handle);
		return -ENOMEM;
	}
	tz_slot_set(&store->slots, index, content);
	return 0;
}
