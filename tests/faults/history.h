// What callers were told.
#pragma once

#include <map>
#include <set>
#include <string>

#include "absl/synchronization/mutex.h"
#include "support/api.h"

namespace oncepay::test {

inline constexpr int kUsers = 20;
inline std::string UserName(int64_t number) { return "user-" + std::to_string(number % kUsers); }

// One mutation under one key. A payment carries its key as its description, and the refunds of a
// payment differ in amount, so that every effect can be traced to the key that caused it.
struct Request {
  enum class Method : uint8_t { kCreate, kCapture, kCancel, kRefund };
  Method method = Method::kCreate;
  std::string user;
  std::string key;
  std::string payment_id;
  int64_t amount = 0;
  std::string more_fields;
};

struct Said {
  std::string outcome;
  std::string resource_id;
  // The response, without `replayed`.
  std::string answer;

  bool ok() const { return outcome == "OK" || outcome == "REPLAY"; }
  bool IsDoubtful() const {
    return outcome.starts_with("UNAVAILABLE") || outcome.starts_with("DEADLINE_EXCEEDED") ||
           outcome.starts_with("CANCELLED") || outcome.starts_with("RESOURCE_EXHAUSTED");
  }
};

inline Said Send(const Api& anybody, const Request& request) {
  const auto said = [](auto got, const std::string& id) {
    got.response.clear_replayed();
    return Said{got.outcome(), id, got.response.SerializeAsString()};
  };
  const auto of_payment = [&](const auto& got) { return said(got, got.response.payment().id()); };
  const Api api = anybody.As(request.user);
  switch (request.method) {
    case Request::Method::kCreate:
      return of_payment(api.Create(request.key, "amount: " + std::to_string(request.amount) +
                                                    " description: '" + request.key + "' " +
                                                    request.more_fields));
    case Request::Method::kCapture:
      return of_payment(api.Capture(request.key, request.payment_id, request.amount));
    case Request::Method::kCancel:
      return of_payment(api.Cancel(request.key, request.payment_id));
    case Request::Method::kRefund:
      break;
  }
  const auto got = api.Refund(request.key, request.payment_id, request.amount);
  return said(got, got.response.refund().id());
}

// A payment has one dispute at most.
inline std::string Describe(const pb::Event& event) {
  return event.type() + " " + event.payment().id() + event.refund().id() +
         event.dispute().payment_id() + (event.has_saved_method() ? event.id() : "");
}

// The end of a feed, as a read found it that began after an OK for `key`.
struct Sighting {
  std::string key;
  int64_t last_sequence;
  // Empty if the read found nothing new.
  std::string last_event;
};

struct KeyHistory {
  Request request;
  std::string resource_id;
  std::set<std::string> answers;
  int first_answers = 0;
  bool voided = false;
  // On History::clock: before it was first sent, and after its first OK.
  int64_t began = 0;
  std::optional<int64_t> answered;
  // What VoidKey said that the key had created.
  std::set<std::string> used_for;
};

struct History {
  absl::Mutex mutex;
  std::map<std::string, KeyHistory> keys;
  Tally outcomes;
  int64_t clock = 0;
  std::vector<Sighting> sightings;
  std::map<std::string, int64_t> cursors;
};

}  // namespace oncepay::test
