#include "testing/mock_gpu.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "base/wording.hpp"
#include "elf/demangle.hpp"
#include "elf/editor.hpp"
#include "sys/folder.hpp"
#include "testing/imports.hpp"
#include "testing/mock_code.hpp"
#include "testing/mock_topology.hpp"
#include "testing/oldest_system.hpp"
#include "testing/smoke.hpp"

namespace wheelsmith::testing {
namespace {

/// Without the search path of the machine that wheelsmith was compiled on.
void write_driver(const fs::path& path) {
  const MemorySource built{std::string(shipped("drivers/libmock-amdgpu.so"))};
  const elf::EditedFile driver(built, elf::Summary::read(built), {.rpath = Strings()});
  sys::write_file(path, driver.bytes(0, driver.size()));
}

class MockGpu {
 public:
  MockGpu(const CleanRoom& room, gpu::Target target, Strings modules)
      : room_(&room),
        target_(std::move(target)),
        modules_(std::move(modules)),
        settings_(room.wheel().policy().config.toml("mock_gpu.toml")),
        folder_(room.folder() / "mock-gpu") {
    sys::reset_folder(folder_);
    write_driver(driver());
    write_mock_topology(folder_ / "topology", target_, settings_);
    sys::write_file(folder_ / "mock_probe.py", shipped("src/testing/mock_probe.py"));
  }

  Case load() const {
    const MockCode code = code_to_load(*room_, target_);
    return with_and_without_system_libstdcxx([&](const sys::Environment& more) {
      probe(room_->python({"-s", "-S"}), more, code, "");
      return Case{.message =
                      fmt("the runtime finds it and loads {}{}", count_of(code.objects.size(), "code object"),
                          code.omissions.empty() ? "" : ", but not " + abridged(code.omissions, 3))};
    });
  }

  Case launch(const recipe::SmokeCheck& check) const {
    return with_and_without_system_libstdcxx([&](const sys::Environment& more) {
      sys::remove_tree(dispatches());
      run_smoke_check_with(more, check, *room_, modules_);
      return judge_dispatches();
    });
  }

  /// A check that needs a shell or a compiler cannot be repeated there.
  Case repeat_on_oldest_system(const std::vector<const recipe::SmokeCheck*>& checks) const {
    const MockCode code = code_to_load(*room_, target_);
    std::vector<Case> launches;
    Case result = on_oldest_system(*room_, driver(), [&](const sys::Command& python) {
      probe(python, variables(), code, "");
      for (const recipe::SmokeCheck* check : checks) {
        if (check->extension.empty() && (!check->code.empty() || check->script.extension() == ".py"))
          launches.push_back(repeat(*check, python, {.libraries = code.libraries}));
      }
    });
    for (const Case& launch : launches) {
      result.message += "; " + launch.message;
      if (launch.outcome == Outcome::NotRun) result.outcome = Outcome::NotRun;
    }
    return result;
  }

 private:
  fs::path driver() const { return folder_ / "lib/libmock-amdgpu.so"; }
  fs::path dispatches() const { return folder_ / "dispatches"; }

  fs::path started_a_program() const { return folder_ / "started-a-program"; }

  /// `check` is given the variables that put a process on the mock GPU.
  Case with_and_without_system_libstdcxx(const std::function<Case(const sys::Environment&)>& check) const {
    sys::Environment more = preloading();
    Case alone = check(more);
    more["WHEELSMITH_MOCK_USES_LIBSTDCXX"] = "1";
    try {
      check(more);
    } catch (const Rejected& error) {
      fail<Rejected>("{}, {}", after_system_libstdcxx, error.what());
    }
    return alone;
  }

  Case repeat(const recipe::SmokeCheck& check, const sys::Command& python, const MockCode& code) const {
    const fs::path script = folder_ / "check.py";
    sys::write_file(script, check.code.empty() ? sys::read_file(check.script) : check.code);
    for (const fs::path& earlier : {dispatches(), started_a_program()}) sys::remove_tree(earlier);
    try {
      probe(python, variables(), code, script);
      return judge_dispatches();
    } catch (const Rejected& error) {
      // Other programs get neither the old system nor the mock, so a launch that is left to them cannot work.
      if (!sys::is_file(started_a_program()) ||
          (sys::is_file(dispatches()) && fs::file_size(dispatches()) > 0))
        throw;
      return {.outcome = Outcome::NotRun,
              .message = fmt("'{}' starts another program, and cannot be repeated there: {}", check.name,
                             lines(error.what()).back())};
    }
  }

