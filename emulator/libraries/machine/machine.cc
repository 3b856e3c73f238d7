#include "emulator/libraries/machine/machine.h"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <thread>

#include "emulator/hosting/run_folder.h"
#include "runtime/device/unsupported_error.h"
#include "support/overloaded.h"
#include "support/text.h"

namespace kw::libraries {
namespace {

constexpr std::uintptr_t kLegacyHandle = 1;
constexpr std::uintptr_t kPerThreadHandle = 2;

/// A child that the program forks inherits its memory, but not the duty to free it.
pid_t first_process = 0;

/// Runs after the destructors of whatever has loaded this library.
[[gnu::destructor]] void report_leaks_at_exit() {
  if (getpid() != first_process) return;
  const std::unique_lock lock(machine().mutex, std::try_to_lock);
  if (!lock) return;
  machine().memory.report_leaks(nullptr);
  for (const auto& [handle, stream] : machine().streams.all()) {
    if (!stream->began_capture || stream->capture->is_invalid ||
        stream->capture->graph->nodes.empty())
      continue;
    machine().journal.fail(hosting::kRefused,
                           "a stream capture was never ended, so its work never ran");
  }
  for (const auto& [thread, refusals] : machine().unseen_refusals) {
    for (const std::string& refusal : refusals)
      machine().journal.fail(hosting::kRefused,
                             refusal + ";\nthe program never asked for that error");
  }
}

double milliseconds_now() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

}  // namespace

ThreadState& this_thread() {
  // The main thread makes calls after its thread-locals are destroyed.
  static auto* const of_main_thread = new ThreadState;
  static thread_local const bool is_main = syscall(SYS_gettid) == getpid();
  if (is_main) return *of_main_thread;
  static thread_local ThreadState state;
  return state;
}

Machine& machine() {
  static auto* const instance = new Machine;
  return *instance;
}

Machine::Machine() { first_process = getpid(); }

const std::vector<Target>& Machine::targets() {
  const Dialect dialect = current_call().api == Api::hip ? Dialect::hip : Dialect::cuda;
  if (targets_.empty()) {
    const char* names = std::getenv(hosting::kTargetsVariable);
    for (const std::string& name : split_list(names == nullptr ? "" : names))
      targets_.push_back(find_target(name));
    if (targets_.empty())
      targets_ = {find_target(dialect == Dialect::hip ? hosting::kDefaultHipTarget
                                                      : hosting::kDefaultCudaTarget)};
  }
  if (targets_[0].dialect == dialect) return targets_;
  throw UnsupportedError(
      fmt::format("the program calls {}, but the emulated GPU is {}; see --target",
                  current_call().name, targets_[0].arch));
}

const Target& Machine::target(int device) {
  require(device >= 0 && device < std::ssize(targets()), Code::invalid_device);
  return targets_[device];
}

Context& Machine::add_context(int device, unsigned flags) {
  target(device);
  Context& context = contexts.make(Context{device, flags});
  context.legacy = {&context, timeline.add_lane()};
  return context;
}

Context& Machine::primary_context(int device) {
  if (!primaries_.contains(device)) {
    Context& context = add_context(device, 0);
    context.is_primary = true;
    context.is_active = false;
    primaries_[device] = &context;
  }
  return *primaries_.at(device);
}

void Machine::make_current(Context* context) {
  std::vector<Context*>& stack = this_thread().contexts;
  if (!stack.empty()) stack.pop_back();
  if (context != nullptr) stack.push_back(context);
}

Context& Machine::context() {
  const std::vector<Context*>& stack = this_thread().contexts;
  const bool is_driver = current_call().api == Api::driver;
  if (stack.empty() && !is_driver) make_current(&primary_context(0));
  require(!stack.empty(), Code::invalid_context);
  Context& context = contexts.at(stack.back(), Code::invalid_context);
  if (!is_driver) context.is_active = context.is_used_by_runtime = true;
  require(context.lasting_error == Code::success, context.lasting_error);
  return context;
}

void Machine::reset(Context& context) {
  timeline.host_waits(context.all);
  repeats.clear();
  memory.report_leaks(&context);
  memory.release_all(&context);
  for (const auto& [handle, module] : modules_) module->forget(&context);
  for (const auto& [handle, stream] : std::map(streams.all())) {
    if (stream->context == &context) streams.destroy(handle);
  }
  context = {.device = context.device,
             .flags = context.flags,
             .is_primary = context.is_primary,
             .is_active = false,
             .retains = context.retains,
             .legacy = {&context, context.legacy.lane}};
}

Stream& Machine::add_stream(Context& context, unsigned flags, int priority) {
  return streams.make(Stream{&context, timeline.add_lane(), flags, priority});
}

Stream& Machine::stream(const void* handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number > kPerThreadHandle) {
    if (streams.find(handle) == nullptr)
      journal.fail(
          hosting::kUseAfterFree,
          "a stream that has been destroyed, or never made, is given to " + journal.this_call());
    Stream& stream = streams.at(handle);
    require(stream.context->lasting_error == Code::success, stream.context->lasting_error);
    return stream;
  }
  Context& current = context();
  if (number == kLegacyHandle || (number == 0 && !current_call().per_thread)) return current.legacy;
  Stream*& own = this_thread().own_streams[&current];
  if (streams.find(own) == nullptr) own = &add_stream(current, 0, 0);
  return *own;
}

