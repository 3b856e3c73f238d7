#pragma once

#include <vector>

#include "ir/op_def.h"

// The records that make up the registry, one list per source file.
namespace kw {

std::vector<OpDef> arithmetic_ops();
std::vector<OpDef> function_ops();
std::vector<OpDef> logic_ops();
std::vector<OpDef> reduction_ops();
std::vector<OpDef> view_ops();
std::vector<OpDef> composite_ops();
std::vector<OpDef> bit_ops();
std::vector<OpDef> indexing_ops();
std::vector<OpDef> row_ops();

}  // namespace kw
