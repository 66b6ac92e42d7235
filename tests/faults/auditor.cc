#include "faults/auditor.h"

#include "absl/strings/str_cat.h"
#include "faults/books.h"
#include "faults/outside.h"
#include "support/accounts.h"

namespace oncepay::test {
namespace {

constexpr const char* kOneEffect = "at most one effect for a key";
constexpr const char* kAnswersKept = "every OK answer is still there, and equal to its replays";
constexpr const char* kTotals = "the processor's book equals ours";
constexpr const char* kFeeds = "feeds have no gap, and end as the resources are";
constexpr const char* kOrder = "a change that was answered before another began comes first";
constexpr const char* kIncluded = "a read that starts after an OK includes that change";
constexpr const char* kNumbersKept = "a number, once shown, stays its event's";
constexpr const char* kDelivered = "every event arrives at its endpoint";
constexpr const char* kSettled = "nothing is left processing";

class Auditor {
 public:
  Auditor(const History& history, const Api& api) : history_(history), api_(api) {}

  Audit Run(StripeFake& stripe, FailoverAccounts& failover, const Receiver& receiver) {
    AwaitEqualBooks(stripe, failover);
    for (const std::string& id : CapturedTwice(failover))
      Require(false, "one capture at most, across both books", id);
    CheckEnds();
    Require(stripe.book(StripeFake::kOtherAccountsKey).intents.empty(),
            "nothing is sent under another account's key", "an intent");
    CheckEffects();
    CheckFeedOrder();
    CheckSightings();
    CheckReplays();
    CheckDeliveries(receiver);
    for (const auto& [outcome, count] : history_.outcomes) {
      Require(!outcome.starts_with("INTERNAL") && !outcome.starts_with("ABORTED") &&
                  !outcome.ends_with("REUSED"),
              "no error that a retry should never get", outcome);
    }
    audit_.payments = payments_.size();
    audit_.refunds = refunds_.size();
    return audit_;
  }

 private:
  void Require(bool holds, const char* rule, const std::string& subject) {
    if (!holds) audit_.violations[rule].push_back(subject);
  }

  // Each ends by its time-out, which would change it in the middle of the audit.
  Strings StillOpen() const {
    Strings open;
    for (const auto& [id, payment] : payments_) {
      if (payment.status() == pb::PAYMENT_STATUS_REQUIRES_ACTION ||
          payment.status() == pb::PAYMENT_STATUS_PROCESSING)
        open.push_back(id + " has yet to end");
    }
    return open;
  }

  // A long run leaves more than a minute's work, so only a standstill counts as a failure.
  void AwaitEqualBooks(StripeFake& stripe, FailoverAccounts& failover) {
    Strings differences;
    try {
      for (size_t fewest = SIZE_MAX; fewest > 0; fewest = differences.size()) {
        Await("the books to agree", [&] {
          stripe.Edit(AnswerForTheBanks);
          if (!FollowFeeds() || !ReadPayments()) return false;
          differences = Differences(ours_, stripe.book()) + Differences(ours_, failover) +
                        UnsavedMethods(ours_) + StillOpen();
          return differences.size() < fewest;
        });
      }
    } catch (const std::runtime_error& error) {
      if (differences.empty()) differences.emplace_back(error.what());
    }
    for (const std::string& difference : differences) Require(false, kTotals, difference);
    Await("the feeds", [&] { return FollowFeeds(); });
  }

  void CheckEnds() {
    for (const std::string& id : processing_) Require(false, kSettled, id);
    for (const auto& [id, payment] : payments_) {
      Require(payment.pending_refund_amount() == 0, kSettled, id);
      Require(last_status_[id] == payment.status(), kFeeds, id);
      ++audit_
            .ends[absl::StrCat("payment ", NameOf(payment.status()), " ", payment.failure_code())];
      if (payment.hosted_page())
        ++audit_.ends[absl::StrCat("page at ", payment.processor(), " ", NameOf(payment.status()))];
      if (IsSavedMethodId(payment.payment_method()))
        ++audit_.ends[absl::StrCat("renewal ", NameOf(payment.status()))];
      if (payment.authorizes_first()) ++audit_.ends["attempts: " + AttemptsOf(payment)];
    }
    for (const auto& [id, refund] : refunds_) {
      ++audit_.ends[refund.external() ? "refund made at the processor"
                                      : absl::StrCat("refund ", NameOf(refund.status()), " ",
                                                     refund.failure_code())];
    }
    for (const auto& [id, dispute] : ours_.disputes)
      ++audit_.ends[absl::StrCat("dispute ", NameOf(dispute.status()))];
  }