void Machine::invalidate(Capture& capture, Code code) {
  capture.is_invalid = true;
  journal.fail(hosting::kRefused,
               journal.this_call() + " is not allowed in a stream capture, and has spoilt it");
  refuse(code);
}

void Machine::forbid_in_capture() {
  if (this_thread().relaxes_capture) return;
  for (const auto& [handle, stream] : streams.all()) {
    Capture* capture = stream->capture.get();
    if (capture == nullptr || capture->is_relaxed) continue;
    if (capture->is_global || capture->thread == &this_thread())
      invalidate(*capture, Code::capture_unsupported);
  }
}

Node& Machine::add_node(Graph& graph, Work work, std::vector<Node*> dependencies) {
  Node& node = *graph.nodes.emplace_back(
      std::make_unique<Node>(Node{std::move(work), std::move(dependencies)}));
  nodes.insert(&node);
  return node;
}

void Machine::destroy(Graph& graph) {
  for (const auto& node : graph.nodes) nodes.erase(node.get());
  graphs.destroy(&graph);
}

void Machine::submit(Stream& stream, Work work) {
  if (stream.capture) {
    require(!stream.capture->is_invalid, Code::capture_invalidated);
    stream.frontier = {&add_node(*stream.capture->graph, std::move(work), stream.frontier)};
    return;
  }
  Context& context = *stream.context;
  if (&stream == &context.legacy) {
    for (const auto& [handle, other] : streams.all()) {
      if (other->capture && other->is_blocking() && other->context == &context)
        invalidate(*other->capture, Code::capture_implicit);
    }
    timeline.join(stream.clock, context.blocking);
  } else if (stream.is_blocking()) {
    timeline.join(stream.clock, context.legacy.clock);
  }
  // Another thread may destroy it while a host function runs.
  const auto kept = &stream == &context.legacy ? nullptr : streams.share(&stream);
  perform(context, work, stream.lane, stream.clock, stream.last_launch);
  timeline.join(context.all, stream.clock);
  if (stream.is_blocking()) timeline.join(context.blocking, stream.clock);
}

