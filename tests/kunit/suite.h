/* SPDX-License-Identifier: GPL-2.0-only */
/* What the suites share. They are linked with the driver's objects, in the place of main.o. */
#ifndef TZ_KUNIT_SUITE_H
#define TZ_KUNIT_SUITE_H

#include <kunit/test.h>
#include <linux/prandom.h>

int tz_suite_init(struct kunit_suite *suite);
void tz_suite_exit(struct kunit_suite *suite);

#define TZ_SUITE(title, cases, case_init, case_exit)		\
	static struct kunit_suite title##_suite = {		\
		.name = "trueno_zram_" #title,			\
		.suite_init = tz_suite_init,			\
		.suite_exit = tz_suite_exit,			\
		.init = case_init,				\
		.exit = case_exit,				\
		.test_cases = cases,				\
	};							\
	kunit_test_suite(title##_suite)

/* Memory that lasts as long as the test, which ends here if there is none. */
void *tz_test_alloc(struct kunit *test, size_t size);

/* A page of records that are alike but for @noise random bytes, at most a page of them. */
void tz_test_page(u8 *page, struct rnd_state *random, unsigned int noise);

#endif /* TZ_KUNIT_SUITE_H */
