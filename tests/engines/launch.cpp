// One launch of frame_sums. Standard input holds the launch's numbers and then its buffers, each
// after its size; the three outputs go to standard output. Each buffer is allocated at its exact
// size, so AddressSanitizer sees any overrun.
#include <cstdio>

#include "cuda_on_cpu.h"
#include "kernel.cu"

long number() {
    long value;
    if (std::fread(&value, sizeof value, 1, stdin) != 1) std::abort();
    return value;
}

template <typename T>
std::vector<T> buffer() {
    std::vector<T> items(number() / sizeof(T));
    if (std::fread(items.data(), sizeof(T), items.size(), stdin) != items.size()) std::abort();
    return items;
}

template <typename T>
void write(const std::vector<T>& items) {
    std::fwrite(items.data(), sizeof(T), items.size(), stdout);
}

int main() {
    const int blocks = number(), count = number(), threads = number();
    const int rois = number(), classes = number(), with_maps = number();
    auto frames = buffer<Frame>();
    auto patches = buffer<Patch>();
    auto boxes = buffer<Box>();
    auto sky = buffer<u8>(), labels = buffer<u8>();
    auto sums = buffer<u64>();
    auto histograms = buffer<u32>(), maps = buffer<u32>();
    std::vector<std::vector<u8>> pixels;
    for (Frame& frame : frames) frame.pixels = pixels.emplace_back(buffer<u8>()).data();
    launch({blocks, count}, threads, [&] {
        frame_sums(frames.data(), patches.data(), boxes.data(), sky.data(), labels.data(),
                   sums.data(), histograms.data(), maps.data(), rois, classes, with_maps);
    });
    write(sums);
    write(histograms);
    write(maps);
}
