/* SPDX-License-Identifier: GPL-2.0-only */
/* The files under /sys/block/zramN. */
#ifndef TZ_ATTRS_H
#define TZ_ATTRS_H

#include <linux/sysfs.h>

extern const struct attribute_group tz_zram_group;	/* as in stock zram */
extern const struct attribute_group tz_trueno_group;	/* trueno/ */

#endif /* TZ_ATTRS_H */
