// SPDX-License-Identifier: GPL-2.0-only
// The serving loop: one thread fetches batches, and the workers answer them in any order.
#pragma once

#include <chrono>
#include <memory>

#include "common/netlink.hpp"
#include "daemon/event_loop.hpp"
#include "daemon/log.hpp"
#include "daemon/workers.hpp"

namespace trueno {

/// Serves an attached ring until `loop` stops or something fails, and answers every batch that it
/// fetched. Then it waits up to `grace` for the engine to return. `events` may be null.
Outcome serve(EventLoop& loop, const std::shared_ptr<BatchSource>& ring,
              const std::shared_ptr<RingEngine>& engine, EventStream* events, Log& log,
              std::chrono::milliseconds grace);

} // namespace trueno
