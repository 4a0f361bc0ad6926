#include "sys/certificate.hpp"

#include <openssl/x509v3.h>

#include <array>
#include <memory>

namespace wheelsmith::sys {

std::optional<Certificate> Certificate::parse(std::string_view der) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
  const std::unique_ptr<X509, decltype(&X509_free)> parsed(
      d2i_X509(nullptr, &bytes, static_cast<long>(der.size())), X509_free);
  if (!parsed) return std::nullopt;
  Certificate certificate;
  for (int i = 0; i < X509_get_ext_count(parsed.get()); ++i) {
    auto* extension = X509_get_ext(parsed.get(), i);
    const ASN1_OCTET_STRING* encoded = X509_EXTENSION_get_data(extension);
    const unsigned char* start = ASN1_STRING_get0_data(encoded);
    const std::unique_ptr<ASN1_UTF8STRING, decltype(&ASN1_UTF8STRING_free)> text(
        d2i_ASN1_UTF8STRING(nullptr, &start, ASN1_STRING_length(encoded)), ASN1_UTF8STRING_free);
    if (!text) continue;
    std::array<char, 128> oid = {};
    OBJ_obj2txt(oid.data(), oid.size(), X509_EXTENSION_get_object(extension), 1);
    certificate.texts[oid.data()].assign(reinterpret_cast<const char*>(ASN1_STRING_get0_data(text.get())),
                                         static_cast<size_t>(ASN1_STRING_length(text.get())));
  }
  const std::unique_ptr<STACK_OF(OPENSSL_STRING), decltype(&X509_email_free)> addresses(
      X509_get1_email(parsed.get()), X509_email_free);
  if (addresses) certificate.email = sk_OPENSSL_STRING_value(addresses.get(), 0);
  return certificate;
}

}  // namespace wheelsmith::sys
