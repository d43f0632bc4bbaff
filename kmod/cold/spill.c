// SPDX-License-Identifier: GPL-2.0-only
#include <linux/reboot.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/suspend.h>
#include <linux/swap.h>
#include <linux/vmstat.h>

#include "picker.h"
#include "spill.h"

#define MAX_BATCH_BLOCKS	(SZ_512K / PAGE_SIZE)
/* A smaller batch would pack badly. */
#define MIN_BATCH_BLOCKS	(MAX_BATCH_BLOCKS / 16 ?: 1)
/* How long a batch may take. Well within the patience of those who wait for it. */
#define BATCH_TIME		(TZ_PATIENCE_SHORT / 4)
/* As long as the freezer waits for a task. */
#define PARK_TIMEOUT		(20 * HZ)
/* See count_spillable(). */
#define SHRINKABLE_PAGES	512UL

struct tz_spill {
	struct tz_store *store;
	struct tz_writeback_policy *policy;
	struct tz_outbox *outbox;
	unsigned long batch_blocks;	/* the most that the device writes in BATCH_TIME */
	struct workqueue_struct *workqueue;
	struct work_struct work;
	struct shrinker *shrinker;
	struct list_head node;
	struct tz_picker picker;
};

static DEFINE_MUTEX(spills_lock);	/* guards these two */
static LIST_HEAD(spills);
static bool asleep;

/* A slow device gets small batches, or it would pass for one that hangs. */
static void adapt(struct tz_spill *spill, unsigned int written, unsigned long time)
{
	if (time > BATCH_TIME)
		spill->batch_blocks = max(spill->batch_blocks / 2, MIN_BATCH_BLOCKS);
	else if (written == spill->batch_blocks && time < BATCH_TIME / 2)
		spill->batch_blocks = min(spill->batch_blocks * 2, MAX_BATCH_BLOCKS);
}

static int spill_batch(struct tz_spill *spill, unsigned long pages, unsigned int *written)
{
	unsigned int blocks = clamp(pages, MIN_BATCH_BLOCKS, spill->batch_blocks);
	struct tz_receipt receipt;
	unsigned long sent_at;

	blocks = tz_writeback_affordable(spill->policy, blocks);
	if (!blocks)
		return -EDQUOT;
	/* Pages that found no block would have been copied for nothing, and passed over. */
	blocks = clamp_t(unsigned long, tz_blocks_room(spill->store->slots.blocks), 1, blocks);
	tz_outbox_begin(spill->outbox, blocks);
	tz_pick(&spill->picker, spill->outbox);
	if (tz_outbox_is_empty(spill->outbox))
		return -ENODATA;

	sent_at = jiffies;
	receipt = tz_outbox_send(spill->outbox);
	adapt(spill, receipt.blocks, jiffies - sent_at);
	tz_writeback_spend(spill->policy, receipt.blocks);
	tz_stat_add(spill->store->slots.stats, TZ_STAT_SPILLED_PAGES, receipt.pages);
	*written = receipt.blocks;
	return receipt.error ? -EIO : 0;
}

/* Freed objects only leave holes in the pool, until that is compacted. */
static void spill_work(struct work_struct *work)
{
	struct tz_spill *spill = container_of(work, struct tz_spill, work);
	unsigned int flags = memalloc_noio_save();
	struct tz_store *store = spill->store;
	unsigned long pages;

	zs_compact(store->slots.pool);
	while ((pages = tz_target_next(&store->target))) {
		unsigned int written = 0;
		int err = spill_batch(spill, pages, &written);

		zs_compact(store->slots.pool);
		if (!tz_target_report(&store->target, written, err))
			break;
	}
	memalloc_noio_restore(flags);
}

static unsigned long evictable_pages(void)
{
	unsigned long anon = global_node_page_state(NR_ACTIVE_ANON) +
			     global_node_page_state(NR_INACTIVE_ANON);

	return global_node_page_state(NR_ACTIVE_FILE) + global_node_page_state(NR_INACTIVE_FILE) +
	       clamp_t(long, get_nr_swap_pages(), 0, anon);
}

/*
 * Swap is always under some pressure, which must not empty the pool onto the disk. Reclaim scans a
 * share of the count that doubles with each round that fails. With so small a count it gets here
 * only in its last few rounds, and then asks for a few batches, however large the pool is.
 *
 * kswapd gets as far in ordinary swapping too, whenever its watermarks are a large share of what it
 * can scan. So it counts only once the pool has crowded the rest out. It must count then, since the
 * OOM killer does not wait for a direct reclaimer that has nothing else to try.
 */
static unsigned long count_spillable(struct shrinker *shrinker, struct shrink_control *control)
{
	struct tz_store *store = tz_shrinker_data(shrinker);
	unsigned long pool = tz_store_used_pages(store);

	if (!tz_target_pages(&store->target))
		return 0;
	if (current_is_kswapd() && evictable_pages() > pool / 2)
		return 0;
	return min(pool, SHRINKABLE_PAGES);
}

/*
 * It is the worker that frees memory, but without credit for that, reclaim would go on to the OOM
 * killer. Whoever may be doing that worker's I/O does not wait.
 */
