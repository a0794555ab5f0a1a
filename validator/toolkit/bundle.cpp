#include "toolkit/bundle.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include "result/fields.hpp"
#include "suite/stored_kernel.hpp"
#include "support/cbor.hpp"
#include "support/hash.hpp"

// A bundle is a line "ptxgate bundle FORMAT CHECKSUM", and then one zstd frame of CBOR. In
// format 2, each toolkit has a list of products, and an index into it for each request. In format
// 1, it has a product for each request.
namespace ptxgate::toolkit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Product, outcome, bytes, ptx, milliseconds, symbols,
                                                entries)

namespace {

constexpr std::string_view kMagic = "ptxgate bundle ";
constexpr unsigned kFormat = 2;
constexpr std::size_t kLargestContent = std::size_t{2} << 30U;
constexpr std::size_t kLongestHeading = 80;

/// Replaces the path of each file that a kernel needs at run time with what `visit` returns.
template <class Visit>
void for_each_file(Kernel& kernel, Visit visit) {
  if (kernel.source_kind != SourceKind::kCuda) kernel.source = visit(kernel.source.string());
  for (auto& unit : kernel.units) unit = visit(unit.string());
  for (auto& tested : kernel.cases) {
    for (auto& buffer : tested.buffers) {
      for (std::string* file : {&buffer.file, &buffer.expect}) {
        if (!file->empty()) *file = visit(*file);
      }
    }
  }
}

Json stored_toolkit(const BundledToolkit& bundled) {
  const Toolkit& toolkit = bundled.toolkit;
  return {{"root", toolkit.root},
          {"version", toolkit.version},
          {"ptxas", toolkit.ptxas_version},
          {"nvrtc", toolkit.nvrtc_version},
          {"host_compiler", toolkit.host_compiler_version},
          {"capabilities", toolkit.capabilities},
          {"nvcc_program", toolkit.nvcc_program},
          {"ptxas_program", toolkit.ptxas_program},
          {"products", bundled.products.products},
          {"requests", bundled.products.requests}};
}

Recording recording_from(const Json& stored) {
  Recording recording;
  if (stored.contains("requests")) {
    recording = {stored.at("products"), stored.at("requests")};
  } else {
    for (const auto& [request, product] : stored.at("products").items()) {
      recording.requests.emplace(request, recording.products.size());
      recording.products.push_back(product);
    }
  }
  for (const auto& [request, index] : recording.requests) {
    if (index >= recording.products.size()) throw InputError("it lacks the product of " + request);
  }
  return recording;
}

BundledToolkit toolkit_from(const Json& stored) {
  const auto text = [&](const char* key) { return stored.at(key).get<std::string>(); };
  BundledToolkit bundled{{.root = text("root"),
                          .version = text("version"),
                          .ptxas_version = text("ptxas"),
                          .capabilities = stored.at("capabilities"),
                          .nvrtc_version = text("nvrtc"),
                          .host_compiler_version = text("host_compiler"),
                          .nvcc_program = text("nvcc_program"),
                          .ptxas_program = text("ptxas_program")},
                         recording_from(stored)};
  if (bundled.toolkit.capabilities.empty()) throw InputError("a toolkit has no architecture");
  return bundled;
}

std::string compressed(const std::string& content) {
  constexpr int kLevel = 9;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kLevel);
  // The same PTX stands in many products, far apart.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), content.data(), content.size());
  if (ZSTD_isError(size) != 0) throw EnvironmentError(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

Json content_of(std::string_view bytes) {
  const std::string_view heading = bytes.substr(0, bytes.substr(0, kLongestHeading).find('\n'));
  const Strings words = split(heading.substr(0, kLongestHeading), " ");
  const auto format = heading.starts_with(kMagic) && words.size() > 2
                          ? parse_integer<unsigned>(words[2])
                          : std::nullopt;
  if (format > kFormat)
    throw InputError(fmt::format(
        "it has format {}, and this ptxgate reads up to {}; upgrade ptxgate", words[2], kFormat));
  const std::string_view frame = bytes.substr(std::min(bytes.size(), heading.size() + 1));
  if (format < 1U || heading != fmt::format("{}{} {}", kMagic, format.value_or(0), digest(frame)))
    throw InputError(
        "it is damaged or cut short, since its checksum does not match; copy it again, as a binary "
        "file");
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargestContent) throw InputError("it does not unpack to at most 2 GiB");
  std::string content(size, '\0');
  if (ZSTD_decompress(content.data(), size, frame.data(), frame.size()) != size)
    throw InputError("it does not unpack");
  return parse_cbor(content);
}

}  // namespace

bool is_bundle(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && MappedFile(path).bytes().starts_with(kMagic);
}

std::string pack_bundle(const Suite& suite, const std::vector<BundledToolkit>& toolkits) {
  const auto refuse_past_limit = [](std::size_t bytes) {
    if (bytes > kLargestContent)
      throw InputError(
          "a bundle holds at most 2 GiB; split the suite, or use fills in place of .npy files");
  };
  Json content{{"kernels", Json::array()}, {"files", Json::array()}, {"toolkits", Json::array()}};
  std::map<std::string, std::string> numbers;
  std::size_t file_bytes = 0;
  for (Kernel kernel : suite) {
    for_each_file(kernel, [&](const std::string& file) {
      const auto [entry, added] = numbers.try_emplace(file, std::to_string(numbers.size()));
      if (added) {
        refuse_past_limit(file_bytes += fs::file_size(file));
        content["files"].push_back(read_file(file));
      }
      return entry->second;
    });
    content["kernels"].push_back(kernel);
  }
  for (const auto& toolkit : toolkits) content["toolkits"].push_back(stored_toolkit(toolkit));
  std::string bytes;
  Json::to_cbor(content, bytes);
  refuse_past_limit(bytes.size());
  const std::string frame = compressed(bytes);
  return fmt::format("{}{} {}\n", kMagic, kFormat, digest(frame)) + frame;
}

Bundle unpack_bundle(std::string_view bytes) {
  try {
    const Json content = content_of(bytes);
    Bundle bundle{.suite = content.at("kernels"), .files = std::make_unique<ScratchFolder>()};
    for (const auto& toolkit : content.at("toolkits"))
      bundle.toolkits.push_back(toolkit_from(toolkit));
    if (bundle.toolkits.empty()) throw InputError("it holds no toolkit's code");
    for (auto& kernel : bundle.suite) {
      kernel.folder = bundle.files->path();
      for_each_file(kernel, [&](const std::string& name) {
        const std::size_t number = parse_integer<std::size_t>(name).value_or(SIZE_MAX);
        const fs::path file = *bundle.files / std::to_string(number);
        if (!fs::exists(file))
          write_file(file, content.at("files").at(number).get_ref<const std::string&>());
        return file.string();
      });
    }
    return bundle;
  } catch (const Json::exception& error) {
    throw InputError(error.what());
  }
}

Bundle read_bundle(const fs::path& path) {
  try {
    const MappedFile file(path);
    Bundle bundle = unpack_bundle(file.bytes());
    const std::string checksum = digest(file.bytes());
    for (auto& kernel : bundle.suite) {
      kernel.suite = kernel.bundle = path;
      kernel.bundle_checksum = checksum;
    }
    return bundle;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: cannot be read as a bundle: {}", path.string(), error.what()));
  }
}

}  // namespace ptxgate::toolkit
