#include "payments/changer.h"

#include "absl/container/flat_hash_map.h"
#include "base/crypto.h"
#include "payments/ledger.h"
#include "payments/payments_sql.h"

namespace oncepay {
namespace {

template <typename Request>
const Request* RequestIf(const Mutation* mutation) {
  return google::protobuf::DynamicCastMessage<Request>(mutation->request.get());
}

OwnedId PaymentOf(const Mutation* mutation) {
  const std::string& user = mutation->caller.user;
  if (const auto* confirm = RequestIf<pb::ConfirmPaymentRequest>(mutation))
    return {user, confirm->id()};
  if (const auto* capture = RequestIf<pb::CapturePaymentRequest>(mutation))
    return {user, capture->id()};
  if (const auto* cancel = RequestIf<pb::CancelPaymentRequest>(mutation))
    return {user, cancel->id()};
  return {user, mutation->As<pb::CreateRefundRequest>().payment_id()};
}

// The id of the refund that holds each reference.
using Holders = absl::flat_hash_map<OwnedId, std::string>;

absl::StatusOr<Holders> FindHolders(Session& session, Batch batch) {
  std::vector<OwnedId> references;
  for (const Mutation* mutation : batch) {
    const auto* refund = RequestIf<pb::CreateRefundRequest>(mutation);
    if (refund != nullptr && !refund->reference().empty())
      references.emplace_back(mutation->caller.user, refund->reference());
  }
  Holders holders;
  if (references.empty()) return holders;
  ABSL_ASSIGN_OR_RETURN(
      const Rows rows,
      session.Run(payments_sql::kRefundReferences,
                  Params().AddColumns(references, &OwnedId::first, &OwnedId::second)));
  for (const Row& row : rows) holders[references.at(row.Int(0) - 1)] = row.Text(1);
  return holders;
}

class ChangePayments final : public TransactionEffect {
 public:
  ChangePayments(std::string processor, std::function<void()> on_commit)
      : processor_(std::move(processor)), on_commit_(std::move(on_commit)) {}

 private:
  absl::StatusOr<Results> Apply(Session& session, Batch batch) override {
    std::vector<OwnedId> payments;
    std::ranges::transform(batch, std::back_inserter(payments), PaymentOf);
    ABSL_ASSIGN_OR_RETURN(Ledger ledger, Ledger::Lock(session, payments));
    ABSL_ASSIGN_OR_RETURN(Holders holders, FindHolders(session, batch));
    Results results;
    for (size_t i = 0; i < batch.size(); ++i) {
      const pb::Payment* payment = ledger.Find(payments[i]);
      absl::StatusOr<Step> step =
          payment == nullptr ? NotFound("payment") : Decide(batch[i], *payment, holders);
      if (step.ok()) {
        std::string id = step->refund ? step->refund->id() : step->payment.id();
        results.push_back(
            Result{std::move(id), ledger.Record(batch[i]->caller.user, *std::move(step))});
      } else {
        results.push_back(step.status());
      }
    }
    ABSL_RETURN_IF_ERROR(ledger.Write(session));
    return results;
  }

  absl::StatusOr<Step> Decide(const Mutation* mutation, const pb::Payment& payment,
                              Holders& holders) const {
    if (const auto* confirm = RequestIf<pb::ConfirmPaymentRequest>(mutation))
      return Confirm(payment, *confirm, processor_);
    if (const auto* capture = RequestIf<pb::CapturePaymentRequest>(mutation))
      return Capture(payment, *capture, processor_);
    const auto* refund = RequestIf<pb::CreateRefundRequest>(mutation);
    if (refund == nullptr) return Cancel(payment, processor_);

    // Before the amount, so that a late retry of a full refund learns the id of the first.
    const OwnedId reference(mutation->caller.user, refund->reference());
    if (const auto holder = holders.find(reference); holder != holders.end())
      return ReferenceAlreadyUsed(holder->second);
    const std::string id = NewId("ref_");
    absl::StatusOr<Step> step = StartRefund(payment, id, *refund, processor_);
    if (step.ok() && !refund->reference().empty()) holders[reference] = id;
    return step;
  }

  void OnCommitted(Batch /*batch*/) override { on_commit_(); }

  const std::string processor_;
  const std::function<void()> on_commit_;
};

}  // namespace

PaymentChanger::PaymentChanger(Engine& engine, std::string processor,
                               std::function<void()> on_commit)
    : engine_(engine),
      lane_(engine.AddLane(
          std::make_unique<ChangePayments>(std::move(processor), std::move(on_commit)))) {}

}  // namespace oncepay
