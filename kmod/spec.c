// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitops.h>
#include <linux/cleanup.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "backends.h"
#include "simd.h"
#include "spec.h"

#define QUOTED_LEN 24

/* The first is the default. */
static const struct tz_algorithm algorithms[] = {
	{ &tz_backend_adaptive, TRUENO_CODEC_ADAPTIVE, "entropy" },
	{ &tz_backend_stencil, TRUENO_CODEC_STENCIL },
	{ &tz_backend_lz4, TRUENO_CODEC_LZ4 },
};

const char *const tz_backend_names[TZ_NR_BACKENDS] = {
	[TZ_BACKEND_CPU] = "cpu",
	[TZ_BACKEND_ASYNC] = "async",
	[TZ_BACKEND_GPU] = "gpu",
};

static const char *const key_names[TZ_NR_KEYS] = {
	[TZ_KEY_SIMD] = "simd",
	[TZ_KEY_BACKEND] = "backend",
	[TZ_KEY_BATCH] = "batch",
	[TZ_KEY_LEVEL] = "level",
};

/* The user's word is escaped and cut, so that the cause fits and the line stays one line. */
static int refuse(char *error, const char *word, const char *cause)
{
	char escaped[4 * QUOTED_LEN + 1] = "";

	string_escape_mem(word, strnlen(word, QUOTED_LEN), escaped, sizeof(escaped) - 1,
			  ESCAPE_HEX | ESCAPE_NAP, NULL);
	scnprintf(error, TZ_SPEC_ERROR_LEN, "\"%s\" %s", escaped, cause);
	return -EINVAL;
}

static int parse_simd(const char *word, int *simd, char *error)
{
	if (!strcmp(word, "auto")) {
		*simd = tz_simd_best();
		return 0;
	}
	*simd = match_string(tz_simd_names, TZ_NR_SIMD, word);
	if (*simd < 0)
		return refuse(error, word, "is no simd: use auto, scalar, avx2, avx512 or neon");
	if (!tz_simd_available(*simd))
		return refuse(error, word, "is not available on this machine: use simd=auto");
	return 0;
}

static int parse_value(enum tz_key key, const char *word, int *value, char *error)
{
	switch (key) {
	case TZ_KEY_SIMD:
		return parse_simd(word, value, error);
	case TZ_KEY_BACKEND:
		*value = match_string(tz_backend_names, TZ_NR_BACKENDS, word);
		if (*value < 0)
			return refuse(error, word, "is no backend: use cpu, async or gpu");
		return 0;
	case TZ_KEY_BATCH:
		if (kstrtoint(word, 10, value) || *value < 1 ||
		    *value > TRUENO_RING_MAX_BATCH_PAGES)
			return refuse(error, word, "is no batch: use 1 to "
				      __stringify(TRUENO_RING_MAX_BATCH_PAGES) " pages");
		return 0;
	default:
		if (kstrtoint(word, 10, value))
			return refuse(error, word, "is no level: use a whole number");
		return 0;
	}
}

static int parse_name(struct tz_spec *spec, const char *name, char *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(algorithms); i++) {
		if (!strcmp(name, algorithms[i].ops->name)) {
			spec->algorithm = &algorithms[i];
			return 0;
		}
	}
	return refuse(error, name, "is no algorithm: comp_algorithm lists them");
}

static int parse_item(struct tz_keys *keys, char *item, char *error)
{
	const char *name = strsep(&item, "=");
	int key = match_string(key_names, TZ_NR_KEYS, name);

	if (key < 0)
		return refuse(error, name, "is no key: use simd, backend, batch or level");
	if (!item || !*item)
		return refuse(error, name, "needs a value, as in key=value");
	if (__test_and_set_bit(key, &keys->given))
		return refuse(error, name, "is given twice");
	return parse_value(key, item, &keys->value[key], error);
}

void tz_spec_init(struct tz_spec *spec)
{
	*spec = (struct tz_spec){ .algorithm = &algorithms[0] };
	strscpy(spec->text, spec->algorithm->ops->name);
}

int tz_spec_set_algorithm(struct tz_spec *spec, const char *input, char *error)
{
	struct tz_spec next = { .in_params = spec->in_params };
	char copy[TZ_SPEC_LEN], *rest = copy;
	ssize_t len = strscpy(copy, input);
	int err;

	if (len < 0) {
		refuse(error, input, "... is longer than an algorithm string may be");
		return -E2BIG;
	}
	if (len && copy[len - 1] == '\n')
		copy[--len] = '\0';
	for (ssize_t i = 0; i < len; i++) {
		if (!isascii(copy[i]) || !isgraph(copy[i]))
			return refuse(error, copy + i, "starts with a space or a stray character");
	}
	strscpy(next.text, copy);

	err = parse_name(&next, strsep(&rest, ":"), error);
	for (bool first = true; !err && rest; first = false) {
		const char *suffix = next.algorithm->suffix;
		char *item = strsep(&rest, ":");

		if (!first || !suffix || strcmp(item, suffix))
			err = parse_item(&next.in_text, item, error);
	}
	if (err)
		return err;

	next.in_params.given &= ~next.in_text.given;
	*spec = next;
	return 0;
}

