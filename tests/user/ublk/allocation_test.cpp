// SPDX-License-Identifier: GPL-2.0-only
// The I/O path neither allocates nor faults. This program's allocator counts each thread's calls.
#include <sys/resource.h>

#include "fixture.hpp"

namespace {
thread_local long allocations = 0;
} // namespace

extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept {
    ++allocations;
    return __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
    ++allocations;
    return __libc_calloc(count, size);
}

void* realloc(void* memory, std::size_t size) noexcept {
    ++allocations;
    return __libc_realloc(memory, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
    ++allocations;
    return __libc_memalign(alignment, size);
}
}

namespace trueno::ublk {
namespace {

long faults() {
    rusage usage{};
    ::getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

TEST(IoPath, AllocatesNothingAndTouchesNoNewPage) {
    constexpr std::size_t pages = 8192;
    std::vector<Page> inputs;
    inputs.reserve(pages);
    for (std::size_t stamp = 0; stamp < pages; ++stamp)
        inputs.push_back(any_page(stamp));
    ASSERT_GT(allocations, 0) << "the allocator is not counting";

    for (const Backend backend : {Backend::cpu, Backend::async}) {
        Disk disk(settings_with(backend, pages, 6 * mib));
        RequestHandler handler(disk.store);
        Page page{};
        prefault_stack();
        const long allocations_before = allocations;
        const long faults_before = faults();

        // Staging, the lack of a batch, a full pool and the writer's own draining all come up.
        for (std::size_t index = 0; index < pages; ++index) {
            if (index == 500)
                disk.hold();
            handler.handle(request_for(UBLK_IO_OP_WRITE, index, 1), inputs[index]);
            handler.handle(request_for(UBLK_IO_OP_READ, index - index % 3, 1), page);
            if (index % 10 == 0)
                handler.handle(request_for(UBLK_IO_OP_DISCARD, index / 2, 1), {});
            disk.store.counters().announce();
        }

        EXPECT_EQ(allocations, allocations_before);
        // This program's code is not locked, as the server's is. The pool alone has 1,536 pages.
        EXPECT_LT(faults() - faults_before, 20);
        EXPECT_GT(disk.counts().failed_writes, 0U);
    }
}

} // namespace
} // namespace trueno::ublk