  sys::Environment variables() const {
    sys::Environment variables = {{"WHEELSMITH_MOCK_TOPOLOGY", folder_ / "topology"},
                                  {"WHEELSMITH_MOCK_DISPATCHES", dispatches()},
                                  {"HSA_XNACK", target_.features.contains("xnack+") ? "1" : "0"}};
    // The user's own choice among real GPUs would hide this one.
    for (const char* name : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"})
      variables[name] = "0";
    for (const auto& [name, value] : settings_["variables"].fields()) variables[name] = value.text();
    return variables;
  }

  /// The driver goes by its bare name, since LD_PRELOAD cannot hold a path with a space.
  sys::Environment preloading() const {
    sys::Environment all = variables();
    const sys::Environment usual = room_->command({}).environment;
    for (const auto& [name, ours] :
         {std::pair("LD_PRELOAD", driver().filename()), {"LD_LIBRARY_PATH", driver().parent_path()}})
      all[name] = usual.contains(name) ? sys::join_paths({ours, usual.at(name)}) : ours.native();
    return all;
  }

  void probe(sys::Command python, const sys::Environment& more, const MockCode& code,
             const fs::path& script) const {
    const fs::path report = folder_ / "runtime";
    sys::remove_tree(report);
    const auto object_json = [](const MockCode::Object& object) {
      return Value::table({{"path", object.file.native()}, {"offset", object.offset}, {"name", object.name}});
    };
    sys::write_file(folder_ / "plan.json",
                    to_json(Value::table({{"site_packages", room_->site_packages().native()},
                                          {"modules", modules_},
                                          {"libraries", code.libraries},
                                          {"code", mapped(code.objects, object_json)},
                                          {"script", script.native()},
                                          {"started_a_program", started_a_program().native()},
                                          {"report", report.native()}})));
    append(python.argv, Strings{folder_ / "mock_probe.py", folder_ / "plan.json"});
    for (const auto& [name, value] : more) python.environment[name] = value;
    const sys::Outcome outcome = sys::run(python);
    if (!outcome.ok() || !sys::is_file(report))
      fail<Rejected>("it failed ({}):\n{}", outcome.ok() ? "Python ended early" : outcome.status_text(),
                     last_lines(outcome.output, 8));
    const fs::path runtime = sys::read_file(report);
    if (!sys::is_inside(runtime, room_->environment()) &&
        !matches_any(room_->wheel().request.external, elf::Summary::read(sys::File::open(runtime)).soname))
      fail<Rejected>("it works only on this machine's HIP runtime, which users will not have: {}", runtime);
  }

  Case judge_dispatches() const {
    const std::string log = sys::is_file(dispatches()) ? sys::read_file(dispatches()) : "";
    Strings kernels;
    for (const std::string_view name : lines(log)) {
      if (!name.empty() && !matches_any(settings_["runtime_kernels"].texts(), name)) {
        const std::string spelled = replace_all(elf::demangled(name), "(anonymous namespace)::", "");
        add_unique(kernels, std::string(split_once(spelled, "(").first));
      }
    }
    if (!kernels.empty()) return {.message = "it launches " + abridged(kernels)};
    if (log.empty() || !trim(log).empty())
      fail<Rejected>("it launched no kernel, apart from any of the runtime's own");
    return {.outcome = Outcome::NotRun,
            .message = "with this runtime, the wheel's kernels cannot be told from the runtime's own"};
  }

  const CleanRoom* room_;
  gpu::Target target_;
  Strings modules_;
  Value settings_;
  fs::path folder_;
};

void run_for(const gpu::Target& target, const CleanRoom& room, Result& result) {
  const Candidate& wheel = room.wheel();
  const MockGpu mock(room, target, result.imported);
  const std::string id = "mock GPU " + target.text();
  if (!result.check(id, [&] { return mock.load(); }, Case::Kind::MockGpu)) return;
  std::vector<const recipe::SmokeCheck*> passed;
  for (const recipe::SmokeCheck& check : wheel.request.settings.smoke) {
    if (check.mock_gpu &&
        result.check(
            fmt("{}, smoke: {}", id, check.name), [&] { return mock.launch(check); }, Case::Kind::MockGpu))
      passed.push_back(&check);
  }
  if (wheel.request.settings.oldest_glibc && !wheel.platform.version.empty())
    result.check(
        id + " on the oldest glibc", [&] { return mock.repeat_on_oldest_system(passed); },
        Case::Kind::MockGpu);
}

}  // namespace

void run_on_mock_gpu(const CleanRoom& room, Result& result) {
  const Candidate& wheel = room.wheel();
  // Beside a real GPU, the wheel's conditions name only that one.
  const gpu::Targets& asked = wheel.request.variant.targets;
  gpu::Targets targets = asked.empty() ? wheel.condition_context.variant.targets : asked;
  std::erase_if(targets, [](const gpu::Target& target) {
    return target.family != gpu::Family::Rocm || !gpu::Target::parse(target.name);
  });
  if (targets.empty() || wheel.is_foreign()) {
    const auto skip = [&] {
      if (wheel.condition_context.variant.family == gpu::Family::Rocm && !wheel.is_foreign())
        fail("{} does not say which GPU it is for; name one with --arch", wheel.facts.file_name);
      return Case{.outcome = Outcome::Skipped,
                  .message = "only wheels for AMD's GPUs can run on it, without emulation"};
    };
    result.check("mock GPU", skip, Case::Kind::MockGpu);
    return;
  }
  for (const gpu::Target& target : targets) run_for(target, room, result);
  result.notes.emplace_back(
      "the mock GPU executes no instruction, so it shows nothing about the kernels' results");
}

}  // namespace wheelsmith::testing
