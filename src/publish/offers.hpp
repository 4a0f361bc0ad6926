#pragma once

#include "publish/destination.hpp"
#include "store/manifest.hpp"

namespace wheelsmith::publish {

/// One choice on an index's front page, and the wheel that it leads to.
struct Offer {
  std::string gpu;        ///< "CUDA 13.0 (sm_80, sm_90), x86_64"
  std::string framework;  ///< "torch 2.12", or empty.
  std::string python;     ///< "3.12", or empty for a wheel that only says which is the oldest.
  std::string file;
  std::string channel;
  std::string url;  ///< Its address, if it is not beside its page.
  Strings requirements;
  Strings indexes;  ///< Those that it needs beside its channel.
  std::string what_has_run;
};

/// Returns the offers of each channel's newest release, which is a pre-release only if it has no other.
std::vector<Offer> offers_among(const std::vector<Listed>& files,
                                const std::function<store::Manifest(const Listed&)>& manifest_of);

/// Returns what follows `pip install` or `uv pip install`.
Strings install_arguments(const Strings& requirements, const std::string& channel_url,
                          const Strings& indexes);

Value offers_json(const std::vector<Offer>& offers);
std::vector<Offer> offers_in(const Value& json);

}  // namespace wheelsmith::publish
