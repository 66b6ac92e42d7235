#include "payments/on_citus.h"

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "payments/payments_sql.h"
#include "telemetry/log.h"

namespace oncepay {

absl::StatusOr<Verdicts> CreateOnCitus(Session& session, absl::Duration ttl,
                                       const std::vector<CreateCall*>& batch, Params new_payments) {
  using Call = const CreateCall*;
  new_payments.Set("ttl", ttl)
      .SetTable("keys", batch,
                Column("key_hash",
                       [](Call call) {
                         return call->key ? std::optional(Bytes{call->key->hash}) : std::nullopt;
                       }),
                Column("first_sent",
                       [](Call call) {
                         return call->key ? call->key->first_sent : absl::InfiniteFuture();
                       }),
                Column("request", [](Call call) { return Bytes{call->serialized()}; }));
  using Part = std::pair<absl::Time, Params>;
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<Part> parts,
      session.Query(payments_sql::kPackForCitus, new_payments, [&](const Row& row) {
        return Part(row.Time("now"), Params()
                                         .Set("any_user", row.Text("any_user"))
                                         .Set("schema", session.schema())
                                         .Set("rows", row.Text("rows")));
      }));

  Verdicts verdicts(batch.size(), Again{});
  for (const auto& [now, params] : parts) {
    absl::Status status = session.Run(payments_sql::kCreateOnCitus, params, [&](const Row& row) {
      for (const std::string_view text :
           absl::StrSplit(row.Text("positions"), ' ', absl::SkipEmpty())) {
        size_t position = 0;
        if (!absl::SimpleAtoi(text, &position)) throw UnreadableRow("positions", "is not a list");
        const CreateCall& call = *batch.at(position - 1);
        verdicts[position - 1] =
            Committed{{call.Giving(call.created.transition.resource_id(), call.created.resource),
                       now, now + ttl},
                      /*by_this_call=*/true};
      }
    });
    // After a lock or a fault, that worker has written nothing.
    if (absl::IsUnavailable(status)) return status;
    if (!status.ok() && !absl::IsAborted(status))
      Log(Level::kWarning, "a function failed on a worker of Citus", {{"error", status.message()}});
  }
  return verdicts;
}

}  // namespace oncepay
