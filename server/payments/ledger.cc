#include "payments/ledger.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "events/feed.h"
#include "payments/payments_sql.h"
#include "payments/rows.h"

namespace oncepay {
namespace {

struct Change {
  std::string_view user;
  const Step* step;
  const pb::Payment* payment;
  const pb::Refund* refund;
};

template <typename Resource, typename Getter>
auto Field(const Resource* Change::* resource, Getter getter) {
  return [=](const Change& change) -> decltype(auto) {
    return std::invoke(getter, *(change.*resource));
  };
}

absl::Status WritePayments(Session& session, const std::vector<Change>& changes) {
  using P = pb::Payment;
  const auto field = [](auto getter) { return Field(&Change::payment, getter); };
  return session
      .Run(payments_sql::kWritePayments,
           Params().AddColumns(
               changes, &Change::user, field(&P::id),
               [](const Change& c) { return ToTime(c.payment->update_time()); },
               [](const Change& c) { return NameOf(c.payment->status()); },
               field(&P::captured_amount), field(&P::refunded_amount),
               field(&P::pending_refund_amount), field(&P::failure_code), field(&P::processor),
               field(&P::processor_reference), field(&P::payment_method), field(&P::customer)))
      .status();
}

absl::Status WriteRefunds(Session& session, const std::vector<Change>& changes) {
  if (changes.empty()) return absl::OkStatus();
  using R = pb::Refund;
  const auto field = [](auto getter) { return Field(&Change::refund, getter); };
  return session
      .Run(payments_sql::kWriteRefunds,
           Params().AddColumns(
               changes, &Change::user, field(&R::id),
               [](const Change& c) { return ToTime(c.refund->update_time()); },
               field(&R::payment_id), field(&R::amount), field(&R::currency), field(&R::reference),
               [](const Change& c) { return NameOf(c.refund->status()); }, field(&R::failure_code),
               field(&R::processor_reference)))
      .status();
}

absl::Status WriteOperations(Session& session, const std::vector<Change>& changes) {
  if (changes.empty()) return absl::OkStatus();
  return session
      .Run(
          payments_sql::kWriteOperations,
          Params().AddColumns(
              changes, &Change::user,
              [](const Change& c) {
                return c.refund != nullptr ? c.refund->id() : c.payment->id();
              },
              Field(&Change::payment, &pb::Payment::id), [](const Change&) { return NewId("op_"); },
              [](const Change& c) { return NameOf(c.step->owed->kind); },
              [](const Change& c) { return c.step->owed->amount; },
              Field(&Change::payment, &pb::Payment::processor)))
      .status();
}

}  // namespace

absl::StatusOr<Ledger> Ledger::Lock(Session& session, std::vector<OwnedId> payments) {
  static const std::string statement = WithColumns(payments_sql::kLockPayments);
  std::ranges::sort(payments);
  ABSL_ASSIGN_OR_RETURN(
      const Rows rows,
      session.Run(statement, Params().AddColumns(payments, &OwnedId::first, &OwnedId::second)));
  Ledger ledger;
  for (const Row& row : rows) {
    // The last row's time is after every lock, and so after each payment's last change.
    ledger.now_ = row.Time(0);
    ledger.payments_.try_emplace(OwnedId(row.Text(1), row.Text(2)), ReadPayment(row, 2));
  }
  return ledger;
}

const pb::Payment* Ledger::Find(const OwnedId& payment) const {
  const auto found = payments_.find(payment);
  return found == payments_.end() ? nullptr : &found->second;
}

std::string Ledger::Record(const std::string& user, Step step) {
  *step.payment.mutable_update_time() = ToTimestamp(now_);
  payments_[{user, step.payment.id()}] = step.payment;
  Entry entry{.user = user};
  if (step.refund) {
    const bool is_new = !step.refund->has_create_time();
    if (is_new) *step.refund->mutable_create_time() = ToTimestamp(now_);
    *step.refund->mutable_update_time() = ToTimestamp(now_);
    entry.event_type = absl::StrCat("refund.", is_new ? "created" : NameOf(step.refund->status()));
    entry.resource = step.refund->SerializeAsString();
  } else {
    entry.event_type = absl::StrCat("payment.", NameOf(step.payment.status()));
    entry.resource = step.payment.SerializeAsString();
  }
  absl::AsciiStrToLower(&entry.event_type);
  entry.step = std::move(step);
  return entries_.emplace_back(std::move(entry)).resource;
}

absl::Status Ledger::Write(Session& session) const {
  if (entries_.empty()) return absl::OkStatus();
  std::vector<Change> payments;
  std::vector<Change> refunds;
  std::vector<Change> operations;
  absl::flat_hash_set<const pb::Payment*> seen;
  for (const Entry& entry : entries_) {
    const Step& step = entry.step;
    const Change change{entry.user, &step, Find({entry.user, step.payment.id()}),
                        step.refund ? &*step.refund : nullptr};
    if (seen.insert(change.payment).second) payments.push_back(change);
    if (step.refund) refunds.push_back(change);
    if (step.owed) operations.push_back(change);
  }
  ABSL_RETURN_IF_ERROR(WritePayments(session, payments));
  ABSL_RETURN_IF_ERROR(WriteRefunds(session, refunds));
  ABSL_RETURN_IF_ERROR(WriteOperations(session, operations));
  static const std::string append =
      absl::StrCat("WITH ", payments_sql::kNewEvents, ",", AppendEventsSql(), "SELECT 1");
  return session
      .Run(append, Params().AddColumns(entries_, &Entry::user, &Entry::event_type,
                                       [](const Entry& entry) { return Bytes{entry.resource}; }))
      .status();
}

}  // namespace oncepay
