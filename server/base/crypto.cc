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
namespace {

// What is sealed is a nonce, a tag and the text.
constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;

std::string RandomBytes(size_t bytes) {
  std::string random(bytes, '\0');
  ABSL_CHECK(RAND_bytes(reinterpret_cast<unsigned char*>(random.data()), static_cast<int>(bytes)) ==
             1);
  return random;
}

// In place.
bool RunGcm(std::string_view key, std::string_view label, bool seals, std::string& box) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  };
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owned(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* cipher = owned.get();
  auto* tag = reinterpret_cast<unsigned char*>(box.data()) + kNonceBytes;
  unsigned char* text = tag + kTagBytes;
  int length = 0;
  return EVP_CipherInit(cipher, EVP_aes_256_gcm(), bytes(key), bytes(box), seals ? 1 : 0) == 1 &&
         EVP_CipherUpdate(cipher, nullptr, &length, bytes(label), static_cast<int>(label.size())) ==
             1 &&
         EVP_CipherUpdate(cipher, text, &length, text,
                          static_cast<int>(box.size()) - kNonceBytes - kTagBytes) == 1 &&
         (seals || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag) == 1) &&
         EVP_CipherFinal_ex(cipher, text, &length) == 1 &&
         (!seals || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag) == 1);
}

}  // namespace

std::string Seal(std::string_view key, std::string_view label, std::string_view secret) {
  std::string box = absl::StrCat(RandomBytes(kNonceBytes + kTagBytes), secret);
  ABSL_CHECK(RunGcm(key, label, /*seals=*/true, box));
  return box;
}

std::optional<std::string> Unseal(std::string_view key, std::string_view label,
                                  std::string_view sealed) {
  std::string box(sealed);
  if (box.size() < kNonceBytes + kTagBytes || !RunGcm(key, label, /*seals=*/false, box))
    return std::nullopt;
  return box.substr(kNonceBytes + kTagBytes);
}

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

std::string RandomHex(size_t bytes) { return absl::BytesToHexString(RandomBytes(bytes)); }

std::string NewId(std::string_view prefix) {
  return absl::StrCat(prefix, absl::Hex(absl::ToUnixMicros(absl::Now()), absl::kZeroPad14),
                      RandomHex(9));
}

}  // namespace oncepay
