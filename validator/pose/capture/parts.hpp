#pragma once

#include "pose/capture/reach.hpp"
#include "pose/capture/snapshot.hpp"

namespace ptxgate::pose {

/// What is stored of one allocation.
struct Content {
  std::uint64_t origin = 0;  ///< The address from which offsets count.
  ByteSet stored;
  std::string before;  ///< The stored runs, one after another.
  std::string after;
  std::vector<ByteRun> unset;
  std::map<AccessFacts, std::vector<ByteRun>> stores;
};

/// Gives each stored byte a rule, and makes a part of the bytes that share one.
class Partition {
 public:
  Partition(const Content& content, const ByteSet& reads, const CodeTraits& code);

  /// Whether a stored byte is in a part, and in one that has starting values.
  bool is_kept(std::uint64_t address) const { return labels_[position_of(address)] != kGap; }
  bool has_input(std::uint64_t address) const;

  std::vector<Snapshot::Part> parts(Blobs& blobs) const;

 private:
  using Label = std::uint16_t;
  static constexpr Label kGap = 0;

  std::size_t position_of(std::uint64_t address) const;
  /// Calls `change` once for each label that these bytes have, and gives them what it returns.
  template <class Change>
  void relabel(std::span<const ByteRun> runs, Change change);
  /// Visits each run of bytes with one label: that label, the run, and its position.
  template <class Visit>
  void for_each_run(Visit visit) const;
  Label label_for(const OutputRule& rule);
  void fit_types();

  const Content& content_;
  std::vector<std::size_t> positions_;  ///< Of each stored run among the labels.
  std::vector<Label> labels_;
  std::vector<OutputRule> rules_{1};  ///< By label.
  std::set<Label> may_hold_integers_;
};

}  // namespace ptxgate::pose
