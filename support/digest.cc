#include "support/digest.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace kw {

std::string digest(const std::vector<std::string_view>& parts) {
  llvm::BLAKE3 hash;
  for (const std::string_view part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(llvm::StringRef(part));
  }
  return llvm::toHex(hash.final<20>(), /*LowerCase=*/true);
}

std::string short_digest(const std::vector<std::string_view>& parts) {
  return digest(parts).substr(0, 16);
}

}  // namespace kw
