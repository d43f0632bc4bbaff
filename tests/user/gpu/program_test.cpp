// SPDX-License-Identifier: GPL-2.0-only
// What we ship, as other programs see it: the PTX through ptxas, and gpu-check from outside.
#include <set>
#include <sstream>

#include <gmock/gmock.h>

#include "gpu/emulated.hpp"
#include "kernels/kernels.hpp"
#include "support/corpus.hpp"

namespace trueno::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

/// The number that follows each `label` in `text`.
std::vector<int> numbers_after(const std::string& text, const std::string& label) {
    std::vector<int> numbers;
    for (auto at = text.find(label); at != std::string::npos; at = text.find(label, at + 1)) {
        if (int number = 0; std::istringstream(text.substr(at + label.size(), 12)) >> number)
            numbers.push_back(number);
    }
    return numbers;
}

Outcome gpu_check(Strings arguments, const Strings& settings = {}) {
    arguments.insert(arguments.begin(), TRUENO_OUTPUT "/bin/gpu-check");
    return run_emulated(arguments, settings);
}

Strings corpus_files() {
    Strings files;
    for (const auto& entry : std::filesystem::directory_iterator(corpus_folder())) {
        if (entry.path().extension() == ".pages")
            files.push_back(entry.path());
    }
    return files;
}

TEST(Ptx, AssemblesForEveryGpuWithoutSpills) {
    const TemporaryFolder folder;
    const std::string ptx = folder.write("kernels.ptx", kernels::ptx);
    const std::vector<int> known = numbers_after(run_emulated({TRUENO_PTXAS, "-h"}).output, "'sm_");
    std::set<int> targets(known.begin(), known.end());
    targets.erase(targets.begin(), targets.lower_bound(kernels::oldest_gpu));
    ASSERT_TRUE(targets.contains(kernels::oldest_gpu));

    const std::size_t entries = 2 * kernels::codecs.size() + 1; // and kernels::compare
    for (const int target : targets) {
        const std::string arch = "-arch=sm_" + std::to_string(target);
        const Outcome ptxas = run_emulated({TRUENO_PTXAS, "-v", arch, "-o", ptx + ".cubin", ptx});
        SCOPED_TRACE(arch + "\n" + ptxas.output);
        EXPECT_EQ(ptxas.status, 0);
        EXPECT_THAT(ptxas.output, Not(HasSubstr("warning")));
        for (const char* before : {"\n    ", "bytes stack frame, ", "bytes spill stores, "})
            EXPECT_THAT(numbers_after(ptxas.output, before), AllOf(SizeIs(entries), Each(0)));
        EXPECT_THAT(numbers_after(ptxas.output, "Used "),
                    AllOf(SizeIs(entries), Each(testing::Lt(64))));
    }
    if (!targets.contains(120))
        GTEST_SKIP() << "this toolkit's ptxas ends at sm_" << *targets.rbegin();
}

TEST(Ptx, IsStampedForTheOldestGpuAndItsFirstDriver) {
    EXPECT_STREQ(kernels::ptx_version, "6.3");
    EXPECT_THAT(kernels::ptx, HasSubstr("\n.version 6.3\n.target sm_" +
                                        std::to_string(kernels::oldest_gpu) + "\n"));
}

TEST(GpuCheck, PassesOnPageFilesAndPrintsNoEmulatedSpeed) {
    Strings arguments = corpus_files();
    arguments.insert(arguments.end(), {"--pages", "60"});
    const Outcome outcome = gpu_check(arguments);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.output,
                AllOf(HasSubstr("GPU 0 (emulated"), HasSubstr("ok: 60 edge-case pages"),
                      HasSubstr("ok: 60 real pages"), HasSubstr("ok: 120 damaged blocks"),
                      HasSubstr("No throughput"), Not(HasSubstr("GB/s")), HasSubstr("Passed.")));
    EXPECT_EQ(outcome.report.at("live_allocations"), 0);
    EXPECT_EQ(outcome.report.at("dirty_frees"), 0);

    // Every page is compressed twice, and the engine's self-test adds a few.
    const auto instructions = outcome.report.at("warp_instructions.trueno_lz4_compress");
    EXPECT_LT(instructions / (2 * 120), 30000);
}

TEST(GpuCheck, FindsPagesByItself) {
    const Outcome outcome = gpu_check({"--pages", "30"});
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    EXPECT_THAT(outcome.output, HasSubstr("own heap"));
    // A page can be freed between being chosen and being read.
    EXPECT_THAT(outcome.output, testing::ContainsRegex("ok: (2.|30) real pages"));
}

TEST(GpuCheck, FailsAGpuThatGoesWrongAfterItsSelfTest) {
    for (const std::string kernel : {"lz4_compress:2", "lz4_decompress:3"}) {
        const Outcome outcome = gpu_check({"--pages", "20"}, {"TRUENO_EMU_CORRUPT=" + kernel});
        EXPECT_EQ(outcome.status, 1) << kernel;
        EXPECT_THAT(outcome.output, AllOf(HasSubstr("FAILED: the GPU"), Not(HasSubstr("Passed"))));
    }
}

TEST(GpuCheck, SaysWhenThereIsNoGpu) {
    const Outcome outcome = gpu_check({}, {"TRUENO_EMU_DEVICES=0"});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.output, HasSubstr("CUDA_ERROR_NO_DEVICE"));
}

TEST(GpuCheck, RefusesBadArguments) {
    const TemporaryFolder folder;
    for (const std::string& file :
         {folder.write("empty", ""), folder.write("ragged", std::string(4097, 'x')),
          (folder.path() / "missing").string(), folder.path().string()}) {
        const Outcome outcome = gpu_check({file});
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.output, HasSubstr(file));
    }
    for (const char* argument : {"--pages=0", "--pages=-1", "--pages=99999999999", "--what"})
        EXPECT_EQ(gpu_check({argument}).status, 2) << argument;
}

TEST(GpuCheck, NeedsNoLibraryButLibc) {
    const Outcome loader = gpu_check({}, {"LD_TRACE_LOADED_OBJECTS=1"});
    ASSERT_THAT(loader.output, HasSubstr("libc.so"));
    std::istringstream lines(loader.output);
    for (std::string line; std::getline(lines, line);)
        EXPECT_THAT(line, testing::ContainsRegex("vdso|ld-linux|lib[cm]\\.so"));
}

} // namespace
} // namespace trueno::test
