// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "analyze/source.hpp"
#include "common/failure.hpp"
#include "common/root.hpp"
#include "common/unique_fd.hpp"

namespace trueno::analyze {
namespace {

class FileSource final : public Source {
public:
    // Without O_NONBLOCK, a FIFO would hold us before it could be refused.
    explicit FileSource(const std::string& name)
        : workload_{.name = name, .pid = {}},
          fd_(::open(name.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) {
        struct stat status {};
        if (fd_.get() < 0 || ::fstat(fd_.get(), &status) != 0) {
            const int error = errno;
            const bool is_pid = error == ENOENT && to_number(name);
            throw errno_failure(error, "cannot open " + name,
                                is_pid ? "for a process, use --pid " + name : "");
        }
        if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))
            throw Failure(Exit::usage, name + " is neither a regular file nor a block device",
                          "save a stream to a file first");
        const off_t size = ::lseek(fd_.get(), 0, SEEK_END);
        if (size <= 0)
            throw Failure(Exit::failure, name + " is empty");
        workload_.pages = (static_cast<std::uint64_t>(size) + page_size - 1) / page_size;
    }

    [[nodiscard]] const Workload& workload() const override { return workload_; }

    void sample(Picker& picker, Sink& sink) override {
        Page page;
        for (; picker.rank() < workload_.pages; picker.advance()) {
            const ssize_t got = ::pread(fd_.get(), page.data(), page_size,
                                        static_cast<off_t>(picker.rank() * page_size));
            if (got < 0)
                throw errno_failure(errno, "cannot read " + workload_.name);
            std::fill(page.begin() + got, page.end(), 0);
            if (got == 0)
                sink.miss();
            else
                sink.take(page);
        }
    }

private:
    Workload workload_;
    UniqueFd fd_;
};

} // namespace

std::unique_ptr<Source> open_file(const std::string& name) {
    return std::make_unique<FileSource>(name);
}

} // namespace trueno::analyze
