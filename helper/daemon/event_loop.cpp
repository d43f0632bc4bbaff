// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/event_loop.hpp"

#include <csignal>
#include <list>
// Boost 1.74 uses std::exchange without including this.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>

namespace trueno {
namespace {

namespace asio = boost::asio;

class Watcher {
public:
    Watcher(asio::io_context& context, const EventLoop::Watch& watch)
        : descriptor_(context, watch.fd), watch_(watch) {
        wait();
    }
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;
    ~Watcher() { descriptor_.release(); }

private:
    // Each wait polls the descriptor afresh, so what a callback leaves unread is not missed.
    void wait() {
        descriptor_.async_wait(asio::posix::descriptor_base::wait_read,
                               [this](const boost::system::error_code& error) {
                                   if (error)
                                       throw boost::system::system_error(error, "cannot poll");
                                   watch_.on_ready();
                                   wait();
                               });
    }

    asio::posix::stream_descriptor descriptor_;
    const EventLoop::Watch& watch_;
};

} // namespace

// There are no timers here: once it has had one, Asio wakes every five minutes for good.
struct EventLoop::State {
    asio::io_context context{1};
    asio::signal_set signals{context, SIGINT, SIGTERM};
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() = default;

void EventLoop::run(const std::vector<Watch>& watches) {
    // The context never runs again, so the handlers that outlive these are never called.
    std::list<Watcher> watchers;
    for (const Watch& watch : watches)
        watchers.emplace_back(state_->context, watch);
    state_->signals.async_wait([this](const boost::system::error_code&, int) { stop(); });
    state_->context.run();
}

void EventLoop::stop() {
    state_->context.stop();
}

} // namespace trueno
