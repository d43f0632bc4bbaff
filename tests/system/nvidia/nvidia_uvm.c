// SPDX-License-Identifier: GPL-2.0-only
/* Takes the device names of NVIDIA's driver, so that a sandbox can be tried on them. */
#include <linux/fs.h>
#include <linux/module.h>

static const struct file_operations no_operations = { .owner = THIS_MODULE };

/* With no exit function it cannot be unloaded, so nothing need be undone. */
static int __init names_init(void)
{
	WARN_ON(register_chrdev(195, "nvidia-frontend", &no_operations) < 0);
	WARN_ON(register_chrdev(0, "nvidia-uvm", &no_operations) < 0);
	return 0;
}
module_init(names_init);

MODULE_DESCRIPTION("Stand-in for NVIDIA's device names, for tests");
MODULE_LICENSE("GPL");
