#include "emulator/libraries/calls/kernels.h"
#include "emulator/libraries/calls/transfers.h"
#include "support/overloaded.h"

namespace kw::libraries {
namespace {

Graph& graph_of(CUgraph graph) { return machine().graphs.at(graph, Code::invalid_value); }
Graph& executable_of(CUgraphExec graph) {
  return machine().executable_graphs.at(graph, Code::invalid_value);
}

Node& node_of(Node* node) {
  require(machine().nodes.contains(node));
  return *node;
}

void create_graph(CUgraph* graph, unsigned flags) {
  require(graph != nullptr && flags == 0);
  give(graph, &machine().graphs.make());
}
KW_ALL(cudaGraphCreate, cuGraphCreate, hipGraphCreate, create_graph)

void destroy_graph(CUgraph graph) { machine().destroy(graph_of(graph)); }
KW_ALL(cudaGraphDestroy, cuGraphDestroy, hipGraphDestroy, destroy_graph)

void clone_graph(CUgraph* clone, CUgraph original) {
  Graph& copy = machine().graphs.make(instantiate(graph_of(original), machine().timeline));
  for (const auto& node : copy.nodes) machine().nodes.insert(node.get());
  give(clone, &copy);
}
KW_ALL(cudaGraphClone, cuGraphClone, hipGraphClone, clone_graph)

// A node's work, from each kind of description.

Work work_of(const cudaKernelNodeParams* is) {
  return make_launch(is->func,
                     plain_shape(dim3_of(is->gridDim), dim3_of(is->blockDim), is->sharedMemBytes),
                     is->kernelParams, is->extra);
}

Work work_of(const CUDA_KERNEL_NODE_PARAMS* is) {
  return make_launch(is->func != nullptr ? static_cast<void*>(is->func) : is->kern,
                     plain_shape({is->gridDimX, is->gridDimY, is->gridDimZ},
                                 {is->blockDimX, is->blockDimY, is->blockDimZ}, is->sharedMemBytes),
                     is->kernelParams, is->extra);
}

Work work_of(const cudaMemcpy3DParms* copy) { return make_copy(copy); }
Work work_of(const CUDA_MEMCPY3D* copy, CUcontext /*context*/) { return make_copy(copy); }

Work work_of(void* to, const void* from, std::size_t bytes, int direction) {
  return make_copy(rows_at(to), rows_at(from), {bytes}, direction);
}

/// The driver's struct has the same layout.
Work work_of(const cudaMemsetParams* is, CUcontext /*context*/ = nullptr) {
  require(is->elementSize == 1 || is->elementSize == 2 || is->elementSize == 4);
  return make_fill(rows_at(is->dst, is->pitch), {is->width * is->elementSize, is->height},
                   is->value, is->elementSize);
}

Work work_of(const cudaHostNodeParams* is) {
  return HostCall{[call = *is] { call.fn(call.userData); }};
}

Work work_of(CUgraph child) {
  return ChildGraph{std::make_shared<Graph>(instantiate(graph_of(child), machine().timeline))};
}

Work work_of() { return {}; }

template <class... Description>
struct Nodes {
  static void add(Node** node, CUgraph graph, Node* const* dependencies, std::size_t count,
                  Description... description) {
    require(node != nullptr && (count == 0 || dependencies != nullptr));
    for (Node* dependency : std::span(dependencies, count)) node_of(dependency);
    *node = &machine().add_node(graph_of(graph), work_of(description...),
                                {dependencies, dependencies + count});
  }

  static void set(Node* node, Description... description) {
    replace(node_of(node), description...);
  }

  static void set_in(CUgraphExec graph, Node* node, Description... description) {
    const auto& nodes = executable_of(graph).nodes;
    const auto copy = std::ranges::find(nodes, node, &Node::original);
    require(copy != nodes.end());
    replace(**copy, description...);
  }

