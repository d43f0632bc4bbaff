/* SPDX-License-Identifier: GPL-2.0-only */
/* Stands in for <linux/zsmalloc.h> of Linux 6.15 to 6.19. See "probes". */
#define _ZS_MALLOC_H_

#include <linux/types.h>

struct zs_pool;

unsigned long zs_malloc(struct zs_pool *, size_t, gfp_t MALLOC_TAIL);
void zs_free(struct zs_pool *, unsigned long);
unsigned long zs_get_total_pages(struct zs_pool *);
unsigned int zs_lookup_class_index(struct zs_pool *, unsigned int);
void *zs_obj_read_begin(struct zs_pool *, unsigned long, void *);
void zs_obj_read_end(struct zs_pool *, unsigned long, void *);
void zs_obj_write(struct zs_pool *, unsigned long, void *, size_t);
