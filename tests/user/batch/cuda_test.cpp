// SPDX-License-Identifier: GPL-2.0-only
// The CUDA engine when things go wrong, and what it leaves behind. The GPU is emulated.
#include <sstream>

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batch/cuda_driver.hpp"
#include "batch/engine.hpp"
#include "gpu/emulated.hpp"

namespace trueno::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

constexpr std::size_t probe_jobs = 5;

Outcome probe(const Strings& settings, Strings arguments = {}, const char* program = TRUENO_PROBE) {
    arguments.insert(arguments.begin(), program);
    Outcome outcome = run_emulated(arguments, settings);
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return outcome;
}

/// What follows `step` on each line that it begins.
Strings lines(const Outcome& outcome, const std::string& step) {
    Strings found;
    std::istringstream text(outcome.output);
    for (std::string line; std::getline(text, line);) {
        if (line.starts_with(step))
            found.push_back(line.substr(step.size()));
    }
    return found;
}

void expect_start(const Outcome& outcome, const std::string& kind, const Strings& phrases) {
    const Strings said = lines(outcome, "start: " + kind);
    ASSERT_THAT(said, SizeIs(1)) << outcome.output;
    for (const std::string& phrase : phrases)
        EXPECT_THAT(said[0], HasSubstr(phrase));
}

void expect_unavailable(const std::string& setting, const Strings& phrases) {
    expect_start(probe({setting}), "unavailable", phrases);
}

void expect_nothing_left(const Outcome& outcome) {
    for (const char* counter :
         {"live_allocations", "live_streams", "live_modules", "live_contexts", "dirty_frees"})
        EXPECT_EQ(outcome.report.at(counter), 0) << counter << "\n" << outcome.output;
}

TEST(CudaStart, ExplainsALibraryThatDoesNotLoad) {
    // It hides any real driver, as leaving it out would not.
    const TemporaryFolder folder;
    folder.write("libcuda.so.1", "");
    expect_unavailable("LD_LIBRARY_PATH=" + folder.path().string(),
                       {"cannot load NVIDIA's driver", "libcuda.so.1", "install driver 450"});
}

TEST(CudaStart, ExplainsTheStub) {
    expect_unavailable("LD_LIBRARY_PATH=" TRUENO_STUB, {"stub", "install NVIDIA's driver"});
    expect_unavailable("TRUENO_EMU_FAIL=cuInit:1:34", {"stub"});
}

TEST(CudaStart, WorksOnTheOldestDriverThatItNamesAndNoOlder) {
    expect_unavailable("TRUENO_EMU_DRIVER_VERSION=10020",
                       {"too old", "CUDA 10.2", "driver 450 (CUDA 11.0)"});
    EXPECT_THAT(lines(probe({"TRUENO_EMU_DRIVER_VERSION=11000"}), "job: done"), SizeIs(probe_jobs));
}

TEST(CudaStart, ExplainsWhatTheDriverRefuses) {
    expect_unavailable("TRUENO_EMU_DEVICES=0", {"finds no GPU", "nvidia-smi"});
    expect_unavailable("TRUENO_EMU_FAIL=cuInit:1:803", {"different versions", "reboot"});
    expect_unavailable("TRUENO_EMU_FAIL=cuInit:1:999", {"CUDA_ERROR_UNKNOWN", "nvidia_uvm"});
    expect_unavailable("TRUENO_EMU_FAIL=cuDevicePrimaryCtxRetain:1:46", {"compute mode"});
    expect_unavailable("TRUENO_EMU_FAIL=cuModuleLoadDataEx:1:221", {"ptxjitcompiler"});
    expect_unavailable("TRUENO_EMU_FAIL=cuModuleLoadDataEx:1:222", {"too old for PTX", "upgrade"});
}

