#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "absl/log/absl_check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace oncepay {

std::string Sha256(std::string_view data) {
  // Fetched once: OpenSSL would otherwise look the algorithm up on every call.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  ABSL_CHECK(EVP_Digest(data.data(), data.size(), reinterpret_cast<unsigned char*>(digest.data()),
                        nullptr, algorithm, nullptr));
  return digest;
}

std::string HmacSha256(std::string_view key, std::string_view data) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  ABSL_CHECK(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
                  reinterpret_cast<const unsigned char*>(data.data()), data.size(),
                  reinterpret_cast<unsigned char*>(digest.data()), nullptr) != nullptr);
  return digest;
}

bool SecretsAreEqual(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

std::string DerivedId(std::string_view prefix, std::string_view identity) {
  return std::string(prefix) + absl::BytesToHexString(Sha256(identity).substr(0, 16));
}

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  ABSL_CHECK(RAND_bytes(reinterpret_cast<unsigned char*>(random.data()), static_cast<int>(bytes)) ==
             1);
  return absl::BytesToHexString(random);
}

std::string NewId(std::string_view prefix) {
  return absl::StrCat(prefix, absl::Hex(absl::ToUnixMicros(absl::Now()), absl::kZeroPad14),
                      RandomHex(9));
}

}  // namespace oncepay
