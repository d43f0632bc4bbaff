/* SPDX-License-Identifier: GPL-2.0-only */
/* The slot table: what each page of the disk holds, with a lock for each. */
#ifndef TZ_SLOTS_H
#define TZ_SLOTS_H

#include <linux/atomic.h>
#include <linux/lockdep.h>
#include <linux/zsmalloc.h>

#include "kind.h"
#include "stats.h"

struct tz_content {
	unsigned long value;
	enum tz_kind kind;
	unsigned int size;	/* of the zsmalloc object, or 0 */
};

struct tz_slot {
	unsigned long value;
	atomic_t lock;
	u16 kind;
	u16 size;
};

static_assert(sizeof(struct tz_slot) <= 16);

struct tz_slots {
	struct tz_slot *table;
	unsigned long count;
	struct zs_pool *pool;
	struct tz_stats __percpu *stats;
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	struct lockdep_map dep_map;
#endif
};

int tz_slots_init(struct tz_slots *slots, unsigned long count, struct zs_pool *pool,
		  struct tz_stats __percpu *stats);
void tz_slots_destroy(struct tz_slots *slots);

/* The lock spins, and its holder must not sleep or take another slot's. */
void tz_slot_lock(struct tz_slots *slots, unsigned long index);
void tz_slot_unlock(struct tz_slots *slots, unsigned long index);

static inline struct tz_content tz_slot_content(struct tz_slots *slots, unsigned long index)
{
	const struct tz_slot *slot = &slots->table[index];

	lockdep_assert_held(slots);
	return (struct tz_content){ .value = slot->value, .kind = slot->kind, .size = slot->size };
}

/* Frees what the locked slot held. A slot owns the handle that it is given. */
void tz_slot_replace(struct tz_slots *slots, unsigned long index, struct tz_content content);

/* The rest take the lock themselves. */
void tz_slot_set(struct tz_slots *slots, unsigned long index, struct tz_content content);
void tz_slot_clear(struct tz_slots *slots, unsigned long index);

/* Never waits: if the slot is locked, its holder clears it on the way out. */
void tz_slot_clear_nowait(struct tz_slots *slots, unsigned long index);

/* Once this is false, no reader is left in @page, and the slot never points there again. */
bool tz_slot_holds_staged(struct tz_slots *slots, unsigned long index, const void *page);

/* Puts @content in the place of the staged @page. If that has gone, frees it and returns false. */
bool tz_slot_settle(struct tz_slots *slots, unsigned long index, const void *page,
		    struct tz_content content);

#endif /* TZ_SLOTS_H */
