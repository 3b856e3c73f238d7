__device__ __forceinline__ void kw_release_next_launch() {
  asm volatile("griddepcontrol.launch_dependents;");
}
