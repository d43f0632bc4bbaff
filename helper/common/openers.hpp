// SPDX-License-Identifier: GPL-2.0-only
// Who has a block device open. Each `name` is as in /sys/block.
#pragma once

#include <functional>
#include <string>

namespace trueno {

/// "MAJOR:MINOR" if `path` is a block device, else empty.
std::string block_device_number(const std::string& path);

/// "cat (pid 12), dd (pid 15)": those that have the device open, as far as /proc shows.
std::string describe_openers(const std::string& name);

/// Calls `attempt` until it returns anything but EBUSY, for as long as the cause may be only udev,
/// which opens each device whenever it has changed.
int try_until_closed(const std::string& name, const std::function<int()>& attempt);

} // namespace trueno
