#include <array>

#include "emulator/ptx/addresses.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

struct SpecialRegister {
  std::string_view name;
  Register first;
  bool has_axes = false;
};

constexpr auto kSpecialRegisters = std::to_array<SpecialRegister>({
    {"%tid", Register::thread_x, true},
    {"%ntid", Register::block_dim_x, true},
    {"%ctaid", Register::block_x, true},
    {"%nctaid", Register::grid_dim_x, true},
    {"%clusterid", Register::cluster_x, true},
    {"%nclusterid", Register::cluster_count_x, true},
    {"%cluster_ctaid", Register::block_in_cluster_x, true},
    {"%cluster_nctaid", Register::cluster_dim_x, true},
    {"%cluster_ctarank", Register::cluster_rank},
    {"%cluster_nctarank", Register::cluster_blocks},
    {"%laneid", Register::lane},
    {"%warpid", Register::warp},
    {"%smid", Register::sm},
    {"%nsmid", Register::sm_count},
    {"%dynamic_smem_size", Register::dynamic_shared_bytes},
});

Value* lane_mask(Instruction& in, std::string_view relation) {
  Builder& builder = in.builder();
  Value* equal = builder.CreateShl(builder.getInt32(1), in.special(Register::lane));
  Value* below = builder.CreateSub(equal, builder.getInt32(1));
  if (relation == "eq") return equal;
  if (relation == "lt") return below;
  if (relation == "ge") return builder.CreateNot(below);
  if (relation == "le") return builder.CreateOr(below, equal);
  return relation == "gt" ? builder.CreateNot(builder.CreateOr(below, equal)) : nullptr;
}

/// Cooperative groups keep a grid's barrier in memory whose address the driver leaves in %envreg1
/// and %envreg2. It is null unless the launch is cooperative.
Value* grid_workspace(Instruction& in) {
  Builder& builder = in.builder();
  const Symbol& memory =
      in.frame().linker().system_variable("the grid's barrier", StateSpace::global, 8);
  Value* cooperative = call_hook(builder, "__kw_is_cooperative", {}, builder.getInt32Ty());
  return builder.CreateSelect(builder.CreateIsNotNull(cooperative), address_of(builder, memory),
                              builder.getInt64(0));
}

}  // namespace

Value* read_special_register(Instruction& in, const Operand& operand) {
  Builder& builder = in.builder();
  llvm::StringRef name = operand.name;
  const auto* plain = std::ranges::find(kSpecialRegisters, operand.name, &SpecialRegister::name);
  if (plain != kSpecialRegisters.end()) {
    const std::size_t axis = std::string_view("xyz").find(operand.component);
    in.require(operand.component.size() == (plain->has_axes ? 1 : 0) && axis < 3);
    return in.special(static_cast<Register>(static_cast<unsigned>(plain->first) + axis));
  }
  if (name.consume_front("%lanemask_")) return lane_mask(in, name);
  if (name == "%nwarpid") return builder.getInt32(64);
  if (name == "%is_explicit_cluster") {
    return builder.CreateICmpUGT(in.special(Register::cluster_blocks), builder.getInt32(1));
  }
  if (name == "%envreg1") return builder.CreateLShr(grid_workspace(in), 32);
  if (name == "%envreg2") return grid_workspace(in);
  if (name.starts_with("%clock") || name.starts_with("%globaltimer")) {
    Value* time = call_hook(builder, "__kw_clock", {}, builder.getInt64Ty());
    return name.ends_with("_hi") ? builder.CreateLShr(time, 32) : time;
  }
  // Cooperative groups keep the barriers of tiles that span warps here.
  if (name == "%reserved_smem_offset_1") {
    return address_of(builder,
                      in.frame().linker().system_variable("reserved", StateSpace::shared, 512));
  }
  for (const char* known : {"%envreg", "%pm", "%gridid", "%reserved_smem", "%total_smem_size",
                            "%aggr_smem_size", "%current_graph_exec"}) {
    in.require(!name.starts_with(known));
  }
  return nullptr;
}

}  // namespace kw::emulator::ptx
