#pragma once

#include <optional>
#include <vector>

#include "ir/argument_layout.h"
#include "runtime/foreign/probe.h"

namespace kw::foreign {

/// What the parameter declares for each of the fields. Empty unless they pair off with its members.
std::vector<Parameter> declared_fields(const ArgumentLayout& layout, const Parameter& parameter);

/// `structure`, with the alignments that make it fill `parameter` exactly; nothing if none do.
///
/// Braces around two or four numbers of one type may mean an array or a structure, aligned as one
/// number, or a vector such as float4, aligned to its whole size. The parameter's size and
/// alignment decide between those readings, and so do its members where they are known. Of several
/// that fit, the one with the fewest vectors is taken.
std::optional<StructArgument> fit_structure(const StructArgument& structure,
                                            const Parameter& parameter, const Program& program);

}  // namespace kw::foreign
