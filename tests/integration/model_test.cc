// Random operations and retries over two replicas, against a model that shares no code with them.

#include <rapidcheck.h>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

using Model = ServerTest;

enum Method : uint8_t { kCreate, kConfirm, kCapture, kCancel, kRefund };

struct Move {
  int method;
  int key;
  int payment;
  int amount;
  int card;
};

struct ModelPayment {
  std::string id;
  std::string status;
  bool manual = false;
  int amount = 0;
  int captured = 0;
  int refunded = 0;
};

class Shop {
 public:
  // Returns what the model expects, and what the server said.
  std::pair<std::string, std::string> Play(const Api& api, const Move& move) {
    const int method = payments_.empty() ? kCreate : move.method;
    ModelPayment* payment =
        method == kCreate ? nullptr : &payments_[move.payment % payments_.size()];
    const std::string key = Key(move.key);
    const std::string id = payment == nullptr ? "" : payment->id;
    const bool declined = move.card == 0;
    const std::array<std::string, 5> requests = {
        absl::StrCat(move.amount, declined), absl::StrCat(id, declined),
        absl::StrCat(id, move.amount), id, absl::StrCat(id, move.amount)};
    const auto [said, resource] = Send(api, method, key, id, move);

    const auto known = answers_.find({method, key});
    if (known != answers_.end()) {
      if (known->second.first != requests.at(method)) return {kReused, said};
      return {"REPLAY " + known->second.second, said + " " + resource};
    }
    if (method == kCreate)
      payment = &payments_.emplace_back(
          ModelPayment{resource.substr(0, resource.find(' ')), "", !declined, move.amount * 3});
    // The steps that ask the processor write an event when they begin, and another when they end.
    const int events =
        method == kCreate || (method == kCancel && payment->status == "PENDING") ? 1 : 2;
    const std::string expected = Apply(method, *payment, move.amount, declined);
    if (expected == "OK") {
      answers_[{method, key}] = {requests.at(method), resource};
      events_ += events;
    }
    return {expected, said};
  }

  const std::vector<ModelPayment>& payments() const { return payments_; }
  int events() const { return events_; }

 private:
  static std::pair<std::string, std::string> Send(const Api& api, int method,
                                                  const std::string& key, const std::string& id,
                                                  const Move& move) {
    const auto settled = [&](const auto& got) -> std::pair<std::string, std::string> {
      if (!got.ok()) return {got.outcome(), ""};
      *api.Wait(got->payment().id());
      return {got.outcome(), got->payment().id() + " " + got->payment().SerializeAsString()};
    };
    if (method == kCreate)
      return settled(api.Create(key, absl::StrCat("amount: ", move.amount * 3,
                                                  " capture_method: ", move.card == 0 ? 1 : 2)));
    if (method == kConfirm)
      return settled(
          api.Confirm(key, id, move.card == 0 ? "pm_sandbox_declined" : "pm_sandbox_ok"));
    if (method == kCapture) return settled(api.Capture(key, id, move.amount * 2));
    if (method == kCancel) return settled(api.Cancel(key, id));
    const auto got = api.Refund(key, id, move.amount);
    if (got.ok()) api.AwaitRefund(got->refund().id());
    return {got.outcome(), got.response.refund().SerializeAsString()};
  }

  static std::string Apply(int method, ModelPayment& payment, int amount, bool declined) {
    const char* exceeds = "FAILED_PRECONDITION AMOUNT_EXCEEDS_AVAILABLE";
    if (method == kCreate) {
      payment.status = "PENDING";
    } else if (method == kConfirm && payment.status == "PENDING") {
      payment.status = declined ? "FAILED" : payment.manual ? "AUTHORIZED" : "SUCCEEDED";
      if (payment.status == "SUCCEEDED") payment.captured = payment.amount;
    } else if (method == kCapture && payment.status == "AUTHORIZED") {
      if (amount * 2 > payment.amount) return exceeds;
      payment.status = "SUCCEEDED";
      payment.captured = amount * 2;
    } else if (method == kCancel &&
               (payment.status == "PENDING" || payment.status == "AUTHORIZED")) {
      payment.status = "CANCELED";
    } else if (method == kRefund && payment.status == "SUCCEEDED") {
      if (payment.refunded + amount > payment.captured) return exceeds;
      payment.refunded += amount;
    } else {
      return kWrongStatus;
    }
    return "OK";
  }

  std::vector<ModelPayment> payments_;
  // The request and the resource that each method and key hold.
  std::map<std::pair<int, std::string>, std::pair<std::string, std::string>> answers_;
  int events_ = 0;
};

TEST_F(Model, RandomOperationsAndRetriesMatchIt) {
  const std::vector<Api> replicas = {Start(), Start()};
  setenv("RC_PARAMS", "seed=20261225 max_success=40", /*overwrite=*/0);
  int users = 0;
  Tally outcomes;
  EXPECT_TRUE(rc::check([&] {
    const auto below = [](int limit) {
      return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit));
    };
    const auto moves = *rc::gen::container<std::vector<std::tuple<int, int, int, int, int>>>(
        rc::gen::tuple(below(5), below(6), below(3), below(3), below(4)));
    const std::string user = Key(++users);
    Shop shop;
    for (const auto& [method, key, payment, amount, card] : moves) {
      const auto [expected, said] =
          shop.Play(replicas[card % 2].As(user), {method, key, payment, amount + 1, card});
      RC_ASSERT(said == expected);
      ++outcomes[said.substr(0, said.starts_with("REPLAY") ? 6 : said.size())];
    }
    for (const ModelPayment& expected : shop.payments()) {
      const pb::Payment payment = *replicas[0].As(user).Get(expected.id);
      RC_ASSERT(absl::StrCat(NameOf(payment.status()), payment.captured_amount(), " ",
                             payment.refunded_amount()) ==
                absl::StrCat(expected.status, expected.captured, " ", expected.refunded));
    }
    RC_ASSERT(sql_.Count(kAllEvents + " WHERE user_id = '" + user + "'") == shop.events());
  }));
  EXPECT_THAT(outcomes, SizeIs(5)) << "the moves must reach every outcome";
}

}  // namespace
}  // namespace oncepay::test
