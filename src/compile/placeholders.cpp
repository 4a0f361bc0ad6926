#include "compile/placeholders.hpp"

#include <unistd.h>

#include "base/json_mapping.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "compile/archive_members.hpp"
#include "compile/file_costs.hpp"
#include "sys/folder.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"
#include "toolchain/compiler_wrapper.hpp"

namespace wheelsmith::compile {
namespace {

constexpr std::string_view placeholder_mark = "wheelsmith-placeholder:";
constexpr size_t id_size = 16;
/// A program for Arm is padded to pages of 64 KiB.
constexpr std::uint64_t largest_placeholder = mebibyte / 4;
/// It is set for a command that was put off, and now has to run.
constexpr const char* makes_real = "WHEELSMITH_MAKES_REAL";

struct PutOffCommand {
  Strings argv;
  sys::Environment environment;
  std::string folder;
  Strings inputs;  ///< The files that it reads, and that had placeholders in them.
  /// Ninja deletes these once the command has passed.
  std::map<std::string, std::string> options_files;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PutOffCommand, argv, environment, folder, inputs,
                                                options_files)

const char* template_for(const Strings& options, const CallOutline& outline) {
  const auto has = [&](std::string_view names) {
    return std::ranges::any_of(words(names),
                               [&](const std::string& name) { return contains(options, name); });
  };
  if (!outline.source.empty() || has("-r -dlink --device-link -lib --lib --emit-static-lib")) return "OBJECT";
  return has("-shared --shared") ? "LIBRARY" : "PROGRAM";
}

/// Build tools read this file after each compile.
void write_dependency_file(const Strings& options, const CallOutline& outline) {
  fs::path file;
  if (contains(options, "-MD") || contains(options, "-MMD"))
    file = fs::path(outline.output).replace_extension(".d");
  for (size_t i = 0; i + 1 < options.size(); ++i) {
    if (options[i] == "-MF" || options[i] == "--dependency-output") file = options[i + 1];
  }
  const auto escaped = [](const fs::path& path) { return replace_all(path.native(), " ", "\\ "); };
  if (!file.empty()) sys::write_file(file, fmt("{}: {}\n", escaped(outline.output), escaped(outline.source)));
}

/// The build tool must not see a change, and whoever has the old file open keeps it.
void replace_unseen(const fs::path& file, const sys::File& scratch) {
  const fs::file_time_type time = fs::last_write_time(file);
  scratch.add_permissions(fs::status(file).permissions());
  scratch.publish(file);
  fs::last_write_time(file, time);
}

}  // namespace

void Placeholders::prepare(const toolchain::Toolchain& toolchain) const {
  sys::write_file(folder_ / "placeholder.c", shipped("src/compile/placeholder.c"));
  for (const auto& [kind, option] :
       {std::pair("OBJECT", "-c"), {"LIBRARY", "-shared"}, {"PROGRAM", "-pie"}}) {
    sys::run_to("compile a shard's placeholders",
                {.argv = {toolchain.folder / "bin/cc", option, "-fPIC", fmt("-D{}", kind),
                          fmt("-DRECORDER_OPTION=\"{}\"", toolchain::recorder_option),
                          fmt("-DMAKE_AND_RUN=\"{}\"", make_and_run_option), "placeholder.c", "-o", kind},
                 .environment = {{"PATH", sys::join_paths({toolchain.folder / "bin", toolchain.users_path})}},
                 .folder = folder_});
  }
}

std::int64_t Placeholders::objects_left_out() const {
  return std::ssize(sys::list_folder(folder_, "0*.json")) - std::ssize(sys::list_folder(folder_, "0*.made"));
}

std::string Placeholders::id_in(const ByteSource& content) const {
  if (content.size() > largest_placeholder || !content.starts_with("\177ELF")) return "";
  const std::string id(
      split_once(content.bytes(0, content.size()), placeholder_mark).second.substr(0, id_size));
  return is_hexadecimal(id) && sys::is_file(folder_ / (id + ".json")) ? id : "";
}

bool Placeholders::has_placeholders(const fs::path& file) const {
  if (!sys::is_file(file)) return false;
  const sys::File content = sys::File::open(file);
  // The index of a thin archive stays that of the placeholders, even once its objects are real.
  return !id_in(content).empty() ||
         std::ranges::any_of(archive_members(content), [&](const ArchiveMember& member) {
           if (!member.is_outside) return !id_in(Slice(content, member.offset, member.size)).empty();
           const fs::path object = file.parent_path() / member.name;
           return sys::is_file(object) && (fs::file_size(object) != member.size || has_placeholders(object));
         });
}

Strings Placeholders::placeholders_among_inputs(const Strings& options, const fs::path& output) const {
  Paths named;
  Paths folders;
  Strings libraries;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string& word = options[i];
    append(named, split(word, ','));
    if (!word.starts_with("-L") && !word.starts_with("-l")) continue;
    const std::string value = word.size() == 2 && i + 1 < options.size() ? options[i + 1] : word.substr(2);
    if (word.starts_with("-L")) folders.emplace_back(value);
    if (word.starts_with("-l")) libraries.push_back(value);
  }
  for (const fs::path& folder : folders) {
    for (const std::string& name : libraries) {
      if (name.starts_with(':')) named.push_back(folder / name.substr(1));
      append(named, Paths{folder / fmt("lib{}.so", name), folder / fmt("lib{}.a", name)});
    }
  }
  Strings found;
  for (const fs::path& file : named) {
    if (file == output || !sys::is_file(file)) continue;
    const fs::path real = fs::canonical(file);
    if (real.native().starts_with(run_->cell_folder) && !contains(found, real.native()) &&
        has_placeholders(real))
      found.push_back(real);
  }
  return found;
}

