/* SPDX-License-Identifier: GPL-2.0-only */
/* Pages in and out of the slots, by way of the codecs and zsmalloc. */
#ifndef TZ_STORE_H
#define TZ_STORE_H

#include "compressor.h"
#include "settings.h"
#include "slots.h"

struct tz_store {
	struct tz_slots slots;
	unsigned long limit_pages;	/* mem_limit, or 0; may change at any time */
	struct tz_compressor compressors[TZ_NR_PRIORITIES];	/* without ops if not in use */
	atomic_long_t peak_pages ____cacheline_aligned;
};

/* What a caller can wait for. Each includes the one before. */
enum tz_patience {
	TZ_WAIT_NOTHING,	/* it gets -ENOMEM instead, and leaves the reserves alone */
	TZ_WAIT_MEMORY,		/* it gets -EWOULDBLOCK for a page on the backing device */
	TZ_WAIT_BACKING,	/* it is one of that device's readers */
};

/*
 * @settings and @backing, which may be NULL, outlive the store. limit_pages is the caller's, and
 * may be set beforehand.
 */
int tz_store_init(struct tz_store *store, const char *name, unsigned long pages,
		  const struct tz_settings *settings, struct tz_backing *backing,
		  struct tz_stats __percpu *stats);
void tz_store_destroy(struct tz_store *store);

static inline unsigned long tz_store_used_pages(struct tz_store *store)
{
	return zs_get_total_pages(store->slots.pool);
}

/* How far the pool is below mem_limit. */
unsigned long tz_store_spare_pages(struct tz_store *store);

/* Leaves @watch, unless that is 0, on the slot as it was read. Sleeps only for a backing device. */
int tz_store_read(struct tz_store *store, unsigned long index, void *page, unsigned int watch,
		  enum tz_patience patience);

/* Makes @content of @page if that repeats one word, and says whether it did. */
bool tz_store_encode_same(const void *page, struct tz_content *content);

/* Makes an object of @page with the primary algorithm, for the caller to put in a slot. */
int tz_store_encode(struct tz_store *store, const void *page, struct tz_content *content,
		    enum tz_patience patience);

/* Compresses the locked slot's page in place, if it is staged. Ignores mem_limit. */
int tz_store_unstage(struct tz_store *store, unsigned long index);

#endif /* TZ_STORE_H */
