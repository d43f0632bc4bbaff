/* SPDX-License-Identifier: GPL-2.0-only */
/* What the file for each codec and instruction set gives to codec.c. */
#ifndef TZ_VARIANTS_H
#define TZ_VARIANTS_H

#include "codec.h"

extern const struct tz_variant tz_lz4_scalar;
extern const struct tz_variant tz_lz4_avx2;
extern const struct tz_variant tz_lz4_avx512;
extern const struct tz_variant tz_lz4_neon;

#endif /* TZ_VARIANTS_H */
