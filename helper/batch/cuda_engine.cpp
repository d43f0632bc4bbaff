// SPDX-License-Identifier: GPL-2.0-only
// The engine that lends each calling thread a lane on one GPU.
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "batch/cuda_self_test.hpp"
#include "batch/job.hpp"

namespace trueno {
namespace {

class CudaEngine final : public Engine {
public:
    CudaEngine(const cuda::Card& card, const CudaOptions& options)
        : card_(card), verify_(options.verify),
          chunk_pages_(options.chunk_pages != 0 ? options.chunk_pages : 1024), device_(card) {
        for (unsigned i = 0; i < options.lanes; ++i)
            idle_.push_back(&lanes_.emplace_back(device_, chunk_pages_));
        cuda::self_test(lanes_.front());
    }

    // The lanes may be released by a thread that has never used the GPU.
    ~CudaEngine() override { device_.bind_for_release(); }

    [[nodiscard]] std::string name() const override { return "cuda (" + card_.name + ")"; }
    [[nodiscard]] std::uint64_t codecs() const override { return 1U << TRUENO_CODEC_LZ4; }
    [[nodiscard]] unsigned concurrency() const override { return lanes_.size(); }

    Timings compress(const Job& job) override {
        check_job(job, codecs());
        cuda::Lane& lane = borrow();
        try {
            device_.bind();
            lane.compress(job, verify_);
        } catch (const cuda::WrongResult& wrong) {
            fail(card_.title() + " is faulty: " + wrong.what());
        } catch (const std::exception& error) {
            fail(card_.title() + " failed: " + error.what());
        }
        give_back(lane);
        return {};
    }

    Timings decompress(const DecodeJob& job) override {
        check_job(job, codecs());
        return make_cpu_engine({})->decompress(job);
    }

    [[nodiscard]] std::size_t preferred_batch() const override { return chunk_pages_; }
    [[nodiscard]] bool emulated() const override { return card_.emulated(); }

    [[nodiscard]] Registration register_memory(std::span<const std::uint8_t> /*memory*/,
                                               Access /*access*/) override {
        return {nullptr, card_.title() + " copies through pinned memory"};
    }

private:
    cuda::Lane& borrow() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return !idle_.empty() || !failure_.empty(); });
        if (!failure_.empty())
            throw EngineFailure(failure_);
        cuda::Lane& lane = *idle_.back();
        idle_.pop_back();
        return lane;
    }

    void give_back(cuda::Lane& lane) {
        const std::lock_guard lock(mutex_);
        idle_.push_back(&lane); // it has held every lane, so this does not allocate
        changed_.notify_one();
    }

    /// Many errors poison the context for good, and a GPU that was wrong once is not trusted again.
    /// Every caller hears the first cause, of which later ones are usually echoes.
    [[noreturn]] void fail(const std::string& cause) {
        const std::lock_guard lock(mutex_);
        if (failure_.empty())
            failure_ = cause;
        changed_.notify_all();
        throw EngineFailure(failure_);
    }

    cuda::Card card_;
    bool verify_;
    unsigned chunk_pages_;
    cuda::Device device_;
    std::deque<cuda::Lane> lanes_;

    std::mutex mutex_; ///< guards idle_ and failure_
    std::condition_variable changed_;
    std::vector<cuda::Lane*> idle_;
    std::string failure_;
};

void check_range(const char* option, unsigned value, unsigned most) {
    if (value < 1 || value > most)
        throw std::invalid_argument(std::string("the CUDA engine's ") + option +
                                    " must be from 1 to " + std::to_string(most));
}

} // namespace

std::vector<CudaDevice> list_cuda_devices() {
    std::vector<CudaDevice> devices;
    for (int ordinal = 0, count = cuda::start_driver(); ordinal < count; ++ordinal) {
        try {
            devices.push_back({ordinal, cuda::find_card(ordinal).name, ""});
        } catch (const EngineUnavailable& refusal) {
            devices.push_back({ordinal, "", refusal.what()});
        }
    }
    return devices;
}

std::unique_ptr<Engine> make_cuda_engine(const CudaOptions& options) {
    check_range("lanes", options.lanes, TRUENO_RING_MAX_BATCHES);
    if (options.chunk_pages != 0)
        check_range("chunk_pages", options.chunk_pages, TRUENO_RING_MAX_BATCH_PAGES);

    const cuda::Card card = cuda::find_card(options.device);
    try {
        return std::make_unique<CudaEngine>(card, options);
    } catch (const cuda::Error& error) {
        cuda::explain_setup(card, error);
    } catch (const cuda::WrongResult& wrong) {
        throw EngineFailure(card.title() + " is faulty: in the self-test, " + wrong.what());
    }
}

} // namespace trueno
