/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TZ_BACKEND_LZ4_H
#define TZ_BACKEND_LZ4_H

#include "zcomp.h"

/*
 * To force a variant, point zcomp_params.drv_data at an enum tz_simd that outlives the
 * parameters. Left NULL, as the kernel's zram leaves it, it means the best one.
 */
extern const struct zcomp_ops tz_backend_lz4;

#endif /* TZ_BACKEND_LZ4_H */
