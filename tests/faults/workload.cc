#include "faults/workload.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "http/client.h"
#include "support/accounts.h"

namespace oncepay::test {

class Workload::Caller {
 public:
  Caller(Workload& workload, std::stop_token stop, int number)
      : workload_(workload), stop_(std::move(stop)), luck_(workload.seed_ + number) {}

  void Play(int64_t story, bool is_twin) {
    using Method = Request::Method;
    std::mt19937_64 plot((workload_.seed_ << 32) + story);
    const auto chance = [&](uint64_t percent) { return plot() % 100 < percent; };
    const std::string user = UserName(story);
    const auto key = [&](std::string_view step) { return absl::StrCat(step, "-", story); };
    const bool manual = chance(50);
    const bool pending = chance(30);
    std::string card = chance(10) ? "pm_card_chargeDeclined'" : "pm_card_visa'";
    if (chance(25)) card = "pm_card_authenticationRequired' return_url: 'https://shop.example'";
    if (chance(15)) card = "pm_card_visa' off_session: true";
    if (chance(5)) card = manual ? "pm_card_pendingRefund'" : "pm_bank_debit'";
    if (chance(25)) {
      const bool is_declined = chance(20);
      card = chance(50) ? absl::StrCat(is_declined ? "pm_card_chargeDeclined" : "pm_card_visa",
                                       "' account: 'second'", Fallback("nl", "adyen_ok", user))
                        : absl::StrCat(is_declined ? "adyen_refused_9" : "adyen_ok",
                                       "' account: 'nl' customer: '", user, "'",
                                       Fallback("second", "pm_card_visa"));
    }
    const bool has_page = chance(15);
    const bool at_adyen = chance(50);
    if (has_page) {
      card = absl::StrCat(
          "' action_timeout {seconds: 10} hosted_page: true return_url: 'https://shop.example' "
          "account: '",
          at_adyen ? "nl" : "stripe", "' payer: 'payer-", story / 100,
          "' save_payment_method: ", chance(70) ? "true" : "false");
    }
    const Request create{
        Method::kCreate,
        user,
        key("create"),
        "",
        1000,
        pending ? ""
                : absl::StrCat("payment_method: '", card, " capture_method: ", manual ? 2 : 1)};
    if (chance(10) && is_twin) return Void(create);
    const Said created = Persist(create);
    if (!created.ok() || pending) return;

    if (has_page && chance(85)) PayOnPage(user, created.resource_id, at_adyen);
    // It races the charge, or the payer.
    if (chance(10)) {
      Persist({Method::kCancel, user, key("stop"), created.resource_id});
      return;
    }
    const auto wait = [&] {
      const Api api = Replica().As(user).Within(absl::Seconds(1));
      const auto payment = api.Wait(created.resource_id);
      Count(payment.outcome());
      if (payment.response.has_next_action() && (has_page || luck_() % 2 == 0))
        Count(api.WaitPastAction(created.resource_id).outcome());
    };
    wait();
    if (has_page) Renew(user, created.resource_id, key("renew"), /*deletes=*/chance(20) && is_twin);
    if (manual) {
      const bool cancel = chance(20);
      Persist({cancel ? Method::kCancel : Method::kCapture, user, key("change"),
               created.resource_id, 900});
      wait();
    }
    // The third exceeds what is left.
    for (int i = 0; i < 3 && chance(60); ++i)
      Persist({Method::kRefund, user, key(absl::StrCat("refund", i)), created.resource_id,
               i < 2 ? 100 + i : 950});
  }

 private:
  // The twin may do the same, as in a second tab.
  void PayOnPage(const std::string& user, const std::string& id, bool at_adyen) {
    Got<pb::Payment> payment;
    for (int i = 0; i < 4 && !payment.response.has_next_action() && !stop_.stop_requested(); ++i) {
      payment = Replica().As(user).Wait(id);
      Count(payment.outcome());
    }
    if (!payment.response.has_next_action()) return;
    const auto post = [&](const std::string& form) {
      Fetch({.url = payment->next_action().redirect_url(),
             .method = "POST",
             .body = form,
             .deadline = absl::Now() + absl::Seconds(5)})
          .IgnoreError();
    };
    if (luck_() % 4 == 0)
      post(at_adyen ? "result=approve&card=adyen_refused_2"
                    : "result=approve&card=pm_card_visa_chargeDeclined");
    post("result=approve");
  }