static unsigned long scan_spillable(struct shrinker *shrinker, struct shrink_control *control)
{
	bool may_wait = (control->gfp_mask & (__GFP_IO | __GFP_FS)) == (__GFP_IO | __GFP_FS);
	struct tz_store *store = tz_shrinker_data(shrinker);
	unsigned long before = READ_ONCE(store->target.written);

	if (!tz_target_ask(&store->target, control->nr_to_scan,
			   may_wait ? TZ_PATIENCE_SHORT : TZ_PATIENCE_NONE))
		return SHRINK_STOP;
	mm_account_reclaimed_pages(READ_ONCE(store->target.written) - before);
	/* A count here would keep drop_caches going until the pool is empty. */
	return 0;
}

struct tz_spill *tz_spill_start(struct tz_store *store, struct tz_pressure *pressure,
				struct tz_writeback_policy *policy)
{
	struct tz_spill *spill = kvzalloc(sizeof(*spill), GFP_KERNEL);

	if (!spill)
		return NULL;
	spill->store = store;
	spill->policy = policy;
	spill->batch_blocks = MIN_BATCH_BLOCKS;
	INIT_WORK(&spill->work, spill_work);
	tz_picker_init(&spill->picker, store);
	spill->outbox = tz_outbox_create(store, pressure,
					 min(store->slots.blocks->count, MAX_BATCH_BLOCKS),
					 true, TZ_WATCH_SPILL);
	if (!spill->outbox)
		goto free_spill;
	/* Its own, since it can wait for the worker of another device that backs this one. */
	spill->workqueue = alloc_ordered_workqueue("trueno_zram_spill",
						   WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!spill->workqueue)
		goto destroy_outbox;
	spill->shrinker = tz_shrinker_create(count_spillable, scan_spillable, store,
					     store->device_id);
	if (!spill->shrinker)
		goto destroy_workqueue;

	scoped_guard(mutex, &spills_lock) {
		list_add(&spill->node, &spills);
		if (asleep)
			tz_target_park(&store->target, 0);
		tz_target_attach(&store->target, spill->workqueue, &spill->work);
	}
	return spill;

destroy_workqueue:
	destroy_workqueue(spill->workqueue);
destroy_outbox:
	tz_outbox_destroy(spill->outbox);
free_spill:
	kvfree(spill);
	return NULL;
}

/* It stays on the list until its last batch has ended, for a suspend to wait for. */
void tz_spill_stop(struct tz_spill *spill)
{
	if (!spill)
		return;
	tz_target_detach(&spill->store->target);
	shrinker_free(spill->shrinker);
	destroy_workqueue(spill->workqueue);
	scoped_guard(mutex, &spills_lock)
		list_del(&spill->node);
	tz_outbox_destroy(spill->outbox);
	kvfree(spill);
}

static void unpark_all(void)
{
	struct tz_spill *spill;

	lockdep_assert_held(&spills_lock);
	asleep = false;
	list_for_each_entry(spill, &spills, node)
		tz_target_unpark(&spill->store->target);
}

/* Returns one whose batch has not ended within @timeout, or NULL. All are parked either way. */
static struct tz_spill *park_all(unsigned long timeout)
{
	struct tz_spill *spill, *busy = NULL;

	lockdep_assert_held(&spills_lock);
	asleep = true;
	list_for_each_entry(spill, &spills, node) {
		if (!tz_target_park(&spill->store->target, busy ? 0 : timeout))
			busy = busy ?: spill;
	}
	return busy;
}

static int prepare_to_sleep(void)
{
	struct tz_spill *busy = park_all(PARK_TIMEOUT);

	if (!busy)
		return 0;
	pr_err("zram%d: cannot sleep while its backing device does not answer\n",
	       busy->store->device_id);
	unpark_all();
	return -EBUSY;
}

/*
 * A block that is written after a hibernation's snapshot may be in use in that snapshot. The
 * freezer would stop the worker too late: a loop device is frozen along with it, in the middle of
 * its batch.
 */
static int sleep_changes(struct notifier_block *notifier, unsigned long event, void *unused)
{
	guard(mutex)(&spills_lock);
	if (event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
	    event == PM_RESTORE_PREPARE)
		return notifier_from_errno(prepare_to_sleep());
	if (event == PM_POST_SUSPEND || event == PM_POST_HIBERNATION || event == PM_POST_RESTORE)
		unpark_all();
	return NOTIFY_OK;
}

/* The disks are shut down next, while tasks may still be swapping. */
static int going_down(struct notifier_block *notifier, unsigned long event, void *unused)
{
	guard(mutex)(&spills_lock);
	park_all(TZ_PATIENCE_SHORT);
	return NOTIFY_OK;
}

static struct notifier_block sleep_notifier = { .notifier_call = sleep_changes };
static struct notifier_block reboot_notifier = { .notifier_call = going_down };

int tz_spills_init(void)
{
	int err = register_pm_notifier(&sleep_notifier);

	if (err)
		return err;
	err = register_reboot_notifier(&reboot_notifier);
	if (err)
		unregister_pm_notifier(&sleep_notifier);
	return err;
}

void tz_spills_exit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
	unregister_pm_notifier(&sleep_notifier);
}
