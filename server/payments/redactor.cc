#include "payments/redactor.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "audit/audit.h"
#include "domain/redaction.h"
#include "idempotency/claims.h"
#include "payments/payments_sql.h"
#include "payments/queries.h"
#include "payments/saved_methods.h"
#include "payments/unit_of_work.h"

namespace oncepay {

struct RedactCall final : Request {
  using Request::Request;
  std::string id;
  bool is_of_method = false;
};

namespace {

// One payment's, while it is locked.
class Redaction {
 public:
  Redaction(Session& session, OwnedId payment, absl::Time created, absl::Time now)
      : session_(session), payment_(std::move(payment)), created_(created), now_(now) {}

  absl::Status Run() const {
    ABSL_RETURN_IF_ERROR(session_.Run(payments_sql::kRedactRows, Naming().Set("now", now_)));
    for (const auto& [table, number] : kEventTables)
      ABSL_RETURN_IF_ERROR(EraseEvents(table, number));
    return EraseKeys();
  }

 private:
  Params Naming() const {
    return Params().Set("user_id", payment_.first).Set("id", payment_.second);
  }

  std::string Erased(const Row& row, std::string_view column, bool is_refund) const {
    pb::Payment payment;
    pb::Refund refund;
    auto& resource = is_refund ? static_cast<google::protobuf::Message&>(refund) : payment;
    if (!resource.ParseFromString(row.Bytea(column))) throw UnreadableRow(column, "is corrupt");
    ErasePersonalFields(resource);
    *payment.mutable_redact_time() = ToTimestamp(now_);
    return resource.SerializeAsString();
  }

  absl::Status EraseEvents(std::string_view table, std::string_view number) const {
    struct Event {
      int64_t number;
      std::string resource;
      std::optional<std::string> related_payment;
    };
    const auto in_table = [&](std::string_view sql) {
      return absl::StrReplaceAll(sql, {{"$table", table}, {"$number", number}});
    };
    for (int64_t after = 0;;) {
      ABSL_ASSIGN_OR_RETURN(
          const std::vector<Event> events,
          session_.Query(
              in_table(payments_sql::kLockEvents),
              Naming().Set("after", after).Set("count", limits::kRowsAtOnce), [&](const Row& row) {
                const std::string_view type = row.Text("type");
                Event event{row.Int("number"),
                            type.starts_with("dispute.")
                                ? row.Bytea("resource")
                                : Erased(row, "resource", type.starts_with("refund."))};
                if (row.TextOrNull("related_payment"))
                  event.related_payment = Erased(row, "related_payment", /*is_refund=*/false);
                return event;
              }));
      if (events.empty()) return absl::OkStatus();
      after = events.back().number;
      ABSL_RETURN_IF_ERROR(session_.Run(
          in_table(payments_sql::kRedactEvents),
          Params()
              .Set("user_id", payment_.first)
              .SetTable("erased", events, Column("number", &Event::number),
                        Column("resource", [](const Event& e) { return Bytes{e.resource}; }),
                        Column("related_payment", [](const Event& e) {
                          return e.related_payment ? std::optional(Bytes{*e.related_payment})
                                                   : std::nullopt;
                        }))));
    }
  }

  // A create's key is as old as its payment. Of the other requests, only a confirm and a refund
  // have anything to erase.
  Used ErasedKey(const Row& row) const {
    Used used = ReadUsed(row);
    const bool is_refund = used.resource_id != payment_.second;
    pb::CreatePaymentRequest create;
    pb::ConfirmPaymentRequest confirm;
    pb::CreateRefundRequest refund;
    google::protobuf::Message* request = &create;
    if (row.Time("created_at") != created_) request = &confirm;
    if (is_refund) request = &refund;
    if (!request->ParseFromString(used.request)) throw UnreadableRow("request", "is corrupt");
    if (std::vector<std::string> erased = ErasePersonalFields(*request); !erased.empty()) {
      used.request = request->SerializeAsString();
      used.erased_fields = std::move(erased);
    }
    used.answer = Erased(row, "answer", is_refund);
    return used;
  }

