#include "payments/create_on_citus.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "payments/payments_sql.h"
#include "payments/rows.h"
#include "postgres/placement.h"

namespace oncepay {
namespace {

std::vector<int64_t> ReadNumbers(const Row& row) {
  std::vector<int64_t> numbers;
  for (const std::string_view text : absl::StrSplit(row.Text("made"), ' ')) {
    if (!absl::SimpleAtoi(text, &numbers.emplace_back())) throw UnreadableRow("made", "is corrupt");
  }
  return numbers;
}

}  // namespace

absl::StatusOr<Verdicts> CreateFreshOnCitus(Session& session, absl::Duration ttl,
                                            const std::vector<CreateCall*>& batch, bool bulk) {
  absl::Time horizon;
  int64_t serial = 0;
  ABSL_RETURN_IF_ERROR(
      session.Run(payments_sql::kBeginOnCitus, Params().Set("ttl", ttl), [&](const Row& row) {
        horizon = row.Time("horizon");
        serial = row.Int("serial");
      }));
  std::vector<std::string> users;
  users.reserve(batch.size());
  for (const CreateCall* call : batch) users.push_back(call->caller.user);
  ABSL_ASSIGN_OR_RETURN(auto nodes, GroupByNode(session, users));

  absl::flat_hash_set<OwnedId> references;
  const auto needs_the_usual_way = [&](size_t i) {
    const CreateCall& call = *batch[i];
    const std::string& reference = call.created.step.payment.reference();
    // The function works in the order of the keys, but of two calls the first must win.
    return (!reference.empty() && !references.emplace(users[i], reference).second) ||
           (call.key && call.key->first_sent <= horizon);
  };
  Verdicts verdicts(batch.size(), Again{});
  for (std::vector<size_t>& indexes : nodes) {
    std::erase_if(indexes, needs_the_usual_way);
    if (indexes.empty()) continue;
    Steps steps;
    for (const size_t i : indexes) steps.push_back(&batch[i]->created);
    Params params;
    params.Set("any_user", users[indexes.front()])
        .Set("schema", session.schema())
        .Set("ttl", ttl)
        .Set("serial", serial)
        .Set("bulk", bulk)
        .SetTable("keys", indexes,
                  Column("key_hash",
                         [&](size_t i) {
                           return batch[i]->key ? std::optional(Bytes{batch[i]->key->hash})
                                                : std::nullopt;
                         }),
                  Column("request", [&](size_t i) { return Bytes{batch[i]->serialized()}; }));
    SetNewPayments(steps, params);
    const auto made = session.QueryOne(payments_sql::kCreateOnCitus, params, ReadNumbers);
    if (absl::IsUnavailable(made.status())) return made.status();
    // Nothing was written, and the usual way will meet the same lock or fault.
    if (!made.ok()) continue;
    const absl::Time now = absl::FromUnixMicros(made->front());
    for (const int64_t position : std::span(*made).subspan(1)) {
      const size_t i = indexes.at(position - 1);
      const OwnedStep& created = batch[i]->created;
      verdicts[i] = Committed{
          {batch[i]->Giving(created.step.resource_id(), created.resource), now, now + ttl},
          /*by_this_call=*/true};
    }
  }
  return verdicts;
}

}  // namespace oncepay
