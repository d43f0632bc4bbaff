/* SPDX-License-Identifier: GPL-2.0-only */
/* Kbuild includes this first in every file. Keep its range in step with dkms.conf. */
#ifndef TZ_COMPAT_H
#define TZ_COMPAT_H

#include <linux/version.h>

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#if LINUX_VERSION_MAJOR != 6 || LINUX_VERSION_PATCHLEVEL != 12
#error "trueno_zram supports Linux 6.12 only"
#endif

#if CONFIG_PAGE_SHIFT != 12
#error "trueno_zram needs 4 KiB pages"
#endif

#ifdef CONFIG_PREEMPT_RT
#error "trueno_zram's slot locks spin, which PREEMPT_RT forbids"
#endif

#endif /* TZ_COMPAT_H */
