#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"
#include "support/file_claims.h"

// A `path` here is a file whose name ends in `.safetensors`, or else a folder of NAME.npy.
namespace kw {

/// The graph's inputs in their own layouts, from their logical values. A tensor that is missing,
/// damaged or of another type throws InputError.
std::vector<HostTensor> read_inputs(const Graph& graph, const std::string& path);

/// The graph with its sizes at the values that the shapes of the inputs at `path` give, if any.
Graph sized_by_files(const Graph& graph, const std::string& path);

/// As `read_inputs`, where some may be missing, but not all.
std::vector<std::optional<HostTensor>> read_some_inputs(const Graph& graph,
                                                        const std::string& path);

/// Makes the folder if need be, and writes each file atomically.
void write_outputs(const Graph& graph, std::span<const HostTensor> outputs,
                   const std::string& path);

/// The same for the inputs, by their logical values.
void write_inputs(const Graph& graph, std::span<const HostTensor> inputs, const std::string& path);

/// The files that hold the inputs, and the outputs, at `path`.
std::vector<Destination> input_files(const Graph& graph, const std::string& path);
std::vector<Destination> output_files(const Graph& graph, const std::string& path);

}  // namespace kw