TEST(CudaStart, ExplainsADeviceFileThatItMayNotOpen) {
    use_emulator();
    const cuda::Error error("cuInit", CUDA_ERROR_NO_DEVICE);
    for (const char* name : {"nvidiactl", "nvidia-uvm", "nvidia12"}) {
        const TemporaryFolder devices;
        const std::string file = devices.write(name, "");
        ASSERT_EQ(chmod(devices.path().c_str(), 0755), 0);
        ASSERT_EQ(chmod(devices.write("nvidia-modeset", "").c_str(), 0), 0); // CUDA needs none

        const auto explain_with = [&](mode_t mode) {
            EXPECT_EQ(chmod(file.c_str(), mode), 0);
            constexpr uid_t nobody = 65534; // root may open anything
            const uid_t self = geteuid();
            EXPECT_EQ(seteuid(self == 0 ? nobody : self), 0);
            std::string text = cuda::explain_start(error, devices.path());
            EXPECT_EQ(seteuid(self), 0);
            return text;
        };
        EXPECT_THAT(explain_with(0444), StartsWith("no permission to open " + file));
        EXPECT_THAT(explain_with(0666), HasSubstr("finds no GPU"));
    }
}

TEST(CudaStart, NamesAGpuThatIsTooOld) {
    expect_unavailable("TRUENO_EMU_COMPUTE=70", {"GPU 0 (emulated", "7.0", "need 7.5"});
}

TEST(CudaStart, TakesOnlyOrdinalsThatExist) {
    const Strings two{"TRUENO_EMU_DEVICES=2"};
    expect_start(probe(two, {"device=2"}), "unavailable", {"no GPU 2", "from 0 to 1"});
    expect_start(probe({}, {"device=-1"}), "unavailable", {"no GPU -1", "choose 0"});
    EXPECT_THAT(lines(probe(two, {"device=1"}), "job: done"), SizeIs(probe_jobs));
}

TEST(CudaStart, RefusesOptionsOutOfRange) {
    for (const CudaOptions& options :
         {CudaOptions{.lanes = 0}, CudaOptions{.lanes = TRUENO_RING_MAX_BATCHES + 1},
          CudaOptions{.chunk_pages = TRUENO_RING_MAX_BATCH_PAGES + 1}})
        EXPECT_THROW(make_cuda_engine(options), std::invalid_argument);
}

TEST(CudaStart, ExplainsRunningOutOfMemoryAtAnyPointAndLeaksNothing) {
    Strings shortages{"TRUENO_EMU_MEMORY=40000", "TRUENO_EMU_FAIL=cuDevicePrimaryCtxRetain:1:2",
                      "TRUENO_EMU_FAIL=cuModuleLoadDataEx:1:2",
                      "TRUENO_EMU_FAIL=cuStreamCreate:2:2", "TRUENO_EMU_FAIL=cuLaunchKernel:2:2"};
    for (const std::string function : {"cuMemAlloc", "cuMemHostAlloc"}) {
        for (int call = 1; call <= 6; ++call)
            shortages.push_back("TRUENO_EMU_FAIL=" + function + ":" + std::to_string(call) + ":2");
    }
    for (const std::string& shortage : shortages) {
        SCOPED_TRACE(shortage);
        const Outcome outcome = probe({shortage});
        expect_start(outcome, "unavailable", {"GPU 0 (emulated", "out of memory"});
        expect_nothing_left(outcome);
    }
}

TEST(CudaFaults, TheSelfTestCatchesEitherKernelEvenIfJobsAreNotVerified) {
    for (const std::string kernel : {"lz4_compress", "lz4_decompress"}) {
        const Outcome outcome = probe({"TRUENO_EMU_CORRUPT=" + kernel + ":1"}, {"unverified"});
        expect_start(outcome, "failure", {"GPU 0 (emulated", "is faulty", "self-test"});
        expect_nothing_left(outcome);
    }
}

