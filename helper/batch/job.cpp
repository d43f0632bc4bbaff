// SPDX-License-Identifier: GPL-2.0-only
#include "batch/job.hpp"

#include <limits>

namespace trueno {

std::size_t check_job(const Job& job, std::uint64_t codecs) {
    const auto require = [](bool holds, const char* complaint) {
        if (!holds)
            throw std::invalid_argument(complaint);
    };
    const auto codec = static_cast<std::uint32_t>(job.codec);
    const std::size_t count = job.pages.size() / page_size;

    require(codec < 64 && (codecs >> codec & 1) != 0, "the engine does not write the job's codec");
    require(job.max_length <= page_size, "the job's max_length is more than a page");
    require(job.pages.size() % page_size == 0, "the job's input is not whole pages");
    require(job.pages.size() <= std::numeric_limits<decltype(Extent::offset)>::max(),
            "the job's input is 4 GiB or more, which extents cannot address");
    require(job.extents.size() == count, "the job does not have one extent for each page");
    require(job.data.size() >= job.pages.size(), "the job's output is shorter than its input");
    return count;
}

} // namespace trueno