  bool FollowFeeds() {
    for (int user = 0; user < kUsers; ++user) {
      int64_t& cursor = cursors_.at(user);
      for (bool more = true; more;) {
        const auto page = api_.As(UserName(user))
                              .Events(absl::StrCat("page_size: 1000 after_sequence: ", cursor));
        if (!page.ok()) return false;
        for (const pb::Event& event : page->events()) Follow(event, cursor);
        more = !page->events().empty();
      }
    }
    return true;
  }

  void Follow(const pb::Event& event, int64_t& cursor) {
    const std::string id = event.payment().id() + event.refund().id() + event.dispute().id() +
                           event.saved_method().id();
    Require(event.payment().next_action().redirect_url().empty(), "no event holds a redirect URL",
            id);
    if (event.has_dispute()) ours_.disputes[id] = event.dispute();
    Require(event.sequence() == std::exchange(cursor, event.sequence()) + 1, kFeeds, id);
    // Adyen gives a card the same token again, if that has yet to be removed.
    Require(event.has_saved_method() ||
                event.type().ends_with(".created") == !last_status_.contains(id),
            kFeeds, id);
    Require(!event.id().empty() && event_ids_.insert(event.id()).second, "event ids are unique",
            id);
    sequences_[Describe(event)] = event.sequence();
    const std::string payment = event.payment().id() + event.refund().payment_id() +
                                event.dispute().payment_id() + event.saved_method().id();
    earlier_event_[event.id()] = std::exchange(last_event_[payment], event.id());
    ++audit_.events;
    last_status_[id] = event.payment().status();
    if (event.has_refund()) refunds_[id] = event.refund();
    if (event.type() == "payment.processing") Require(changed_.insert(id).second, kOneEffect, id);
    if (event.payment().status() == pb::PAYMENT_STATUS_PROCESSING ||
        event.refund().status() == pb::REFUND_STATUS_PROCESSING) {
      processing_.insert(id);
    } else {
      processing_.erase(id);
    }
  }

  bool ReadPayments() {
    for (int user = 0; user < kUsers; ++user) {
      std::string token;
      do {
        const auto page =
            api_.As(UserName(user)).List("page_size: 1000 page_token: '" + token + "'");
        if (!page.ok()) return false;
        for (const pb::Payment& payment : page->payments()) payments_[payment.id()] = payment;
        token = page->next_page_token();
      } while (!token.empty());
    }
    return true;
  }

  void CheckEffects() {
    std::set<std::string> causes;
    for (const auto& [id, payment] : payments_)
      Require(causes.insert(payment.description()).second, kOneEffect, payment.description());
    for (const auto& [id, refund] : refunds_)
      Require(refund.external() ||
                  causes.insert(absl::StrCat(refund.payment_id(), " ", refund.amount())).second,
              kOneEffect, id);
    for (const auto& [key, told] : history_.keys) {
      Require(told.first_answers <= 1, kOneEffect, key);
      Require(!told.voided || !causes.contains(key), "a voided key has no effect", key);
      Require(told.answers.size() <= 1, kAnswersKept, key);
      Require(told.answers.empty() || payments_.contains(told.resource_id) ||
                  refunds_.contains(told.resource_id),
              kAnswersKept, key);
      for (const std::string& id : told.used_for)
        Require(payments_.contains(id), kAnswersKept, key);
    }
  }

  // Of the event that an answered key caused.
  int64_t SequenceOf(const KeyHistory& told) {
    const Request::Method method = told.request.method;
    const char* type = method == Request::Method::kCreate   ? "payment.created "
                       : method == Request::Method::kRefund ? "refund.created "
                                                            : "payment.processing ";
    return sequences_[type + told.resource_id];
  }

  // The cancel of a charge has another event, or none.
  bool HasOwnEvent(const KeyHistory& told) {
    return told.request.method != Request::Method::kCancel ||
           sequences_.contains("payment.processing " + told.resource_id);
  }

