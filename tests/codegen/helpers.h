#pragma once

#include <string>

#include "codegen/generate.h"
#include "codegen/schedule/plan.h"
#include "tests/support/kernels.h"

namespace kw::test {

/// A kernel's text. A `;` in `body` ends a line.
std::string kernel_text(const std::string& inputs, std::string body,
                        const std::string& outputs = "y");

/// `knobs`, with every other knob at its plainest, so that no heuristic has a say.
std::string only(const std::string& knobs);

const Target& h100();

FusedGraph fused(const std::string& text);
Plan planned(const std::string& text, const std::string& schedule = {},
             const Target& target = h100());
Program generated(const std::string& text, const std::string& schedule = {},
                  const Target& target = h100());
std::string described(const std::string& text, const std::string& schedule = {},
                      const Target& target = h100());

/// The message of the InputError, or "accepted".
std::string refusal(const std::string& text, const std::string& schedule,
                    const Target& target = h100());

}  // namespace kw::test
