// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/daemon.hpp"

#include <unistd.h>

#include <cstdlib>
#include <optional>

#include <fmt/core.h>

#include "daemon/process.hpp"
#include "daemon/serve.hpp"
#include "daemon/sweeper.hpp"

namespace trueno {
namespace {

// How long the way out waits for each thing that may be stuck.
constexpr std::chrono::seconds batch_patience{2};
constexpr std::chrono::seconds release_patience{5};
constexpr std::chrono::seconds log_patience{1};

class Daemon {
public:
    [[noreturn]] void run(const Options& options, const Warnings& warnings) {
        Outcome outcome;
        try {
            // Opening is quick, and its failures make the rest pointless; CUDA takes seconds.
            ring_ = std::make_shared<Ring>();
            tell(warnings);
            engine_ = std::make_shared<RingEngine>(options);
            tell(engine_->warnings());
            tell(lock_memory());
            outcome = attach_and_serve(options);
        } catch (...) {
            outcome.error = std::current_exception();
        }
        finish(outcome);
    }

private:
    void tell(const std::vector<std::string>& lines) {
        for (const std::string& line : lines)
            log_.write(line);
    }

    Outcome attach_and_serve(const Options& options) {
        // From here on the engine may hold people's memory, so a signal must let it be wiped.
        EventLoop& loop = loop_.emplace();
        ring_->attach({.engine = engine_->name(),
                       .codecs = engine_->codecs(),
                       .batches = options.batches,
                       .batch_pages = options.batch_pages});
        tell(engine_->register_ring(ring_->layout()));

        // Subscribing any sooner could bring the events of the helper before us.
        std::unique_ptr<EventStream> events;
        try {
            events = std::make_unique<EventStream>();
        } catch (const NetlinkError& error) {
            log_.write(fmt::format("warning: events will not be logged: {}", error.what()));
        }

        if (options.sweep.is_on())
            sweeper_.emplace(options.sweep, log_);

        Outcome outcome = serve(loop, ring_, engine_, events.get(), log_, batch_patience);
        log_.write(fmt::format("stopping: compressed {} pages in {} batches, and {} batches late",
                               outcome.totals.pages, outcome.totals.batches, outcome.totals.late));
        return outcome;
    }

    [[noreturn]] void finish(const Outcome& outcome) {
        if (sweeper_)
            sweeper_->interrupt();
        ExitCode code = ExitCode::ok;
        if (outcome.error) {
            const Verdict verdict = verdict_on(outcome.error);
            log_.write(verdict.message);
            code = verdict.code;
        }

        const auto give_up = [this] {
            log_.write("the engine is stuck: exiting without releasing it");
            log_.flush(log_patience);
        };
        if (outcome.stuck) {
            give_up();
            ::_exit(static_cast<int>(code));
        }

        // Detach before releasing the engine, which may be slow, so that the module stops waiting.
        exit_within(release_patience, code, give_up);
        if (engine_)
            engine_->unregister_ring();
        ring_.reset();
        engine_.reset();
        sweeper_.reset();
        log_.flush(log_patience);
        // The driver's exit handlers are under the time limit too. Since exit() does not unwind,
        // the log stays for give_up() and the loop goes on absorbing signals.
        std::exit(static_cast<int>(code));
    }

    Log log_{STDERR_FILENO};
    std::optional<EventLoop> loop_;
    std::shared_ptr<RingEngine> engine_;
    std::shared_ptr<Ring> ring_;
    std::optional<Sweeper> sweeper_;
};

} // namespace

void run_daemon(const Options& options) {
    exit_on_stop_signals();
    const Warnings warnings = protect_process();
    Daemon daemon; // its log is the first thread
    daemon.run(options, warnings);
}

} // namespace trueno
