// SPDX-License-Identifier: GPL-2.0-only
#include "stencil_isa_scalar.h"

#include "stencil_compress.h"
#include "stencil_decompress.h"
#include "variants.h"

const struct tz_variant tz_stencil_scalar = {
	.compress = stencil_compress,
	.decompress = stencil_decompress,
};
