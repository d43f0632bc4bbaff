// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpumask.h>
#include <linux/minmax.h>
#include <linux/sched/stat.h>
#include <linux/workqueue.h>

#include "spread.h"

#define PIECE_PAGES	8U
#define MAX_WORKERS	7U	/* they live on the caller's stack */

struct run {
	int (*work)(void *arg, unsigned int first, unsigned int count);
	void *arg;
	unsigned int pages;
	atomic_t next;
	int err;
};

struct worker {
	struct work_struct work;
	struct run *run;
};

/* Apart from the drains' queue, whose rescuer waits on this one. */
static struct workqueue_struct *workqueue;

int tz_spread_init(void)
{
	/* WQ_MEM_RECLAIM, because drains and writeback, which have it, wait on this queue. */
	workqueue = alloc_workqueue("trueno_zram_spread", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return workqueue ? 0 : -ENOMEM;
}

void tz_spread_exit(void)
{
	destroy_workqueue(workqueue);
}

/* Returns false once there is no more to do. */
static bool do_piece(struct run *run)
{
	unsigned int first = atomic_fetch_add(PIECE_PAGES, &run->next);
	int err;

	if (first >= run->pages || READ_ONCE(run->err))
		return false;
	err = run->work(run->arg, first, min(run->pages - first, PIECE_PAGES));
	if (err)
		WRITE_ONCE(run->err, err);
	return !err;
}

/* The scheduler wakes a worker on an idle CPU if it has one. One with company leaves. */
static void worker_work(struct work_struct *work)
{
	struct run *run = container_of(work, struct worker, work)->run;

	while (single_task_running() && do_piece(run))
		;
}

int tz_spread(unsigned int pages, int (*work)(void *arg, unsigned int first, unsigned int count),
	      void *arg)
{
	unsigned int count = min3(pages / TZ_SPREAD_MIN_PAGES, num_online_cpus() - 1, MAX_WORKERS);
	struct run run = { .work = work, .arg = arg, .pages = pages };
	struct worker workers[MAX_WORKERS];

	for (unsigned int i = 0; i < count; i++) {
		workers[i].run = &run;
		INIT_WORK_ONSTACK(&workers[i].work, worker_work);
		queue_work(workqueue, &workers[i].work);
	}
	while (do_piece(&run))
		;
	for (unsigned int i = 0; i < count; i++) {
		cancel_work_sync(&workers[i].work);
		destroy_work_on_stack(&workers[i].work);
	}
	return run.err;
}