  void Renew(const std::string& user, const std::string& id, const std::string& key, bool deletes) {
    const auto payment = Replica().As(user).WaitPastAction(id);
    Count(payment.outcome());
    const std::string& method = payment.response.saved_method();
    if (method.empty()) return;
    Persist({Request::Method::kCreate, user, key, "", 1000,
             absl::StrCat("off_session: true payment_method: '", method, "'")});
    if (deletes) Count(Replica().As(user).DeleteMethod(key, method).outcome());
  }

  Api Replica() {
    const Api& replica = workload_.replicas_[luck_() % workload_.replicas_.size()];
    return replica.Within(luck_() % 20 == 0 ? absl::Microseconds(luck_() % 20'000)
                                            : absl::Seconds(2));
  }

  void Count(const std::string& outcome) {
    ++workload_.calls_;
    const absl::MutexLock lock(workload_.history_.mutex);
    ++workload_.history_.outcomes[outcome];
  }

  void Note(const Request& request, const std::function<void(KeyHistory&)>& write) {
    const absl::MutexLock lock(workload_.history_.mutex);
    write(workload_.history_.keys
              .try_emplace(request.key,
                           KeyHistory{.request = request, .began = ++workload_.history_.clock})
              .first->second);
  }

  void ReadFeedAfter(const Request& request) {
    History& history = workload_.history_;
    int64_t cursor = 0;
    Note(request, [&](KeyHistory&) { cursor = history.cursors[request.user]; });
    const auto page =
        Replica().As(request.user).Events(absl::StrCat("page_size: 1000 after_sequence: ", cursor));
    Count(page.outcome());
    if (!page.ok()) return;
    Note(request, [&](KeyHistory&) {
      const auto& events = page->events();
      history.cursors[request.user] = cursor + events.size();
      if (events.size() == 1000) return;
      history.sightings.push_back(
          {request.key, cursor + events.size(), events.empty() ? "" : Describe(*events.rbegin())});
    });
  }

  Said Persist(const Request& request) {
    Note(request, [](KeyHistory&) {});
    while (true) {
      Said said = Send(Replica(), request);
      Count(said.outcome);
      Note(request, [&](KeyHistory& key) {
        if (!said.ok()) return;
        if (!key.answered) key.answered = ++workload_.history_.clock;
        key.resource_id = said.resource_id;
        key.answers.insert(said.answer);
        key.first_answers += said.outcome == "OK" ? 1 : 0;
      });
      if (said.ok() && luck_() % 10 == 0) ReadFeedAfter(request);
      if (!said.IsDoubtful() || stop_.stop_requested()) return said;
      if (request.method == Request::Method::kCreate && luck_() % 20 == 0) Void(request);
      absl::SleepFor(absl::Milliseconds(10 + (luck_() % 200)));
    }
  }

  void Void(const Request& create) {
    const auto got = Replica().As(create.user).Void(create.key);
    Count(got.outcome());
    Note(create, [&](KeyHistory& key) {
      key.voided |= got.response.state() == pb::KEY_STATE_VOIDED;
      if (got.response.state() == pb::KEY_STATE_USED) key.used_for.insert(got->resource_id());
    });
  }

  Workload& workload_;
  const std::stop_token stop_;
  std::mt19937_64 luck_;
};

Workload::Workload(std::vector<Api> replicas, uint64_t seed, History& history)
    : replicas_(std::move(replicas)), seed_(seed), history_(history) {
  for (int number = 0; number < 128; ++number) {
    threads_.emplace_back([this, number](const std::stop_token& stop) {
      Caller caller(*this, stop, number);
      while (!stop.stop_requested()) {
        const int64_t turn = turns_++;
        caller.Play(turn / 2, turn % 2 == 1);
      }
    });
  }
}

}  // namespace oncepay::test
