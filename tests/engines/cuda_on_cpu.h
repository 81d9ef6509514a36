// Enough of CUDA to run kernel.cu unchanged on a CPU: a thread for each CUDA thread, one block at a
// time. Atomics are relaxed, as on a GPU, so ThreadSanitizer sees a missing __syncthreads().
#include <algorithm>
#include <atomic>
#include <barrier>
#include <cmath>
#include <cstdlib>
#include <thread>
#include <vector>

#define __global__
#define __device__
#define __shared__ static

struct Dim { int x, y; };
thread_local Dim threadIdx, blockIdx;
Dim blockDim;
std::barrier<>* block_barrier;

using std::abs, std::max, std::min;
inline void __syncthreads() { block_barrier->arrive_and_wait(); }
template <typename T>
T atomicAdd(T* total, T value) {
    return std::atomic_ref<T>(*total).fetch_add(value, std::memory_order_relaxed);
}

template <typename Kernel>
void launch(Dim grid, int threads, Kernel kernel) {
    std::barrier<> barrier(threads);
    block_barrier = &barrier;
    blockDim = {threads, 1};
    std::vector<std::jthread> block;
    for (int t = 0; t < threads; ++t)
        block.emplace_back([=] {
            threadIdx = {t, 0};
            for (int y = 0; y < grid.y; ++y)
                for (int x = 0; x < grid.x; ++x) {
                    blockIdx = {x, y};
                    kernel();
                    __syncthreads();  // the next block takes over the shared memory
                }
        });
}
