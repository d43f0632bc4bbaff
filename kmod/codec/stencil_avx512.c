// SPDX-License-Identifier: GPL-2.0-only
#include "stencil_isa_avx512.h"

#include "stencil_compress.h"
#include "stencil_decompress.h"
#include "variants.h"

const struct tz_variant tz_stencil_avx512 = {
	.compress = stencil_compress,
	.decompress = stencil_decompress,
};
