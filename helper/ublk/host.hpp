// SPDX-License-Identifier: GPL-2.0-only
// What a server needs of the machine and of its own process before it may hold swap. Each of these
// throws a Failure.
#pragma once

#include "common/root.hpp"

namespace trueno::ublk {

void require_capabilities(const Root& root);

/// Refuses `bytes` that the machine or the process's cgroup cannot spare. The server is safe from
/// the OOM killer, so trying would end other processes.
void require_memory(const Root& root, std::uint64_t bytes);

/// Makes this process an I/O flusher that dumps no core and is never the OOM killer's choice, and
/// reads all its code in. Call it before any thread is started or any file opened.
void become_server();

/// Keeps whatever the process touches from now on in RAM. Call it after starting a GPU.
void lock_server_memory();

/// Spares requests the scheduler and the throttling that are meant for slow disks, where it can.
void tune_disk(unsigned number);

} // namespace trueno::ublk
