#pragma once

// Requests to Adyen's Checkout API, and what its answers mean.

#include "adapters/adapter.h"
#include "adapters/json.h"

namespace oncepay {

// Beside letters and digits.
inline constexpr std::string_view kMerchantSigns = "_-.";

struct AdyenRequest {
  std::string path;
  Json body;
  // A request that has one is sent again only with the same bytes.
  std::string key;
  // It is not sent after this.
  absl::Time send_by = absl::InfiniteFuture();
  const char* method = "POST";
};

// Unless it is OK or a refusal, Adyen may or may not have acted.
struct AdyenAnswer {
  bool ok = false;
  bool is_refusal = false;
  bool refuses_key = false;
  // Adyen may repeat this answer for as long as it knows the key.
  bool is_stuck = false;
  // For operators.
  std::string error;
  Json body;
};

Task<AdyenAnswer> AskAdyen(const Context& context, const AdyenRequest& request);

bool IsOnLoopback(const ProcessorCredentials& credentials);
bool IsLiveAtAdyen(const ProcessorCredentials& credentials);

// Adyen's unit differs from ISO 4217's for a few currencies. Nothing if the amount has no exact
// equivalent.
std::optional<int64_t> ToAdyenAmount(int64_t amount, std::string_view currency);
std::optional<int64_t> FromAdyenAmount(int64_t amount, std::string_view currency);

// Adyen does not always name a dispute, so its reference follows from its payment's. A second
// chargeback is a dispute of its own, since the first has been won by then.
inline std::string AdyenDisputeOf(const std::string& payment, bool is_second) {
  return payment + (is_second ? "_dispute_2" : "_dispute");
}

}  // namespace oncepay
