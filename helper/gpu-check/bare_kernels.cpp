// SPDX-License-Identifier: GPL-2.0-only
#include "gpu-check/bare_kernels.hpp"

#include <cstring>

namespace trueno::gpu_check {

using kernels::granule;
using kernels::page_bytes;

Decoded decode_on_gpu(const cuda::Device& device, std::span<const std::uint8_t> data,
                      std::span<const kernels::Block> blocks) {
    if (blocks.empty())
        return {};
    device.bind();
    const Mirror input(std::max<std::size_t>(data.size(), 1));
    const Mirror index(blocks.size_bytes());
    const Mirror pages(blocks.size() * page_bytes);
    const Mirror verdicts(blocks.size() * sizeof(std::uint32_t));
    const cuda::Stream stream;

    input.upload(stream, data);
    index.upload(stream, blocks);
    for (const Mirror* output : {&pages, &verdicts})
        stream.wipe(output->gpu.address(), output->host.bytes().size());
    device.decompress(stream, TRUENO_CODEC_LZ4, blocks.size(),
                      {input.gpu.address(), static_cast<std::uint32_t>(data.size()),
                       index.gpu.address(), pages.gpu.address(), verdicts.gpu.address()});
    for (const Mirror* output : {&pages, &verdicts})
        stream.download(output->host.bytes(), output->gpu.address());
    stream.wait();

    Decoded decoded(blocks.size());
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        std::uint32_t verdict = 0;
        std::memcpy(&verdict, &verdicts.host.bytes()[i * sizeof(verdict)], sizeof(verdict));
        const auto page = pages.host.bytes().subspan(i * page_bytes, page_bytes);
        if (verdict != 0)
            decoded[i].emplace(page.begin(), page.end());
    }
    return decoded;
}

Decoded decode_on_gpu(const cuda::Device& device, std::span<const Bytes> blocks) {
    Bytes data;
    std::vector<kernels::Block> index;
    for (const Bytes& block : blocks) {
        index.push_back(
            {static_cast<std::uint32_t>(data.size()), static_cast<std::uint32_t>(block.size())});
        data.insert(data.end(), block.begin(), block.end());
        data.resize((data.size() + granule - 1) / granule * granule);
    }
    return decode_on_gpu(device, data, index);
}

} // namespace trueno::gpu_check
