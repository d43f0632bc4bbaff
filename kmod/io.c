// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bio.h>
#include <linux/highmem.h>
#include <linux/module.h>

#include "device.h"
#include "io.h"
#include "spread.h"

static int write_page(struct tz_device *dev, unsigned long index, const void *page)
{
	if (tz_store_write_same(&dev->store, index, page) ||
	    tz_stage_write(&dev->stage, index, page))
		return 0;
	return tz_store_write(&dev->store, index, page);
}

static int transfer_whole(struct tz_device *dev, struct bio *bio, unsigned long index,
			  struct page *page)
{
	void *address = kmap_local_page(page);
	int err;

	if (op_is_write(bio_op(bio))) {
		err = write_page(dev, index, address);
	} else {
		err = tz_store_read(&dev->store, index, address);
		flush_dcache_page(page);
	}
	kunmap_local(address);
	return err;
}

static void copy_pieces(struct bio *bio, struct bvec_iter start, char *page)
{
	struct bvec_iter iter;
	struct bio_vec piece;

	start.bi_size = PAGE_SIZE;
	__bio_for_each_segment(piece, bio, iter, start) {
		if (op_is_write(bio_op(bio)))
			memcpy_from_bvec(page, &piece);
		else
			memcpy_to_bvec(&piece, page);
		page += piece.bv_len;
	}
}

/* O_DIRECT buffers need only be aligned to 512 bytes, so a page of the disk can be in pieces. */
static int transfer_pieces(struct tz_device *dev, struct bio *bio, unsigned long index,
			   struct bvec_iter iter)
{
	struct page *bounce = mempool_alloc(dev->bounce_pages, GFP_NOIO);
	void *address = page_address(bounce);
	int err;

	if (op_is_write(bio_op(bio))) {
		copy_pieces(bio, iter, address);
		err = write_page(dev, index, address);
	} else {
		err = tz_store_read(&dev->store, index, address);
		if (!err)
			copy_pieces(bio, iter, address);
	}
	memzero_explicit(address, PAGE_SIZE);
	mempool_free(bounce, dev->bounce_pages);
	return err;
}

static int transfer_pages(void *arg, unsigned int skip, unsigned int count)
{
	struct bio *bio = arg;
	struct tz_device *dev = bio->bi_bdev->bd_disk->private_data;
	struct bvec_iter iter = bio->bi_iter;

	bio_advance_iter(bio, &iter, skip * PAGE_SIZE);
	iter.bi_size = count * PAGE_SIZE;
	while (iter.bi_size) {
		unsigned long index = iter.bi_sector >> PAGE_SECTORS_SHIFT;
		struct bio_vec first = bio_iter_iovec(bio, iter);
		int err;

		if (likely(first.bv_len == PAGE_SIZE))
			err = transfer_whole(dev, bio, index, first.bv_page);
		else
			err = transfer_pieces(dev, bio, index, iter);
		if (unlikely(err)) {
			if (!op_is_write(bio_op(bio)))
				pr_err_ratelimited("%s: page %lu does not decompress\n",
						   dev->disk->disk_name, index);
			return err;
		}

		bio_advance_iter(bio, &iter, PAGE_SIZE);
		if (bio->bi_iter.bi_size > PAGE_SIZE)
			cond_resched();
	}
	return 0;
}

static bool may_spread(struct tz_device *dev, struct bio *bio)
{
	/* Reclaim, and whatever does I/O for it, waits for no worker, and alone has the reserves. */
	if (bio->bi_opf & REQ_SWAP || current->flags & (PF_MEMALLOC | PF_MEMALLOC_NOIO))
		return false;
	if (!op_is_write(bio_op(bio)))
		return true;
	/* Staging is only a copy. And mem_limit must refuse the end of a write, as stock's does. */
	return dev->stage.config.backend == TZ_BACKEND_CPU && !READ_ONCE(dev->store.limit_pages);
}

static int transfer(struct tz_device *dev, struct bio *bio)
{
	unsigned int pages = bio->bi_iter.bi_size >> PAGE_SHIFT;

	if (!IS_ALIGNED(bio->bi_iter.bi_sector, PAGE_SECTORS) ||
	    !PAGE_ALIGNED(bio->bi_iter.bi_size))
		return -EINVAL;
	if (pages >= TZ_SPREAD_MIN_PAGES && may_spread(dev, bio))
		return tz_spread(pages, transfer_pages, bio);
	return transfer_pages(bio, 0, pages);
}

/* Success leaves the status alone: a bio that is chained to this one may have failed it. */
static void read_or_write(struct tz_device *dev, struct bio *bio)
{
	unsigned long start = bio_start_io_acct(bio);
	int err = transfer(dev, bio);

	bio_end_io_acct(bio, start);
	if (likely(!err))
		return;
	tz_stat_inc(dev->stats,
		    op_is_write(bio_op(bio)) ? TZ_STAT_FAILED_WRITES : TZ_STAT_FAILED_READS);
	bio->bi_status = BLK_STS_IOERR;
}

/* Frees the pages that lie wholly inside the range. */
static void discard(struct tz_device *dev, struct bio *bio)
{
	sector_t index = (bio->bi_iter.bi_sector + PAGE_SECTORS - 1) >> PAGE_SECTORS_SHIFT;
	sector_t end = bio_end_sector(bio) >> PAGE_SECTORS_SHIFT;

	for (; index < end; index++) {
		tz_slot_clear(&dev->store.slots, index);
		tz_stat_inc(dev->stats, TZ_STAT_NOTIFY_FREE);
		cond_resched();
	}
}

/* The block layer has checked the range against the capacity. */
static void tz_submit_bio(struct bio *bio)
{
	struct tz_device *dev = bio->bi_bdev->bd_disk->private_data;

	/* Having seen that capacity, see the store too. Pairs with tz_device_start(). */
	smp_rmb();

	switch (bio_op(bio)) {
	case REQ_OP_READ:
	case REQ_OP_WRITE:
		read_or_write(dev, bio);
		break;
	case REQ_OP_DISCARD:
	case REQ_OP_WRITE_ZEROES:
		discard(dev, bio);
		break;
	default:
		bio->bi_status = BLK_STS_NOTSUPP;
	}
	/* This may let the last opener go, and the device with it. */
	bio_endio(bio);
}

/* Called with swap's spinlocks held. */
static void tz_swap_slot_free_notify(struct block_device *bdev, unsigned long index)
{
	struct tz_device *dev = bdev->bd_disk->private_data;

	tz_stat_inc(dev->stats, TZ_STAT_NOTIFY_FREE);
	tz_slot_clear_nowait(&dev->store.slots, index);
}

static int tz_open(struct gendisk *disk, blk_mode_t mode)
{
	struct tz_device *dev = disk->private_data;

	lockdep_assert_held(&disk->open_mutex);
	return dev->claimed ? -EBUSY : 0;
}

const struct block_device_operations tz_disk_ops = {
	.owner			= THIS_MODULE,
	.open			= tz_open,
	.submit_bio		= tz_submit_bio,
	.swap_slot_free_notify	= tz_swap_slot_free_notify,
};
