#pragma once

// What Stripe's answers mean.

#include <nlohmann/json.hpp>

#include "adapters/stripe/objects.h"
#include "http/client.h"

namespace oncepay {

struct StripeResult {
  enum class Kind : uint8_t {
    kOk,
    // Stripe did nothing, and never will for this request.
    kRefused,
    // Stripe may have acted, and repeats this answer for as long as it knows the key.
    kStuck,
    // Stripe may have acted, and the same request may yet succeed.
    kUnknown,
  };

  static StripeResult Of(const absl::StatusOr<HttpResponse>& response);

  // It awaits a person's approval at Stripe, and can still happen.
  bool IsPaused() const { return code == "approval_required"; }
  bool ok() const { return kind == Kind::kOk; }
  // For a read. NOT_FOUND if Stripe has no such object.
  absl::Status ToStatus() const {
    if (ok()) return absl::OkStatus();
    return refusal.code == "resource_missing" ? absl::NotFoundError(error)
                                              : absl::UnavailableError(error);
  }

  Kind kind = Kind::kUnknown;
  int http_status = 0;
  // For operators.
  std::string error;
  // The error's, whatever its kind.
  std::string code;
  std::string param;
  // For callers, if it was refused.
  StripeFailure refusal;
  // Null unless it is OK.
  nlohmann::json body;
};

template <typename Item>
struct StripeList {
  std::vector<Item> items;
  bool has_more = false;
};

// `Object` is one of objects.h, or a StripeList of one. It is empty unless the answer is OK.
template <typename Object>
struct StripeAnswer : StripeResult {
  explicit StripeAnswer(StripeResult result) : StripeResult(std::move(result)) {
    if (!ok() || Read(object)) return;
    kind = Kind::kUnknown;
    error = "Stripe's answer is unreadable";
    object = {};
  }

  Object object;

 private:
  bool Read(auto& one) const { return !(one = Object::From(body)).id.empty(); }
  template <typename Item>
  bool Read(StripeList<Item>& list) {
    if (!body["data"].is_array() || !body["has_more"].is_boolean()) return false;
    for (const nlohmann::json& item : body["data"]) list.items.push_back(Item::From(item));
    list.has_more = body["has_more"] == true && !list.items.empty();
    return true;
  }
};

}  // namespace oncepay
