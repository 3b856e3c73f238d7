#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"
#include "ir/program.h"

namespace kw {

/// An `implement` block: somebody else's code for a graph, and how to run it.
struct Implementation {
  ForeignSource source;
  /// As in a Program: the graph's arguments, then the scratch.
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
  Numerics numerics;
};

/// The Program of a graph that has an implementation. Reads its file, or throws InputError.
Program foreign_program(const Graph& graph, const Target& target);

/// The only dialect in which the program can run, if its file says so.
std::optional<Dialect> required_dialect(const Program& program);

/// As a `launch` writes it.
std::string argument_text(const Argument& argument, const std::vector<Buffer>& buffers);

/// An `assume` line, or nothing if all are the defaults.
std::string assumptions_text(const Numerics& numerics);

/// The graph's `implement` block as `.kw` text.
std::string implementation_text(const Graph& graph);

/// `text` as a string of the language. Throws InputError if it holds a control character.
std::string quote(std::string_view text);

}  // namespace kw
