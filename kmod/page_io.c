// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bio.h>
#include <linux/highmem.h>

#include "page_io.h"

static int transfer_whole(struct tz_device *dev, bool write, unsigned long index, void *page,
			  enum tz_patience patience)
{
	struct tz_content content;

	if (!write)
		return tz_store_read(&dev->store, index, page, 0, patience);

	if (!tz_store_encode_same(page, &content)) {
		int err;

		if (tz_stage_write(&dev->stage, index, page))
			return 0;
		err = tz_store_encode(&dev->store, page, &content, patience);
		if (err)
			return err;
	}
	tz_slot_set(&dev->store.slots, index, content);
	return 0;
}

static unsigned int offset_in_disk_page(struct bvec_iter iter)
{
	return (iter.bi_sector % PAGE_SECTORS) << SECTOR_SHIFT;
}

static void copy_pieces(struct bio *bio, struct bvec_iter start, char *page)
{
	struct bvec_iter iter;
	struct bio_vec piece;

	page += offset_in_disk_page(start);
	__bio_for_each_segment(piece, bio, iter, start) {
		if (op_is_write(bio_op(bio)))
			memcpy_from_bvec(page, &piece);
		else
			memcpy_to_bvec(&piece, page);
		page += piece.bv_len;
	}
}

/*
 * Where pages are larger than the disk's blocks, a write can be to a part of one. It must undo no
 * other write to that page, so it starts again if the slot changes under it.
 */
static int merge(struct tz_device *dev, struct bio *bio, struct bvec_iter iter, void *page,
		 enum tz_patience patience)
{
	unsigned long index = iter.bi_sector >> PAGE_SECTORS_SHIFT;
	struct tz_slots *slots = &dev->store.slots;
	struct tz_content content;

	guard(mutex)(&dev->merge_lock);
	for (;;) {
		int err = tz_store_read(&dev->store, index, page, TZ_WATCH_MERGE, patience);

		if (err)
			return err;
		copy_pieces(bio, iter, page);
		if (!tz_store_encode_same(page, &content))
			err = tz_store_encode(&dev->store, page, &content, patience);
		if (err)
			return err;
		if (tz_slot_lock_watched(slots, index, TZ_WATCH_MERGE))
			break;
		tz_content_free(slots, content);
		cond_resched();
	}
	tz_slot_replace(slots, index, content);
	tz_slot_unlock_accessed(slots, index);
	return 0;
}

/* O_DIRECT buffers need only be aligned to 512 bytes, so even a whole page can be in pieces. */
static int transfer_pieces(struct tz_device *dev, struct bio *bio, struct bvec_iter iter,
			   enum tz_patience patience)
{
	struct page *bounce = mempool_alloc(dev->bounce_pages,
					    patience == TZ_WAIT_NOTHING ? GFP_NOWAIT : GFP_NOIO);
	unsigned long index = iter.bi_sector >> PAGE_SECTORS_SHIFT;
	void *page;
	int err;

	if (!bounce)
		return -ENOMEM;
	page = page_address(bounce);
	if (!op_is_write(bio_op(bio))) {
		err = transfer_whole(dev, false, index, page, patience);
		if (!err)
			copy_pieces(bio, iter, page);
	} else if (iter.bi_size == PAGE_SIZE) {
		copy_pieces(bio, iter, page);
		err = transfer_whole(dev, true, index, page, patience);
	} else {
		err = merge(dev, bio, iter, page, patience);
	}
	memzero_explicit(page, PAGE_SIZE);
	mempool_free(bounce, dev->bounce_pages);
	return err;
}

int tz_page_io(struct tz_device *dev, struct bio *bio, struct bvec_iter iter,
	       enum tz_patience patience)
{
	struct bio_vec first = bio_iter_iovec(bio, iter);
	bool write = op_is_write(bio_op(bio));
	void *page;
	int err;

	if (unlikely(first.bv_len != PAGE_SIZE))
		return transfer_pieces(dev, bio, iter, patience);

	page = kmap_local_page(first.bv_page);
	err = transfer_whole(dev, write, iter.bi_sector >> PAGE_SECTORS_SHIFT, page, patience);
	kunmap_local(page);
	if (!write)
		flush_dcache_page(first.bv_page);
	return err;
}
