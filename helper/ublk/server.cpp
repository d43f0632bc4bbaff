// SPDX-License-Identifier: GPL-2.0-only
#include "ublk/server.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include <csignal>

#include <fmt/core.h>

#include "batch/cpu_count.hpp"
#include "common/failure.hpp"
#include "common/signal_block.hpp"
#include "ublk/console.hpp"
#include "ublk/device.hpp"
#include "ublk/host.hpp"
#include "ublk/publisher.hpp"
#include "ublk/removal.hpp"

namespace trueno::ublk {
namespace {

zram::Compressor start_compressor(const ServerOptions& options) {
    const bool on_gpu = options.store.backend == Backend::gpu;
    // More threads than this would outrun the one that stores their results.
    constexpr unsigned max_batch_threads = 8;
    // The threads of NVIDIA's driver must not take a signal that would end the process.
    const SignalBlock block;
    try {
        return zram::Compressor({.threads = options.store.backend == Backend::async
                                                ? std::min(usable_cpus(), max_batch_threads)
                                                : 1,
                                 .gpu_use = on_gpu ? zram::GpuUse::required : zram::GpuUse::never,
                                 .gpus = options.gpus,
                                 .verify = false, // the drain does, on the CPU
                                 .largest_batch = options.store.batch_pages});
    } catch (const zram::GpuUnavailable& error) {
        throw Failure(Exit::unsupported, error.what(), "without backend=gpu, the CPU compresses");
    }
}

/// From here on no signal ends or stops the process, but for the two that cannot be blocked.
UniqueFd take_signals() {
    sigset_t signals;
    ::sigfillset(&signals);
    ::pthread_sigmask(SIG_SETMASK, &signals, nullptr);
    ::sigemptyset(&signals);
    ::sigaddset(&signals, SIGINT);
    ::sigaddset(&signals, SIGTERM);
    UniqueFd file(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    if (file.get() < 0)
        throw errno_failure(errno, "cannot make a signalfd");
    return file;
}

void await_end(Control& control, const Device& device, int signals, const Console& console) {
    for (;;) {
        std::array<pollfd, 2> events{{{.fd = device.ended(), .events = POLLIN, .revents = 0},
                                      {.fd = signals, .events = POLLIN, .revents = 0}}};
        ::poll(events.data(), events.size(), -1);
        if (events[0].revents != 0)
            break;
        if (signalfd_siginfo signal{}; ::read(signals, &signal, sizeof(signal)) < 0)
            continue;
        try {
            stop_unless_used(control, device.number());
            break;
        } catch (const Failure& failure) {
            console.say(fmt::format("not stopping: {}; {}", failure.what(), failure.cure()));
        } catch (const std::exception& error) {
            console.say(fmt::format("not stopping: {}", error.what()));
        }
    }
    // Stopping would wait for that queue's requests. The kernel fails them once the process is
    // gone.
    if (device.error() != 0) {
        console.say(errno_failure(device.error(), "the kernel ended a queue").what());
        ::_exit(static_cast<int>(Exit::failure));
    }
}

} // namespace

void serve(const ServerOptions& options) {
    const Root root;
    const unsigned cpus = std::clamp<long>(::sysconf(_SC_NPROCESSORS_ONLN), 1, max_queues);
    const unsigned queues = options.queues != 0 ? std::min(options.queues, cpus) : cpus;
    const std::uint64_t footprint = Store::footprint(options.store);
    require_memory(root, footprint + queues * Queue::footprint);
    require_capabilities(root);

    Console console(options.background);
    become_server();
    Control control;
    if (const auto left = options.number ? read_status(*options.number) : std::nullopt;
        left && !left->alive)
        remove_device(left->number);

    zram::Compressor compressor = start_compressor(options);
    lock_server_memory();
    std::optional<StatusFile> file; // `reset` waits for it to go, so it outlasts the pool
    const auto store =
        std::make_unique<Store>(options.store, compress_with(compressor, options.store));

    const UniqueFd signals = take_signals();
    Device device(control, options.number, queues, *store);
    store->counters()[&Statistics::reserved_bytes] = footprint + device.queues() * Queue::footprint;
    const Status status{.number = device.number(),
                        .pid = ::getpid(),
                        .queues = device.queues(),
                        .token = device.token(),
                        .algorithm = options.algorithm,
                        .simd = simd_name(options.store.codec),
                        .backend = name_of(options.store.backend),
                        .gpu = "none",
                        .statistics = store->counters().snapshot()};
    const Publisher publisher(file.emplace(status), status, store->counters(), compressor);
    device.start();
    tune_disk(device.number());
    if (options.prepare)
        options.prepare(status.name());
    console.ready(disk_path(device.number()));
    await_end(control, device, signals.get(), console);
}

} // namespace trueno::ublk
