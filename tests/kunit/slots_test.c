// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kthread.h>

#include "store.h"
#include "suite.h"

#define PAGES 16

struct fixture {
	struct tz_store store;
	struct tz_stats __percpu *stats;
	struct rnd_state random;
	u8 *page, *read;
};

static int set_up(struct kunit *test)
{
	struct fixture *f = tz_test_alloc(test, sizeof(*f));
	struct tz_config config;
	struct tz_spec spec;

	tz_spec_init(&spec);
	config = tz_spec_resolve(&spec);
	f->page = tz_test_alloc(test, PAGE_SIZE);
	f->read = tz_test_alloc(test, PAGE_SIZE);
	prandom_seed_state(&f->random, 3);
	f->stats = alloc_percpu(struct tz_stats);
	KUNIT_ASSERT_TRUE(test, f->stats);
	KUNIT_ASSERT_EQ(test, tz_store_init(&f->store, "kunit", PAGES, &config, f->stats), 0);
	test->priv = f;
	return 0;
}

static void tear_down(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (!f)
		return;
	tz_store_destroy(&f->store);
	for (enum tz_stat stat = TZ_STAT_PAGES; stat < TZ_STAT_HUGE_PAGES_SINCE; stat++)
		KUNIT_EXPECT_EQ_MSG(test, tz_stat_read(f->stats, stat), 0, "counter %d", stat);
	free_percpu(f->stats);
}

static void expect_page(struct kunit *test, unsigned long index, const void *page)
{
	struct fixture *f = test->priv;

	memset(f->read, 0x5a, PAGE_SIZE);
	KUNIT_ASSERT_EQ(test, tz_store_read(&f->store, index, f->read), 0);
	KUNIT_EXPECT_MEMEQ(test, f->read, page, PAGE_SIZE);
}

static void expect_zeros(struct kunit *test, unsigned long index)
{
	expect_page(test, index, page_address(ZERO_PAGE(0)));
}

static void write_noise(struct kunit *test, unsigned long index, unsigned int noise)
{
	struct fixture *f = test->priv;

	tz_test_page(f->page, &f->random, noise);
	KUNIT_ASSERT_EQ(test, tz_store_write(&f->store, index, f->page), 0);
}

static void stage(struct fixture *f, unsigned long index, const void *page)
{
	tz_slot_set(&f->store.slots, index,
		    (struct tz_content){ .value = (unsigned long)page, .kind = TZ_STAGED });
}

static void each_kind_reads_back_and_is_counted(struct kunit *test)
{
	struct fixture *f = test->priv;

	expect_zeros(test, 0);

	memset_l((unsigned long *)f->page, 0x0102030405060708, PAGE_SIZE / sizeof(long));
	KUNIT_ASSERT_TRUE(test, tz_store_write_same(&f->store, 1, f->page));
	expect_page(test, 1, f->page);
	KUNIT_EXPECT_EQ(test, tz_store_used_pages(&f->store), 0);

	write_noise(test, 2, PAGE_SIZE);
	expect_page(test, 2, f->page);
	KUNIT_EXPECT_EQ(test, tz_stat_total(f->stats, TZ_STAT_BYTES), PAGE_SIZE);

	write_noise(test, 3, 20);
	expect_page(test, 3, f->page);
	KUNIT_EXPECT_LT(test, tz_stat_total(f->stats, TZ_STAT_BYTES), PAGE_SIZE + 1000);

	stage(f, PAGES - 1, f->page);
	expect_page(test, PAGES - 1, f->page);

	KUNIT_EXPECT_EQ(test, tz_stat_total(f->stats, TZ_STAT_PAGES), 4);
	KUNIT_EXPECT_EQ(test, tz_stat_read(f->stats, TZ_STAT_SAME_PAGES), 1);
	KUNIT_EXPECT_EQ(test, tz_stat_read(f->stats, TZ_STAT_HUGE_PAGES), 1);
	KUNIT_EXPECT_EQ(test, tz_stat_read(f->stats, TZ_STAT_STAGED_PAGES), 1);
}

static void one_odd_byte_is_not_same_filled(struct kunit *test)
{
	struct fixture *f = test->priv;

	for (unsigned int at = 0; at < PAGE_SIZE; at += 5) {
		f->page[at] = 1;
		KUNIT_ASSERT_FALSE_MSG(test, tz_store_write_same(&f->store, 0, f->page), "%u", at);
		f->page[at] = 0;
	}
}

static void a_refused_write_keeps_the_old_page(struct kunit *test)
{
	struct fixture *f = test->priv;
	u8 *other = tz_test_alloc(test, PAGE_SIZE);

	write_noise(test, 0, PAGE_SIZE);
	f->store.limit_pages = 1;
	tz_test_page(other, &f->random, PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, tz_store_write(&f->store, 0, other), -ENOMEM);
	expect_page(test, 0, f->page);
	KUNIT_EXPECT_EQ(test, tz_store_used_pages(&f->store), 1);
}

