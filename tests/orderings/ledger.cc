#include "orderings/ledger.h"

#include "absl/strings/str_cat.h"
#include "domain/lifecycle.h"
#include "domain/route.h"

namespace oncepay::test {
namespace {

constexpr absl::Time kStart = absl::FromUnixSeconds(1000);
constexpr absl::Duration kChargeTimeout = absl::Minutes(10);
constexpr int kMostOperations = 8;

// As a commit does.
void Commit(Transition transition, Ledger& ledger) {
  if (const absl::Status kept = CheckInvariants(transition); !kept.ok())
    throw Violation(std::string(kept.message()));
  transition.Stamp(kStart);
  for (auto& [id, operation] : transition.operations) {
    if (operation && operation->id.empty()) {
      const int made = ++ledger.operations_made.at(IndexOfAttempt(id));
      Require(made <= kMostOperations, "an attempt's operations come to an end");
      operation->id = absl::StrCat("op_", IndexOfAttempt(id), "_", made);
      operation->resource_id = id;
    }
    ledger.records.operations[id] = operation;
  }
  ledger.records.payment = transition.payment;
}

std::string OperationText(const Ledger& ledger, int attempt) {
  const std::optional<Operation> open = ledger.OperationOf(attempt);
  return absl::StrCat("|", ledger.operations_made.at(attempt),
                      open ? absl::StrCat(NameOf(open->kind), open->tries,
                                          open->is_accepted ? "+" : "-", open->reference)
                           : "");
}

bool ForbidsMore(const pb::Payment& payment) {
  return std::ranges::any_of(payment.attempts(), [](const pb::Attempt& attempt) {
    return attempt.payer_asked() || attempt.failure_advice() == pb::FAILURE_ADVICE_NEVER_RETRY;
  });
}

void CheckStep(const pb::Payment& before, const pb::Payment& after, bool is_late) {
  Require(before.status() < pb::PAYMENT_STATUS_SUCCEEDED ||
              before.status() == pb::PAYMENT_STATUS_REQUIRES_ACTION ||
              after.status() == before.status(),
          "a payment ends once");
  const bool chooses =
      std::ranges::count(after.attempts(), pb::ATTEMPT_STATUS_CHOSEN, &pb::Attempt::status) >
      std::ranges::count(before.attempts(), pb::ATTEMPT_STATUS_CHOSEN, &pb::Attempt::status);
  Require(before.page_reference().empty() || after.page_reference() == before.page_reference(),
          "only one page is ever shown");
  Require(!after.hosted_page() || !IsUndecided(before) || after.failure_code() != kBareDecline,
          "a decline on a page ends nothing");
  Require(!chooses || !after.authorizes_first() || (IsUndecided(before) && !is_late),
          "nothing is chosen after a choice, a cancel or the time-out");
  if (after.attempts_size() == before.attempts_size()) return;
  Require((IsUndecided(before) || MayMovePage(before)) && !is_late && !ForbidsMore(after),
          "no attempt starts after a forbidding decline, a redirect, a cancel or the time-out");
}

// The search relies on this, to follow the attempts of a decided payment one at a time.
void CheckIsApart(const Ledger& before, const Ledger& after, int attempt) {
  const pb::Payment& payment = before.records.payment;
  if (IsUndecided(payment) || payment.hosted_page()) return;
  constexpr const char* kRule = "once a payment is decided, a word changes only its own attempt";
  Require(payment.attempts(attempt).status() == pb::ATTEMPT_STATUS_CHOSEN ||
              before.status() == after.status(),
          kRule);
  for (int other = 0; other < payment.attempts_size(); ++other) {
    Require(other == attempt || (payment.attempts(other).SerializeAsString() ==
                                     after.records.payment.attempts(other).SerializeAsString() &&
                                 before.OperationOf(other).value_or(Operation()).id ==
                                     after.OperationOf(other).value_or(Operation()).id),
            kRule);
  }
}

}  // namespace

Ledgers::Ledgers(std::vector<bool> are_readable, bool is_manual, bool is_page) {
  if (is_page && are_readable.size() > 1 && are_readable.front()) are_readable.pop_back();
  std::vector<AccountTerms> accounts;
  pb::CreatePaymentRequest request;
  request.set_amount(1000);
  request.set_hosted_page(is_page);
  if (!is_page) request.set_payment_method("card");
  request.set_return_url("https://shop.example");
  if (is_manual) request.set_capture_method(pb::CAPTURE_METHOD_MANUAL);
  for (const bool is_readable : are_readable) {
    const std::string name = absl::StrCat("account", accounts.size());
    if (!accounts.empty() && !is_page) {
      pb::Fallback& way = *request.add_fallbacks();
      way.set_account(name);
      way.set_payment_method("card");
    }
    accounts.push_back({.name = name,
                        .processor = "model",
                        .prepares_charges = is_readable,
                        .authorizes_first = !is_page || !is_readable});
  }
  patient_.emplace(accounts, absl::Seconds(10));
  impatient_.emplace(accounts, absl::ZeroDuration());
  Transition created = Create("pay_1", request);
  const PaymentPolicy policy{.charge_timeout = kChargeTimeout};
  Require(ChargeAtOnce(created, {"user", policy, *patient_, {}}, /*in_batch=*/false).ok(),
          "the payment is made");
  Ledger first;
  Commit(created, first);
  NumberOf(first);
}

int Ledgers::AddWord(const Observation& word) {
  Observation& added = words_.emplace_back(word);
  if (added.payment && added.payment->state == Outcome::State::kNeedsPayer)
    added.payment->expire_time = kStart + kChargeTimeout;
  return static_cast<int>(words_.size()) - 1;
}

Ledgers::Result Ledgers::Take(int ledger, int step, bool is_late) {
  const std::tuple key(ledger, step, is_late);
  if (const auto known = results_.find(key); known != results_.end()) return known->second;
  const Result result = Work(all_[ledger], step, is_late || step == kTimeOut);
  const pb::Payment& before = all_[ledger].records.payment;
  CheckStep(before, all_[result.ledger].records.payment,
            (is_late || step == kTimeOut) && !AwaitsUrlOfPage(before));
  if (step >= 0)
    CheckIsApart(all_[ledger], all_[result.ledger], IndexOfAttempt(words_[step].attempt_id));
  return results_[key] = result;
}

Ledgers::Result Ledgers::Work(Ledger ledger, int step, bool is_late) {
  PaymentRecords records = ledger.records;
  if (step == kCancel || step == kCapture) {
    const absl::StatusOr<Transition> change =
        step == kCancel ? Cancel(records.payment, records.operations, *patient_)
                        : Capture(records.payment, {}, *patient_);
    if (change.ok()) Commit(*change, ledger);
    return {NumberOf(ledger)};
  }
  if (step < kCapture) {
    Operation& leased =
        ledger.records.operations.at(AttemptId(records.payment, step - kLease)).value();
    Require(leased.kind != OperationKind::kCharge || !ForbidsMore(records.payment),
            "no attempt starts to be sent after a forbidding decline or a redirect");
    if (!records.payment.hosted_page() && std::exchange(leased.is_preparing, false))
      leased.reference = absl::StrCat("psp", step - kLease);
    leased.tries = 1;
    return {NumberOf(ledger)};
  }
  const absl::StatusOr<Findings> findings = Observe(
      records, step >= 0 ? words_[step] : Observation(), step == kSilence ? *impatient_ : *patient_,
      is_late ? kStart + kChargeTimeout : kStart);
  if (!findings.ok()) throw Violation(std::string(findings.status().message()));
  for (const Transition& transition : findings->transitions) Commit(transition, ledger);
  return {NumberOf(ledger), findings->is_early};
}

int Ledgers::LikeFor(int ledger, int attempt) {
  const pb::Payment& payment = all_[ledger].records.payment;
  const std::string key = absl::StrCat(attempt, NameOf(payment.status()), payment.failure_code(),
                                       payment.attempts(attempt).SerializeAsString(),
                                       OperationText(all_[ledger], attempt));
  return likes_.try_emplace(key, ledger).first->second;
}

int Ledgers::NumberOf(const Ledger& ledger) {
  std::string key = ledger.records.payment.SerializeAsString();
  for (int attempt = 0; attempt < ledger.records.payment.attempts_size(); ++attempt)
    key += OperationText(ledger, attempt);
  const auto [entry, is_new] = numbers_.try_emplace(key, all_.size());
  if (is_new) all_.push_back(ledger);
  return entry->second;
}

}  // namespace oncepay::test
