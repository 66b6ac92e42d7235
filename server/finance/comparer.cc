#include "finance/comparer.h"

#include "finance/finance_sql.h"
#include "finance/settlements.h"
#include "processing/discrepancies.h"
#include "processing/observations.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr int64_t kPaymentsAtOnce = 500;
constexpr int kMostReadings = 4;

struct Comparison {
  OwnedId payment;
  absl::Time wanted_at;
  PaymentRecords records;
  std::vector<StatementLine> lines;
};

absl::StatusOr<std::vector<Comparison>> ReadNext(Session& session, const std::string& account,
                                                 const SyncCursor& after) {
  std::vector<OwnedId> payments;
  ABSL_ASSIGN_OR_RETURN(
      std::vector<Comparison> next,
      session.Query(finance_sql::kNextComparisons,
                    Params()
                        .Set("account", account)
                        .Set("payment_id", after.id)
                        .Set("user_id", after.user)
                        .Set("count", kPaymentsAtOnce),
                    [&](const Row& row) {
                      return Comparison{
                          payments.emplace_back(row.Text("user_id"), row.Text("payment_id")),
                          row.Time("wanted_at")};
                    }));
  if (next.empty()) return next;
  ABSL_ASSIGN_OR_RETURN(RecordsById all, ReadRecords(session, payments));
  ABSL_ASSIGN_OR_RETURN(auto lines, ReadLinesOf(session, payments));
  for (Comparison& comparison : next) {
    comparison.records = std::move(all[comparison.payment]);
    comparison.lines = std::move(lines[comparison.payment]);
  }
  return next;
}

absl::Status End(Session& session, const std::string& account,
                 const std::vector<const Comparison*>& done,
                 const std::vector<NewDiscrepancy>& found) {
  for (const NewDiscrepancy& discrepancy : found)
    ABSL_RETURN_IF_ERROR(RecordDiscrepancy(session, discrepancy));
  return session.Run(
      finance_sql::kEndComparisons,
      Params()
          .Set("account", account)
          .SetTable("found", found, Column("id", &NewDiscrepancy::id))
          .SetTable("done", done, Column("wanted_at", &Comparison::wanted_at),
                    Column("user_id", [](const Comparison* c) { return c->payment.first; }),
                    Column("payment_id", [](const Comparison* c) { return c->payment.second; })));
}

bool IsUnsettled(const pb::Payment& payment, absl::Time quiet_since) {
  // A charge that has yet to be answered cannot be read, and has an alert of its own.
  return (payment.processor_reference().empty() && payment.captured_amount() == 0) ||
         ToTime(payment.update_time()) > quiet_since;
}

// When the first of their money moved, if all that they lack is lines that a payout may yet bring.
std::optional<absl::Time> AwaitedSince(const std::vector<Discrepancy>& differences,
                                       absl::Time recent) {
  absl::Time first = absl::InfiniteFuture();
  for (const Discrepancy& one : differences) {
    if (one.kind != kMissingMoney || one.time <= recent) return std::nullopt;
    first = std::min(first, one.time);
  }
  return differences.empty() ? std::nullopt : std::optional(first);
}

using Early = std::pair<const Comparison*, absl::Time>;

absl::Status Defer(Session& session, const std::string& account, const std::vector<Early>& early,
                   absl::Duration patience) {
  if (early.empty()) return absl::OkStatus();
  return session.Run(
      finance_sql::kDeferComparisons,
      Params()
          .Set("account", account)
          .Set("patience", patience)
          .SetTable(
              "early", early, Column("moved_at", &Early::second),
              Column("wanted_at", [](const Early& one) { return one.first->wanted_at; }),
              Column("user_id", [](const Early& one) { return one.first->payment.first; }),
              Column("payment_id", [](const Early& one) { return one.first->payment.second; })));
}

bool AreTheSame(const std::vector<Discrepancy>& one, const std::vector<Discrepancy>& other) {
  const auto gist = [](const Discrepancy& d) {
    return std::tie(d.processor_reference, d.processor_amount, d.expected_amount);
  };
  return std::ranges::equal(one, other, {}, gist, gist);
}

}  // namespace

absl::StatusOr<Uncompared> CountUncompared(Pool& pool,
                                           const std::vector<AccountDirectory::Client>& checked) {
  std::vector<AccountDirectory::Client> paid_later = checked;
  std::erase_if(paid_later, [](const AccountDirectory::Client& client) {
    return client->adapter().abilities().pays_out_within == absl::ZeroDuration();
  });
  return pool.Insist([&](Session& session) {
    return session.QueryOne(
        finance_sql::kCountComparisons,
        Params()
            .SetTable("checked", checked, Column("name", &AccountClient::name))
            .SetTable("paid_later", paid_later, Column("name", &AccountClient::name)),
        [](const Row& row) { return Uncompared{row.Int("elsewhere"), row.Int("waiting")}; });
  });
}

absl::StatusOr<std::vector<std::pair<OwnedId, PaymentRecords>>> Comparer::NextWanted(
    const SyncCursor& after) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Comparison> next, pool_.Insist([&](Session& session) {
    return ReadNext(session, account_.name(), after);
  }));
  std::vector<std::pair<OwnedId, PaymentRecords>> wanted;
  wanted.reserve(next.size());
  for (Comparison& one : next) wanted.emplace_back(one.payment, std::move(one.records));
  return wanted;
}

