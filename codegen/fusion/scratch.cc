#include "codegen/fusion/scratch.h"

namespace kw {

Scratch::Scratch(std::vector<Buffer>& buffers) : buffers_(buffers) {
  for (const Buffer& buffer : buffers) names_.insert(buffer.name);
}

BufferId Scratch::add(const std::string& name, DType dtype, std::int64_t elements,
                      BufferRole role) {
  std::string unique = name;
  while (!names_.insert(unique).second) unique += "_" + std::to_string(buffers_.size());
  buffers_.push_back({unique, role, dtype, elements});
  return buffers_.size() - 1;
}

}  // namespace kw
