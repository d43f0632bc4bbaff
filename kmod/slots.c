// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "slots.h"

/* tz_slot.lock is 0, LOCKED, or both bits. Only the holder clears either. */
#define LOCKED		1
#define CLEAR_PENDING	2

static void account(struct tz_slots *slots, struct tz_content content, int sign)
{
	if (content.kind == TZ_EMPTY)
		return;
	tz_stat_add(slots->stats, TZ_STAT_PAGES + content.kind, sign);
	tz_stat_add(slots->stats, TZ_STAT_BYTES + content.kind, sign * (s64)content.size);
}

/* A staged page needs nothing: its batch's drain finds that the slot has moved on. */
static void free_content(struct tz_slots *slots, struct tz_content content)
{
	if (content.size)
		zs_free(slots->pool, content.value);
}

void tz_slot_replace(struct tz_slots *slots, unsigned long index, struct tz_content content)
{
	struct tz_content old = tz_slot_content(slots, index);
	struct tz_slot *slot = &slots->table[index];

	slot->value = content.value;
	slot->kind = content.kind;
	slot->size = content.size;

	account(slots, content, 1);
	if (content.kind == TZ_RAW)
		tz_stat_inc(slots->stats, TZ_STAT_HUGE_PAGES_SINCE);
	free_content(slots, old);
	account(slots, old, -1);
}

int tz_slots_init(struct tz_slots *slots, unsigned long count, struct zs_pool *pool,
		  struct tz_stats __percpu *stats)
{
	static struct lock_class_key key;
	size_t bytes = array_size(count, sizeof(*slots->table));

	/* Refused here, as vmalloc would call the OOM killer before it gave up. */
	if (bytes >> PAGE_SHIFT > si_mem_available())
		return -ENOMEM;
	slots->table = __vmalloc(bytes, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (!slots->table)
		return -ENOMEM;

	slots->count = count;
	slots->pool = pool;
	slots->stats = stats;
	lockdep_init_map(&slots->dep_map, "tz_slot", &key, 0);
	return 0;
}

void tz_slots_destroy(struct tz_slots *slots)
{
	for (unsigned long index = 0; index < slots->count; index++) {
		if (slots->table[index].kind != TZ_EMPTY)
			tz_slot_clear(slots, index);
		if (!(index % 1024))
			cond_resched();
	}
	vfree(slots->table);
}

void tz_slot_lock(struct tz_slots *slots, unsigned long index)
{
	atomic_t *lock = &slots->table[index].lock;

	preempt_disable();
	spin_acquire(&slots->dep_map, 0, 0, _RET_IP_);
	while (unlikely(atomic_cmpxchg_acquire(lock, 0, LOCKED)))
		atomic_cond_read_relaxed(lock, !VAL);
}

void tz_slot_unlock(struct tz_slots *slots, unsigned long index)
{
	atomic_t *lock = &slots->table[index].lock;

	/*
	 * Nobody can store between the clearing and the unlock, so one clearing serves
	 * every request that has been left up to then.
	 */
	if (unlikely(atomic_cmpxchg_release(lock, LOCKED, 0) != LOCKED)) {
		tz_slot_replace(slots, index, (struct tz_content){});
		atomic_set_release(lock, 0);
	}
	spin_release(&slots->dep_map, _RET_IP_);
	preempt_enable();
}

void tz_slot_set(struct tz_slots *slots, unsigned long index, struct tz_content content)
{
	tz_slot_lock(slots, index);
	tz_slot_replace(slots, index, content);
	tz_slot_unlock(slots, index);
}

void tz_slot_clear(struct tz_slots *slots, unsigned long index)
{
	tz_slot_set(slots, index, (struct tz_content){});
}

void tz_slot_clear_nowait(struct tz_slots *slots, unsigned long index)
{
	atomic_t *lock = &slots->table[index].lock;
	int seen = 0;

	preempt_disable();
	while (!atomic_try_cmpxchg_acquire(lock, &seen, seen ? LOCKED | CLEAR_PENDING : LOCKED))
		;
	if (seen) {
		tz_stat_inc(slots->stats, TZ_STAT_MISS_FREE);
		preempt_enable();
		return;
	}
	spin_acquire(&slots->dep_map, 0, 1, _RET_IP_);
	tz_slot_replace(slots, index, (struct tz_content){});
	tz_slot_unlock(slots, index);
}

/* An address names one write: its batch is not reused before every entry has been seen to. */
static bool is_staged_at(struct tz_content content, const void *page)
{
	return content.kind == TZ_STAGED && content.value == (unsigned long)page;
}

bool tz_slot_holds_staged(struct tz_slots *slots, unsigned long index, const void *page)
{
	bool holds;

	tz_slot_lock(slots, index);
	holds = is_staged_at(tz_slot_content(slots, index), page);
	tz_slot_unlock(slots, index);
	return holds;
}

bool tz_slot_settle(struct tz_slots *slots, unsigned long index, const void *page,
		    struct tz_content content)
{
	bool holds;

	tz_slot_lock(slots, index);
	holds = is_staged_at(tz_slot_content(slots, index), page);
	if (holds)
		tz_slot_replace(slots, index, content);
	tz_slot_unlock(slots, index);

	if (!holds)
		free_content(slots, content);
	return holds;
}
