#include "idempotency/claims.h"

#include "idempotency/idempotency_sql.h"

namespace oncepay {
namespace {

const std::string& UserOf(const Claim& claim) { return claim.mutation->caller.user; }

std::optional<Bytes> HashOf(const Claim& claim) {
  const std::optional<Key>& key = claim.mutation->key;
  return key ? std::optional(Bytes{key->hash}) : std::nullopt;
}

absl::Time FirstSentOf(const Claim& claim) {
  return claim.mutation->key ? claim.mutation->key->first_sent : absl::InfiniteFuture();
}

bool IsRefused(const Claim& claim) { return !claim.content.ok(); }

const Used& ColumnsOf(const Claim& claim) {
  static const KeyContent nothing = Voided{};
  return ColumnsOf(claim.content.ok() ? *claim.content : nothing);
}
const std::string& ResourceIdOf(const Claim& claim) { return ColumnsOf(claim).resource_id; }
Bytes RequestOf(const Claim& claim) { return {ColumnsOf(claim).request}; }
Bytes AnswerOf(const Claim& claim) { return {ColumnsOf(claim).answer}; }

struct Clock {
  absl::Time now;
  // A key that was first sent by this time may have expired.
  absl::Time horizon;
};

// What {{idempotency/claim_result}} says of one claim.
struct Found {
  bool lost = false;
  std::optional<KeyRecord> live;
};

Verdict Judge(Claim claim, Found found, const Clock& clock, absl::Duration ttl) {
  const bool is_late = FirstSentOf(claim) <= clock.horizon;
  // A void says nothing to a late call: it may have come after the key was used and had expired.
  if (found.live && (!is_late || std::holds_alternative<Used>(found.live->content)))
    return Committed{*std::move(found.live), /*by_this_call=*/false};
  if (is_late) return KeyMayHaveExpired();
  if (IsRefused(claim)) return claim.content.status();
  if (found.lost) return Again{};
  return Committed{{*std::move(claim.content), clock.now, clock.now + ttl}, /*by_this_call=*/true};
}

}  // namespace

absl::StatusOr<Verdicts> ClaimAndWrite(Session& session, absl::Duration ttl,
                                       std::vector<Claim> claims, std::string_view statement,
                                       Params params) {
  params.Set("ttl", ttl)
      .SetTable("claims", claims, Column("user_id", UserOf), Column("key_hash", HashOf),
                Column("first_sent", FirstSentOf), Column("refused", IsRefused),
                Column("resource_id", ResourceIdOf), Column("request", RequestOf),
                Column("answer", AnswerOf));
  std::optional<Clock> clock;
  std::vector<Found> found(claims.size());
  ABSL_RETURN_IF_ERROR(session.Run(statement, params, [&](const Row& row) {
    const std::string_view kind = row.Text("kind");
    if (kind == "clock") clock = {row.Time("now"), row.Time("horizon")};
    if (kind == "lost") found[row.Index(found.size())].lost = true;
    if (kind == "live") found[row.Index(found.size())].live = ReadKeyRecord(row);
  }));
  if (!clock) return absl::InternalError("a claim's result lacks its clock");
  Verdicts verdicts;
  verdicts.reserve(claims.size());
  for (size_t i = 0; i < claims.size(); ++i)
    verdicts.push_back(Judge(std::move(claims[i]), std::move(found[i]), *clock, ttl));
  return verdicts;
}

absl::StatusOr<Verdicts> ClaimThenApply(Session& session, absl::Duration ttl,
                                        const std::vector<const Mutation*>& batch, Apply apply) {
  Verdicts verdicts;
  ABSL_RETURN_IF_ERROR(session.Transact([&]() -> absl::Status {
    // Each key is held by a void, which no other transaction sees, until its result is known.
    std::vector<Claim> claims;
    claims.reserve(batch.size());
    for (const Mutation* mutation : batch) claims.push_back({mutation, Voided{}});
    ABSL_ASSIGN_OR_RETURN(
        verdicts, ClaimAndWrite(session, ttl, std::move(claims), idempotency_sql::kClaimOnly, {}));
    std::vector<size_t> winners;
    for (size_t i = 0; i < batch.size(); ++i) {
      const auto* committed = std::get_if<Committed>(&verdicts[i]);
      if (committed != nullptr && committed->by_this_call) winners.push_back(i);
    }
    if (winners.empty()) return absl::OkStatus();

    ABSL_ASSIGN_OR_RETURN(const Results results, apply(winners));
    if (results.size() != winners.size()) return absl::InternalError("a claim has no result");
    std::vector<Claim> settled;
    for (size_t i = 0; i < winners.size(); ++i) {
      settled.push_back({batch[winners[i]], results[i]});
      if (results[i].ok()) {
        std::get<Committed>(verdicts[winners[i]]).record.content = *results[i];
      } else {
        verdicts[winners[i]] = results[i].status();
      }
    }
    return session.Run(
        idempotency_sql::kSettleClaims,
        Params().SetTable("claims", settled, Column("user_id", UserOf), Column("key_hash", HashOf),
                          Column("refused", IsRefused), Column("resource_id", ResourceIdOf),
                          Column("request", RequestOf), Column("answer", AnswerOf)));
  }));
  return verdicts;
}

}  // namespace oncepay
