/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TZ_KIND_H
#define TZ_KIND_H

/* What a slot holds, and so what its value means. */
enum tz_kind {
	TZ_EMPTY,	/* reads as zeros */
	TZ_SAME,	/* the word that fills the page */
	TZ_STAGED,	/* the page's address in a batch */
	TZ_RAW,		/* a zsmalloc handle to the page as it is, */
	TZ_LZ4,		/* or to a block in one of these formats */
	TZ_STENCIL,
	TZ_ZSTD,
	TZ_NR_KINDS
};

#endif /* TZ_KIND_H */
