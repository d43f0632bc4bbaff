// SPDX-License-Identifier: GPL-2.0-only
// Kernels such as anyone might write, for trueno-ptx to read as nvcc emits them.
#include <cassert>
#include <cstdio>

extern "C" __global__ void reduce(const float* in, float* sum, int count) {
    extern __shared__ float partial[];
    const unsigned me = threadIdx.x;
    float value = 0;
    for (int i = blockIdx.x * blockDim.x + me; i < count; i += gridDim.x * blockDim.x)
        value += in[i];
    partial[me] = value;
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half >= 32; half /= 2) {
        if (me < half)
            partial[me] += partial[me + half];
#ifndef FAULTY
        __syncthreads();
#endif
    }
    if (me < 32) {
        value = partial[me];
        for (int step = 16; step != 0; step /= 2)
            value += __shfl_down_sync(~0U, value, step);
        if (me == 0)
            atomicAdd(sum, value);
    }
}

/// One warp for each row of 32.
extern "C" __global__ void softmax(float* rows, int count) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    for (int row = thread / 32; row < count; row += gridDim.x * blockDim.x / 32) {
        float& cell = rows[32 * row + threadIdx.x % 32];
        const float own = expf(cell);
        float sum = own;
        for (int step = 16; step != 0; step /= 2)
            sum += __shfl_xor_sync(~0U, sum, step);
        cell = own / sum;
    }
}

struct Pair {
    double x;
    int n;
};

__device__ int twice(int n) {
    return 2 * n;
}
__device__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ int (*choices[])(int) = {twice, fibonacci};
__managed__ float large[1 << 20];

extern "C" __global__ void everything(Pair pair, double* out, cudaTextureObject_t texture) {
    assert(pair.n > 0);
    printf("%d\n", choices[pair.n & 1](pair.n));
    out[threadIdx.x] = pair.x * 1.5 + large[pair.n] + tex2D<float>(texture, pair.x, 1);
#ifdef FAULTY
    if (threadIdx.x < pair.n)
#endif
        __syncthreads();
    out[0] += out[1];
}
