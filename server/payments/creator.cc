#include "payments/creator.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "domain/lifecycle.h"
#include "events/feed.h"
#include "payments/payments_sql.h"
#include "payments/rows.h"

namespace oncepay {
namespace {

const pb::CreatePaymentRequest& RequestOf(const Mutation* mutation) {
  return mutation->As<pb::CreatePaymentRequest>();
}

// Projects a mutation onto a field of its request.
template <typename Getter>
auto Field(Getter getter) {
  return [getter](const Mutation* mutation) -> decltype(auto) {
    return std::invoke(getter, RequestOf(mutation));
  };
}

class CreatePayments final : public StatementEffect {
 public:
  CreatePayments(std::string processor, std::function<void(bool)> on_commit)
      : StatementEffect(absl::StrCat(payments_sql::kCreate, ",", AppendEventsSql())),
        processor_(std::move(processor)),
        on_commit_(std::move(on_commit)) {}

 private:
  using Request = pb::CreatePaymentRequest;

  // A race for a reference breaks its unique index instead, and the loser comes here again.
  absl::StatusOr<std::vector<Mutation*>> Screen(Session& session, Batch batch) override {
    std::vector<Mutation*> accepted(batch.begin(), batch.end());
    std::vector<Mutation*> named;
    std::ranges::copy_if(batch, std::back_inserter(named),
                         [](const Mutation* m) { return !RequestOf(m).reference().empty(); });
    if (named.empty()) return accepted;
    ABSL_ASSIGN_OR_RETURN(const Rows holders,
                          session.Run(payments_sql::kPaymentReferences,
                                      Params().AddColumns(
                                          named, [](const Mutation* m) { return m->caller.user; },
                                          Field(&Request::reference))));
    for (const Row& holder : holders)
      named.at(holder.Int(0) - 1)->refusal = ReferenceAlreadyUsed(holder.Text(1));
    absl::flat_hash_set<std::pair<std::string_view, std::string_view>> taken;
    std::erase_if(accepted, [&](const Mutation* m) {
      const std::string& reference = RequestOf(m).reference();
      return !reference.empty() &&
             (!m->refusal.ok() || !taken.emplace(m->caller.user, reference).second);
    });
    return accepted;
  }

  void Bind(Batch batch, Params& params) override {
    params
        .AddColumns(
            batch, Field(&Request::amount), Field(&Request::currency), Field(&Request::description),
            [](const Mutation* m) { return MetadataToJson(RequestOf(m).metadata()); },
            Field(&Request::reference), Field(&Request::payment_method), Field(&Request::customer),
            [](const Mutation* m) {
              return RequestOf(m).capture_method() == pb::CAPTURE_METHOD_MANUAL;
            })
        .Add(processor_);
  }

  void OnCommitted(Batch batch) override {
    on_commit_(std::ranges::any_of(
        batch, [](const Mutation* m) { return !RequestOf(m).payment_method().empty(); }));
  }

  const std::string processor_;
  const std::function<void(bool)> on_commit_;
};

}  // namespace

PaymentCreator::PaymentCreator(Engine& engine, PaymentPolicy policy,
                               std::function<void(bool)> on_commit)
    : engine_(engine),
      policy_(std::move(policy)),
      lane_(engine.AddLane(
          std::make_unique<CreatePayments>(policy_.processor, std::move(on_commit)))) {}

void PaymentCreator::Submit(Caller caller, Key key, const pb::CreatePaymentRequest& request,
                            Reply<Answer> reply) {
  absl::StatusOr<Mutation> mutation = Prepare(std::move(caller), std::move(key), request);
  if (!mutation.ok()) return reply(mutation.status());
  mutation->reply = std::move(reply);
  SubmitAll({&*mutation, 1});
}

absl::StatusOr<Mutation> PaymentCreator::Prepare(Caller caller, Key key,
                                                 const pb::CreatePaymentRequest& request) const {
  Mutation mutation{.caller = std::move(caller), .key = std::move(key)};
  auto normalized = std::make_unique<pb::CreatePaymentRequest>(request);
  const Violations violations = Normalize(*normalized);
  if (normalized->currency().empty()) {
    normalized->set_currency(policy_.default_currency);
    mutation.defaulted_field = "currency";
  }
  mutation.refusal = CheckPolicy(*normalized, policy_, violations);
  // No earlier call can have been accepted with such faults, so they need not wait for the key.
  if (!violations.empty() || normalized->currency().size() > 3) return mutation.refusal;
  mutation.proposal.resource_id = NewId("pay_");
  mutation.proposal.answer =
      NewPayment(mutation.proposal.resource_id, *normalized, policy_.processor).SerializeAsString();
  mutation.request = std::move(normalized);
  return mutation;
}

}  // namespace oncepay
