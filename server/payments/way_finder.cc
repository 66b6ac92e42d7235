#include "payments/way_finder.h"

#include "base/crypto.h"
#include "payments/payments_sql.h"
#include "payments/saved_methods.h"

namespace oncepay {

void WayFinder::Add(const std::string& user, const pb::Payment& payment) {
  for (std::string& id : SavedMethodsOf(payment)) methods_.emplace_back(user, std::move(id));
  for (std::string& customer : CustomersToPlace(payment, user, routing_))
    questions_.push_back({{user, std::move(customer)}, routing_.Usual(user, payment.currency())});
}

absl::StatusOr<KnownWays> WayFinder::Find(Session& session) const {
  KnownWays known;
  ABSL_ASSIGN_OR_RETURN(known.homes, FindHomes(session));
  ABSL_ASSIGN_OR_RETURN(const KeptMethods methods, ReadKeptMethods(session, methods_));
  for (const auto& [id, method] : methods) {
    if (!method.is_deleted()) known.methods[id] = method.shown;
  }
  return known;
}

absl::StatusOr<CustomerHomes> WayFinder::FindHomes(Session& session) const {
  CustomerHomes homes;
  if (questions_.empty()) return homes;
  std::vector<std::string> hashes;
  hashes.reserve(questions_.size());
  for (const Question& question : questions_) hashes.push_back(Sha256(question.customer.second));
  ABSL_RETURN_IF_ERROR(session.Run(
      payments_sql::kTriedAccounts,
      Params()
          .SetTable("wanted", questions_,
                    Column("user_id", [](const Question& one) { return one.customer.first; }))
          .SetTable("wanted", hashes,
                    Column("hash", [](const std::string& hash) { return Bytes{hash}; })),
      [&](const Row& row) {
        const Question& question = questions_[row.Index(questions_.size())];
        if (question.usual == nullptr || question.usual->name != row.Text("account"))
          homes[question.customer].push_back(row.String("account"));
      }));

  // A try at the wrong account must not keep a customer there. It counts only where redactions have
  // left nothing else to go by.
  for (auto& [customer, accounts] : homes) {
    std::optional<std::vector<std::string>> paid;
    ABSL_RETURN_IF_ERROR(
        session.Run(payments_sql::kPaidAccounts,
                    Params().Set("user_id", customer.first).Set("customer", customer.second),
                    [&](const Row& row) {
                      if (!paid) paid.emplace();
                      if (row.Bool("has_paid")) paid->push_back(row.String("account"));
                    }));
    if (paid) accounts = *std::move(paid);
  }
  return homes;
}

}  // namespace oncepay
