/* SPDX-License-Identifier: GPL-2.0-only */
/* Pages in and out of the slots, by way of the codec and zsmalloc. */
#ifndef TZ_STORE_H
#define TZ_STORE_H

#include "compressor.h"
#include "slots.h"
#include "spec.h"

struct tz_store {
	struct tz_slots slots;
	struct tz_compressor compressor;
	unsigned long limit_pages;	/* mem_limit, or 0; may change at any time */
	atomic_long_t peak_pages;
};

/* limit_pages is the caller's, and may be set beforehand. */
int tz_store_init(struct tz_store *store, const char *name, unsigned long pages,
		  const struct tz_config *config, struct tz_stats __percpu *stats);
void tz_store_destroy(struct tz_store *store);

static inline unsigned long tz_store_used_pages(struct tz_store *store)
{
	return zs_get_total_pages(store->slots.pool);
}

/* How far the pool is below mem_limit. */
unsigned long tz_store_spare_pages(struct tz_store *store);

/* Does not sleep. */
int tz_store_read(struct tz_store *store, unsigned long index, void *page);

/* Stores @page if it repeats one word, which cannot fail, and says whether it did. */
bool tz_store_write_same(struct tz_store *store, unsigned long index, const void *page);

/* Compresses and stores. May sleep. After a failure the slot is as it was. */
int tz_store_write(struct tz_store *store, unsigned long index, const void *page);

/*
 * Compresses the slot's page in place if it is staged, and says whether it did. Ignores
 * mem_limit, and does not sleep.
 */
bool tz_store_unstage(struct tz_store *store, unsigned long index);

/*
 * For a drain: makes an object of the @len bytes in the stream's buffer, or of @page if @len
 * is PAGE_SIZE. Ignores mem_limit, and neither sleeps nor draws on the reserves.
 */
int tz_store_make_object(struct tz_store *store, struct tz_stream *stream, unsigned int len,
			 const void *page, struct tz_content *content);

#endif /* TZ_STORE_H */
