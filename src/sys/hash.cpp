#include "sys/hash.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sys/file.hpp"
#include "sys/host.hpp"

namespace wheelsmith::sys {
namespace {

const EVP_MD* find_algorithm(std::string_view name) {
  if (name == "sha256") {
    static const EVP_MD* const usual = EVP_MD_fetch(nullptr, "sha256", nullptr);
    return usual;
  }
  if (name == "blake2b") return EVP_blake2b512();
  if (name == "blake2s") return EVP_blake2s256();
  return EVP_get_digestbyname(replace_all(name, "_", "-").c_str());
}

EVP_MD_CTX* unwrap(const std::shared_ptr<void>& context) { return static_cast<EVP_MD_CTX*>(context.get()); }

}  // namespace

void ignore_build_machines_openssl_settings() {
  if (variable("OPENSSL_CONF").empty()) OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

Hasher::Hasher(std::string_view algorithm, size_t digest_size) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  const EVP_MD* found = find_algorithm(algorithm);
  const std::array size = {OSSL_PARAM_construct_size_t("size", &digest_size), OSSL_PARAM_construct_end()};
  if (!found || EVP_DigestInit_ex2(unwrap(context_), found, digest_size == 0 ? nullptr : size.data()) != 1) {
    fail("the hash '{}' is not available", algorithm);
  }
}

bool Hasher::knows(std::string_view algorithm) { return find_algorithm(algorithm) != nullptr; }

void Hasher::add(std::string_view bytes) { EVP_DigestUpdate(unwrap(context_), bytes.data(), bytes.size()); }

std::string Hasher::finish() {
  std::string digest(EVP_MAX_MD_SIZE, '\0');
  unsigned length = 0;
  EVP_DigestFinal_ex(unwrap(context_), reinterpret_cast<unsigned char*>(digest.data()), &length);
  digest.resize(length);
  return digest;
}

std::string sha256_of(const ByteSource& source) {
  Hasher hasher;
  source.stream([&](std::string_view block) { hasher.add(block); });
  return hex(hasher.finish());
}

std::string sha256_of_file(const fs::path& path) { return sha256_of(File::open(path)); }

std::string fingerprint(const Strings& parts) {
  Hasher hasher;
  for (const std::string& part : parts) {
    hasher.add(encode_number(part.size(), 8));
    hasher.add(part);
  }
  return hex(hasher.finish()).substr(0, 16);
}

std::string base64(std::string_view bytes) {
  std::string text((round_up(bytes.size(), 3) / 3 * 4) + 1, '\0');
  const int length =
      EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                      reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  text.resize(static_cast<size_t>(length));
  return text;
}

std::string base64_decoded(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int length =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // OpenSSL counts the padding as bytes.
  const int padding = static_cast<int>(text.ends_with("=")) + static_cast<int>(text.ends_with("=="));
  bytes.resize(static_cast<size_t>(std::max(length - padding, 0)));
  return bytes;
}

std::string base64_url(std::string_view bytes) {
  return replace_all(replace_all(replace_all(base64(bytes), "+", "-"), "/", "_"), "=", "");
}

}  // namespace wheelsmith::sys
