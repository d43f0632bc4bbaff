// SPDX-License-Identifier: GPL-2.0-only
#include "isa_avx512.h"

#include "lz4_compress.h"
#include "lz4_decompress.h"
#include "variants.h"

const struct tz_variant tz_lz4_avx512 = {
	.compress = lz4_compress,
	.decompress = lz4_decompress,
};
