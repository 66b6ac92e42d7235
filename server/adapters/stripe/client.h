#pragma once

#include "absl/strings/str_cat.h"
#include "adapters/adapter.h"
#include "adapters/stripe/answer.h"
#include "http/url.h"

namespace oncepay {

struct StripeRequest {
  StripeRequest(const char* how, std::string where) : method(how), path(std::move(where)) {}
  StripeRequest& With(std::string name, std::string value) {
    form.emplace_back(std::move(name), std::move(value));
    return *this;
  }
  // Every POST has one.
  StripeRequest& Keyed(std::string idempotency_key) {
    key = std::move(idempotency_key);
    return *this;
  }

  const char* method;
  std::string path;
  Form form;
  std::string key;
  // It is not sent after this.
  absl::Time send_by = absl::InfiniteFuture();
};

Task<StripeResult> SendToStripe(const Context& context, const StripeRequest& request);

template <typename Object>
Task<StripeAnswer<Object>> AskStripe(const Context& context, StripeRequest request) {
  co_return StripeAnswer<Object>(co_await SendToStripe(context, request));
}

// For one step of an operation. It goes on under a new key if the old one is stuck on an error, so
// it is only for what moves no money twice: an intent, which Stripe charges once at most; or an
// object that is never used unless its id is stored.
template <typename Object>
Task<StripeAnswer<Object>> PostStep(const Context& context, const Operation& operation,
                                    StripeRequest request, std::string key) {
  request.send_by = operation.begin_by;
  StripeAnswer<Object> answer = co_await AskStripe<Object>(context, request.Keyed(key));
  if (answer.kind != StripeResult::Kind::kStuck || operation.tries <= 1) co_return answer;
  request.Keyed(absl::StrCat(key, "-", operation.tries));
  co_return co_await AskStripe<Object>(context, request);
}

// For a request that has made nothing: a failure if it was refused.
Report ReportOfFailure(const StripeResult& result);

// A hundred items of a list, after the one with that id.
template <typename Item>
Task<StripeAnswer<StripeList<Item>>> ListPartAtStripe(const Context& context, StripeRequest request,
                                                      const std::string& after) {
  request.With("limit", "100");
  if (!after.empty()) request.With("starting_after", after);
  return AskStripe<StripeList<Item>>(context, std::move(request));
}

// All of a list, up to 10,000.
template <typename Item>
Task<absl::StatusOr<std::vector<Item>>> ListAtStripe(const Context& context,
                                                     StripeRequest request) {
  std::vector<Item> all;
  std::string after;
  for (int part = 0; part < 100; ++part) {
    StripeAnswer<StripeList<Item>> list = co_await ListPartAtStripe<Item>(context, request, after);
    CO_RETURN_IF_ERROR(list.ToStatus());
    std::ranges::move(list.object.items, std::back_inserter(all));
    if (!list.object.has_more) co_return all;
    after = all.back().id;
  }
  co_return absl::UnavailableError("the PaymentIntent has too many " + request.path);
}

}  // namespace oncepay
