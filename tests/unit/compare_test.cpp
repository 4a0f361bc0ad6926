#include <doctest/doctest.h>

#include "base/msgpack.hpp"
#include "base/text.hpp"
#include "compare/kernels.hpp"
#include "compare/losses.hpp"
#include "compare/pairing.hpp"
#include "elf/demangle.hpp"
#include "release_fixtures.hpp"

namespace wheelsmith::compare::compare_test {
namespace {

Profile profile(const std::string& tag, const std::string& first_library = "", const std::string& second = "",
                const std::string& second_name = "b") {
  Profile wheel = Profile::of_file_name(fmt("frame-1-{}.whl", tag), fixtures::shipped().platforms);
  if (!first_library.empty()) wheel.add_libraries(gpu_code_in(Value::table({{"a", first_library}})));
  if (!second.empty()) wheel.add_libraries(gpu_code_in(Value::table({{second_name, second}})));
  return wheel;
}

std::string lost(const Profile& older, const Profile& newer) {
  return join(lost_gpus(older, {&newer}, fixtures::shipped().gpus), ", ");
}

std::string lost(const std::string& older, const std::string& newer) {
  return lost(profile("py3-none-any", older), profile("py3-none-any", newer));
}

/// Returns the version that `version` follows among the others, or "none".
std::string followed(const std::string& version, const std::string& others) {
  const auto identity = [](const std::string& it) {
    return store::Identity::of(pep::WheelName::parse(fmt("frame-{}-py3-none-any.whl", it)), {});
  };
  const Sources older =
      mapped(words(others), [&](const std::string& it) { return Source{.identity = identity(it)}; });
  const auto found =
      pair_variants(older, {identity(version)}, fixtures::shipped().platforms).successions.at(0).older;
  return found.empty()
             ? "none"
             : join(mapped(found, [&](size_t i) { return older[i].identity.name.version_text; }), " ");
}

/// Each digit is the size of one copy of a kernel.
WheelKernels files(const std::map<std::string, std::string>& sizes_by_path) {
  WheelKernels wheel;
  for (const auto& [path, sizes] : sizes_by_path) {
    gpu::KernelIndex index;
    for (const char size : sizes)
      index.by_symbol["k"].push_back(
          {.target = "sm_90", .code = {.bytes = static_cast<std::uint64_t>(size - '0')}});
    wheel[path] = std::make_shared<gpu::KernelIndex>(index);
  }
  return wheel;
}

std::string changes(const WheelKernels& older, const WheelKernels& newer) {
  const auto size = [](const std::optional<gpu::KernelCode>& code) {
    return code ? std::to_string(code->bytes) : "";
  };
  return join(mapped(kernel_changes(older, newer)["k"],
                     [&](const KernelChange& it) { return size(it.older) + ">" + size(it.newer); }),
              " ");
}

}  // namespace

TEST_CASE("a GPU is lost if the old code ran on it and the new code does not") {
  CHECK(lost("sm_80 sm_86", "sm_80").empty());
  CHECK(lost("sm_80", "sm_86") == "sm_80");
  CHECK(lost("sm_90", "sm_90a").empty());
  CHECK(lost("sm_100", "sm_100a").starts_with("sm_103"));
  CHECK(lost("sm_90", "compute_80").empty());
  CHECK(lost("sm_120 compute_120", "sm_120") == "later GPUs (PTX)");
  CHECK(lost("sm_89 compute_89", "sm_89 compute_100") == "sm_90");
  CHECK(lost("gfx90a:xnack+ gfx90a:xnack-", "gfx90a").empty());
  CHECK(lost("gfx90a:xnack+ gfx90a:xnack-", "gfx90a:xnack-") == "gfx90a:xnack+");
  CHECK(lost("gfx1100 gfx1101", "gfx11-generic").empty());
  CHECK(lost("gfx11-generic", "gfx1100").starts_with("gfx1101"));
  CHECK(lost("gfx942", "") == "gfx942");
}

TEST_CASE("one library can lose a GPU, unless one that is named after it takes it over") {
  const std::string tag = "py3-none-any";
  CHECK(lost(profile(tag, "gfx942 gfx950", "gfx942"), profile(tag, "gfx950", "gfx942")) == "gfx942 in a");
  CHECK(lost(profile(tag, "gfx942 gfx950"), profile(tag, "gfx950", "gfx942", "a_gfx942")).empty());
  CHECK(lost(profile(tag, "gfx942 gfx950"), profile(tag, "gfx950", "gfx942")) == "gfx942 in a");
  CHECK(lost(profile(tag, "gfx942", "gfx942 gfx950"), profile(tag, "gfx942", "gfx950", "renamed")) ==
        "gfx942 in b");
  CHECK(lost(profile(tag, "gfx942", "gfx942"), profile(tag, "gfx942", "sm_90", "other_vendor")).empty());
  Profile retired = profile(tag, "sm_80 sm_90", "sm_80 sm_90", "a_cuda120");
  Profile now = profile(tag, "sm_80 sm_90", "sm_90", "hopper");
  for (Profile* wheel : {&retired, &now})
    wheel->add_libraries(gpu_code_in(Value::table({{"a_cuda124", "sm_80 sm_90"}})));
  CHECK(lost(retired, now).empty());
}

TEST_CASE("the Pythons that are lost") {
  const auto pythons = [](const std::string& older, const std::string& newer) {
    const Profile before = profile(older + "-win32");
    const Profile now = profile(newer + "-win32");
    return join(mapped(lost_pythons({&before}, {&now}, fixtures::shipped())["win32"], &pep::Python::text),
                " ");
  };
  CHECK(pythons("cp39-abi3", "cp311-abi3") == "3.9 3.10");
  CHECK(pythons("cp312-cp312", "cp310-abi3").empty());
  CHECK(pythons("cp314-cp314t", "cp310-abi3") == "3.14t");
  CHECK(pythons("py3-none", "cp310-abi3").empty());
}

TEST_CASE("which earlier release a wheel follows") {
  CHECK(followed("2.0", "1.0 1.1 3.0") == "1.1");
  CHECK(followed("2.0", "1.0 2.0rc1") == "1.0");
  CHECK(followed("2.0rc2", "1.0 2.0rc1") == "2.0rc1");
  CHECK(followed("2.0", "3.0 4.0") == "3.0");
  CHECK(followed("2+cu128", "1+cu126 1+cu130 1+cpu") == "1+cu126");
  CHECK(followed("3+cu128", "1+cu128 2+cu130") == "1+cu128");
  CHECK(followed("2+gfx950", "1+gfx942") == "none");
  CHECK(followed("1.0a0+rocm7.14.0a20260603", "1.0a0+rocm7.14.0a20260601 1.0a0+rocm7.14.0a20260602") ==
        "1.0a0+rocm7.14.0a20260602");
}

TEST_CASE("a kernel changes in one library although another keeps the old code") {
  CHECK(changes(files({{"a", "1"}, {"b", "1"}}), files({{"a", "1"}, {"b", "2"}})) == "1>2");
  CHECK(changes(files({{"a", "1"}, {"b", "1"}}), files({{"a", "2"}, {"b", "2"}})) == "1>2");
  CHECK(changes(files({{"a", "1"}, {"b", "1"}}), files({{"c", "1"}})).empty());
}

TEST_CASE("a pure fallback does not follow a compiled wheel that has a successor") {
  const Profile old = profile("cp312-cp312-win32");
  const Profile pure = profile("py3-none-any");
  CHECK(predecessor_of(pure, {&old}, {&pure}) == &old);
  CHECK(predecessor_of(pure, {&old}, {&pure, &old}) == nullptr);
}

TEST_CASE("copies of a kernel are compared by their code, wherever they are") {
  CHECK(changes(files({{"a", "11"}}), files({{"b", "1"}})).empty());
  CHECK(changes(files({{"a", "11"}}), files({{"a", "22"}})) == "1>2");
  CHECK(changes(files({{"a", "12"}}), files({{"b", "23"}})) == "1>3");
  CHECK(changes(files({{"a", "1"}, {"b", "9"}}), files({{"a", "8"}, {"b", "2"}})) == "1>8 9>2");
  CHECK(changes(files({{"a", "1"}}), files({{"a", "12"}})) == ">2");
}

TEST_CASE("a kernel's name leaves out the file that it was compiled from") {
  const auto name = [](const char* symbol) { return gpu::kernel_name(gpu::stable_symbol(symbol)); };
  CHECK(name("_ZN3fp829_GLOBAL__N__2a9d2fca_4_k_cu_c4anonEPf") == "fp8::(anonymous namespace)::anon(float*)");
  CHECK(name("_ZN27_INTERNAL_2a9d2fca_4_k_cu_c4statEPf") == "stat(float*)");
  CHECK(name("__nv_static_18__2a9d2fca_4_k_cu_c__Z4statPf") == "stat(float*)");
  CHECK(name("_ZL4statPf.intern.9f3a") == "stat(float*)");
  CHECK(gpu::template_name("_ZN2at6native4tileIfLi64EEEvPT_") == "at::native::tile");
  CHECK(gpu::template_name("plain") == "plain");
}

TEST_CASE("a long name is demangled, and one that doubles without end is not") {
  std::string arguments;
  for (int i = 0; i < 1000; ++i) arguments += "Li7E";
  CHECK(elf::demangled(fmt("_Z1kI{}Evv", arguments)).starts_with("void k<7, 7,"));
  std::string bomb = "_Z1f1AIiiE";
  for (const char c : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"))
    bomb += fmt("S_IS{0}_S{0}_E", c);
  CHECK(elf::demangled(bomb.substr(0, 20)) == "f(A<int, int>, A<A<int, int>, A<int, int> >)");
  CHECK(elf::demangled(bomb) == bomb);
}

TEST_CASE("MessagePack can leave out one key's lists") {
  const Value table = parse_msgpack("\x82\xA1k\x92\x81\xA1m\x01\x90\xA1m\x02", "k");
  CHECK(table["k"].is_null());
  CHECK(table["m"].integer() == 2);
}

}  // namespace wheelsmith::compare::compare_test