  void CheckFeedOrder() {
    std::map<int64_t, const KeyHistory*> moments;
    for (const auto& [key, told] : history_.keys) {
      if (told.answered && HasOwnEvent(told)) moments[told.began] = moments[*told.answered] = &told;
    }
    std::map<std::string, int64_t> latest_answered;
    for (const auto& [moment, told] : moments) {
      int64_t& latest = latest_answered[told->request.user];
      if (moment == told->began) Require(SequenceOf(*told) > latest, kOrder, told->request.key);
      if (moment == told->answered) latest = std::max(latest, SequenceOf(*told));
    }
  }

  void CheckSightings() {
    for (const auto& [key, last_sequence, last_event] : history_.sightings) {
      const KeyHistory& told = history_.keys.at(key);
      Require(!HasOwnEvent(told) || SequenceOf(told) <= last_sequence, kIncluded, key);
      Require(last_event.empty() || sequences_[last_event] == last_sequence, kNumbersKept,
              last_event);
    }
  }

  void CheckReplays() {
    std::vector<const KeyHistory*> answered;
    for (const auto& [key, told] : history_.keys) {
      if (!told.answers.empty()) answered.push_back(&told);
    }
    audit_.replays = answered.size();
    constexpr int kThreads = 64;
    const auto failures = AtOnce(kThreads, [&](int thread) {
      Strings keys;
      for (size_t i = thread; i < answered.size(); i += kThreads) {
        const Said said = Send(api_, answered[i]->request);
        if (said.outcome != "REPLAY" || !answered[i]->answers.contains(said.answer))
          keys.push_back(answered[i]->request.key + ": " + said.outcome);
      }
      return keys;
    });
    for (const Strings& keys : failures) {
      for (const std::string& key : keys) Require(false, kAnswersKept, key);
    }
  }

  void CheckDeliveries(const Receiver& receiver) {
    try {
      for (int user = 0; user < kUsers; ++user) {
        for (int64_t delivered = 0; delivered < cursors_.at(user);) {
          Await("deliveries", [&] {
            const auto list =
                api_.As(UserName(user)).Call(&pb::WebhookService::Stub::ListWebhookEndpoints, "");
            const int64_t before = delivered;
            if (list.ok()) delivered = list->endpoints(0).delivered_sequence();
            return delivered > before;
          });
        }
      }
    } catch (const std::runtime_error& error) {
      Require(false, kDelivered, error.what());
    }
    std::set<std::string> accepted = {""};
    for (const Receiver::Delivery& delivery : receiver.deliveries()) {
      const pb::Event& event = delivery.event;
      const auto earlier = earlier_event_.find(event.id());
      const bool is_kept =
          earlier != earlier_event_.end() && sequences_[Describe(event)] == event.sequence();
      Require(is_kept, "no event arrives that a failover takes back", Describe(event));
      Require(!is_kept || accepted.contains(earlier->second),
              "one payment's events arrive in order", Describe(event));
      if (delivery.accepted) accepted.insert(event.id());
      ++audit_.deliveries;
    }
    for (const std::string& id : event_ids_) Require(accepted.contains(id), kDelivered, id);
  }

  const History& history_;
  const Api& api_;
  Audit audit_;
  std::array<int64_t, kUsers> cursors_{};
  OurBook ours_;
  std::map<std::string, pb::Payment>& payments_ = ours_.payments;
  std::map<std::string, pb::Refund>& refunds_ = ours_.refunds;
  std::map<std::string, pb::PaymentStatus> last_status_;
  std::set<std::string> processing_;
  std::set<std::string> changed_;
  std::set<std::string> event_ids_;
  // Event ids: by payment; and by event, the one before it of its payment.
  std::map<std::string, std::string> last_event_;
  std::map<std::string, std::string> earlier_event_;
  std::map<std::string, int64_t> sequences_;
};

}  // namespace

Audit RunAudit(const History& history, const Api& api, StripeFake& stripe,
               FailoverAccounts& failover, const Receiver& receiver) {
  return Auditor(history, api).Run(stripe, failover, receiver);
}

}  // namespace oncepay::test
