/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TZ_BACKENDS_H
#define TZ_BACKENDS_H

#include "zcomp.h"

/*
 * To force a variant, point zcomp_params.drv_data at an enum tz_simd that outlives the
 * parameters. Left NULL, as the kernel's zram leaves it, it means the best one.
 */
extern const struct zcomp_ops tz_backend_lz4;
extern const struct zcomp_ops tz_backend_stencil;
extern const struct zcomp_ops tz_backend_adaptive;

#endif /* TZ_BACKENDS_H */