static void a_free_slot_is_cleared_at_once(struct kunit *test)
{
	struct fixture *f = test->priv;

	write_noise(test, 0, PAGE_SIZE);
	tz_slot_clear_nowait(&f->store.slots, 0);
	KUNIT_EXPECT_EQ(test, tz_store_used_pages(&f->store), 0);
	KUNIT_EXPECT_EQ(test, tz_stat_read(f->stats, TZ_STAT_MISS_FREE), 0);
	expect_zeros(test, 0);
}

static void a_locked_slot_is_cleared_by_its_holder(struct kunit *test)
{
	struct fixture *f = test->priv;
	enum tz_kind meanwhile;

	write_noise(test, 0, PAGE_SIZE);
	tz_slot_lock(&f->store.slots, 0);
	tz_slot_clear_nowait(&f->store.slots, 0);
	tz_slot_clear_nowait(&f->store.slots, 0);
	meanwhile = tz_slot_content(&f->store.slots, 0).kind;
	tz_slot_unlock(&f->store.slots, 0);

	KUNIT_EXPECT_EQ(test, meanwhile, TZ_RAW);
	KUNIT_EXPECT_EQ(test, tz_store_used_pages(&f->store), 0);
	KUNIT_EXPECT_EQ(test, tz_stat_read(f->stats, TZ_STAT_MISS_FREE), 2);

	/* The request is spent: it does not touch the next page. */
	write_noise(test, 0, 20);
	expect_page(test, 0, f->page);
}

static bool settle(struct kunit *test, unsigned long index, const void *page)
{
	struct fixture *f = test->priv;
	struct tz_stream *stream = tz_stream_get(&f->store.compressor);
	struct tz_content content;
	int err = tz_store_make_object(&f->store, stream, PAGE_SIZE, page, &content);

	tz_stream_put(&f->store.compressor);
	KUNIT_ASSERT_EQ(test, err, 0);
	return tz_slot_settle(&f->store.slots, index, page, content);
}

static void a_result_settles_only_its_own_staged_page(struct kunit *test)
{
	struct fixture *f = test->priv;
	u8 *old = tz_test_alloc(test, PAGE_SIZE);

	tz_test_page(old, &f->random, PAGE_SIZE);
	tz_test_page(f->page, &f->random, PAGE_SIZE);
	for (unsigned long index = 0; index < 4; index++)
		stage(f, index, old);
	tz_slot_clear(&f->store.slots, 0);
	tz_slot_clear_nowait(&f->store.slots, 1);
	stage(f, 2, f->page);
	/* A page full of the very address. */
	tz_slot_set(&f->store.slots, 3,
		    (struct tz_content){ .value = (unsigned long)old, .kind = TZ_SAME });

	for (unsigned long index = 0; index < 4; index++) {
		KUNIT_EXPECT_FALSE(test, tz_slot_holds_staged(&f->store.slots, index, old));
		KUNIT_EXPECT_FALSE(test, settle(test, index, old));
	}
	KUNIT_EXPECT_EQ(test, tz_store_used_pages(&f->store), 0);
	expect_zeros(test, 0);

	KUNIT_EXPECT_TRUE(test, settle(test, 2, f->page));
	KUNIT_EXPECT_EQ(test, tz_stat_read(f->stats, TZ_STAT_STAGED_PAGES), 0);
	expect_page(test, 2, f->page);
}

static int hold_slot_often(void *arg)
{
	struct tz_slots *slots = arg;

	while (!kthread_should_stop()) {
		tz_slot_lock(slots, 0);
		tz_slot_unlock(slots, 0);
		cond_resched();
	}
	return 0;
}

static void no_clearing_is_lost_or_late_in_a_race(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct tz_slots *slots = &f->store.slots;
	struct task_struct *rival = kthread_run(hold_slot_often, slots, "tz_kunit_rival");
	unsigned int wrong = 0;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rival);
	for (int round = 0; round < 5000; round++) {
		stage(f, 0, f->page);
		wrong += !tz_slot_holds_staged(slots, 0, f->page);
		tz_slot_clear_nowait(slots, 0);
		wrong += tz_slot_holds_staged(slots, 0, f->page);
	}
	kthread_stop(rival);
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_kind_reads_back_and_is_counted),
	KUNIT_CASE(one_odd_byte_is_not_same_filled),
	KUNIT_CASE(a_refused_write_keeps_the_old_page),
	KUNIT_CASE(a_free_slot_is_cleared_at_once),
	KUNIT_CASE(a_locked_slot_is_cleared_by_its_holder),
	KUNIT_CASE(a_result_settles_only_its_own_staged_page),
	KUNIT_CASE(no_clearing_is_lost_or_late_in_a_race),
	{}
};

TZ_SUITE(slots, cases, set_up, tear_down);
