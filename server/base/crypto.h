#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace oncepay {

// The 32 bytes of the digest.
std::string Sha256(std::string_view data);

std::string HmacSha256(std::string_view key, std::string_view data);

// AES-256-GCM under a key of 32 bytes. What is sealed opens only with the same `label`.
std::string Seal(std::string_view key, std::string_view label, std::string_view secret);
std::optional<std::string> Unseal(std::string_view key, std::string_view label,
                                  std::string_view sealed);

// Its time does not tell where they differ.
bool SecretsAreEqual(std::string_view one, std::string_view other);

// Unpredictable bytes, as twice as many hexadecimal digits.
std::string RandomHex(size_t bytes);

// `prefix` and 32 hexadecimal digits. Later ids sort higher, which keeps index writes together.
std::string NewId(std::string_view prefix);

// An id of the same form, which `identity` alone decides.
std::string DerivedId(std::string_view prefix, std::string_view identity);

}  // namespace oncepay
