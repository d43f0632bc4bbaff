/* SPDX-License-Identifier: GPL-2.0-only */
/* Moves the pages of a sealed batch into the store. */
#ifndef TZ_DRAIN_H
#define TZ_DRAIN_H

#include "batch.h"
#include "store.h"

/*
 * Sees to the entry at batch->drained: stores the helper's result if that proves right, or else
 * our own. Returns -ENOMEM, with the page still staged, if the pool cannot grow just now.
 * Adds to @rejected if the helper's result was wrong. Does not sleep.
 */
int tz_drain_entry(struct tz_store *store, struct tz_batch *batch, unsigned int *rejected);

/* The same for a device that is being reset: drops the page. */
void tz_drain_discard_entry(struct tz_store *store, struct tz_batch *batch);

#endif /* TZ_DRAIN_H */
