#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "emulator/libraries/machine/engine.h"
#include "emulator/libraries/machine/handles.h"

namespace kw::libraries {

struct Context;

struct Stream {
  Context* context = nullptr;
  Lane lane = 0;
  unsigned flags = 0;
  int priority = 0;
  Clock clock = {};
  /// Its last work, if that was a launch.
  Moment last_launch = {};
  /// While it captures: into what, whether it began that, and what its next node depends on.
  std::shared_ptr<Capture> capture = {};
  bool began_capture = false;
  std::vector<Node*> frontier = {};

  /// Whether it and the legacy stream wait for each other.
  bool is_blocking() const { return (flags & 1) == 0; }
};

struct Context {
  int device = 0;
  unsigned flags = 0;
  bool is_primary = false;
  /// Of a primary context.
  bool is_active = true;
  int retains = 0;
  bool is_used_by_runtime = false;
  Stream legacy = {};
  /// After all work so far, and after that of the blocking streams.
  Clock all = {};
  Clock blocking = {};
  /// Those that the program has set, by their numbers.
  std::map<int, std::size_t> limits = {};
  std::set<int> peers = {};
  /// A failed assertion spoils the context.
  Code lasting_error = Code::success;

  Site site() const { return {this, device}; }
};

struct ThreadState {
  std::vector<Context*> contexts;
  std::map<Context*, Stream*> own_streams;
  Code last_error = Code::success;
  bool relaxes_capture = false;
  /// Its next launch is a `<<<...>>>`, which returns no code.
  bool is_in_stub = false;
  /// What `<<<...>>>` has given: the grid, the block, the shared bytes and the stream.
  std::vector<std::tuple<Dim3, Dim3, std::size_t, void*>> configurations;
};

ThreadState& this_thread();

/// The emulated GPUs of this process, and all that the program has made on them.
class Machine : public Engine {
 public:
  Machine();

  /// One for each device. Chosen on the first call, since that tells the vendor.
  const std::vector<Target>& targets();
  const Target& target(int device);
  bool is_initialized = false;
  /// By thread, the refusals of `<<<...>>>` since it last asked for its last error.
  std::map<const ThreadState*, std::set<std::string>> unseen_refusals;
  bool has_cuda_12_runtime = false;
  /// Takes up this thread's Loan, if it has a new one.
  void follow_loan();

  Context& primary_context(int device);
  /// The runtime makes a device's primary context current if none is; the driver refuses.
  Context& context();
  void make_current(Context* context);
  Context& add_context(int device, unsigned flags);
  /// Frees all that it has.
  void reset(Context& context);

  Stream& add_stream(Context& context, unsigned flags, int priority);
  /// Also takes null and the handles of the legacy and the thread's own stream.
  Stream& stream(const void* handle);
  /// Does the work, or adds it to the stream's capture.
  void submit(Stream& stream, Work work);
  void synchronize(Stream& stream);
  void synchronize(Context& context);
  /// For a call that a graph cannot hold.
  void forbid_in_capture();
  /// Spoils the capture, and refuses.
  [[noreturn]] void invalidate(Capture& capture, Code code);

  Node& add_node(Graph& graph, Work work, std::vector<Node*> dependencies);
  void destroy(Graph& graph);
  Function* function(CodeModule& module, const std::string& symbol);
  const LoadedKernel& load(const Function& function) {
    return function.module->load(function.symbol, context().site());
  }
  CodeModule& add_module(std::unique_ptr<CodeModule> module);
  CodeModule& module(const void* handle);
  void unload(CodeModule& module);

  Handles<Context> contexts;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Graph> graphs;
  Handles<Graph> executable_graphs;
  std::set<const Node*> nodes;
  Handles<Function> functions;
  /// What compilers have registered, by the address that the host's code uses.
  std::map<const void*, Function*> host_functions;
  std::map<const void*, std::pair<CodeModule*, std::string>> host_variables;

 private:
  void perform(Context& context, const Work& work, Lane lane, Clock& clock, Moment& last_launch);
  void perform(Context& context, Graph& graph, Clock& clock);
  void call_host(const HostCall& call);

  std::vector<Target> targets_;
  std::map<int, Context*> primaries_;
  std::map<const void*, std::unique_ptr<CodeModule>> modules_;
};

/// Never destroyed, since programs make calls from their destructors.
Machine& machine();

}  // namespace kw::libraries