  absl::Status EraseKeys() const {
    struct KeyRow {
      std::string hash;
      Used used;
    };
    for (std::string after;;) {
      ABSL_ASSIGN_OR_RETURN(
          const std::vector<KeyRow> keys,
          session_.Query(
              payments_sql::kLockKeys,
              Naming().Set("after", Bytes{after}).Set("count", limits::kRowsAtOnce),
              [&](const Row& row) { return KeyRow{row.Bytea("key_hash"), ErasedKey(row)}; }));
      if (keys.empty()) return absl::OkStatus();
      after = keys.back().hash;
      ABSL_RETURN_IF_ERROR(session_.Run(
          payments_sql::kRedactKeys,
          Params()
              .Set("user_id", payment_.first)
              .SetTable(
                  "erased", keys,
                  Column("key_hash", [](const KeyRow& key) { return Bytes{key.hash}; }),
                  Column("request", [](const KeyRow& key) { return Bytes{key.used.request}; }),
                  Column(
                      "erased_fields",
                      [](const KeyRow& key) { return absl::StrJoin(key.used.erased_fields, " "); }),
                  Column("answer", [](const KeyRow& key) { return Bytes{key.used.answer}; }))));
    }
  }

  Session& session_;
  const OwnedId payment_;
  const absl::Time created_;
  const absl::Time now_;
};

// An error is the batch's. A refusal is inside the result.
absl::Status Redact(Session& session, const RedactCall& call, Results& results) {
  const OwnedId id(call.caller.user, call.id);
  ABSL_ASSIGN_OR_RETURN(const UnitOfWork work, UnitOfWork::Lock(session, {id}));
  ABSL_ASSIGN_OR_RETURN(
      const bool has_processing_refund,
      session.QueryOne(payments_sql::kBeginRedaction,
                       Params().Set("user_id", id.first).Set("id", id.second),
                       [](const Row& row) { return row.Bool("has_processing_refund"); }));
  const pb::Payment* payment = work.Find(id);
  if (absl::Status refusal = payment == nullptr ? NotFound("payment")
                                                : CheckRedactable(*payment, has_processing_refund);
      !refusal.ok()) {
    results.emplace_back(std::move(refusal));
    return absl::OkStatus();
  }
  ABSL_RETURN_IF_ERROR(Redaction(session, id, ToTime(payment->create_time()), work.now()).Run());
  ABSL_ASSIGN_OR_RETURN(const pb::Payment redacted, GetPayment(session, id.first, id.second));
  results.emplace_back(call.Giving(call.id, redacted.SerializeAsString()));
  return absl::OkStatus();
}

absl::Status Delete(Session& session, const RedactCall& call, Results& results) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<pb::SavedMethod> left,
                        DeleteMethod(session, {call.caller.user, call.id}, call.caller.actor.id));
  if (!left) {
    results.emplace_back(NotFound("saved method"));
    return absl::OkStatus();
  }
  results.emplace_back(call.Giving(call.id, left->SerializeAsString()));
  return ScheduleJobs(session, kMethodJob, {{call.caller.user, call.id, left->account()}});
}

absl::StatusOr<Verdicts> CommitRedactions(Session& session, absl::Duration ttl,
                                          const std::vector<RedactCall*>& batch) {
  // Each takes a dozen statements, so the rest of a large batch comes again.
  constexpr size_t kAtOnce = 16;
  const auto end = batch.begin() + static_cast<ptrdiff_t>(std::min(batch.size(), kAtOnce));
  ABSL_ASSIGN_OR_RETURN(
      Verdicts verdicts,
      ClaimThenApply(
          session, ttl, {batch.begin(), end},
          [&](std::span<const size_t> winners) -> absl::StatusOr<Results> {
            Results results;
            for (const size_t winner : winners) {
              const RedactCall& call = *batch[winner];
              ABSL_RETURN_IF_ERROR((call.is_of_method ? Delete : Redact)(session, call, results));
              if (!results.back().ok()) continue;
              ABSL_RETURN_IF_ERROR(Audit(
                  session,
                  {{call.caller.actor, call.is_of_method ? "saved_method.delete" : "payment.redact",
                    call.id, call.caller.user}}));
            }
            return results;
          }));
  verdicts.resize(batch.size(), Again{});
  return verdicts;
}

}  // namespace

PaymentRedactor::PaymentRedactor(Engine& engine)
    : lane_(engine, CommitRedactions, /*most_batches=*/1) {}

void PaymentRedactor::Submit(Caller caller, std::optional<Key> key, Erasure erasure,
                             Reply<Answer> reply) {
  std::visit(
      [&](auto& request) {
        Violations violations;
        NormalizeId("id", *request.mutable_id(), violations);
        if (!violations.empty()) return reply(violations.ToStatus());
        auto call = std::make_unique<RedactCall>(std::move(caller), std::move(key), request);
        call->id = request.id();
        call->is_of_method = std::holds_alternative<pb::DeleteSavedMethodRequest>(erasure);
        call->reply = std::move(reply);
        lane_.Submit(std::move(call));
      },
      erasure);
}

}  // namespace oncepay
