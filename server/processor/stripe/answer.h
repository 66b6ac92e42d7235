// What Stripe's answers mean.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "http/client.h"

namespace oncepay {

struct StripeFailure {
  std::string code;
  std::string message;
};

// A balance transaction. Its amounts have signs.
struct StripeLine {
  std::string category;
  std::string currency;
  int64_t gross = 0;
  int64_t fee = 0;
  int64_t net = 0;
  // These are of its charge, refund, dispute or payout.
  std::string source_id;
  std::string intent_id;
  std::string source_currency;
  int64_t source_amount = 0;
};

// The parts that matter here of a PaymentIntent, a Refund, a Dispute, an Event, a Payout or a
// balance transaction. What is missing or odd is empty.
struct StripeObject {
  std::string id;
  std::string status;
  std::string local_id;
  int64_t amount = 0;
  StripeFailure failure;
  // Of a cancellation or a dispute.
  std::string reason;
  // What an intent, or its charge, has taken.
  int64_t amount_received = 0;
  std::string redirect_url;
  // In Unix seconds: when a hold lapses, or when evidence is due.
  int64_t due = 0;
  int64_t created = 0;
  // These three are an event's. A thin one names its intent only if that is what it is about.
  std::string type;
  std::string intent_id;
  bool is_captured = false;
  // An intent's latest.
  std::string charge_id;
  // A payout's.
  std::string reconciliation_status;
  StripeLine line;
  // A dispute's balance transactions, and those of a refund that have been expanded.
  std::vector<StripeObject> lines;
  // A SetupIntent's.
  std::string payment_method;
};

struct StripeAnswer {
  enum class Kind : uint8_t {
    kOk,
    // Stripe did nothing, and never will for this request.
    kRefused,
    // Stripe may have acted, and repeats this answer for as long as it knows the key.
    kStuck,
    // Stripe may have acted, and the same request may yet succeed.
    kUnknown,
  };
  Kind kind = Kind::kUnknown;
  int http_status = 0;
  // For operators.
  std::string error;
  // The error's, whatever its kind.
  std::string code;
  // For callers, if it was refused.
  StripeFailure refusal;
  StripeObject object;
  // Of a list.
  std::vector<StripeObject> items;
  bool has_more = false;

  // It awaits a person's approval at Stripe, and can still happen.
  bool IsPaused() const { return code == "approval_required"; }
  bool ok() const { return kind == Kind::kOk; }
  // For a read. NOT_FOUND if Stripe has no such object.
  absl::Status ToStatus() const {
    if (ok()) return absl::OkStatus();
    return refusal.code == "resource_missing" ? absl::NotFoundError(error)
                                              : absl::UnavailableError(error);
  }
};

StripeAnswer ReadStripeAnswer(const absl::StatusOr<HttpResponse>& response);
StripeObject ReadStripeObject(std::string_view json);

// Stripe's unit differs from ISO 4217's for a few currencies. Nothing if the amount has no
// exact equivalent.
std::optional<int64_t> ToStripeAmount(int64_t amount, std::string_view currency);
std::optional<int64_t> FromStripeAmount(int64_t amount, std::string_view currency);

}  // namespace oncepay