bool Placeholders::put_off(const CompilerCommand& command, const Strings& options, const Paths& options_files,
                           const CallOutline& outline) const {
  if (!run_->shard || command.environment.contains(makes_real)) return false;
  const bool is_object = !outline.source.empty();
  PutOffCommand later = {
      .argv = command.argv, .environment = command.environment, .folder = fs::current_path()};
  if (is_object) {
    if (owner_of(sys::read_file(run_->owners_file()), outline.unit, run_->shard.count) == run_->shard.number)
      return false;
  } else {
    later.inputs = placeholders_among_inputs(options, outline.output);
    if (later.inputs.empty()) return false;
  }
  // The real file is later made under another name, so the command itself must say where its output goes.
  const bool names_its_output = contains(command.argv, "-o") || (is_object && !contains(options, "-o") &&
                                                                 !contains(options, "--output-file"));
  if (!names_its_output || outline.is_probe || (!is_object && outline.kind != CompilerCall::Kind::Link)) {
    for (const std::string& input : later.inputs) make_real(input);
    return false;
  }

  for (const fs::path& file : options_files) later.options_files[sys::normal(file)] = sys::read_file(file);
  const std::string id =
      (is_object ? "0" : "1") +
      sys::fingerprint({fmt("{} {}", CompilerCall::now(), getpid())}).substr(0, id_size - 1);
  sys::write_file(folder_ / (id + ".json"), Json(later).dump(-1, ' ', false, Json::error_handler_t::replace));
  std::string content = sys::read_file(folder_ / template_for(options, outline));
  content.replace(content.find(placeholder_mark) + placeholder_mark.size(), id_size, id);
  sys::File file = sys::File::scratch(outline.output.parent_path());
  file.append(content);
  if (!is_object) file.add_permissions(fs::perms::owner_exec);
  file.publish(outline.output);
  if (is_object) write_dependency_file(options, outline);
  return true;
}

