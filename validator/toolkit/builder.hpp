#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "suite/suite.hpp"
#include "toolkit/batch.hpp"
#include "toolkit/compilers.hpp"
#include "toolkit/loadable_code.hpp"
#include "toolkit/recording.hpp"
#include "toolkit/wrapper.hpp"

namespace ptxgate::toolkit {

/// The assembler's optimisation level. Level 0 is for finding whose fault a wrong result is.
enum class Optimisation { kDefault, kNone };

enum class Linkage { kWhole, kRelocatable };

/// Whether the code gets line information that its own options do not ask for.
enum class Lines { kAsGiven, kAdded };

/// Which generated file includes the source: the one that is run, or the probe of its entries.
enum class Wrapper { kEntries, kProbe };

struct SourceFacts {
  Strings files;  ///< The source, and the project's headers that the compilers have read for it.
  bool tests_arch = false;
  bool tests_nvrtc = false;
};

/// Builds kernels and references with one toolkit. Each product is made at most once, or taken from
/// the cache, and lives as long as the Builder. A compiler's failure is the product's outcome, not
/// an exception. Any thread may call.
class Builder {
 public:
  /// A compiler gets `timeout_seconds` for each architecture.
  Builder(const Toolkit& toolkit, Cache cache, double timeout_seconds);

  /// Answers from what a bundle holds, and runs no tool.
  Builder(const Toolkit& toolkit, const Recording& bundled);

  /// From now on, those of these kernels that share a file and its settings share their products.
  /// Any other kernel is built alone. `archs` replaces the kernels' own, unless it is empty. Call
  /// this before anything is built.
  void build_together(const Suite& suite, const std::vector<CodeRequest>& archs);

  const Toolkit& toolkit() const { return toolkit_; }
  bool is_bundled() const { return recorder_.replays(); }
  Recording recording() const { return recorder_.recording(); }

  const Product& fatbin(const Kernel& kernel, const std::vector<CodeRequest>& code,
                        Optimisation optimisation = Optimisation::kDefault);

  /// PTX and, if `code` asks for machine code, a cubin.
  const Product& nvrtc(const Kernel& kernel, const CodeRequest& code,
                       Optimisation optimisation = Optimisation::kDefault,
                       Lines lines = Lines::kAsGiven);

  /// The PTX is in `bytes` from nvcc, and in `ptx` from NVRTC.
  const Product& nvcc_ptx(const Kernel& kernel, Wrapper wrapper, Architecture architecture,
                          Lines lines = Lines::kAsGiven);
  const Product& nvrtc_probe(const Kernel& kernel, Architecture architecture);

  /// What one of this Builder's probes says about each of the kernel's entries.
  std::vector<ProbedEntry> entries_in(const Product& probe, const Kernel& kernel);

  /// A cubin from ptxas, which stands in for the driver's JIT: a failure is a `jit-error`. The
  /// units of `-rdc` code are assembled apart, and linked by nvlink.
  const Product& assemble(std::string_view ptx, Architecture architecture,
                          Linkage linkage = Linkage::kWhole);

  /// The same for a module that many kernels may ask about.
  const Product& assemble(const LoadableCode::Module& module, Architecture architecture);

  /// A shared library with the reference, and perhaps with others: see reference_suffix.
  const Product& reference(const Kernel& kernel);

  /// Reads a fatbin, a cubin or PTX once, however many kernels it holds. The bytes must stay where
  /// they are for as long as this Builder is used. Throws CorruptImage.
  std::shared_ptr<LoadableCode> loadable(std::string_view bytes);

  /// The same for bytes that may go away.
  std::shared_ptr<LoadableCode> loadable_copy(std::string_view bytes);

  /// The user's own files that the compilers read for the kernel's source, by their real paths. The
  /// source is only preprocessed: by nvcc for each architecture and, if `with_nvrtc` or if there is
  /// no nvcc, by NVRTC for each architecture and target.
  std::set<fs::path> files_of_source(const Kernel& kernel, bool with_nvrtc);

  /// The same for the reference, with the libraries that it is linked with or loads.
  std::set<fs::path> files_of_reference(const Kernel& kernel);

  /// Ask for this after the products that it is to describe.
  SourceFacts source_facts(const Kernel& kernel);

 private:
  struct Membership {
    std::shared_ptr<Batch> batch;
    std::size_t member = 0;
  };

  Unit with_archs(Unit unit) const;
  Membership source_batch(const Kernel& kernel) const;
  Membership reference_batch(const Kernel& kernel) const;
  /// Through the recorder, under the kernel's name and options and `what`.
  const Product& ask(const Kernel& kernel, const Strings& what, Lines lines,
                     const std::function<const Product&()>& make);
  const Product& ask_source(const Kernel& kernel, const Strings& what, Lines lines, Batch::Way way);
  Product link(std::string_view units, Architecture architecture);
  Outcome assembles(std::string_view bytes, const std::vector<CodeRequest>& code);

  const Toolkit& toolkit_;
  double timeout_ = 0;
  Recorder recorder_;
  ProductStore store_;
  Compilers compilers_;
  std::vector<CodeRequest> archs_;
  std::map<std::string, Membership> sources_;  ///< By the kernel's label.
  std::map<std::string, Membership> references_;
  Memo<const Product*, std::map<std::string, ProbedEntry>> probes_;
  Memo<std::pair<const void*, std::size_t>, std::shared_ptr<LoadableCode>> code_by_address_;
  Memo<std::string, std::shared_ptr<LoadableCode>> code_by_digest_;
  Memo<std::pair<std::string, Architecture>, const Product*> assembled_;
  Memo<std::set<fs::path>, Product> source_facts_;
};

}  // namespace ptxgate::toolkit
