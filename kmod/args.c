// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "args.h"

#define QUOTED_LEN 24

/* The user's word is escaped and cut, so that the cause fits and the line stays one line. */
int tz_refuse(char *error, const char *word, const char *cause)
{
	char escaped[4 * QUOTED_LEN + 1] = "";

	string_escape_mem(word, strnlen(word, QUOTED_LEN), escaped, sizeof(escaped) - 1,
			  ESCAPE_HEX | ESCAPE_NAP, NULL);
	scnprintf(error, TZ_ERROR_LEN, "\"%s\" %s", escaped, cause);
	return -EINVAL;
}

int tz_refuse_number(char *error, const char *word, int err)
{
	if (err)
		tz_refuse(error, word, err == -ERANGE ? "is out of range" : "is no whole number");
	return err;
}

int tz_args_init(struct tz_args *args, const char *input, char *error)
{
	*args = (struct tz_args){ .copy = kstrdup(skip_spaces(input), GFP_KERNEL) };
	args->rest = args->copy;
	if (args->copy)
		return 0;
	strscpy(error, "out of memory", TZ_ERROR_LEN);
	return -ENOMEM;
}

void tz_args_free(struct tz_args *args)
{
	kfree(args->copy);
}

bool tz_args_next(struct tz_args *args)
{
	if (!*args->rest)
		return false;
	args->rest = next_arg(args->rest, &args->key, &args->value);
	if (args->value && !*args->value)
		args->value = NULL;
	return true;
}

bool tz_args_is(const struct tz_args *args, const char *key)
{
	return args->value && !strcmp(args->key, key);
}

int tz_args_unknown(const struct tz_args *args, char *error)
{
	return args->value ? 0 : tz_refuse(error, args->key, "needs a value, as in key=value");
}
