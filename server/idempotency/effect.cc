#include "idempotency/effect.h"

#include "absl/strings/str_cat.h"
#include "idempotency/idempotency_sql.h"

namespace oncepay {
namespace {

std::string ClaimStatement(std::string_view effect) {
  return absl::StrCat("WITH ", idempotency_sql::kHorizon, ",", idempotency_sql::kClaim,
                      effect.empty() ? "" : ",", effect, idempotency_sql::kClaimResult);
}

const std::string& UserOf(const Mutation* mutation) { return mutation->caller.user; }
Bytes HashOf(const Mutation* mutation) { return {mutation->key.hash}; }

Params ClaimParams(absl::Duration ttl, Batch batch, bool claim_late_retries) {
  Params params = Params::Of(ttl, claim_late_retries);
  params.AddColumns(
      batch, UserOf, HashOf, [](const Mutation* m) { return m->key.first_sent; },
      [](const Mutation* m) -> std::string_view { return m->proposal.resource_id; },
      [](const Mutation* m) { return Bytes{m->proposal.request}; },
      [](const Mutation* m) { return Bytes{m->proposal.answer}; });
  return params;
}

struct Claims {
  // A first answer for each winner, a replay for each loser that saw the live key, else Again.
  std::vector<Verdict> verdicts;
  // A key that was first sent by this time may have expired.
  absl::Time horizon;
};

Claims ReadClaims(const Rows& rows, absl::Duration ttl, Batch batch) {
  const Row& times =
      *std::ranges::find_if(rows, [](const Row& row) { return row.Text(0).empty(); });
  const absl::Time now = times.Time(4);
  Claims claims{.horizon = times.Time(5)};
  claims.verdicts.reserve(batch.size());
  for (const Mutation* mutation : batch) {
    const KeyRecord& proposal = mutation->proposal;
    claims.verdicts.emplace_back(
        Answer{{proposal.resource_id, proposal.request, proposal.answer, now, now + ttl}});
  }
  for (const Row& row : rows) {
    if (&row == &times) continue;
    Verdict& verdict = claims.verdicts.at(row.Int(0) - 1);
    if (!row.Text(4).empty() && row.Text(1).empty() &&
        batch[row.Int(0) - 1]->key.first_sent <= claims.horizon) {
      // The void may have come after the key had been used and had expired.
      verdict = KeyMayHaveExpired();
    } else if (!row.Text(4).empty()) {
      verdict = Answer{
          {std::string(row.Text(1)), row.Bytea(2), row.Bytea(3), row.Time(4), row.Time(5)}, true};
    } else if (const auto* answer = std::get_if<Answer>(&verdict);
               answer != nullptr && !answer->replayed) {
      verdict = Again{};
    }
  }
  return claims;
}

}  // namespace

StatementEffect::StatementEffect(std::string_view clauses) : statement_(ClaimStatement(clauses)) {}

absl::StatusOr<std::vector<Verdict>> StatementEffect::Commit(Session& session, absl::Duration ttl,
                                                             Batch batch) {
  // A statement cannot take back its own claim, so refusals go round again, to a transaction.
  ABSL_ASSIGN_OR_RETURN(const std::vector<Mutation*> accepted, Screen(session, batch));
  std::vector<Verdict> verdicts(batch.size());
  if (accepted.empty()) return verdicts;

  Params params = ClaimParams(ttl, accepted, /*claim_late_retries=*/false);
  Bind(accepted, params);
  ABSL_ASSIGN_OR_RETURN(const Rows rows, session.Run(statement_, params));
  Claims claims = ReadClaims(rows, ttl, accepted);
  for (size_t i = 0, claim = 0; claim < accepted.size(); ++i) {
    if (batch[i] != accepted[claim]) continue;
    if (batch[i]->key.first_sent <= claims.horizon) {
      batch[i]->refusal = KeyMayHaveExpired();
    } else {
      verdicts[i] = std::move(claims.verdicts[claim]);
    }
    ++claim;
  }
  return verdicts;
}

absl::StatusOr<std::vector<Verdict>> TransactionEffect::Commit(Session& session, absl::Duration ttl,
                                                               Batch batch) {
  static const std::string statement = ClaimStatement("");
  Claims claims;
  ABSL_RETURN_IF_ERROR(session.Transact([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(
        const Rows rows,
        session.Run(statement, ClaimParams(ttl, batch, /*claim_late_retries=*/true)));
    claims = ReadClaims(rows, ttl, batch);

    std::vector<size_t> won;
    std::vector<size_t> applied;
    std::vector<Mutation*> accepted;
    for (size_t i = 0; i < batch.size(); ++i) {
      const auto* answer = std::get_if<Answer>(&claims.verdicts[i]);
      if (answer == nullptr || answer->replayed) continue;
      won.push_back(i);
      if (batch[i]->key.first_sent <= claims.horizon) {
        claims.verdicts[i] = KeyMayHaveExpired();
      } else if (!batch[i]->refusal.ok()) {
        claims.verdicts[i] = batch[i]->refusal;
      } else {
        applied.push_back(i);
        accepted.push_back(batch[i]);
      }
    }
    if (won.empty()) return absl::OkStatus();

    ABSL_ASSIGN_OR_RETURN(Results results, Apply(session, accepted));
    for (size_t i = 0; i < applied.size(); ++i) {
      Verdict& verdict = claims.verdicts[applied[i]];
      if (!results.at(i).ok()) {
        verdict = results[i].status();
        continue;
      }
      KeyRecord& record = std::get<Answer>(verdict).record;
      record.resource_id = std::move(results[i]->resource_id);
      record.answer = std::move(results[i]->answer);
    }

    const KeyRecord none;
    const auto record = [&](size_t i) -> const KeyRecord& {
      const auto* answer = std::get_if<Answer>(&claims.verdicts[i]);
      return answer == nullptr ? none : answer->record;
    };
    return session
        .Run(idempotency_sql::kSettleClaims, Params().AddColumns(
                                                 won, [&](size_t i) { return UserOf(batch[i]); },
                                                 [&](size_t i) { return HashOf(batch[i]); },
                                                 [&](size_t i) { return &record(i) == &none; },
                                                 [&](size_t i) { return record(i).resource_id; },
                                                 [&](size_t i) { return Bytes{record(i).answer}; }))
        .status();
  }));
  return std::move(claims.verdicts);
}

}  // namespace oncepay
