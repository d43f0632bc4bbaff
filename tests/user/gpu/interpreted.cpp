// SPDX-License-Identifier: GPL-2.0-only
#include "gpu/interpreted.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace trueno::test {
namespace {

using kernels::Block;

constexpr std::uint8_t untouched = 0x5c;

void require(bool holds, const char* otherwise) {
    if (!holds)
        throw std::runtime_error(otherwise);
}

bool all_are(InterpretedCodec::View bytes, std::uint8_t value) {
    return std::ranges::all_of(bytes, [=](std::uint8_t byte) { return byte == value; });
}

std::size_t padded(std::size_t length) {
    return (length + kernels::granule - 1) / kernels::granule * kernels::granule;
}

/// A launch, whose arguments are added in order.
class Call {
public:
    template <typename T>
    Call& value(T value) {
        std::memcpy(launch_.arguments.emplace_back(sizeof(value)).data(), &value, sizeof(value));
        return *this;
    }

    template <typename T>
    Call& buffer(std::vector<T>& items, bool writable) {
        const std::uint64_t address = (regions_.size() + 1) * spacing;
        auto* bytes = reinterpret_cast<std::uint8_t*>(items.data());
        regions_.push_back({address, {bytes, items.size() * sizeof(T)}, writable});
        return value(address);
    }

    ptx::Statistics run(const char* kernel, std::size_t count) {
        static ptx::Program program(ptx::parse(kernels::ptx));
        const ptx::KernelCode* code = program.find(kernel);
        require(code != nullptr, "the PTX lacks a kernel that kernels.hpp names");
        launch_.grid.x = count;
        launch_.block.x = kernels::warp_size;
        launch_.memory = [this](std::uint64_t address, std::size_t) {
            const std::size_t index = address / spacing - 1;
            return index < regions_.size() ? regions_[index] : ptx::Region{};
        };
        return ptx::run(program, *code, launch_);
    }

private:
    static constexpr std::uint64_t spacing = std::uint64_t{1} << 40;

    ptx::Launch launch_;
    std::vector<ptx::Region> regions_;
};

} // namespace

std::vector<InterpretedCodec::Bytes> InterpretedCodec::compress(View pages,
                                                                std::uint32_t max_length) {
    Bytes input(pages.begin(), pages.end());
    Bytes data(pages.size(), untouched);
    std::vector<Block> index(page_count(pages), {~0U, ~0U});
    std::vector<std::uint32_t> used{0};
    statistics_ = Call()
                      .buffer(input, false)
                      .value(max_length)
                      .buffer(data, true)
                      .buffer(index, true)
                      .buffer(used, true)
                      .run(codec_.compress, index.size());

    // The interpreter runs the pages in order, so that is the order of their blocks.
    std::vector<Bytes> blocks;
    View rest = data;
    for (const auto [offset, length] : index) {
        require(length <= std::min<std::size_t>(max_length, page_bytes), "a block is too long");
        require(offset == (length == 0 ? 0 : data.size() - rest.size()), "a block is misplaced");
        require(all_are(rest.first(padded(length)).subspan(length), 0), "padding is not zero");
        blocks.emplace_back(rest.begin(), rest.begin() + length);
        rest = rest.subspan(padded(length));
    }
    require(used[0] == data.size() - rest.size(), "the total is wrong");
    require(all_are(rest, untouched), "data was written past the total");
    return blocks;
}

InterpretedCodec::Decoded InterpretedCodec::decompress(View data, std::span<const Block> blocks) {
    Bytes input(data.begin(), data.end());
    std::vector<Block> index(blocks.begin(), blocks.end());
    Bytes pages(blocks.size() * page_bytes, untouched);
    std::vector<std::uint32_t> verdicts(blocks.size(), untouched);
    statistics_ = Call()
                      .buffer(input, false)
                      .value(static_cast<std::uint32_t>(input.size()))
                      .buffer(index, false)
                      .buffer(pages, true)
                      .buffer(verdicts, true)
                      .run(codec_.decompress, blocks.size());

    Decoded decoded(blocks.size());
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        const View page = page_at(pages, i);
        require(verdicts[i] <= 1, "a block has no verdict");
        if (verdicts[i] == 1)
            std::ranges::copy(page, decoded[i].emplace().begin());
        else
            require(all_are(page, untouched), "a refused block's page was written");
    }
    return decoded;
}

InterpretedCodec::Decoded InterpretedCodec::decompress(std::span<const Bytes> blocks) {
    Bytes data;
    std::vector<Block> index;
    for (const Bytes& block : blocks) {
        index.push_back(
            {static_cast<std::uint32_t>(data.size()), static_cast<std::uint32_t>(block.size())});
        data.insert(data.end(), block.begin(), block.end());
        data.resize(padded(data.size()), untouched);
    }
    return decompress(data, index);
}

} // namespace trueno::test