  static void replace(Node& node, Description... description) {
    Work work = work_of(description...);
    require(work.index() == node.work.index());
    node.work = std::move(work);
  }
};

using KernelNodes = Nodes<const cudaKernelNodeParams*>;
using DriverKernelNodes = Nodes<const CUDA_KERNEL_NODE_PARAMS*>;
using CopyNodes = Nodes<const cudaMemcpy3DParms*>;
using DriverCopyNodes = Nodes<const CUDA_MEMCPY3D*, CUcontext>;
using RowCopyNodes = Nodes<void*, const void*, std::size_t, int>;
using FillNodes = Nodes<const cudaMemsetParams*>;
using DriverFillNodes = Nodes<const cudaMemsetParams*, CUcontext>;
using HostNodes = Nodes<const cudaHostNodeParams*>;
KW_RUNTIME(cudaGraphAddKernelNode, KernelNodes::add)
KW_RUNTIME(cudaGraphKernelNodeSetParams, KernelNodes::set)
KW_RUNTIME(cudaGraphExecKernelNodeSetParams, KernelNodes::set_in)
KW_DRIVER(cuGraphAddKernelNode_v2, DriverKernelNodes::add)
KW_DRIVER(cuGraphKernelNodeSetParams_v2, DriverKernelNodes::set)
KW_DRIVER(cuGraphExecKernelNodeSetParams_v2, DriverKernelNodes::set_in)
KW_RUNTIME(cudaGraphAddMemcpyNode, CopyNodes::add)
KW_RUNTIME(cudaGraphExecMemcpyNodeSetParams, CopyNodes::set_in)
KW_DRIVER(cuGraphAddMemcpyNode, DriverCopyNodes::add)
KW_RUNTIME(cudaGraphAddMemcpyNode1D, RowCopyNodes::add)
KW_RUNTIME(cudaGraphExecMemcpyNodeSetParams1D, RowCopyNodes::set_in)
KW_RUNTIME(cudaGraphAddMemsetNode, FillNodes::add)
KW_RUNTIME(cudaGraphExecMemsetNodeSetParams, FillNodes::set_in)
KW_DRIVER(cuGraphAddMemsetNode, DriverFillNodes::add)
KW_CUDA(cudaGraphAddHostNode, cuGraphAddHostNode, HostNodes::add)
KW_CUDA(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, Nodes<CUgraph>::add)
KW_CUDA(cudaGraphAddEmptyNode, cuGraphAddEmptyNode, Nodes<>::add)

void add_edges(CUgraph graph, Node* const* from, Node* const* to, const void* data,
               std::size_t count) {
  graph_of(graph);
  if (data != nullptr) kw_lacks("a graph's edges with data");
  for (std::size_t edge = 0; edge < count; ++edge)
    node_of(to[edge]).dependencies.push_back(&node_of(from[edge]));
}
KW_EXPORT(runtime, cudaGraphAddDependencies_v2, add_edges)
KW_EXPORT(driver, cuGraphAddDependencies_v2, add_edges)

/// A null `list` asks for the count.
void give_list(Node** list, std::size_t* count, const std::vector<Node*>& nodes) {
  require(count != nullptr);
  if (list != nullptr) {
    std::fill_n(list, *count, nullptr);
    std::copy_n(nodes.begin(), std::min(*count, nodes.size()), list);
  }
  *count = list == nullptr ? nodes.size() : std::min(*count, nodes.size());
}

template <bool only_roots>
void get_nodes(CUgraph graph, Node** list, std::size_t* count) {
  std::vector<Node*> nodes;
  for (const auto& node : graph_of(graph).nodes) {
    if (!only_roots || node->dependencies.empty()) nodes.push_back(node.get());
  }
  give_list(list, count, nodes);
}
KW_ALL(cudaGraphGetNodes, cuGraphGetNodes, hipGraphGetNodes, get_nodes<false>)
KW_CUDA(cudaGraphGetRootNodes, cuGraphGetRootNodes, get_nodes<true>)

void get_edges(CUgraph graph, Node** from, Node** to, std::uint64_t* data, std::size_t* count) {
  std::vector<Node*> firsts;
  std::vector<Node*> seconds;
  for (const auto& node : graph_of(graph).nodes) {
    firsts.insert(firsts.end(), node->dependencies.begin(), node->dependencies.end());
    seconds.resize(firsts.size(), node.get());
  }
  give_list(from, count, firsts);
  give_list(to, count, seconds);
  if (data != nullptr) std::fill_n(data, *count, 0);
}
KW_EXPORT(runtime, cudaGraphGetEdges_v2, get_edges)
KW_EXPORT(driver, cuGraphGetEdges_v2, get_edges)

void get_node_type(Node* node, int* type) {
  give(type, std::visit(Overloaded{[](std::monostate) { return cudaGraphNodeTypeEmpty; },
                                   [](const KernelLaunch&) { return cudaGraphNodeTypeKernel; },
                                   [](const Transfer& is) {
                                     return is.from.start == nullptr ? cudaGraphNodeTypeMemset
                                                                     : cudaGraphNodeTypeMemcpy;
                                   },
                                   [](const HostCall&) { return cudaGraphNodeTypeHost; },
                                   [](const Lifetime& is) {
                                     return is.begins ? cudaGraphNodeTypeMemAlloc
                                                      : cudaGraphNodeTypeMemFree;
                                   },
                                   [](const EventUse& is) {
                                     return is.records ? cudaGraphNodeTypeEventRecord
                                                       : cudaGraphNodeTypeWaitEvent;
                                   },
                                   [](const ChildGraph&) { return cudaGraphNodeTypeGraph; }},
                        node_of(node).work));
}
KW_CUDA(cudaGraphNodeGetType, cuGraphNodeGetType, get_node_type)

template <class... Ignored>
void instantiate_graph(CUgraphExec* executable, CUgraph graph, Ignored... /*flags or a log*/) {
  require(executable != nullptr);
  give(executable,
       &machine().executable_graphs.make(instantiate(graph_of(graph), machine().timeline)));
}
constexpr auto kInstantiateWithLog = instantiate_graph<void*, char*, std::size_t>;
KW_RUNTIME(cudaGraphInstantiate, instantiate_graph<std::uint64_t>)
KW_ALL(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags,
       instantiate_graph<std::uint64_t>)
KW_HIP(hipGraphInstantiate, kInstantiateWithLog)

void destroy_executable(CUgraphExec graph) {
  machine().executable_graphs.destroy(graph, Code::invalid_value);
}
KW_ALL(cudaGraphExecDestroy, cuGraphExecDestroy, hipGraphExecDestroy, destroy_executable)

void update_executable(CUgraphExec executable, CUgraph graph,
                       cudaGraphExecUpdateResultInfo* result) {
  Graph next = instantiate(graph_of(graph), machine().timeline);
  const bool alike = std::ranges::equal(next.nodes, executable_of(executable).nodes,
                                        [](const auto& a, const auto& b) {
                                          return a->work.index() == b->work.index() &&
                                                 a->dependencies.size() == b->dependencies.size();
                                        });
  give(result, cudaGraphExecUpdateResultInfo{alike ? cudaGraphExecUpdateSuccess
                                                   : cudaGraphExecUpdateErrorTopologyChanged});
  require(alike, Code::update_failure);
  for (std::size_t index = 0; index < next.nodes.size(); ++index)
    executable_of(executable).nodes[index]->work = std::move(next.nodes[index]->work);
}
KW_CUDA(cudaGraphExecUpdate, cuGraphExecUpdate_v2, update_executable)

void upload_graph(CUgraphExec graph, CUstream stream) {
  executable_of(graph);
  machine().stream(stream);
}
KW_CUDA(cudaGraphUpload, cuGraphUpload, upload_graph)

void launch_graph(CUgraphExec graph, CUstream stream) {
  executable_of(graph);
  machine().submit(machine().stream(stream), ChildGraph{machine().executable_graphs.share(graph)});
}
KW_ALL(cudaGraphLaunch, cuGraphLaunch, hipGraphLaunch, launch_graph)

}  // namespace
}  // namespace kw::libraries
