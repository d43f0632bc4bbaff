// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times a disk from inside the kernel, as swap uses it: one bio at a time. From user space, a
 * system call of User Mode Linux would cost several times as much as the page.
 *
 * Loading it reads @file. Writing N to the parameter "request" writes those pages to @disk in bios
 * of N pages, reads them back into other memory and compares; write_ns and read_ns then hold the
 * times. Both buffers are larger than the caches if the file is. The parameter "copy" moves the
 * pages that many times their size up the disk.
 *
 * On one CPU and without preemption, the clock also tells what staged pages cost later. After each
 * burst of writes, a helper of higher real-time priority runs until it sleeps: helper_ns. Then the
 * kernel's workers do: workers_ns.
 */
#include <linux/bio.h>
#include <linux/blkdev.h>
#include <linux/file.h>
#include <linux/kernel_read_file.h>
#include <linux/module.h>
#include <linux/sched/stat.h>
#include <linux/vmalloc.h>

/* Half of a ring. */
#define BURST_PAGES 4096

static char *file, *disk = "/dev/zram0";
static unsigned long long write_ns, helper_ns, workers_ns, read_ns;
static unsigned int copy;
module_param(copy, uint, 0644);
module_param(file, charp, 0);
module_param(disk, charp, 0);
module_param(write_ns, ullong, 0444);
module_param(helper_ns, ullong, 0444);
module_param(workers_ns, ullong, 0444);
module_param(read_ns, ullong, 0444);

static struct page **written, **read;
static struct bio_vec vectors[BIO_MAX_VECS];
static size_t count;

/* The time since the last call. */
static u64 lap(void)
{
	static u64 last;
	u64 before = last;

	last = ktime_get_ns();
	return last - before;
}

static int transfer(struct block_device *bdev, blk_opf_t op, struct page **pages, size_t first,
		    size_t end, unsigned int request)
{
	int err = 0;

	for (; !err && first < end; first += request) {
		struct bio bio;

		bio_init(&bio, bdev, vectors, request, op);
		bio.bi_iter.bi_sector = (copy * count + first) * PAGE_SECTORS;
		for (size_t i = first; i < min(first + request, end); i++)
			__bio_add_page(&bio, pages[i], PAGE_SIZE, 0);
		err = submit_bio_wait(&bio);
		bio_uninit(&bio);
	}
	return err;
}

static int time_passes(struct block_device *bdev, unsigned int request)
{
	int err = 0;

	write_ns = 0;
	helper_ns = 0;
	workers_ns = 0;
	for (size_t first = 0; !err && first < count; first += BURST_PAGES) {
		sched_set_fifo_low(current);
		lap();
		err = transfer(bdev, REQ_OP_WRITE, written, first, min(first + BURST_PAGES, count),
			       request);
		write_ns += lap();
		schedule();
		helper_ns += lap();
		sched_set_normal(current, MAX_NICE);
		while (!single_task_running())
			yield();
		workers_ns += lap();
	}
	sched_set_normal(current, 0);
	lap();
	err = err ?: transfer(bdev, REQ_OP_READ, read, 0, count, request);
	read_ns = lap();
	return err;
}

static int run(const char *value, const struct kernel_param *param)
{
	struct file *opened;
	unsigned int request;
	int err;

	if (kstrtouint(value, 10, &request) || !request || request > BIO_MAX_VECS)
		return -EINVAL;
	opened = bdev_file_open_by_path(disk, BLK_OPEN_READ | BLK_OPEN_WRITE, NULL, NULL);
	if (IS_ERR(opened))
		return PTR_ERR(opened);

	for (size_t i = 0; i < count; i++)
		clear_page(page_address(read[i]));
	err = time_passes(file_bdev(opened), request);
	fput(opened);

	for (size_t i = 0; !err && i < count; i++) {
		if (memcmp(page_address(written[i]), page_address(read[i]), PAGE_SIZE))
			err = -EBADMSG;
	}
	return err;
}

static const struct kernel_param_ops request_ops = { .set = run };
module_param_cb(request, &request_ops, NULL, 0200);

static void free_pages_of(struct page **pages)
{
	for (size_t i = 0; pages && i < count && pages[i]; i++)
		__free_page(pages[i]);
	kvfree(pages);
}

static struct page **copy_to_pages(const void *contents)
{
	struct page **pages = kvcalloc(count, sizeof(*pages), GFP_KERNEL);

	for (size_t i = 0; pages && i < count; i++) {
		pages[i] = alloc_page(GFP_KERNEL);
		if (!pages[i]) {
			free_pages_of(pages);
			return NULL;
		}
		memcpy(page_address(pages[i]), contents + i * PAGE_SIZE, PAGE_SIZE);
	}
	return pages;
}

static void bio_bench_exit(void)
{
	free_pages_of(written);
	free_pages_of(read);
}

static int __init bio_bench_init(void)
{
	void *contents = NULL;
	ssize_t size = kernel_read_file_from_path(file, 0, &contents, INT_MAX, NULL,
						  READING_UNKNOWN);

	if (size < 0)
		return size;
	count = size / PAGE_SIZE;
	written = copy_to_pages(contents);
	read = copy_to_pages(contents);
	vfree(contents);
	if (written && read)
		return 0;
	bio_bench_exit();
	return -ENOMEM;
}

module_init(bio_bench_init);
module_exit(bio_bench_exit);

MODULE_DESCRIPTION("Times a block device with bios");
MODULE_LICENSE("GPL");
