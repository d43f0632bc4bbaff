// SPDX-License-Identifier: GPL-2.0-only
// Takes the CUDA engine's place in a build without the CUDA Toolkit.
#include "batch/engine.hpp"

namespace trueno {

std::unique_ptr<Engine> make_cuda_engine(const CudaOptions& /*options*/) {
    throw EngineUnavailable("this program was built without the CUDA Toolkit and has no GPU "
                            "kernels: install the toolkit and build again, or use the CPU engine");
}

} // namespace trueno
