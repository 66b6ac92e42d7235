#include "idempotency/key_state.h"

#include "base/errors.h"
#include "idempotency/claims.h"
#include "idempotency/idempotency_sql.h"

namespace oncepay {
namespace {

namespace pb = ::payments::v1;

KeyReport ReportLive(const KeyRecord& record) {
  const auto* used = std::get_if<Used>(&record.content);
  return used != nullptr ? KeyReport{pb::KEY_STATE_USED, used->resource_id, record.expire_time}
                         : KeyReport{pb::KEY_STATE_VOIDED, "", record.expire_time};
}

}  // namespace

absl::StatusOr<KeyReport> LookUpKey(Session& session, absl::Duration ttl, const std::string& user,
                                    const Key& key) {
  return session.QueryOne(
      idempotency_sql::kLookUp,
      Params().Set("ttl", ttl).Set("user_id", user).Set("key_hash", Bytes{key.hash}),
      [&](const Row& row) {
        KeyReport report =
            row.Bool("is_live") ? ReportLive(ReadKeyRecord(row)) : KeyReport{pb::KEY_STATE_UNUSED};
        const bool is_late = key.first_sent <= row.Time("horizon");
        return is_late && report.state != pb::KEY_STATE_USED ? KeyReport{pb::KEY_STATE_UNKNOWN}
                                                             : report;
      });
}

struct KeyVoider::Void final : Mutation {
  using Mutation::Mutation;

  void Conclude(absl::StatusOr<Committed> outcome) override {
    if (outcome.ok()) return reply(ReportLive(outcome->record));
    if (ReasonOf(outcome.status()) == ReasonOf(KeyMayHaveExpired()))
      return reply(KeyReport{pb::KEY_STATE_UNKNOWN});
    reply(outcome.status());
  }

  Reply<KeyReport> reply;
};

KeyVoider::KeyVoider(Engine& engine)
    : lane_(engine, [](Session& session, absl::Duration ttl, const std::vector<Void*>& batch) {
        std::vector<Claim> claims;
        claims.reserve(batch.size());
        for (const Void* call : batch) claims.push_back({call, Voided{}});
        return ClaimAndWrite(session, ttl, std::move(claims), idempotency_sql::kClaimOnly, {});
      }) {}

void KeyVoider::Submit(Caller caller, Key key, Reply<KeyReport> reply) {
  auto call = std::make_unique<Void>(std::move(caller), std::move(key));
  call->reply = std::move(reply);
  lane_.Submit(std::move(call));
}

}  // namespace oncepay
