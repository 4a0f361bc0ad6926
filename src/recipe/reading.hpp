#pragma once

#include <boost/pfr.hpp>

#include "base/error.hpp"
#include "base/value.hpp"
#include "sys/path.hpp"

namespace wheelsmith::recipe {

/// Gives each flag, number, string, path or list of them the value of the key with the field's name, if the
/// table has one. An unsigned number is a size in bytes. All other fields stay as the caller set them.
template <class Settings>
Settings read_fields(const Value& table, Settings settings = {}) {
  boost::pfr::for_each_field_with_name(settings, [&]<class Member>(std::string_view name, Member& field) {
    const Value& value = table[name];
    if (value.is_null()) return;
    if constexpr (std::same_as<Member, bool>) field = value.flag();
    if constexpr (std::same_as<Member, std::int64_t>) field = value.integer();
    if constexpr (std::same_as<Member, std::uint64_t>) field = value.byte_size();
    if constexpr (std::same_as<Member, std::string> || std::same_as<Member, fs::path>) field = value.text();
    if constexpr (std::same_as<Member, Strings> || std::same_as<Member, Paths>) append(field, value.texts());
  });
  return settings;
}

/// Does the work, and puts the setting's file and line before the message of any Error.
template <class Work>
auto blaming(const Value& setting, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    setting.refuse(error.what());
  }
}

}  // namespace wheelsmith::recipe