static bool is_selected(const struct tz_spec *spec, const char *name)
{
	char shown[TZ_SPEC_LEN];

	tz_spec_format(spec, shown);
	return !strcmp(name, spec->algorithm->ops->name) || !strcmp(name, spec->text) ||
	       !strcmp(name, shown);
}

/* As in stock zram, unknown keys are ignored, and a repeated one takes its last value. */
static int parse_param(const struct tz_spec *spec, struct tz_keys *keys, const char *name,
		       const char *word, char *error)
{
	int key = match_string(key_names, TZ_NR_KEYS, name);
	int priority;

	if (!word || !*word)
		return refuse(error, name, "needs a value, as in key=value");
	if (key >= 0) {
		__set_bit(key, &keys->given);
		return parse_value(key, word, &keys->value[key], error);
	}
	if (!strcmp(name, "algo") && !is_selected(spec, word))
		return refuse(error, word, "is not the algorithm in comp_algorithm");
	if (!strcmp(name, "priority") && (kstrtoint(word, 10, &priority) || priority))
		return refuse(error, word, "is no priority: the only algorithm has priority 0");
	if (!strcmp(name, "dict"))
		return refuse(error, name, "is not supported by this algorithm");
	return 0;
}

int tz_spec_set_params(struct tz_spec *spec, const char *input, char *error)
{
	char *copy __free(kfree) = kstrdup(input, GFP_KERNEL);
	struct tz_keys keys = {};
	char *rest, *name, *word;
	int err;

	if (!copy) {
		strscpy(error, "out of memory", TZ_SPEC_ERROR_LEN);
		return -ENOMEM;
	}
	for (rest = skip_spaces(copy); *rest;) {
		rest = next_arg(rest, &name, &word);
		err = parse_param(spec, &keys, name, word, error);
		if (err)
			return err;
	}
	spec->in_params = keys;
	return 0;
}

static int value_or(const struct tz_spec *spec, enum tz_key key, int fallback)
{
	if (test_bit(key, &spec->in_params.given))
		return spec->in_params.value[key];
	if (test_bit(key, &spec->in_text.given))
		return spec->in_text.value[key];
	return fallback;
}

struct tz_config tz_spec_resolve(const struct tz_spec *spec)
{
	return (struct tz_config){
		.algorithm = spec->algorithm,
		.simd = value_or(spec, TZ_KEY_SIMD, tz_simd_best()),
		.backend = value_or(spec, TZ_KEY_BACKEND, TZ_BACKEND_CPU),
		.batch = value_or(spec, TZ_KEY_BATCH, TZ_DEFAULT_BATCH),
		.level = value_or(spec, TZ_KEY_LEVEL, ZCOMP_PARAM_NO_LEVEL),
	};
}

void tz_spec_format(const struct tz_spec *spec, char *buf)
{
	unsigned long given = spec->in_text.given | spec->in_params.given;
	/* Stock zram has a level parameter too, and does not show it. */
	unsigned long hidden = BIT(TZ_KEY_LEVEL) & ~spec->in_text.given;
	unsigned int key;
	int len;

	if (!(spec->in_params.given & ~hidden)) {
		strscpy(buf, spec->text, TZ_SPEC_LEN);
		return;
	}
	len = scnprintf(buf, TZ_SPEC_LEN, "%s", spec->algorithm->ops->name);
	for_each_set_bit(key, &given, TZ_NR_KEYS) {
		int value = value_or(spec, key, 0);

		len += scnprintf(buf + len, TZ_SPEC_LEN - len, ":%s=", key_names[key]);
		if (key == TZ_KEY_SIMD)
			len += scnprintf(buf + len, TZ_SPEC_LEN - len, "%s", tz_simd_names[value]);
		else if (key == TZ_KEY_BACKEND)
			len += scnprintf(buf + len, TZ_SPEC_LEN - len, "%s",
					 tz_backend_names[value]);
		else
			len += scnprintf(buf + len, TZ_SPEC_LEN - len, "%d", value);
	}
}

int tz_spec_list(const struct tz_spec *spec, char *buf, size_t size)
{
	char shown[TZ_SPEC_LEN];
	int len = 0;

	tz_spec_format(spec, shown);
	for (size_t i = 0; i < ARRAY_SIZE(algorithms); i++) {
		if (&algorithms[i] == spec->algorithm)
			len += scnprintf(buf + len, size - len, "[%s] ", shown);
		else
			len += scnprintf(buf + len, size - len, "%s ", algorithms[i].ops->name);
	}
	return len + scnprintf(buf + len, size - len, "\n");
}
