#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "support/settings.h"

namespace kw {

struct IntegerParam {
  std::string name;
  std::int64_t value = 0;
};

/// The integer params of a valid file, with the values of `given` in place of its own. Those that
/// follow from other params are left out.
std::vector<IntegerParam> integer_params(const std::shared_ptr<const SourceFile>& file,
                                         const Settings& given);

}  // namespace kw