absl::StatusOr<bool> Comparer::Step(SyncCursor& cursor, absl::Time deadline) {
  const absl::Time start = absl::Now();
  ABSL_ASSIGN_OR_RETURN(const std::vector<Comparison> next, pool_.Insist([&](Session& session) {
    return ReadNext(session, account_.name(), cursor);
  }));
  std::vector<const Comparison*> done;
  std::vector<NewDiscrepancy> found;
  std::vector<Early> early;
  const absl::Duration pays_out_within = account_.adapter().abilities().pays_out_within;
  const bool has_statement = account_.adapter().CanReadStatement(account_.credentials());
  for (bool has_verified = false; const Comparison& comparison : next) {
    const auto& [id, wanted_at, records, lines] = comparison;
    const std::vector<Discrepancy> differences = Compare(records, lines);
    const std::optional<absl::Time> awaited_since =
        pays_out_within > absl::ZeroDuration() && has_statement
            ? AwaitedSince(differences, start - pays_out_within)
            : std::nullopt;
    const bool differs = has_statement && !awaited_since &&
                         (!differences.empty() || NamesUnknownDispute(records, lines));
    // Each that differs gets most of a step's time.
    if (differs && has_verified && absl::Now() - start > (deadline - start) / 10) break;
    cursor = {id.first, id.second};
    if (awaited_since) {
      early.emplace_back(&comparison, *awaited_since);
      continue;
    }
    if (differs) {
      if (IsUnsettled(records.payment, start - patience_)) continue;
      has_verified = true;
      absl::StatusOr<std::vector<Discrepancy>> verified = Verify(id, deadline);
      if (!verified.ok()) {
        NoteUnread(id, verified.status());
        continue;
      }
      for (Discrepancy& one : *verified)
        found.push_back({std::move(one), account_.name(), id, records.payment.currency()});
    }
    done.push_back(&comparison);
    if (has_statement) ++counts_.compared;
  }
  if (done.empty() && early.empty()) return !next.empty();
  ABSL_RETURN_IF_ERROR(pool_.Insist([&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      ABSL_RETURN_IF_ERROR(Defer(session, account_.name(), early, pays_out_within));
      return End(session, account_.name(), done, found);
    });
  }));
  return !next.empty();
}

void Comparer::NoteUnread(const OwnedId& payment, const absl::Status& cause) {
  if (absl::IsInternal(cause)) LogIfFailed("compare a payment", cause);
  ++counts_.unread;
  Log(Level::kWarning, "a payment could not be compared with the processor's statement",
      {{"resource_id", payment.second}, {"cause", cause.message()}});
}

absl::StatusOr<std::vector<Discrepancy>> Comparer::Verify(const OwnedId& payment,
                                                          absl::Time deadline) {
  std::vector<Discrepancy> last;
  for (int reading = 0; reading < kMostReadings; ++reading) {
    ABSL_RETURN_IF_ERROR(Mend(payment, deadline));
    ABSL_ASSIGN_OR_RETURN(std::vector<Discrepancy> found, CompareAnew(payment, deadline));
    if (found.empty() || AreTheSame(found, last)) return found;
    last = std::move(found);
  }
  return absl::AbortedError("it kept changing");
}

absl::StatusOr<PaymentRecords> Comparer::ReadRecordsOf(const OwnedId& payment) {
  ABSL_ASSIGN_OR_RETURN(RecordsById all, pool_.Insist([&](Session& session) {
    return ReadRecords(session, {payment});
  }));
  return std::move(all[payment]);
}

absl::Status Comparer::Mend(const OwnedId& payment, absl::Time deadline) {
  ABSL_ASSIGN_OR_RETURN(PaymentRecords records, ReadRecordsOf(payment));
  if (!account_.adapter().abilities().can_read) return absl::OkStatus();
  const int index = CurrentIndex(records.payment);
  records.payment = AsOnlyAttempt(std::move(records.payment), index);
  if (records.payment.account() != account_.name() || records.payment.processor_reference().empty())
    return absl::OkStatus();
  absl::StatusOr<Observation> seen =
      BlockOn(account_.adapter().Read(account_.NewContext(deadline, payment.second), records));
  // That the processor has never heard of it is for the comparison to report.
  if (!seen.ok()) return absl::IsNotFound(seen.status()) ? absl::OkStatus() : seen.status();
  seen->attempt_id = AttemptId(records.payment, index);
  return pool_.Insist([&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(Observations observations,
                            Observations::Lock(session, processing_, {payment}));
      ABSL_RETURN_IF_ERROR(observations.Observe(payment, *seen).status());
      return observations.Write(session);
    });
  });
}

absl::StatusOr<std::vector<Discrepancy>> Comparer::CompareAnew(const OwnedId& payment,
                                                               absl::Time deadline) {
  ABSL_ASSIGN_OR_RETURN(const PaymentRecords records, ReadRecordsOf(payment));
  absl::StatusOr<std::vector<StatementLine>> fetched = std::vector<StatementLine>();
  if (!records.payment.processor_reference().empty())
    fetched =
        BlockOn(account_.adapter().LinesOf(account_.NewContext(deadline, payment.second), records));
  if (!fetched.ok() && !absl::IsNotFound(fetched.status())) return fetched.status();
  return pool_.Insist([&](Session& session) -> absl::StatusOr<std::vector<Discrepancy>> {
    if (fetched.ok()) {
      ABSL_RETURN_IF_ERROR(session.Transact(
          [&] { return StoreLines(session, account_.name(), *fetched).status(); }));
    }
    ABSL_ASSIGN_OR_RETURN(auto lines, ReadLinesOf(session, {payment}));
    return Compare(records, lines[payment]);
  });
}

}  // namespace oncepay
