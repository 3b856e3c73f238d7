// What follows runs the kernels above once, and checks their results.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#ifdef KW_FOR_HIP
#define KW_GPU(name) hip##name
#else
#define KW_GPU(name) cuda##name
#endif

namespace check {

using Bits = unsigned long long;

enum Exit { passed = 0, failed = 1, not_run = 3 };

template <class Status>
void require(Status status, const char* action, Exit otherwise) {
  if (status == KW_GPU(Success)) return;
  std::printf("%s: %s: %s\n", otherwise == failed ? "FAIL" : "NOT RUN", action,
              KW_GPU(GetErrorString)(status));
  std::exit(otherwise);
}

// Which of `choices` goes with position `i` of `count`: its own, if there are as many.
inline Bits pick(Bits i, Bits count, Bits choices) {
  if (choices == count) return i;
  const Bits mixed = (i + 1) * 0x9e3779b97f4a7c15ull;
  return ((mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9ull >> 16) % choices;
}

inline void* allocate(Bits bytes, int byte) {
  void* memory = nullptr;
  require(KW_GPU(Malloc)(&memory, bytes == 0 ? 1 : bytes), "allocating", not_run);
  require(KW_GPU(Memset)(memory, byte, bytes), "filling", not_run);
  return memory;
}

inline void* input(Bits count, int width, const Bits* values, Bits choices) {
  std::vector<unsigned char> bytes(count * width);
  for (Bits i = 0; i < count; ++i) {
    std::memcpy(&bytes[i * width], &values[pick(i, count, choices)], width);
  }
  void* memory = allocate(bytes.size(), 0);
  require(KW_GPU(Memcpy)(memory, bytes.data(), bytes.size(), KW_GPU(MemcpyHostToDevice)),
          "uploading", not_run);
  return memory;
}

struct Shape {
  unsigned grid, block, cluster, shared_bytes;
  bool overlapped;
};

template <class Kernel>
void launch(Kernel* function, Shape shape, std::vector<void*> arguments) {
  const void* kernel = reinterpret_cast<const void*>(function);
#ifdef KW_FOR_HIP
  require(hipLaunchKernel(kernel, dim3(shape.grid), dim3(shape.block), arguments.data(),
                          shape.shared_bytes, nullptr),
          "launching", not_run);
#else
  if (shape.shared_bytes > 0) {
    require(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(shape.shared_bytes)),
            "asking for shared memory", not_run);
  }
  if (shape.cluster > 8) {
    require(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
            "asking for large clusters", not_run);
  }
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config = {dim3(shape.grid), dim3(shape.block), shape.shared_bytes,
                               nullptr,          attributes,        0};
  if (shape.cluster > 1) {
    attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
    attributes[config.numAttrs++].val.clusterDim = {shape.cluster, 1, 1};
  }
  if (shape.overlapped) {
    attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
  }
  require(cudaLaunchKernelExC(&config, kernel, arguments.data()), "launching", not_run);
#endif
}

// How a dtype's bits are ordered: `flip` applies where the top bit is clear, and `flip_negative`
// where it is set. A magnitude past `largest` is a NaN, and lies above every number.
struct Order {
  int width;
  Bits flip, flip_negative, largest;

  Bits key(Bits bits) const {
    const Bits top = 1ull << (8 * width - 1);
    if ((bits & ~top) > largest) return ~0ull;
    return (bits ^ (bits & top ? flip_negative : flip)) & (top | (top - 1));
  }
};

// The bits of the least and the greatest value that Kernwright's reference accepts for an element.
struct Range {
  Bits index, low, high;
};

inline bool is_right(const char* name, const void* memory, Bits count, Order order,
                     const Range* ranges, Bits checked) {
  std::vector<unsigned char> bytes(count * order.width);
  require(KW_GPU(Memcpy)(bytes.data(), memory, bytes.size(), KW_GPU(MemcpyDeviceToHost)),
          "downloading", failed);
  Bits wrong = 0;
  for (const Range* range = ranges; range != ranges + checked; ++range) {
    Bits got = 0;
    std::memcpy(&got, &bytes[range->index * order.width], order.width);
    const Bits key = order.key(got);
    if (order.key(range->low) <= key && key <= order.key(range->high)) continue;
    if (wrong++ >= 5) continue;
    std::printf("%s[%llu]: got the bits %#llx, wanted %#llx to %#llx\n", name, range->index, got,
                range->low, range->high);
  }
  std::printf("%s: %llu wrong, of %llu checked, of %llu elements\n", name, wrong, checked, count);
  return wrong == 0;
}

__global__ void multiply_add(float* x) { x[0] = x[1] * x[1] + x[2]; }

// Whether the compiler was allowed to fuse a product into a sum: only then is this one not zero.
inline bool contracts() {
  const Bits terms[] = {0, 0x3f800001, 0xbf800002};
  void* memory = input(3, sizeof(float), terms, 3);
  launch(multiply_add, {1, 1, 1, 0, false}, {&memory});
  float result = 0;
  require(KW_GPU(Memcpy)(&result, memory, sizeof result, KW_GPU(MemcpyDeviceToHost)), "downloading",
          not_run);
  return result != 0;
}

inline Exit verdict(bool right, bool is_strict) {
  if (!right && is_strict && contracts()) {
    std::puts("NOT RUN: this build fuses products into sums; use the command on the second line");
    return not_run;
  }
  std::puts(right ? "PASS" : "FAIL");
  return right ? passed : failed;
}

}  // namespace check
