// What AMD's GPUs and device libraries give a kernel, written over the emulator's hooks. The build
// compiles it to IR, and link.cc takes from that what a module calls. `amdgcn_a_b` stands for the
// intrinsic `llvm.amdgcn.a.b`.

#include "emulator/amdgpu/library/floats.cuh"
#include "emulator/amdgpu/library/groups.cuh"
#include "emulator/amdgpu/library/integers.cuh"
#include "emulator/amdgpu/library/waves.cuh"