TEST(CudaFaults, AGpuThatTurnsFaultyIsNamedToEveryCaller) {
    for (const std::string kernel : {"lz4_compress", "lz4_decompress"}) {
        const Outcome outcome = probe({"TRUENO_EMU_CORRUPT=" + kernel + ":2"});
        EXPECT_THAT(lines(outcome, "job: "),
                    AllOf(SizeIs(probe_jobs), Each(AllOf(StartsWith("failure: GPU 0 (emulated"),
                                                         HasSubstr("is faulty")))));
        expect_nothing_left(outcome);
    }
}

TEST(CudaFaults, NothingThatTheGpuReportsIsTakenOnTrust) {
    const std::map<std::string, std::string> lies{
        {"0 16 16400", "more output than it has room for"},
        {"0 4097 8192", "outside its output"},
        {"16 17 32", "outside its output"},
        {"4294967280 32 32", "outside its output"},
        {"0 16 16", "came back changed"},
        {"0 0 0", "the CPU disagrees"}};
    for (const auto& [lie, complaint] : lies)
        expect_start(probe({"LIE=" + lie}, {}, TRUENO_LYING_PROBE), "failure", {complaint});
}

TEST(CudaFaults, AnErrorInAnyCallEndsTheEngine) {
    // Each count is past what starting takes. 700 and 719 poison the context; 1 does not.
    for (const std::string failure :
         {"cuCtxSetCurrent:3:1", "cuMemcpyHtoDAsync:3:1", "cuMemcpyDtoHAsync:6:1",
          "cuMemsetD8Async:12:1", "cuLaunchKernel:4:1", "cuLaunchKernel:3:719",
          "cuStreamSynchronize:6:700"}) {
        const Outcome outcome = probe({"TRUENO_EMU_FAIL=" + failure});
        const Strings jobs = lines(outcome, "job: ");
        ASSERT_THAT(jobs, SizeIs(probe_jobs)) << outcome.output;
        EXPECT_THAT(jobs.back(),
                    AllOf(StartsWith("failure: GPU 0 (emulated"), HasSubstr(", CUDA_ERROR_")))
            << failure;
        if (failure.ends_with(":1"))
            expect_nothing_left(outcome);
    }
}

TEST(CudaHygiene, VerifiesEveryLaunchUnlessToldNotTo) {
    // One launch in the self-test, and two chunks in each job.
    const Outcome verified = probe({});
    EXPECT_EQ(verified.report.at("launches.trueno_lz4_compress"), 1 + 2 * probe_jobs);
    EXPECT_EQ(verified.report.at("launches.trueno_lz4_decompress"), 1 + 2 * probe_jobs);
    EXPECT_EQ(probe({}, {"unverified"}).report.at("launches.trueno_lz4_decompress"), 1);
}

TEST(CudaHygiene, ReleasesEverythingWithNoComplaintFromTheDriver) {
    const Outcome outcome = probe({});
    EXPECT_THAT(lines(outcome, "job: done"), SizeIs(probe_jobs));
    EXPECT_THAT(lines(outcome, ""), SizeIs(1 + probe_jobs));
    expect_nothing_left(outcome);
}

TEST(CudaHygiene, JobsAllocateNothing) {
    for (const std::string function : {"cuMemAlloc", "cuMemHostAlloc"}) {
        const Outcome outcome = probe({"TRUENO_EMU_FAIL=" + function + ":7:2"});
        EXPECT_THAT(lines(outcome, "job: done"), SizeIs(probe_jobs));
    }
}

TEST(CudaHygiene, BuffersHoldNothingBetweenJobs) {
    for (const Outcome& outcome : {probe({}, {"abandon"}), probe({}, {"abandon", "unverified"}),
                                   probe({"TRUENO_EMU_CORRUPT=lz4_compress:2"}, {"abandon"})}) {
        EXPECT_GT(outcome.report.at("live_allocations"), 0);
        EXPECT_EQ(outcome.report.at("dirty_frees"), 0) << outcome.output;
    }
}

} // namespace
} // namespace trueno::test
