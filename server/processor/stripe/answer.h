// What Stripe's answers mean.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "http/client.h"

namespace oncepay {

// The parts of a PaymentIntent or a Refund that matter here. What is missing or odd is empty.
struct StripeObject {
  std::string id;
  std::string status;
  std::string local_id;
  std::string failure_code;
  std::string cancellation_reason;
  int64_t amount_received = 0;
};

struct StripeAnswer {
  enum class Kind : uint8_t {
    kOk,
    // Stripe did nothing, and never will for this request.
    kRefused,
    // A 500. Stripe may have acted, and repeats this answer for as long as it knows the key.
    kStuck,
    // Stripe may have acted, and the same request may yet succeed.
    kUnknown,
  };
  Kind kind = Kind::kUnknown;
  int http_status = 0;
  // Stripe's code for a refusal, else a description for operators.
  std::string error;
  StripeObject object;
  // Of a list.
  std::vector<StripeObject> items;
  bool has_more = false;

  bool ok() const { return kind == Kind::kOk; }
};

StripeAnswer ReadStripeAnswer(const absl::StatusOr<HttpResponse>& response);

// Stripe's unit differs from ISO 4217's for a few currencies. Nothing if the amount has no
// exact equivalent.
std::optional<int64_t> ToStripeAmount(int64_t amount, std::string_view currency);
std::optional<int64_t> FromStripeAmount(int64_t amount, std::string_view currency);

}  // namespace oncepay
