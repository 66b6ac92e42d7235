#pragma once

// The parts of Stripe's objects that matter here. What is missing or odd is empty, and times are in
// Unix seconds.

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "domain/attempt.h"

namespace oncepay {

struct StripeFailure {
  std::string code;
  std::string message;
  std::string advice_code;
};

struct StripeError {
  static StripeError From(const nlohmann::json& json);
  std::string type;
  std::string code;
  std::string param;
  // For callers.
  StripeFailure failure;
};

// An account or a customer.
struct StripeRecord {
  static StripeRecord From(const nlohmann::json& json);
  std::string id;
};

struct StripeMethod {
  static StripeMethod From(const nlohmann::json& json);
  std::string id;
  // Empty once it is detached.
  std::string customer;
  pb::MethodSummary summary;
};

// A PaymentIntent or a SetupIntent.
struct StripeIntent {
  static StripeIntent From(const nlohmann::json& json);
  std::string id;
  std::string status;
  StripeFailure failure;
  std::string cancellation_reason;
  // What it, or its charge, has taken.
  int64_t amount_received = 0;
  std::string redirect_url;
  std::string charge_id;
  int64_t capture_before = 0;
  SeenMethod method;
};

// A Checkout Session.
struct StripeSession {
  static StripeSession From(const nlohmann::json& json);
  std::string id;
  std::string status;
  std::string url;
  int64_t expires_at = 0;
  // If it has been expanded. A PaymentIntent is made only when the payer first tries to pay.
  StripeIntent intent;
};

// A balance transaction. Its amounts have signs.
struct StripeTransaction {
  static StripeTransaction From(const nlohmann::json& json);
  std::string id;
  int64_t created = 0;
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

struct StripeRefund {
  static StripeRefund From(const nlohmann::json& json);
  std::string id;
  std::string status;
  std::string local_id;
  int64_t amount = 0;
  std::string failure_reason;
  // Those that have been expanded.
  std::vector<StripeTransaction> transactions;
};

struct StripeDispute {
  static StripeDispute From(const nlohmann::json& json);
  std::string id;
  std::string status;
  int64_t amount = 0;
  std::string reason;
  int64_t evidence_due_by = 0;
  std::vector<StripeTransaction> transactions;
};

struct StripeEvent {
  static StripeEvent From(const nlohmann::json& json);
  std::string id;
  int64_t created = 0;
  std::string type;
  // Of its intent or its payment method; or, for a hosted page, our id for the attempt. A thin
  // event has it only if that is what it is about.
  std::string reference;
  bool is_captured = false;
};

struct StripePayout {
  static StripePayout From(const nlohmann::json& json);
  std::string id;
  std::string reconciliation_status;
};

// Stripe's unit differs from ISO 4217's for a few currencies. Nothing if the amount has no
// exact equivalent.
std::optional<int64_t> ToStripeAmount(int64_t amount, std::string_view currency);
std::optional<int64_t> FromStripeAmount(int64_t amount, std::string_view currency);

}  // namespace oncepay
