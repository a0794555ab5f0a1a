#include "sim/exec/special_registers.hpp"

namespace ptxgate::sim {
namespace {

using Table = std::map<std::string, SpecialRegister>;
using Place = const ThreadPlace&;

template <auto kRead>
void add_axes(Table& table, const std::string& name, Varies varies = Varies::kByWarp) {
  table[name + ".x"] = {[](Place at) -> Word { return kRead(at)[0]; }, varies};
  table[name + ".y"] = {[](Place at) -> Word { return kRead(at)[1]; }, varies};
  table[name + ".z"] = {[](Place at) -> Word { return kRead(at)[2]; }, varies};
}

Dimensions thread_index(Place at) {
  return coordinates_of(at.thread, at.launch.shape.block);
}
Dimensions block_size(Place at) {
  return at.launch.shape.block;
}
Dimensions block_index(Place at) {
  return at.block.position;
}
Dimensions grid_size(Place at) {
  return at.launch.shape.grid;
}
Dimensions cluster_size(Place at) {
  return at.launch.cluster_shape();
}
Dimensions index_in_cluster(Place at) {
  return coordinates_of(at.block.rank, cluster_size(at));
}
Dimensions cluster_index(Place at) {
  return divided(block_index(at), cluster_size(at));
}
Dimensions cluster_count(Place at) {
  return divided(grid_size(at), cluster_size(at));
}

Word lanes_below(Place at) {
  return low_bits(at.thread % kLanes);
}
Word lanes_up_to(Place at) {
  return low_bits((at.thread % kLanes) + 1);
}

/// Blocks are dealt to the SMs in turn.
Word multiprocessor(Place at) {
  return ((at.block.cluster->number * volume(cluster_size(at))) + at.block.rank) %
         at.launch.multiprocessors;
}

Word total_shared_bytes(Place at) {
  return aligned_up(at.launch.program.static_shared_bytes + at.launch.shape.dynamic_shared, 128);
}

Table make_table() {
  using enum Varies;
  Table table{
      {"%laneid", {[](Place at) -> Word { return at.thread % kLanes; }, kByLane}},
      {"%lanemask_eq", {[](Place at) { return lanes_up_to(at) ^ lanes_below(at); }, kByLane}},
      {"%lanemask_lt", {lanes_below, kByLane}},
      {"%lanemask_le", {lanes_up_to, kByLane}},
      {"%lanemask_ge", {[](Place at) { return lanes_below(at) ^ kAllLanes; }, kByLane}},
      {"%lanemask_gt", {[](Place at) { return lanes_up_to(at) ^ kAllLanes; }, kByLane}},
      {"%cluster_ctarank", {[](Place at) -> Word { return at.block.rank; }}},
      {"%cluster_nctarank", {[](Place at) { return volume(cluster_size(at)); }}},
      {"%is_explicit_cluster",
       {[](Place at) { return Word{at.launch.shape.cluster.has_value()}; }, kByWarp, 1}},
      {"%dynamic_smem_size", {[](Place at) -> Word { return at.launch.shape.dynamic_shared; }}},
      {"%total_smem_size", {total_shared_bytes, kByWarp, 32, true}},
      {"%smid", {multiprocessor, kByBlock, 32, true}},
      {"%nsmid", {[](Place at) { return at.launch.multiprocessors; }, kByWarp, 32, true}},
      {"%warpid", {[](Place at) -> Word { return at.thread / kLanes; }, kByWarp, 32, true}},
      {"%nwarpid",
       {[](Place at) { return at.launch.warps_per_multiprocessor; }, kByWarp, 32, true}},
      {"%gridid", {[](Place at) { return at.launch.number; }, kByWarp, 64, true}},
      // Cooperative groups find the scratch of large tiles, and the grid's barrier, through these.
      {"%reserved_smem_offset_1",
       {[](Place at) { return (Word{at.block.rank} << kRankShift) + kReservedShared.offset; }}},
      {"%envreg1", {[](Place at) { return at.launch.grid_workspace >> 32U; }}},
      {"%envreg2", {[](Place at) { return at.launch.grid_workspace & low_bits(32); }}}};
  add_axes<thread_index>(table, "%tid", kByLane);
  add_axes<block_size>(table, "%ntid");
  add_axes<block_index>(table, "%ctaid", kByBlock);
  add_axes<grid_size>(table, "%nctaid");
  add_axes<index_in_cluster>(table, "%cluster_ctaid");
  add_axes<cluster_size>(table, "%cluster_nctaid");
  add_axes<cluster_index>(table, "%clusterid", kByBlock);
  add_axes<cluster_count>(table, "%nclusterid");
  return table;
}

}  // namespace

const Table& special_registers() {
  static const Table kTable = make_table();
  return kTable;
}

}  // namespace ptxgate::sim
