#include "codegen/fusion/scratch.h"

namespace kw {

Scratch::Scratch(std::vector<Buffer>& buffers) : buffers_(buffers) {
  for (const Buffer& buffer : buffers) names_.insert(buffer.name);
}

BufferId Scratch::add(const std::string& name, DType dtype, const Extent& elements,
                      BufferRole role) {
  std::string unique = name;
  while (!names_.insert(unique).second) unique += "_" + std::to_string(buffers_.size());
  buffers_.push_back({unique, role, dtype});
  buffers_.back().resize(elements);
  return buffers_.size() - 1;
}

std::vector<Buffer> Scratch::take_after(std::size_t count) {
  std::vector<Buffer> taken(buffers_.begin() + count, buffers_.end());
  buffers_.resize(count);
  for (const Buffer& buffer : taken) names_.erase(buffer.name);
  return taken;
}

}  // namespace kw