fs::path Placeholders::real_file(const std::string& id) const {
  const sys::FileLock lock(folder_ / (id + ".lock"));
  fs::path made = fs::path(run_->cell_folder) / "tmp/made-after-all" / (id + ".o");
  if (sys::is_file(folder_ / (id + ".made"))) return made;
  auto command = Json::parse(sys::read_file(folder_ / (id + ".json"))).get<PutOffCommand>();
  sys::parallel_for(command.inputs.size(), run_->limits.jobs,
                    [&](size_t i) { make_real(command.inputs[i]); });
  for (const auto& [file, content] : command.options_files) {
    if (!sys::is_file(file)) sys::write_file(file, content);
  }
  sys::make_folder(made.parent_path());
  if (!contains(command.argv, "-o")) append(command.argv, Strings{"-o", ""});
  for (size_t i = 1; i < command.argv.size(); ++i) {
    if (command.argv[i - 1] == "-o") command.argv[i] = made;
  }
  command.environment[makes_real] = "1";
  sys::run_to("make a file that this shard needs after all",
              {.argv = command.argv, .environment = command.environment, .folder = command.folder});
  sys::write_file(folder_ / (id + ".made"), "");
  return made;
}

void Placeholders::make_archive_real(const fs::path& archive) const {
  const sys::File old = sys::File::open(archive);
  const std::vector<ArchiveMember> members = archive_members(old);
  Paths replacements(members.size());
  sys::parallel_for(members.size(), run_->limits.jobs, [&](size_t i) {
    if (members[i].is_outside) {
      make_real(archive.parent_path() / members[i].name);
    } else if (const std::string id = id_in(Slice(old, members[i].offset, members[i].size)); !id.empty()) {
      replacements[i] = real_file(id);
    }
  });

  // It lies beside the archive, since the names in a thin one start from there.
  const fs::path copy = archive.native() + ".real";
  std::string content = old.bytes(0, 8);
  for (size_t i = 0; i < members.size(); ++i) {
    const ArchiveMember& member = members[i];
    if (member.name == "/") continue;
    std::string header = old.bytes(member.offset - ArchiveMember::header_size, ArchiveMember::header_size);
    std::string data;
    if (!member.is_outside)
      data =
          replacements[i].empty() ? old.bytes(member.offset, member.size) : sys::read_file(replacements[i]);
    header.replace(
        48, 10,
        fmt("{:<10}", member.is_outside ? fs::file_size(archive.parent_path() / member.name) : data.size()));
    content.append(header).append(data).append(data.size() % 2, '\n');
  }
  sys::write_file(copy, content);
  sys::run_to(fmt("index {}", archive), {.argv = {"ar", "s", copy}});
  fs::last_write_time(copy, fs::last_write_time(archive));
  fs::rename(copy, archive);
}

void Placeholders::make_real(const fs::path& file) const {
  const sys::FileLock lock(folder_ / (sys::fingerprint({sys::normal(file)}) + ".file-lock"));
  if (!sys::is_file(file)) return;
  const sys::File content = sys::File::open(file);
  if (content.starts_with("!<") && has_placeholders(file)) {
    make_archive_real(file);
  } else if (const std::string id = id_in(content); !id.empty()) {
    sys::File real = sys::File::scratch(file.parent_path());
    real.append(sys::read_file(real_file(id)));
    replace_unseen(file, real);
  }
}

void make_and_run(const Strings& arguments) {
  const RunSettings run = RunSettings::of_this_build();
  const Placeholders placeholders(run);
  const std::string& program = arguments.at(0);
  if (!run.shard) fail("{} is a shard's placeholder, and cannot be run", program);
  placeholders.make_real(program);
  // It would otherwise call wheelsmith again, without end.
  if (const sys::File file = sys::File::open(program);
      file.size() <= largest_placeholder && file.bytes(0, file.size()).contains(placeholder_mark))
    fail("{} is linked with a placeholder that this shard cannot replace", program);
  Strings argv(arguments.begin() + 1, arguments.end());
  std::vector<char*> pointers;
  for (std::string& word : argv) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  sys::fail_with_errno("run", program);
}

}  // namespace wheelsmith::compile