void Machine::perform(Context& context, const Work& work, Lane lane, Clock& clock,
                      Moment& last_launch) {
  const Turn turn{timeline.advance(lane, clock), clock, std::exchange(last_launch, {}),
                  lane != context.legacy.lane || !streams.all().empty()};
  std::visit(Overloaded{
                 [](std::monostate) {},
                 [&](const KernelLaunch& kernel) {
                   // A graph may outlive its kernels' module.
                   functions.at(kernel.function);
                   last_launch = turn.moment;
                   if (!launch(kernel, target(context.device), context.site(), turn))
                     context.lasting_error = Code::assertion;
                 },
                 [&](const Transfer& rows) { transfer(rows, turn); },
                 [&](const HostCall& call) {
                   // Whatever it tells the host's other threads is a wait that we cannot see.
                   timeline.host_waits(clock);
                   call_host(call);
                 },
                 [&](const Lifetime& lifetime) {
                   Allocation& allocation = *lifetime.allocation;
                   if (lifetime.begins) {
                     memory.revive(lifetime.allocation);
                     allocation.born = turn.moment;
                   } else if (allocation.freed == nullptr) {
                     conflicts.add_free(allocation, turn);
                     memory.release(lifetime.allocation);
                   }
                 },
                 [&](const EventUse& use) {
                   if (!use.records) return timeline.join(clock, use.event->clock);
                   *use.event = {use.event->flags, clock, milliseconds_now()};
                 },
                 [&](const ChildGraph& child) { perform(context, *child.graph, clock); },
             },
             work);
}

void Machine::perform(Context& context, Graph& graph, Clock& clock) {
  timeline.join(clock, graph.last_launch);
  std::map<const Node*, Clock> after;
  std::map<Lane, Moment> last_launches;
  for (const auto& node : graph.nodes) {
    Clock& own = after[node.get()] = clock;
    for (const Node* dependency : node->dependencies) timeline.join(own, after.at(dependency));
    perform(context, node->work, node->lane, own, last_launches[node->lane]);
    // In case a later node is refused.
    timeline.join(context.all, own);
  }
  for (const auto& [node, own] : after) timeline.join(clock, own);
  graph.last_launch = clock;
}

/// On a thread of its own, as programs expect, and with the mutex free for the Guard.
void Machine::call_host(const HostCall& call) {
  constexpr std::chrono::seconds kPatience(20);
  std::packaged_task<void()> task(call.function);
  const std::future<void> done = task.get_future();
  guard.leave();
  mutex.unlock();
  std::thread(std::move(task)).detach();
  const bool returned = done.wait_for(kPatience) == std::future_status::ready;
  mutex.lock();
  guard.enter();
  if (returned) return;
  throw UnsupportedError(fmt::format(
      "a stream's host function has not returned after {} s; if it waits for something that the "
      "program does later, sanitize cannot run it",
      kPatience.count()));
}

void Machine::synchronize(Stream& stream) {
  if (stream.capture) invalidate(*stream.capture, Code::capture_unsupported);
  if (&stream == &stream.context->legacy) submit(stream, {});
  timeline.host_waits(stream.clock);
}

void Machine::synchronize(Context& context) {
  for (const auto& [handle, stream] : streams.all()) {
    if (stream->capture && stream->context == &context)
      invalidate(*stream->capture, Code::capture_unsupported);
  }
  timeline.host_waits(context.all);
}

Function* Machine::function(CodeModule& module, const std::string& symbol) {
  Function*& function = module.functions[symbol];
  if (function == nullptr) function = &functions.make(Function{&module, symbol});
  return function;
}

CodeModule& Machine::add_module(std::unique_ptr<CodeModule> module) {
  const void* handle = module.get();
  return *modules_.emplace(handle, std::move(module)).first->second;
}

CodeModule& Machine::module(const void* handle) {
  require(modules_.contains(handle), Code::invalid_handle);
  return *modules_.at(handle);
}

void Machine::unload(CodeModule& module) {
  // The lender's checkers still name its lines.
  if (hosting::current_loan() != nullptr) return;
  std::erase_if(host_functions, [&](const auto& entry) { return entry.second->module == &module; });
  std::erase_if(host_variables, [&](const auto& entry) { return entry.second.first == &module; });
  for (const auto& [symbol, function] : module.functions) functions.destroy(function);
  repeats.clear();
  module.unload();
  modules_.erase(&module);
}

}  // namespace kw::libraries
